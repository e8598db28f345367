"""Judging a renderer that shares no random numbers with ours. Mitsuba is the real one."""

import json
import re
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

from twinlens.cases import CaseError, find_cases, shipped_cases
from twinlens.compare import Strictness
from twinlens.gpu import DeviceError
from twinlens.harness import (
    Hardware,
    Verdict,
    check,
    export_suite,
    history,
    load_scene,
    look_for,
    render,
    write_image,
)
from twinlens.harness.outside.checking import Inspection
from twinlens.harness.outside.ours import Ours
from twinlens.harness.outside.renderer import Renderer
from twinlens.harness.outside.seedless import imitations
from twinlens.images import as_image
from twinlens.reference import ReferenceTracer

TESTS = Path(__file__).parent
CONVENTIONS = [case.name for case in shipped_cases() if case.convention is not None]
LATER = ["ball-albedo", "focus-plane", "bent-rays"]  # Plain, with a lens, and with few bounces.

EVEN_SKY = """
from twinlens.cases import estimate
{flags}
def measure(bench):
    yield estimate("sky", bench.sample(bench.scene(), lambda picture: picture.mean()), 0.5)
"""
SKY_SCENE = """
film = { width = 8, height = 8 }
camera = { position = [0, 0, 0], look_at = [0, 0, -1] }
render = { spp = 1 }
lights = [{ kind = "sky", radiance = 0.5 }]
"""


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: folder)


@pytest.fixture
def mitsuba():
    pytest.importorskip("mitsuba")

    def spoilt(how="", function="render", spp=None, **tables):
        settings = {"name": "spoilt", "scene_format": "mitsuba", "env": {"SPOILT": how}, "spp": spp}
        settings["function"] = f"spoilt_mitsuba.py:{function}"
        return Renderer({"renderer": settings, **tables}, TESTS)

    return spoilt


@pytest.fixture
def sky_case(tmp_path):
    def make(flags="", radiance=0.5):
        (folder := tmp_path / "even-sky").mkdir(exist_ok=True)
        (folder / "case.py").write_text(EVEN_SKY.format(flags=flags))
        (folder / "scene.toml").write_text(SKY_SCENE.replace("0.5", str(radiance)))
        return folder

    return make


class Noisy:
    """Pictures of that sky, as `draw(rng, spp, shape)` makes them."""

    is_prompt = True

    def __init__(self, draw, is_seeded=True, **settings):
        self.renderer = Renderer({"renderer": {"name": "noisy", **settings}}, TESTS)
        self.draw, self.is_seeded, self.jobs = draw, is_seeded, []

    def render(self, jobs):
        for job in jobs:
            self.jobs.append(job)
            yield as_image(self.draw(np.random.default_rng(job.seed), job.spp, job.size[::-1]))


def gaussian(mean, deviation):
    return lambda rng, spp, shape: rng.normal(mean, deviation / spp**0.5, shape)


def judge(folder, supplier, seed=0, strictness=Strictness()):
    return Inspection(supplier, Ours(Hardware()), seed, strictness).judge(*find_cases(folder))


@pytest.mark.parametrize(
    ("how", "cause", "remedy"),
    [
        ("aperture doubled", "twice|doubled", {"aperture_scale": 2}),
        ("too bright", "1.01", {"light_scale": 1.01}),
        ("wrong axis", "horizontal", {"fov_axis": "horizontal"}),
        ("one bounce fewer", "one .*fewer", {"extra_bounces": -1}),
        ("mirrored", "mirror", {"mirrored": True}),
        ("upside down", "bottom-up", {"rows": "bottom-up"}),
        ("half a pixel", "half a pixel right", None),
        ("sRGB", "sRGB encoded", None),
        ("seed ignored", "seed is ignored", None),
    ],
)
def test_one_spoilt_thing_is_one_failure_with_its_cause(mitsuba, how, cause, remedy):
    report = check(CONVENTIONS + LATER, renderer=mitsuba(how))
    (failed,) = (result for result in report.results if result.verdict != Verdict.PASS)
    assert report.causes == (failed.cause,)
    assert re.search(cause, failed.cause)
    assert {skip.reason for skip in report.skipped} == {f"waits for {failed.name}"}
    if remedy:
        assert all(f"`{key} = " in failed.cause for key in remedy)
        again = check(CONVENTIONS + LATER[1:], renderer=mitsuba(how, conventions=remedy))
        assert (again.verdict, again.skipped) == (Verdict.PASS, ())


def test_the_adapter_passes_and_its_black_floor_is_a_known_failure(twinlens, tmp_path):
    pytest.importorskip("mitsuba")
    cases = ["light-units", "fresnel", "floor-under-glass", "pinhole-bitwise"]
    done = twinlens("check", *cases, "--renderer", "mitsuba")
    assert done.returncode == 0
    assert "PASS: 1 known failure, 2 pass, 1 skipped" in done.stdout
    out = tmp_path / "twinlens-out"
    skipped = ET.parse(out / "junit.xml").findall(".//testcase/skipped/..")
    assert {case.get("name") for case in skipped} == set(cases[2:])
    for name in ("index.html", "summary.md"):
        assert "known failure" in (out / name).read_text()
        assert "pinhole-bitwise" in (out / name).read_text()
    (track,) = history(folder=tmp_path / "twinlens-history").tracks
    assert (track.renderer, [case.name for case in track.cases]) == ("mitsuba", [cases[2]])


