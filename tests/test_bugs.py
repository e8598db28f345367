"""The catalogue, injection, signatures and the `bugs` commands."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from twinlens import gpu
from twinlens.cases import CaseError, shipped_cases
from twinlens.cases.injection import GPU, patched_files
from twinlens.cases.known_bugs import find_bug, find_bugs, harmless_changes, shipped_bugs
from twinlens.cases.signatures import evidence_of, guarded_by, looks_like, presence
from twinlens.cli.main import main
from twinlens.compare.steps import Stage
from twinlens.harness import Hardware, Verdict, check, render
from twinlens.harness.bug_matrix import matrix
from twinlens.harness.bugs import reproduce

ROOT = Path(__file__).parents[1]
DOCS = (ROOT / "docs" / "bugs.md").read_text(encoding="utf-8")
FLOOR = ROOT / "cases" / "suite" / "point_and_sun" / "scene.toml"
FOUNDING = [bug for bug in shipped_bugs() if bug.founding]


def host_patch(file, old, new):
    return f"--- a/gpu/{file}\n+++ b/gpu/{file}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def in_load(statement):
    """A patch that runs a statement whenever the device loads a scene."""
    old = "        self.world, self.launcher = world, launcher"
    return host_patch("tracer.py", old, f"{old}; {statement}")


@pytest.fixture
def make_bug(tmp_path):
    """The bug that the docs show, in a folder of the user's, with another text for either file."""

    def make(name="dim-lamps", toml=None, diff=None):
        folder = tmp_path / name
        folder.mkdir()
        for file, language, text in (("bug.toml", "toml", toml), ("patch.diff", "diff", diff)):
            documented = re.search(f"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]
            (folder / file).write_text(documented if text is None else text)
        return folder

    return make


@pytest.mark.parametrize("bug", shipped_bugs() + harmless_changes(), ids=lambda bug: bug.name)
def test_every_patch_still_applies(bug):
    patched = patched_files([bug])
    assert patched
    assert all(text != (GPU / name).read_text(encoding="utf-8") for name, text in patched)


def test_every_bug_names_its_case_and_stage_and_every_case_guards_against_one():
    cases = {case.name for case in shipped_cases()}
    for bug in shipped_bugs():
        assert bug.signature[bug.case].fails, bug.name
        assert set(bug.signature) <= cases, bug.name
        assert bug.stage in list(Stage), bug.name
    assert [case for case in cases if not guarded_by(case)] == []
    assert all(change.harmless for change in harmless_changes())


@pytest.mark.parametrize(
    "names",
    [
        "inert-lens-settings,black-prism-floor,invisible-ray-file",
        "white-specks,invisible-ray-file",
        "ray-file-counted-twice",
    ],
)
def test_the_founding_bugs_are_recognised_together_and_no_other_is(names):
    cases = sorted({bug.case for bug in FOUNDING})
    run = check(cases, inject=names, paths=1, hardware=Hardware(threads=1))
    without_twins = {
        case: {name: way for name, way in failures.items() if name != "twin"}
        for case, failures in evidence_of(run.results).items()
    }
    assert {bug.name for bug in looks_like(without_twins)} == set(names.split(","))


def test_white_specks_keeps_the_mean_of_the_floor():
    """A speck is one photon, so the sum of n of them has a relative error of 1 / sqrt(n)."""
    scene = ROOT / "cases" / "suite" / "no_specks" / "scene.toml"
    camera = {"position": [0, 10, 0], "look_at": [0, 0, 0], "up": [0, 0, 1], "fov": 20}
    changes = {"camera": camera | {"aperture_radius": 1}, "render.spp": 32}
    right = render(scene, changes=changes).picture[..., 0]
    wrong = render(scene, changes=changes, inject="white-specks,invisible-ray-file").picture[..., 0]
    specks = np.count_nonzero(wrong)
    assert 400 < specks < np.count_nonzero(right) / 3
    assert wrong.mean() == pytest.approx(right.mean(), rel=5 / np.sqrt(specks))


def test_rare_numbers_are_met_under_any_seed_of_the_run():
    (result,) = check("extreme-numbers", inject="uniform-reaches-one", seed=7).results
    assert presence(find_bug("uniform-reaches-one"), evidence_of([result]))


def test_a_signature_tells_only_from_the_cases_that_were_run():
    bug = find_bug("roulette-without-weight")
    dark = {"box-furnace": {"early roulette, albedo 0.5": "low"}}
    assert presence(bug, {"bounce-counts": {}}) is None
    assert presence(bug, {"box-furnace": {}}) is False
    assert presence(bug, dark) is True
    assert presence(bug, {"box-furnace": {"early roulette, albedo 0.5": "high"}}) is False
    assert presence(bug, dark | {"bounce-counts": {"matte, at most 1": "low"}}) is False
    assert presence(bug, dark | {"bounce-counts": {"twin": "roulette"}}) is True
    assert looks_like(dark) == [bug]


def test_reproduce_shows_a_bug_of_the_user(make_bug, tmp_path, capsys):
    assert main(["bugs", "reproduce", str(make_bug()), "--out", str(tmp_path / "out")]) == 0
    said = capsys.readouterr().out
    assert re.search(r"FAIL +0\.143239 +0\.159155 .*point above", said)  # 0.9 of 0.5 / pi
    assert "twin: light sample" in said
    assert "the failures fit its signature" in said
    assert {"index.html", "side-by-side.png"} <= {one.name for one in (tmp_path / "out").iterdir()}


def test_reproduce_renders_wrong_beside_right(make_bug):
    wrong, right = reproduce(make_bug()).result.exhibits[0].pictures
    assert wrong.mean() / right.mean() == pytest.approx(0.9, rel=1e-5)


def test_reproduce_fails_if_the_case_does_not_see_the_bug(make_bug, tmp_path):
    folder = make_bug(toml='title = "Dim"\ncase = "fresnel"')
    assert main(["bugs", "reproduce", str(folder), "--out", str(tmp_path / "out")]) == 1


def test_a_case_that_always_fails_reproduces_nothing(make_bug):
    folder = make_bug(toml='title = "Dim"\ncase = "own"')
    (folder / "own").mkdir()
    code = "from twinlens.cases import Measurement\nmeasure = lambda _: [Measurement('one', 1, 0)]"
    (folder / "own" / "case.py").write_text(code)
    made = reproduce(folder)
    assert (made.result.verdict, made.caught, made.fails_anyway) == (Verdict.FAIL, False, ("one",))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("[Measurement('one', 1, 0)]", 'fails without a bug too, at "one"'),
        ("1 / 0", "ZeroDivision"),
    ],
)
def test_a_case_that_always_fails_catches_nothing_in_the_matrix(body, cause, tmp_path):
    code = f"from twinlens.cases import Measurement\nmeasure = lambda _: {body}"
    (tmp_path / "case.py").write_text(code)
    with pytest.raises(CaseError, match=cause):
        matrix("lights-times-pi", [tmp_path])


