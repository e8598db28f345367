"""A check in shards, and a check on every device."""

import json
import shutil
import subprocess
import xml.etree.ElementTree as ET
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from twinlens.cases import CaseError, CaseResult, shipped_cases
from twinlens.cli.main import main
from twinlens.compare import Finding, Strictness, Verdict
from twinlens.gpu import DeviceError
from twinlens.harness import Hardware, check, checking, devices, fleet, history, merge
from twinlens.harness.shards import Handover, Shard
from twinlens.reports.handover import packed, unpacked
from twinlens.reports.records import WHOLE, add_record, read_record
from twinlens.reports.run import UNUSABLE, Run

CASES = ["light-units", "row-order", "ball-aside"]
REFERENCE = Hardware("reference", threads=1)
SKY = """
import json, os, pathlib, numpy
def render(scene, width, height):
    sky = json.loads(pathlib.Path(scene).read_text())["sky"]
    return float(os.environ["GAIN"]) * numpy.full((height, width, 3), sky)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_shards(count, targets=CASES, only=None, **options):
    options = {"hardware": REFERENCE, "history": "history"} | options
    return [
        check(targets, shard=(number, count), out=f"shards/{number}", **options)
        for number in only or range(1, count + 1)
    ]


def told(run):
    """All but the times."""
    untimed = tuple(replace(result, seconds=0.0) for result in run.results)
    run = replace(run, results=untimed, seconds=0.0, started=datetime.fromtimestamp(0, UTC))
    return json.loads(packed(run))


def rewrite(number, **fields):
    (file,) = Path(f"shards/{number}").glob("shard-*")
    handover = unpacked(file.read_bytes(), Handover)
    file.write_text(packed(replace(handover, run=replace(handover.run, **fields))))


def records():
    return [read_record(file, WHOLE) for file in sorted(Path("history").iterdir())]


@pytest.mark.parametrize("count", [1, 2, 4, 7, 500])
def test_every_case_is_in_one_shard_and_the_shards_are_even(count):
    names = [case.name for case in shipped_cases()]
    shares = [Shard(number, count).share(names) for number in range(1, count + 1)]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


@pytest.mark.parametrize("count", [2, 4])
def test_merged_shards_are_the_whole_run_with_one_record(count):
    options = {"hardware": Hardware(threads=1), "seed": 3, "label": "v1", "paths": 512}
    whole = check(CASES, out="whole", **options)
    shards = in_shards(count, **options)
    assert [len(shard.results) for shard in shards] == {2: [2, 1], 4: [1, 1, 1, 0]}[count]
    assert not Path("history").exists()

    assert told(merge("shards", out="merged", history="history")) == told(whole)
    assert main(["merge", *map(str, Path("shards").iterdir()), "--history", "history"]) == 0
    (record,) = records()
    assert [case.name for case in record.cases] == CASES
    assert (record.device, record.label, record.strictness) == (whole.device, "v1", Strictness())


@pytest.mark.parametrize(("gain", "code"), [(1, 0), (np.pi, 1)])
def test_a_convention_in_one_shard_holds_back_the_cases_of_the_others(gain, code, monkeypatch):
    monkeypatch.setenv("GAIN", str(gain))
    Path("sky.py").write_text(SKY)
    Path("sky.toml").write_text('[renderer]\nname = "sky"\nfunction = "sky.py:render"\n')
    Path("plain").mkdir()
    shutil.copy(
        next(c for c in shipped_cases() if c.name == CASES[0]).folder / "scene.toml", "plain"
    )
    Path("plain/case.py").write_text(
        "from twinlens.cases.causes import orange_channels\nFEATURES = set()\n"
        "def measure(bench):\n    yield from orange_channels(bench.picture(bench.scene()))\n"
    )
    targets, options = ["plain", "light-units"], {"renderer": "sky.toml"}
    whole = check(targets, out="shards/1", hardware=REFERENCE, **options)
    assert [skip.reason for skip in whole.skipped] == ["waits for light-units"] * code
    in_shards(2, targets, **options)
    assert not Path("shards/2/failures").exists()
    assert told(merge("shards")) == told(whole)
    assert main(["merge", "shards"]) == code

    if code:
        monkeypatch.setenv("GAIN", "1")
        in_shards(2, targets, only=[1], **options)
        with pytest.raises(CaseError, match="the shards disagree: plain waits for light-units"):
            merge("shards")


def git(*arguments):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


def test_a_missing_repeated_or_foreign_shard_is_an_error(capsys):
    def refused(*folders):
        capsys.readouterr()
        assert main(["merge", *(folders or ["shards"]), "--history", "history"]) == 2
        assert not Path("history").exists()
        assert not Path("twinlens-out").exists()
        (line,) = capsys.readouterr().err.splitlines()
        return line

    git("init")
    Path("code").write_text("1")
    git("add", "code")
    git("commit", "-m", "First")
    Path("other.toml").write_text(
        '[renderer]\nname = "other"\ncommand = ["cp", "{scene}", "{output}"]'
    )
    one = CASES[:1]
    in_shards(2, one)
    assert "shards are missing: 2/2" in refused("shards/1")
    assert "shard 1/2 is given twice" in refused("shards", "shards/1")
    assert "nowhere: there is no such folder" in refused("shards", "nowhere")
    for options, cause in [
        ({"seed": 1}, "its --seed is 1, not none"),
        ({"strictness": Strictness(tolerance=0.5)}, "its --tolerance is 0.5, not 0.0"),
        ({"hardware": Hardware()}, "its --tracer is gpu, not reference"),
        ({"renderer": "other.toml"}, "its renderer is other, not twinlens"),
        ({"targets": CASES[1:2]}, "it has other targets"),
    ]:
        in_shards(2, **{"targets": one, "only": [2]} | options)
        assert cause in refused()
    Path("code").write_text("2")
    in_shards(2, one, only=[2])
    assert "uncommitted changes" in refused()
    git("commit", "-am", "Second")
    in_shards(2, one, only=[2])
    assert "shards/2/shard-2-of-2.json: is of another run" in refused()
    assert "its commit is" in refused()

    in_shards(2, one, only=[1])
    in_shards(3, one, only=[3])
    assert "it is one of 3 shards, not of 2" in refused()
    rewrite(1, results=())
    assert "does not hold the results of its own targets" in refused("shards/1", "shards/2")


def test_a_damaged_shard_is_an_error():
    in_shards(1, CASES[:1], hardware=Hardware())
    whole = (file := Path("shards/1/shard-1-of-1.json")).read_text()
    swaps = [('"<f4"', '"|O"'), ('"<f4",[', '"<f4",[1,'), ('"pass"', "7"), ("[1,1]", "[2,1]")]
    for text in ["", whole[:-9], "[" * 10**5, *(whole.replace(*swap, 1) for swap in swaps)]:
        file.write_text(text)
        with pytest.raises(CaseError, match=r"shard-1-of-1\.json: is damaged"):
            merge("shards", out="out")


def test_odd_values_are_handed_over_as_they_are():
    finding = Finding("caf\udce9", Verdict.FAIL, np.float32("nan"), np.float64("inf"), np.int64(1))
    run = Run((CaseResult("a", (finding,), (), 1.0),), "", 1.0)
    (back,) = unpacked(packed(run), Run).results[0].findings
    assert np.isnan(back.measured)
    assert (back.name, back.expected, back.tolerance) == ("caf\udce9", np.inf, 1)


@pytest.mark.parametrize("text", ["0/4", "5/4", "2", "a/b", "1/0", "1/99999"])
def test_a_shard_that_is_none_is_refused(text, capsys):
    assert main(["check", "--shard", text]) == 2
    assert "K/N" in capsys.readouterr().err


def test_shards_on_different_devices_give_one_record_that_names_each():
    in_shards(2)
    rewrite(1, device="left", driver="1")
    rewrite(2, device="right", driver="2")
    merge("shards", out="out", history="history")
    (record,) = records()
    assert record.device is None
    assert [case.device for case in record.cases] == ["left", "right", "left"]


def test_a_pass_in_a_shard_on_another_device_is_no_fix():
    def add(hour, verdict, device, other):
        def result(name, verdict, device):
            return CaseResult(name, (Finding("m", verdict, 1, 1, 1),), (), 1.0, device=device)

        results = result("a", verdict, device), result("b", Verdict.PASS, other)
        started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hour)
        add_record(Run(results, "", 1.0, started=started, label=str(hour)), "history")

    add(0, Verdict.FAIL, "left", "right")
    add(1, Verdict.PASS, "right", "left")
    add(2, Verdict.PASS, "left", "right")
    (span,) = history("a", "history").tracks[0].cases[0].spans
    assert (span.first_bad.device, span.fixed.device, span.fixed.label) == ("left", "left", "2")


@pytest.fixture
def with_devices(monkeypatch):
    """This machine's first working device, listed once for each set of changes."""
    real = next(one for one in devices() if not one.fault)
    return lambda *changes: monkeypatch.setattr(
        fleet, "devices", lambda: [replace(real, **{"name": "chip"} | one) for one in changes]
    )