@pytest.mark.parametrize(
    ("bug", "has_it"), [("black-prism-floor", True), ("focus-on-a-sphere", False)]
)
def test_a_renderer_is_asked_for_a_bug(mitsuba, bug, has_it):
    answer = look_for(bug, "mitsuba")
    assert (answer.has_bug, answer.verdict == Verdict.FAIL) == (has_it, has_it)


def test_a_known_failure_excuses_only_what_it_lists_and_is_reported_when_it_passes(mitsuba):
    def run(how, **listed):
        cases = {"light-units": {"known_failure": "old exposure", **listed}}
        return check("light-units", renderer=mitsuba(how, cases=cases))

    assert run("too bright").verdict == Verdict.PASS
    assert run("too bright", measurements=["something else"]).verdict == Verdict.FAIL
    (mended,) = run("").results
    assert (mended.verdict, mended.mended) == (Verdict.PASS, "old exposure")
    tolerant = mitsuba("too bright", cases={"light-units": {"tolerance": 0.02}})
    assert check("light-units", renderer=tolerant).verdict == Verdict.PASS


@pytest.mark.parametrize(("how", "verdict"), [("", "pass"), ("aperture doubled", "fail")])
def test_without_a_seed_a_scene_takes_one_picture(mitsuba, how, verdict):
    cases = ["aperture-spellings", "seed-acts", "film-filters"]
    report = check(cases, renderer=mitsuba(how, "seedless"))
    assert [result.verdict for result in report.results] == [verdict]
    assert all("seed" in skip.reason for skip in report.skipped)


@pytest.mark.parametrize(("how", "verdict"), [("", "pass"), ("mirrored", "fail")])
def test_a_scene_file_is_held_to_our_picture(mitsuba, how, verdict):
    changes = {"film.width": 24, "film.height": 16}
    scene = TESTS.parent / "examples" / "three-balls.toml"
    assert check(scene, renderer=mitsuba(how), changes=changes).verdict == verdict


def test_a_failure_tells_where_the_export_means_another_picture(mitsuba):
    changes = {"film.width": 24, "film.height": 16, "render.spp": 16, "render.photons": 2**12}
    scene = TESTS.parent / "examples" / "prism-floor.toml"
    (result,) = check(scene, renderer=mitsuba(""), changes=changes).results
    assert result.verdict == Verdict.FAIL
    assert any("misses the caustics" in note for note in result.notes)


@pytest.mark.parametrize("function", ["render", "seedless"])
def test_a_fixed_number_of_samples_is_named_and_made_up_for(mitsuba, function):
    cases = ["sample-count", "field-of-view-axis", "lens-radius", "edge-coverage", "ball-overhead"]
    (cause,) = check(cases, renderer=mitsuba("ten samples", function)).causes
    assert re.search(r"about (7|8|9|1\d):.*`spp = N`", cause)
    report = check(cases, renderer=mitsuba("ten samples", function, spp=10))
    assert [result.verdict for result in report.results] == [Verdict.PASS] * 4


def test_what_no_measurement_sees_shows_against_our_picture(sky_case):
    tilt = np.linspace(-0.1, 0.1, 8)
    result = judge(sky_case(), Noisy(lambda rng, spp, shape: rng.normal(0.5 + tilt, 0.01, shape)))
    assert [finding.verdict for finding in result.findings] == [Verdict.PASS, Verdict.FAIL]


@pytest.mark.parametrize("is_seeded", [True, False])
def test_samples_are_added_until_a_bias_would_show(sky_case, is_seeded):
    right, bright = (Noisy(gaussian(mean, 0.5), is_seeded) for mean in (0.5, 0.51))
    assert judge(sky_case(), right).verdict == Verdict.PASS
    assert len({job.spp * job.size[0] for job in right.jobs}) > 1
    assert judge(sky_case(), bright).verdict == Verdict.FAIL
    poor = Noisy(gaussian(0.5, 0.5), is_seeded, budget=10_000)
    assert judge(sky_case(), poor).verdict == Verdict.INCONCLUSIVE


def test_a_case_that_keeps_its_samples_gets_seeds(sky_case):
    supplier = Noisy(gaussian(0.5, 0.1))
    assert judge(sky_case("KEEPS_SPP = True"), supplier).verdict == Verdict.PASS
    assert {job.spp for job in supplier.jobs} == {1}
    assert len({job.seed for job in supplier.jobs}) == len(supplier.jobs) > 32


def test_a_quiet_renderer_gets_few_seeds(sky_case):
    supplier = Noisy(gaussian(0.5, 1e-3))
    assert judge(sky_case(), supplier).verdict == Verdict.PASS
    assert len(supplier.jobs) == 8


