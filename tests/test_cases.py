"""The shipped suite, and cases that users write."""

import fnmatch
import re
from pathlib import Path

import pytest

from twinlens.cases import CaseError, find_cases, shipped_cases
from twinlens.cases.known_bugs import shipped_bugs
from twinlens.harness import Hardware, Verdict, check
from twinlens.scene import lights

DOCS = (Path(__file__).parents[1] / "docs" / "cases.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("lanes", [1, 8, 16])
def test_each_kernel_passes_at_every_lane_width(lanes):
    """CI runs far more of the suite at each."""
    cases = ["area-lamps", "no-cracks", "lamp-flux", "colours-keep-apart", "pinhole-bitwise"]
    assert check(cases, hardware=Hardware(lanes=lanes)).verdict == Verdict.PASS


def test_the_suite_passes():
    report = check()
    assert [result.name for result in report.results if result.verdict != Verdict.PASS] == []
    assert all(result.twins for result in report.results)

    # A signature that names a measurement which is gone would never fit again.
    names = {result.name: [one.name for one in result.findings] for result in report.results}
    stale = [
        (bug.name, pattern)
        for bug in shipped_bugs()
        for case, signs in bug.signature.items()
        for pattern in (*signs.high, *signs.low, *signs.wrong, *signs.right)
        if not fnmatch.filter([*names[case], "NaN or infinite values"], pattern)
    ]
    assert stale == []


def test_a_gather_does_not_see_photons_through_a_wall_of_the_room():
    """Under this seed, a path on the outside of a wall has a photon of the inside within reach."""
    assert check("colours-keep-apart", seed=1).verdict == Verdict.PASS


def test_a_new_key_fails_every_setting_acts_until_it_is_covered(monkeypatch):
    fields = lights.Sun.model_fields
    monkeypatch.setitem(fields, "warmth", fields["irradiance"])
    (result,) = check("every-setting-acts", hardware=Hardware("reference")).results
    failed = [finding.name for finding in result.findings if finding.verdict == Verdict.FAIL]
    assert failed == ["Sun.warmth has a second value"]


@pytest.fixture
def own_case(tmp_path):
    """The case that the docs show, in a folder of the user's."""
    folder = tmp_path / "cases" / "grey-ball"
    folder.mkdir(parents=True)
    for name, language in (("scene.toml", "toml"), ("case.py", "python")):
        (folder / name).write_text(re.search(f"```{language}\n(.*?)```", DOCS, re.DOTALL)[1])
    return folder


def test_the_documented_case_passes_and_is_found_in_a_folder(own_case):
    (result,) = check(own_case.parent).results
    assert (result.name, result.verdict) == ("grey-ball", Verdict.PASS)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 1", "defines no measure"),
        ("def measure(bench):\n    return []", "must yield one Measurement"),
        ("def measure(bench):\n    yield 1 / 0", "line 2: ZeroDivisionError"),
        ("def measure(bench):\n    yield bench.scene({'film.wdith': 1})", 'the nearest is "width"'),
        ("FEATURES = {'glas'}\ndef measure(bench): ...", 'the nearest is "glass"'),
        ("def measure(", "SyntaxError"),
    ],
)
def test_a_broken_case_is_an_error_that_names_its_file(own_case, code, cause):
    (own_case / "case.py").write_text(code)
    with pytest.raises(CaseError, match=f"case.py.*{cause}"):
        check(own_case, hardware=Hardware("reference"))


def test_installed_packages_are_not_searched_for_cases(own_case):
    (own_case.parent / ".venv" / "unittest").mkdir(parents=True)
    (own_case.parent / ".venv" / "unittest" / "case.py").write_text("raise SystemExit")
    assert [case.name for case in find_cases(own_case.parent)] == ["grey-ball"]


def test_the_docs_list_every_shipped_case():
    assert [case.name for case in shipped_cases() if f"`{case.name}`" not in DOCS] == []