def test_every_device_gets_its_results_its_record_and_its_share_of_alarms(
    with_devices, monkeypatch
):
    with_devices({}, {})
    judge_ours, calls = checking.judge_ours, []

    def wrong_on_the_first(work, replay, portraits):
        calls.append(replay.strictness.alpha)
        for result in judge_ours(work, replay, portraits):
            failure = Finding("spoilt", Verdict.FAIL, 2, 1, 0)
            yield replace(result, findings=(failure,)) if len(calls) == 1 else result

    monkeypatch.setattr(checking, "judge_ours", wrong_on_the_first)
    assert main(["check", CASES[0], "--device", "All", "--history", "history"]) == 1
    assert calls == [0.0005, 0.0005]
    cases = ET.parse("twinlens-out/junit.xml").iter("testcase")
    failed = {case.get("name"): case.find("failure") is not None for case in cases}
    assert failed == {"light-units on chip": True, "light-units on chip #2": False}
    for name in ("summary.md", "index.html"):
        assert "light-units on chip #2" in Path("twinlens-out", name).read_text()
    verdicts = {record.device: record.cases[0].verdict for record in records()}
    assert verdicts == {"chip": Verdict.FAIL, "chip #2": Verdict.PASS}
    (span,) = history(CASES[0], "history").tracks[0].cases[0].spans
    assert (span.first_bad.device, span.fixed) == ("chip", None)


