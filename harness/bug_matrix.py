"""Running bugs and harmless changes against cases."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from ..cases import Case, CaseError, CaseResult, find_cases, shipped_cases
from ..cases.catalogue import SUITE, load_case
from ..cases.known_bugs import Bug, Injection, find_bugs, harmless_changes, shipped_bugs
from ..cases.signatures import TWIN, Evidence, evidence_of, looks_like, presence
from ..compare import Finding, Strictness, Verdict
from ..gpu import DeviceError
from ..reports.run import Run
from ..reports.writing import write_report
from .bugs import refuse_early
from .hardware import Hardware, describe
from .isolation import TIME_LIMIT, Isolated, has_stopped
from .workers import run_job, run_jobs

MARKS = {
    "#": "a measurement failed",
    "t": "only the twins did",
    "x": "it hung, crashed or raised",
    "?": "inconclusive",
    ".": "passed",
}


@dataclass(frozen=True)
class Row:
    """One bug or harmless change against every case."""

    bug: Bug
    marks: dict[str, str]  # By case, one of MARKS.
    evidence: Evidence
    notes: tuple[str, ...]  # Why cases stopped, or why none ran.
    seconds: float

    def cases(self, marks: str) -> list[str]:
        return [case for case, mark in self.marks.items() if mark in marks]

    @property
    def is_flagged(self) -> bool:
        return bool(self.cases("#x" if self.bug.changes_paths else "#xt"))

    @property
    def is_as_it_should_be(self) -> bool:
        return bool(self.marks) and self.is_flagged != self.bug.harmless

    @property
    def stage(self) -> str | None:
        """What the twins blame: in the bug's own case if they fail there."""
        cases = [self.bug.case, *self.evidence]
        return next(filter(None, (self.evidence.get(one, {}).get(TWIN) for one in cases)), None)

    @property
    def fits(self) -> bool | None:
        return presence(self.bug, self.evidence)

    @property
    def also_looks_like(self) -> list[str]:
        return [bug.name for bug in looks_like(self.evidence) if bug.name != self.bug.name]

    @property
    def summary(self) -> str:
        if not self.marks:
            return "NOT BUILT"
        if self.bug.harmless:
            return "FLAGGED" if self.is_flagged else "harmless"
        if not self.is_flagged:
            return "ESCAPED"
        parts = ["caught" if self.cases("#") else "caught, by no measurement"]
        if self.stage and self.bug.stage and self.stage != self.bug.stage:
            parts.append(f"blames {self.stage}, not {self.bug.stage}")
        if self.fits is False:
            parts.append("does not fit its signature")
        if others := self.also_looks_like:
            parts.append(f"also like {', '.join(others)}")
        return "; ".join(parts)

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.bug.name,
            "harmless": self.bug.harmless,
            "flagged": self.is_flagged,
            "stage": self.bug.stage,
            "stage_blamed": self.stage,
            "signature_fits": self.fits,
            "also_looks_like": self.also_looks_like,
            **{name: value for name, value in vars(self).items() if name != "bug"},
        }


@dataclass(frozen=True)
class Total:
    claim: str
    count: int
    misses: list[str]  # Those of `count` for which it does not hold.

    def __str__(self) -> str:
        misses = f"; not {', '.join(self.misses)}" if self.misses else ""
        return f"{self.claim}: {self.count - len(self.misses)} of {self.count}{misses}"


@dataclass(frozen=True)
class Matrix:
    rows: tuple[Row, ...]
    cases: tuple[str, ...]
    run: Run  # Each of its results is one row.

    @property
    def totals(self) -> list[Total]:
        def total(claim: str, rows: list[Row], holds: Callable[[Row], object]) -> Total:
            return Total(claim, len(rows), [row.bug.name for row in rows if not holds(row)])

        bugs = [row for row in self.rows if not row.bug.harmless]
        founding = [row for row in bugs if row.bug.founding]
        others = [row for row in bugs if not row.bug.founding]
        harmless = [row for row in self.rows if row.bug.harmless]
        staged = [row for row in bugs if row.stage and row.bug.stage]
        signed = [row for row in bugs if row.fits is not None]
        idle = [case for case in self.cases if all(row.marks.get(case) != "#" for row in bugs)]
        totals = [
            total("bugs caught", bugs, lambda row: row.is_flagged),
            total("founding bugs caught without twins", founding, lambda row: row.cases("#")),
            total("other bugs caught without twins", others, lambda row: row.cases("#")),
            Total("cases in which a bug fails a measurement", len(self.cases) * bool(bugs), idle),
            total("harmless changes let pass", harmless, lambda row: row.is_as_it_should_be),
            total("right stage named", staged, lambda row: row.stage == row.bug.stage),
            total("bugs that fit their own signature", signed, lambda row: row.fits),
            total("bugs that fit no other", signed, lambda row: not row.also_looks_like),
        ]
        return [one for one in totals if one.count]

    def as_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.run.verdict,
            "rendered_by": self.run.rendered_by,
            "seconds": self.run.seconds,
            "seed": self.run.seed,
            "cases": self.cases,
            "rows": [row.as_dict() for row in self.rows],
            "totals": [vars(total) for total in self.totals],
        }


