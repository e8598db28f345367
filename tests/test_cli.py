import json
import os
import shlex
import subprocess
import sys
from importlib import import_module
from inspect import ismodule
from pathlib import Path

import numpy as np
import pytest

from twinlens import harness
from twinlens.cli.main import main
from twinlens.harness import render

ROOM = Path(__file__).parent / "scenes" / "room.toml"
EXAMPLES = Path(__file__).parents[1] / "examples"
CAMERA = "[camera]\nposition = [0, 0, 4]\nlook_at = [0, 0, 0]\n"


def test_render_writes_what_the_python_function_returns(twinlens, tmp_path):
    run = twinlens(
        "render", ROOM, "-o", "a.npy", "--spp=3", "--seed=5", "--set=camera.focus=3", "--json"
    )
    assert (run.returncode, json.loads(run.stdout)["spp"]) == (0, 3)
    changes = {"render.spp": 3, "render.seed": 5, "camera.focus": 3}
    written = np.load(tmp_path / "a.npy")
    assert (written.shape, written.dtype) == ((16, 24, 3), np.float32)
    assert np.array_equal(written, render(ROOM, changes=changes).picture)


def test_check_prints_one_line_a_case(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["check", "index-squared", str(ROOM)]) == 0
    header, case, scene, _, summary, report = capsys.readouterr().out.splitlines()
    assert Path(report.removeprefix("report: ")).is_file()
    assert header.split()[:5] == ["case", "measured", "expected", "tolerance", "time"]
    assert case.split()[:2] == ["pass", "index-squared"]
    assert "3,072 camera paths from 384 pixels" in scene
    assert summary.startswith("PASS: 2 pass")


@pytest.mark.parametrize(
    ("values", "verdict", "code"),
    [
        ([1, 1], "pass", 0),
        ([2, 2], "fail", 1),
        ([0.5, 1.5], "inconclusive", 3),
        ("[1, 1e999 * 0]", "fail", 1),
    ],
)
def test_each_verdict_has_its_exit_code(values, verdict, code, tmp_path, capsys):
    body = f"def measure(bench):\n    yield estimate('x', {values}, 1)"
    (tmp_path / "case.py").write_text(f"from twinlens.cases import estimate\n{body}")
    assert main(["check", str(tmp_path), "--json"]) == code
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["verdict"] == verdict


def write_case(folder, first, value):
    folder.mkdir(exist_ok=True)
    measure = f"measure = lambda bench: [Measurement('x', {value}, 0)]"
    (folder / "case.py").write_text(f"from twinlens.cases import Measurement\n{first}\n{measure}")


def test_a_case_that_exits_does_not_pass(tmp_path, capsys):
    write_case(tmp_path, "import sys", "sys.exit(0)")
    assert main(["check", str(tmp_path), "--tracer=reference"]) == 2
    assert "case.py, line 3: SystemExit" in capsys.readouterr().err


def test_what_a_case_prints_stays_out_of_the_json(tmp_path, capsys):
    write_case(tmp_path, "print('chatter')", 0)
    assert main(["check", str(tmp_path), "--tracer=reference", "--json"]) == 0
    said = capsys.readouterr()
    assert json.loads(said.out)["verdict"] == "pass"
    assert "chatter" in said.err