def test_looking_again_raises_no_false_alarms(sky_case):
    """At a rate of 0.2, 60 runs have over 23 false alarms with a chance of 0.0003."""
    folder, strictness = sky_case(), Strictness(alpha=0.2)
    results = [judge(folder, Noisy(gaussian(0.5, 0.3)), seed, strictness) for seed in range(60)]
    assert sum(result.verdict == Verdict.FAIL for result in results) <= 23


def test_light_that_is_seldom_found_gets_a_second_chance(sky_case):
    """One sample in 20,000 finds it all, so the first 32 pictures are most likely black."""
    seldom = Noisy(lambda rng, spp, shape: rng.binomial(spp, 5e-5, shape) * 1e4 / spp, budget=1e5)
    verdicts = [judge(sky_case(), seldom, seed).verdict for seed in range(10)]
    assert verdicts.count(Verdict.FAIL) <= 5  # A chance of 0.2 each, against 0.9 without it.


def test_imitations_have_the_pictures_own_noise():
    """A mean of n independent pixels has the standard error sigma / sqrt(n), on any slope."""
    fine = np.random.default_rng(0).normal(np.linspace(0, 9, 64)[:, None], 2.0, (64, 64, 3))
    means = np.array([picture[..., 0].mean() for picture in imitations(fine, 4, 4096)])
    assert means.mean() == pytest.approx(fine[..., 0].mean())
    assert means.std() / 4096**0.5 == pytest.approx(2 / 64, rel=4 / (2 * 1024) ** 0.5)


@pytest.mark.parametrize("level", [np.floor, np.rint])
def test_eight_bits_are_dimmed_and_their_rounding_allowed_for(sky_case, level):
    class EightBits(Noisy):
        def render(self, jobs):
            for job in jobs:
                sky = self.draw * np.array(job.scene.scene.lights[0].radiance)
                levels = level(255 * np.sqrt(sky.clip(0, 1))).astype(np.uint8)
                yield as_image(np.tile(levels, (*job.size[::-1], 1)), "gamma2")

    for case in ("linear-output", "light-units"):
        assert judge(case, EightBits(1, image_format="ppm")).verdict == Verdict.PASS
    assert judge(sky_case(radiance=1e-6), EightBits(1)).findings[0].measured > 0.9e-6
    (finding, *_) = judge(sky_case(), EightBits(7, image_format="ppm")).findings
    assert finding.measured == pytest.approx(3.5, rel=0.02)


def test_our_pictures_are_kept_and_need_no_device(sky_case, monkeypatch):
    def none(*_):
        raise DeviceError("no OpenCL device")

    monkeypatch.setattr("twinlens.harness.outside.ours.choose_device", none)
    scene = load_scene(sky_case() / "scene.toml")
    assert isinstance(Ours(Hardware()).tracer, ReferenceTracer)
    assert np.allclose(Ours(Hardware()).of_case(scene).cells, 0.5)
    monkeypatch.setattr(Ours, "_render", none)
    assert np.allclose(Ours(Hardware()).of_case(scene).cells, 0.5)
    with pytest.raises(DeviceError):
        Ours(Hardware()).of_case(load_scene(sky_case() / "scene.toml", {"lights.0.radiance": 1}))


def render_jobs(folder, noise):
    rendered = 0
    for job in json.loads((folder / "jobs.json").read_text())["jobs"]:
        if not (folder / job["output"]).exists():
            sky = json.loads((folder / job["scene"]).read_text())["sky"]
            rng, shape = np.random.default_rng(job["seed"]), (job["height"], job["width"], 3)
            write_image(folder / job["output"], rng.normal(sky, noise / job["spp"] ** 0.5, shape))
            rendered += 1
    return rendered


def test_a_folder_of_pictures_is_judged_and_can_ask_for_more(sky_case, tmp_path):
    folder = tmp_path / "suite"
    assert export_suite(folder, [sky_case(), "pinhole-bitwise"], seed=3).jobs == 32
    assert "are missing" in check(images=folder).results[0].notes[0]
    assert render_jobs(folder, 0.5) == 32
    assert check(images=folder).verdict == Verdict.INCONCLUSIVE
    assert render_jobs(folder, 0.5) == 32
    report = check(images=folder)
    assert (report.verdict, report.seed, len(report.skipped)) == (Verdict.PASS, 3, 1)

    export_suite(folder, sky_case(), seed=3)
    assert check(images=folder).verdict == Verdict.FAIL  # The old pictures are stale.
    with pytest.raises(CaseError, match="holds other files"):
        export_suite(tmp_path, "light-units")


def as_outsider(scene, spp, seed):
    changes = {"render.spp": spp, "render.seed": seed}
    return render(scene, changes=changes, inject="invisible-ray-file").picture


def test_a_founding_bug_is_named_in_an_outside_renderer():
    settings = {
        "name": "ours",
        "function": "test_outside.py:as_outsider",
        "scene_format": "twinlens",
    }
    report = check("ray-crossing", renderer=Renderer({"renderer": settings}, TESTS))
    assert report.looks_like[0] == "invisible-ray-file"
