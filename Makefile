PYTHON ?= python3
BIN := .venv/bin
FOLDERS := images scene methods reference gpu compare cases reports harness plugin cli

.PHONY: check test lint simulate bench sizes fuzz seeds matrix mutants renderers verdicts

check: .venv/installed
	$(BIN)/twinlens check $(ARGS)

# Tests start many processes. Those keep their bytecode, and their BLAS spins on no other core.
test: .venv/installed-test
	PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

# mypy sees the folders as the package `twinlens` through a link of that name.
lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror gpu/kernels/*.cl
	$(BIN)/lint-imports --no-cache
	mkdir -p .venv/typed/twinlens
	cd .venv/typed/twinlens && ln -sf $(FOLDERS:%=../../../%) .
	cd .venv/typed && ../bin/mypy --config-file ../../pyproject.toml $(FOLDERS:%=twinlens/%)

simulate: .venv/installed
	$(BIN)/python .ci/simulate.py

bench: .venv/installed-mitsuba
	$(BIN)/python benchmarks/side_by_side.py $(ARGS)

sizes: .venv/installed
	$(BIN)/python benchmarks/sizes.py
	$(BIN)/python benchmarks/tenfold.py

# Each of these takes too long for CI.
fuzz: .venv/installed-test
	$(BIN)/python benchmarks/fuzz.py $(ARGS)

seeds: .venv/installed
	$(BIN)/python benchmarks/seeds.py $(ARGS)

matrix: .venv/installed
	$(BIN)/twinlens bugs matrix $(ARGS)

mutants: .venv/installed
	$(BIN)/python benchmarks/mutants.py run build/mutants $(ARGS)

renderers: .venv/installed-mitsuba
	$(BIN)/python benchmarks/renderers.py twinlens mitsuba cycles $(ARGS)
	$(BIN)/python benchmarks/outside_bugs.py

verdicts: .venv/installed-mitsuba
	$(BIN)/python benchmarks/power.py
	$(BIN)/python benchmarks/false_alarms.py
	$(BIN)/python benchmarks/compare_speed.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