def test_a_fault_of_the_machine_catches_no_bug(tmp_path, monkeypatch):
    full = "import numpy\ndef save(*_, **__): raise OSError('no room')\nnumpy.save = save"
    (tmp_path / "sitecustomize.py").write_text(full)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with pytest.raises(CaseError, match=r"stops without a bug too.*no room"):
        matrix("lights-times-pi", ["ray-file-counted-once"])


def test_the_matrix_outlives_a_hang_a_crash_and_a_bad_build(make_bug):
    broken = {
        "hangs": in_load("import time; time.sleep(600)"),
        "crashes": in_load("import os; os._exit(1)"),
        "raises": in_load("1 / 0"),
        "unbuilt": in_load("("),
    }
    folders = [make_bug(name, diff=diff) for name, diff in broken.items()]
    made = matrix([*folders, "float32-accumulator"], ["long-exposure"], time_limit=10)
    assert [row.marks.get("long-exposure") for row in made.rows] == ["x", "x", "x", None, "#"]
    causes = ["hung", "crashed", "ZeroDivisionError", "SyntaxError"]
    assert all(cause in row.notes[0] for cause, row in zip(causes, made.rows, strict=False))
    assert made.totals[0].misses == ["unbuilt"]


@pytest.mark.parametrize(
    ("toml", "case", "marks", "code"),
    [
        (None, "point-and-sun", "#", 0),
        (None, "fresnel", ".", 1),
        ('title = "Dim"\nharmless = true', "fresnel", ".", 0),
        ('title = "Dim"\nharmless = true\nchanges_paths = true', "point-and-sun", "#", 1),
    ],
)
def test_the_matrix_fails_for_an_escape_or_a_false_alarm(
    make_bug, tmp_path, capsys, toml, case, marks, code
):
    arguments = [str(make_bug(toml=toml)), "--cases", case, "--out", str(tmp_path), "--json"]
    assert main(["bugs", "matrix", *arguments]) == code
    (row,) = json.loads(capsys.readouterr().out)["rows"]
    assert row["marks"] == {case: marks}
    assert row["evidence"][case].get("point above") == ("low" if marks == "#" else None)


