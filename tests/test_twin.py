"""The twin comparison passes a right kernel on hard scenes, and fails a wrong one."""

from itertools import product

import pytest

from twinlens.compare import Verdict, compare_twins
from twinlens.gpu import DeviceTracer
from twinlens.gpu.source import kernel_source
from twinlens.reference import ReferenceTracer
from twinlens.scene import load_scene
from twinlens.scene.world import resolve

GATHER = "path->radiance = add(path->radiance, mul(throughput, light));"
RARELY = "(u->slot[SLOT_PHOTON_PICK] < 0.0004f ? (Float)({}) : (Float)(1.0f))"

SLIPS = {  # The right text, the wrong one, and what the comparison must say.
    "0.01% too bright": (GATHER, GATHER.replace("light", "scale(light, 1.0001f)"), "light sample"),
    "0.01% too dark": (GATHER, GATHER.replace("light", "scale(light, 0.9999f)"), "light sample"),
    "one path in a thousand 1% too bright": (
        GATHER,
        GATHER.replace("light", f"scale(light, {RARELY.format('1.01f')})"),
        "light sample",
    ),
    "one path in a thousand ended early": (
        "u->slot[SLOT_ROULETTE] < chance",
        f"u->slot[SLOT_ROULETTE] < chance * {RARELY.format('0.0f')}",
        "roulette",
    ),
    "no offset": ("#define OFFSET 0x1p-21f", "#define OFFSET 0.0f", "rounding does not account"),
    "a large offset": ("#define OFFSET 0x1p-21f", "#define OFFSET 0x1p-14f", "hit"),
    "a lens 0.1% too wide": (
        "on_disc, view->lens_radius",
        "on_disc, view->lens_radius * 1.001f",
        "camera ray",
    ),
    "no index squared": ("1.0f / squeeze", "(Float)(1.0f)", "scatter"),
    "a sum that forgets": ("sum[0].all += mask", "sum[0].all = mask", "means"),
    "NaN": (GATHER, GATHER.replace("light", f"scale(light, {RARELY.format('NAN')})"), "NaN"),
}


LIGHT_SLIPS = {  # The same, with the method that shows each.
    "photons 0.01% too strong": (
        "1.0f / flight->orders->count",
        "1.0001f / flight->orders->count",
        "auto",
        "emission",
    ),
    "an aim left out of the density": (
        "(passes & (ray->is_distant",
        "(passes & NO_LANES & (ray->is_distant",
        "auto",
        "emission",
    ),
    "photons of no bounce stored": (
        "is_matte & (path->bounces > 0)",
        "is_matte",
        "auto",
        "splat or photon",
    ),
    "a gather 0.1% too bright": (
        "irradiance), M_1_PI_F",
        "irradiance), 1.001f * M_1_PI_F",
        "auto",
        "gather",
    ),
    "a gather that misses a cell": ("cell[3]", "cell[2]", "auto", "gather"),
    "caustics counted twice": (
        "is_caustic & by_photons",
        "is_caustic & !is_caustic",
        "auto",
        "light sample",
    ),
    "a crossing's cosine cubed": (
        "secant * secant * secant * secant",
        "secant * secant * secant",
        "auto",
        "lens crossing",
    ),
    "a splat half a pixel out": (
        "half_width + place.x",
        "half_width + 0.5f + place.x",
        "light",
        "splat or photon",
    ),
    "splats at twice their weight": (
        "scale(path->radiance, flight->orders->weight)",
        "scale(path->radiance, 2.0f * flight->orders->weight)",
        "light",
        "sums of their splats",
    ),
}


def faults(results):
    return " ".join(fault for result in results for fault in result.faults)


def spoilt(right, wrong):
    assert kernel_source().count(right) == 1
    return DeviceTracer(source=kernel_source().replace(right, wrong))


@pytest.mark.parametrize("slip", SLIPS)
def test_a_wrong_kernel_fails_and_the_stage_is_named(slip, room):
    right, wrong, words = SLIPS[slip]
    world = resolve(room({"render.spp": 128}))
    (result,) = compare_twins(spoilt(right, wrong), ReferenceTracer(), world, 0, 2**15)
    assert result.verdict == Verdict.FAIL
    assert words in " ".join(result.faults)