@pytest.mark.parametrize("shards", [0, 2])
@pytest.mark.parametrize("broken", [{"fault": "cannot build a kernel"}, {"id": "98:76"}])
def test_a_broken_device_fails_the_run_and_stops_no_other(with_devices, broken, shards):
    with_devices({"name": "dud"} | broken, {})
    options = {"hardware": Hardware(device="all"), "history": "history"}
    in_shards(shards, CASES[:1], **options)
    run = merge("shards", history="history") if shards else check(CASES[0], out="out", **options)
    assert [(one.name, one.device, one.verdict) for one in run.results] == [
        (UNUSABLE, "dud", Verdict.FAIL),
        (CASES[0], "chip", Verdict.PASS),
    ]
    assert [record.device for record in records()] == ["chip"]


@pytest.mark.parametrize("broken", [{"fault": "cannot build a kernel"}, {"id": "98:76"}])
def test_with_no_working_device_nothing_is_checked(with_devices, broken):
    with_devices(broken)
    with pytest.raises((DeviceError, CaseError), match=r"cannot build a kernel|98:76"):
        check(CASES[0], hardware=Hardware(device="all"), history="history")


@pytest.mark.parametrize(
    "command",
    ["render a.toml -o a.png", "explain fresnel", "bugs matrix", "check --tracer reference"],
)
def test_all_is_refused_where_it_has_no_meaning(command, capsys):
    assert main([*command.split(), "--device", "all"]) == 2
    cause = "drop --tracer reference" if "check" in command else "only check takes all"
    assert cause in capsys.readouterr().err