def test_bugs_list_names_both_lists(capsys):
    assert main(["bugs", "list"]) == 0
    first_words = {line.partition(" ")[0] for line in capsys.readouterr().out.splitlines()}
    assert {bug.name for bug in shipped_bugs() + harmless_changes()} <= first_words


def test_a_host_patch_leaves_other_tracers_and_the_error_class_alone(make_bug):
    before = render(FLOOR).picture
    folder = make_bug(diff=in_load("self.is_patched = True"))
    tracer = Hardware().device_tracer(folder)
    assert not isinstance(tracer, gpu.DeviceTracer)
    assert np.array_equal(render(FLOOR, inject=folder).picture, before)
    assert np.array_equal(render(FLOOR, inject="seed-ignored").picture, before)
    assert not np.array_equal(render(FLOOR, changes={"render.seed": 1}).picture, before)
    with pytest.raises(gpu.DeviceError, match="lane width"):
        Hardware(lanes=3).device_tracer(folder)


def test_git_diff_is_a_patch_even_as_windows_saves_it(make_bug, tmp_path):
    old = (GPU / "kernels" / "walk.cl").read_text(encoding="utf-8")
    new = old.replace("path->bounces += 1;", "path->bounces += 2;")
    for side, text in (("a", "\n" * 30 + old), ("b", "\n" * 30 + new)):
        (tmp_path / side / "gpu" / "kernels").mkdir(parents=True)
        (tmp_path / side / "gpu" / "kernels" / "walk.cl").write_text(text)
    command = ["git", "diff", "--no-index", "--no-color", "a", "b"]
    diff = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout
    folder = make_bug()
    (folder / "patch.diff").write_bytes(b"\xef\xbb\xbf" + diff.replace(b"\n", b"\r\n"))
    assert patched_files(find_bugs(folder)) == (("kernels/walk.cl", new),)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"diff": host_patch("film.py", "no such line", "")}, "does not apply.*gpu/film.py"),
        ({"diff": host_patch("kernels/walk.cl", "}", "")}, "places; give it more context"),
        ({"diff": host_patch("devices.py", "import os", "")}, "cannot change gpu/devices.py"),
        ({"diff": host_patch("../scene/view.py", "", "")}, "cannot change"),
        ({"diff": in_load("0").replace("-1 +1", "-1,5 +1,5")}, "is not a unified diff"),
        ({"diff": "just words"}, "changes nothing"),
        ({"toml": 'title = "Dim"\nstge = "hit"'}, 'the nearest is "stage"'),
        ({"toml": 'title = "Dim"\n[signature.a]\nlow = "b"'}, "signature.a.low: should be a list"),
        ({"toml": ""}, "title: Field required"),
        ({"toml": "title ="}, "is not valid TOML"),
    ],
)
def test_a_broken_bug_is_one_error_that_names_its_file(make_bug, files, cause):
    with pytest.raises(CaseError, match=rf"dim-lamps/(bug.toml|patch.diff): .*{cause}"):
        Hardware().device_tracer(make_bug(**files))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bugs", "reproduce", "white-speks"], 'the nearest bug is "white-specks"'),
        (["bugs", "reproduce", "library-sine"], "is harmless"),
        (["bugs", "reproduce", "white-specks", "--tracer", "reference"], "drop --tracer reference"),
        (["bugs", "matrix", "--tracer", "reference"], "drop --tracer reference"),
        (["check", "fresnel", "--inject", ""], "no such bug"),
        (
            ["check", "fresnel", "--inject", "offset-too-small,offset-with-a-floor"],
            "does not apply after offset-too-small",
        ),
    ],
)
def test_bad_usage_is_an_error(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    assert cause in capsys.readouterr().err