def test_each_case_has_its_own_helper_and_the_surroundings_of_now(tmp_path, monkeypatch):
    hardware = harness.Hardware("reference", threads=2)
    for turn in (10, 20):
        monkeypatch.setenv("ADDEND", str(turn))
        (tmp_path / f"path{turn}").mkdir()
        (tmp_path / f"path{turn}" / f"far{turn}.py").touch()
        monkeypatch.syspath_prepend(tmp_path / f"path{turn}")
        for k in range(4):
            value = "helper.VALUE + int(os.environ['ADDEND'])"
            write_case(tmp_path / f"case{k}", f"import os, helper, far{turn}", value)
            (tmp_path / f"case{k}" / "helper.py").write_text(f"VALUE = {turn + k}")
        results = harness.check(tmp_path, hardware=hardware).results
        assert [one.findings[0].measured for one in results] == [2 * turn + k for k in range(4)]
    assert not list(tmp_path.glob("case*/__pycache__"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "blur-wdith"], 'the nearest case is "blur-width"'),
        (["check", "."], "holds no case"),
        (["check", "gone.toml"], "gone.toml: No such file"),
        (["check", "bad.toml"], "bad.toml: camera.fov: should be a finite number"),
        (["check", "cut.toml"], "cut.toml: "),
        (["check", "good.toml", "--tracer", "reference"], "comparing the two tracers"),
        (["check", "good.toml", "-D", "a=1"], "change a TOML scene with --set"),
        (["check", "good.toml", "--device", "abacus"], 'no OpenCL device fits "abacus"'),
        (["check", "--set", "render.spp=1"], "change scene files"),
        (["check", "--alpha", "2"], "2 is not a number between 0 and 1"),
        (["render", "good.toml", "-o", "a.jpg"], "a.jpg: a picture's name ends in"),
        (["render", "good.toml", "-o", "good.toml/a.png"], "not a folder"),
        (["render", "good.toml"], "required: -o"),
        ([], "required: COMMAND"),
    ],
)
def test_bad_input_gives_one_line_and_exit_2(arguments, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("good.toml").write_text(CAMERA)
    Path("bad.toml").write_text(CAMERA + "fov = nan")
    Path("cut.toml").write_text(CAMERA + "[[shapes]]\nkind = 'mesh'\nfile = 'cut.obj'")
    Path("cut.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2")
    assert main([*arguments, "--json"]) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert cause in line
    assert json.loads(printed.out)["verdict"] == "error"


def test_devices_lists_one_that_works(capsys):
    assert main(["devices", "--json"]) == 0
    assert None in [device["fault"] for device in json.loads(capsys.readouterr().out)["devices"]]


# The loader looks for drivers in these two folders, and importing pyopencl sets the second.
HIDE_DRIVERS = "import os, pyopencl; os.environ.update(OCL_ICD_VENDORS='.', PYOPENCL_HOME='.')"


def test_with_no_device_one_package_is_named(twinlens):
    run = twinlens("check", "index-squared", first=HIDE_DRIVERS)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert "no OpenCL device; install" in line


def test_the_reference_needs_no_device(twinlens):
    run = twinlens("check", "index-squared", "--tracer=reference", first=HIDE_DRIVERS)
    assert run.returncode == 0


def test_with_no_linker_the_package_that_has_one_is_named(twinlens, device, tmp_path):
    if "Portable" not in device.device.driver:
        pytest.skip("only PoCL runs the system's linker")
    (tmp_path / "ld").write_text("#!/bin/sh\necho 'ld: cannot find -lgcc' >&2\nexit 1\n")
    (tmp_path / "ld").chmod(0o755)
    places = dict.fromkeys(
        ("PATH", "COMPILER_PATH", "XDG_CACHE_HOME", "POCL_CACHE_DIR"), str(tmp_path)
    )
    run = twinlens("check", "index-squared", env=os.environ | places)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert "install build-essential" in line


QUICK_CASES = ["focus-plane", "default-focus", "vast-plane", "long-exposure"]


def test_a_killed_check_leaves_no_worker_and_a_history_that_opens(twinlens, tmp_path):
    command = [sys.executable, "-m", "twinlens.cli", "check", *QUICK_CASES, "auto-equals-path"]
    assert twinlens("check", "vast-plane", "--label", "first").returncode == 0
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as running:
        running.stdout.readline()  # The first case is done, so the workers are busy.
        running.kill()
        running.communicate(timeout=10)  # A worker that lived on would hold the pipe open.
    done = twinlens("history", "vast-plane")
    assert (done.returncode, done.stderr) == (0, "")
    assert "first" in done.stdout


def test_the_printed_commands_give_the_same_failure_again(twinlens, tmp_path):
    (tmp_path / "it's a scene.toml").write_text((EXAMPLES / "three-balls.toml").read_text())
    options = ["--set", 'film={width=8,height=6,filter="tent"}', "--set", "camera.focus=inf"]
    options += ["--inject", "radius-for-diameter", "--seed", 5, "--paths", 512]
    (first,) = json.loads(twinlens("check", "it's a scene.toml", *options, "--json").stdout)[
        "cases"
    ]
    (again,) = json.loads(twinlens(*first["command"][1:], "--json").stdout)["cases"]
    assert (again["verdict"], again["twins"]) == ("fail", first["twins"])
    replayed = twinlens(*shlex.split(first["notes"][0])[2:])
    assert replayed.returncode == 1
    assert "thin_lens_ray" in replayed.stdout


def test_a_render_does_not_wait_for_the_code_of_other_commands(tmp_path):
    code = "import sys; from twinlens.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "render", ROOM, "-o", tmp_path / "a.npy", "--spp=1"]
    imported = set(subprocess.check_output(command, text=True).split())
    assert "twinlens.gpu" in imported
    assert not imported & {"twinlens.cases", "twinlens.compare", "twinlens.reference"}


@pytest.mark.parametrize("name", harness.__all__)
def test_every_name_of_the_api_is_there_and_is_no_module(name):
    for module in ("history", "lens", "rays"):
        import_module(f"twinlens.harness.{module}")
    assert name in dir(harness)
    assert not ismodule(getattr(harness, name))