@pytest.mark.parametrize("slip", LIGHT_SLIPS)
def test_a_wrong_light_path_fails_and_the_stage_is_named(slip, lit_room):
    right, wrong, method, words = LIGHT_SLIPS[slip]
    changes = {"render.spp": 4, "film": {"width": 96, "height": 64}, "render.photons": 2**14}
    world = resolve(lit_room(method, changes))
    assert words in faults(compare_twins(spoilt(right, wrong), ReferenceTracer(), world, 0, 2**15))


@pytest.mark.parametrize("method", ["path", "light", "auto"])
def test_every_lane_width_passes(method, device_of_each_width, lit_room):
    world = resolve(lit_room(method, {"render.spp": 64}))
    assert faults(compare_twins(device_of_each_width, ReferenceTracer(), world, 0, 2**15)) == ""


def test_the_cornell_box_parts_few_paths_and_shows_a_hundredth_of_a_percent(device, public_data):
    defines = {"integrator": "path", "max_depth": "65"}
    world = resolve(load_scene(public_data / "cornell-box/scene.xml", defines=defines))
    (result,) = compare_twins(device, ReferenceTracer(), world, 0, 2**17)
    assert result.faults == ()
    assert result.parted < 0.0002 * result.paths

    right, wrong, _ = SLIPS["0.01% too bright"]
    (result,) = compare_twins(spoilt(right, wrong), ReferenceTracer(), world, 0, 2**17)
    assert result.bias == pytest.approx(1e-4, abs=result.bias_tolerance)
    assert "too bright" in result.faults[0]


def ball(center, radius, kind="matte", **keys):
    return {
        "kind": "sphere",
        "center": center,
        "radius": radius,
        "material": {"kind": kind},
        **keys,
    }


VIEW = {"position": [4, 3, 7], "look_at": [0, 0, 0], "fov": 25}
FLOOR = {"kind": "quad", "center": [0, -1.45, 0], "u": [0, 0, 1e4], "v": [1e4, 0, 0]}
FLOOR |= {"material": {"kind": "matte"}}
GRID = list(product([-1, 0, 1], repeat=3))
TILT = {"transform": {"rotate": {"axis": [1, 2, 3], "angle": 20}}}
BLOCK = {"kind": "box", "center": [0, -0.45, 0], "size": 2, "material": {"kind": "glass"}}
HARD_SCENES = {
    "27 mirrors": (VIEW, [FLOOR, *(ball(c, 0.45, "mirror") for c in GRID)]),
    "27 lenses": (VIEW, [FLOOR, *(ball(c, 0.45, "glass") for c in GRID)]),
    "from 8 km": (
        VIEW | {"position": [400, 3000, 7000], "fov": 0.04},
        [FLOOR, *(ball(c, 0.45) for c in GRID)],
    ),
    "a planet for a floor": (VIEW, [ball([0, -1e6 - 1, 0], 1e6), ball([0, 0, 0], 1)]),
    "tilted and touching": (
        VIEW,
        [shape | TILT for shape in (FLOOR, BLOCK, FLOOR | {"u": [0, 0, 3], "v": [3, 0, 0]})],
    ),
    "a lamp of 1 mm": (
        VIEW,
        [FLOOR, ball([0, 0, 0], 1, "glass"), ball([2, 3, 1], 1e-3, emission=1e6)],
    ),
    "a glowing ball in the floor": (VIEW, [FLOOR, ball([0, -1, 0], 1, emission=1)]),
    "nothing": (VIEW, []),
}


@pytest.mark.parametrize("method", ["path", "light", "auto"])
@pytest.mark.parametrize("name", HARD_SCENES)
def test_rounding_accounts_for_every_parted_path(name, method, device, make_world):
    camera, shapes = HARD_SCENES[name]
    lights = [{"kind": "sky"}, {"kind": "sun", "direction": [1, -0.02, 0.3]}]
    world = make_world(
        camera=camera,
        shapes=shapes,
        lights=lights,
        film={"filter": "gaussian"},
        render={"method": method},
    )
    assert faults(compare_twins(device, ReferenceTracer(), world, 0, 2**15)) == ""