def matrix(
    bugs: Injection = None,
    cases: Iterable[str | Path] = (),
    *,
    seed: int | None = None,
    hardware: Hardware = Hardware(),
    out: str | Path | None = None,
    time_limit: float = TIME_LIMIT,
    on_row: Callable[[Row], object] = lambda row: None,
) -> Matrix:
    """Check each case with each bug in. Its verdict fails if one escapes, or is falsely flagged.

    Args:
        bugs: Names or folders of bugs and harmless changes. By default all that are shipped.
        cases: Names or folders of cases. By default the suite, and any that lie in a bug's folder.
        seed: Other random numbers than the cases' own.
        hardware: What the device tracer runs on.
        out: A folder to write the report to.
        time_limit: One case counts as hung after this long [s].
        on_row: Called for each row, in order, as it is done.
    """
    began, started = time.perf_counter(), datetime.now(UTC)
    chosen = find_bugs(bugs) or shipped_bugs() + harmless_changes()
    columns = _columns(chosen, cases)
    refuse_early(chosen, hardware, out)
    rendered_by = run_job(_described, hardware)
    own = [case.folder for case in columns if case.folder.parent != SUITE]
    each = Strictness().for_one_of(len(columns))
    list(run_jobs([partial(_control, one, seed, each, time_limit) for one in own], hardware))

    jobs = [partial(_row, bug, seed, time_limit) for bug in chosen]
    folders = [case.folder for case in columns]  # A case's code cannot be sent to a worker.
    rows = []
    for row in run_jobs(jobs, hardware, folders, fewest=2):
        rows.append(row)
        on_row(row)

    names = tuple(case.name for case in columns)
    cells = tuple((row.bug.name, *(row.marks.get(name, "") for name in names)) for row in rows)
    run = Run(
        tuple(map(_as_result, rows)),
        rendered_by,
        time.perf_counter() - began,
        title="bugs matrix",
        seed=seed,
        started=started,
        table=(("; ".join(map(" ".join, MARKS.items())), *names), cells),
    )
    if out is not None:
        write_report(run, out)
    return Matrix(tuple(rows), names, run)


def _columns(bugs: list[Bug], targets: Iterable[str | Path]) -> list[Case]:
    if not (cases := [case for target in targets for case in find_cases(target)]):
        own = [bug.case_target for bug in bugs if isinstance(bug.case_target, Path)]
        cases = shipped_cases() + [case for folder in own for case in find_cases(folder)]
    return list({case.name: case for case in cases}.values())


def _described(hardware: Hardware) -> str:
    return describe(hardware.device_tracer())


def _control(
    folder: Path, seed: int | None, strictness: Strictness, time_limit: float, hardware: Hardware
) -> None:
    """A user's case that fails anyway would seem to catch every bug."""
    with Isolated(None, seed, strictness, hardware, time_limit) as isolated:
        result = isolated.check(load_case(folder))
    if result.verdict == Verdict.FAIL:
        failed = next(iter(evidence_of([result])[result.name]))
        raise CaseError(f'{folder}: fails without a bug too, at "{failed}", so it can show none')


def _row(
    bug: Bug, seed: int | None, time_limit: float, folders: list[Path], hardware: Hardware
) -> Row:
    cases = [load_case(folder) for folder in folders]
    began, each = time.perf_counter(), Strictness().for_one_of(len(cases))
    with Isolated(bug, seed, each, hardware, time_limit) as isolated:
        try:
            isolated.build()
        except (CaseError, DeviceError) as error:
            return Row(bug, {}, {}, (str(error),), time.perf_counter() - began)
        results = [isolated.check(case) for case in cases]
    marks = {result.name: _mark(result) for result in results}
    notes = tuple(f"{one.name}: {one.notes[0]}" for one in results if has_stopped(one))
    evidence = evidence_of(result for result in results if not has_stopped(result))
    return Row(bug, marks, evidence, notes, time.perf_counter() - began)


def _mark(result: CaseResult) -> str:
    if has_stopped(result):
        return "x"
    if any(finding.verdict == Verdict.FAIL for finding in result.findings):
        return "#"
    return {Verdict.FAIL: "t", Verdict.INCONCLUSIVE: "?", Verdict.PASS: "."}[result.verdict]


def _as_result(row: Row) -> CaseResult:
    bug, verdict = row.bug, Verdict.PASS if row.is_as_it_should_be else Verdict.FAIL
    finding = Finding("some case fails", verdict, int(row.is_flagged), int(not bug.harmless), 0)
    failed = [f"{MARKS[mark]}: {', '.join(row.cases(mark))}" for mark in "#t" if row.cases(mark)]
    notes = (row.summary, *failed, *row.notes)
    return CaseResult(bug.name, (finding,), (), row.seconds, bug.title, notes=notes)
