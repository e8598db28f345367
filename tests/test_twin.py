"""The twin comparison passes a right kernel on hard scenes, and fails a wrong one."""

import pickle
import re
from dataclasses import asdict, replace
from functools import partial
from itertools import product

import pytest

from twinlens.compare import Verdict, compare_twins
from twinlens.compare.twin import earliest
from twinlens.gpu import DeviceTracer
from twinlens.gpu.source import kernel_source
from twinlens.reference import ReferenceTracer
from twinlens.scene import load_scene
from twinlens.scene.world import resolve

RARELY = "(u->slot[SLOT_PHOTON_PICK] < 0.0004f ? (Float)({}) : (Float)(1.0f))".format
ADDED = "mul(throughput, «light»));"
DIRECT = "mul(tint_of(&material), «direct»)"
ROULETTE = "u->slot[SLOT_ROULETTE] < «chance»"

# For each method: an expression of the kernel in «», the wrong one, the stage and the function.
SLIPS = {
    "path": {
        "a lens 0.1% too wide": (
            "on_disc, «view->lens_radius»",
            "view->lens_radius * 1.001f",
            "camera ray",
            "thin_lens_ray",
        ),
        "the wrong focus": ("«-1.0f» / view->focus", "-1.01f", "camera ray", "thin_lens_ray"),
        "other random numbers": ("k0 += «0x9E3779B9u»", "1u", "camera ray", "thin_lens_ray"),
        "numbers that depend on the launch": (
            "{pixel, «sample», as_Uint",
            "sample + (uint)get_global_size(0)",
            "camera ray",
            "thin_lens_ray",
        ),
        "no offset": ("«OFFSET» * magnitude", "0.0f", "hit", "lift_off"),
        "a large offset": ("«OFFSET» * magnitude", "0x1p-14f", "hit", "lift_off"),
        "small flats": ("outline <= «1.0f»", "0.9f", "hit", "flat_distance"),
        "a ball's far side": ("«near_root» > 0.0f", "-near_root", "hit", "sphere_distance"),
        "a box's far side": ("*face = «enters» > 0.0f", "-enters", "hit", "box_distance"),
        "lost triangles": ("(t > «0.0f») & (t <", "4.0f", "hit", "search_tree"),
        "a tilted normal": (
            "surface.w > 0.0f, «outward», negate",
            "normalize3(add(outward, grey(0.01f)))",
            "scatter",
            "scatter_glass",
        ),
        "0.01% too bright": (ADDED, "scale(light, 1.0001f)", "emitted light", "emitted_light"),
        "no MIS weight on a hit": (
            "by_photons ? (Float)(0.0f) : «weight»",
            "(Float)(1.0f)",
            "emitted light",
            "emitted_light",
        ),
        "samples 0.01% too dark": (
            DIRECT,
            "scale(direct, 0.9999f)",
            "light sample",
            "direct_light",
        ),
        "one sample in a thousand 1% too bright": (
            DIRECT,
            f"scale(direct, {RARELY('1.01f')})",
            "light sample",
            "direct_light",
        ),
        "NaN": (DIRECT, f"scale(direct, {RARELY('NAN')})", "light sample", "direct_light"),
        "no MIS weight on a sample": (
            "lamp.weight * «power_heuristic(lamp.pdf_solid_angle, pdf)»",
            "(Float)(1.0f)",
            "light sample",
            "direct_light",
        ),
        "no shadows": ("*lit ? «lamp.distance»", "(Float)(0.0f)", "light sample", "direct_light"),
        "no index squared": ("«1.0f / squeeze»", "(Float)(1.0f)", "scatter", "go_on"),
        "one polarisation": ("«parallel * parallel»", "(Float)(0.0f)", "scatter", "fresnel"),
        "a wrong Snell's law": ("along_surface, «inverse»", "ior", "scatter", "scatter_glass"),
        "a crooked mirror": ("normal, «-2.0f» * dot3", "-2.01f", "scatter", "reflect"),
        "a pdf without pi": ("? v.z * «M_1_PI_F»", "1.0f", "scatter", "scatter"),
        "a scatter that reuses a number": (
            "u->slot[SLOT_SCATTER_RADIUS], «u->slot[SLOT_SCATTER_ANGLE]»);\n        out.dir",
            "u->slot[SLOT_TARGET_ANGLE]",
            "scatter",
            "sample_cosine",
        ),
        "a bounce too few": (
            "path->bounces < «flight->orders->max_bounces»",
            "flight->orders->max_bounces - 1",
            "scatter",
            "sides_at",
        ),
        "a bounce too many": (
            "path->bounces < «flight->orders->max_bounces»",
            "flight->orders->max_bounces + 1",
            "scatter",
            "sides_at",
        ),
        "glass that lets nothing through": (
            "«xyz(transmittance_ior)»",
            "grey(0.0f)",
            "scatter",
            "scatter_glass",
        ),
        "one path in a thousand ended early": (
            ROULETTE,
            f"chance * {RARELY('0.0f')}",
            "roulette",
            "survival_chance",
        ),
        "survivors not made stronger": ("«1.0f / chance»", "(Float)(1.0f)", "roulette", "go_on"),
        "roulette from the first bounce": (
            ">= «world->settings->roulette_after»",
            "0",
            "roulette",
            "go_on",
        ),
        "roulette that counts the index": (
            "scale *= «squeeze»",
            "(Float)(1.0f)",
            "roulette",
            "go_on",
        ),
        "a sum that forgets": (
            "sum[0].all += mask ? «value.x»",
            "value.x - sum[0].all",
            "film",
            "tally",
        ),
    },
    "auto": {
        "photons 0.01% too strong": (
            "«weight» / flight->orders->count",
            "1.0001f * weight",
            "emission",
            "ray_power",
        ),
        "an aim left out of the density": (
            "(«passes» & (ray->is_distant",
            "NO_LANES",
            "emission",
            "ray_power",
        ),
        "rays of a file turned": (
            "&pose, «xyz(b)»",
            "negate(xyz(b))",
            "emission",
            "start_file_rays",
        ),
        "photons of no bounce stored": (
            "is_matte & (path->bounces > «0»)",
            "-1",
            "photon",
            "advance_light_paths",
        ),
        "a gather 0.1% too bright": (
            "irradiance), «M_1_PI_F»",
            "1.001f * M_1_PI_F",
            "gather",
            "gather_photons",
        ),
        "a gather that misses a cell": ("= cell[«3»]", "2", "gather", "gather_photons"),
        "caustics counted twice": (
            "is_caustic & «by_photons»",
            "NO_LANES",
            "emitted light",
            "emitted_light",
        ),
        "a crossing's cosine cubed": (
            "secant * secant * secant * «secant»",
            "(Float)(1.0f)",
            "lens crossing",
            "cross_lens",
        ),
        "photons stored face down": ("= «ray[3 + axis].lane[lane]»", "-1.0f", "film", "hand_in"),
    },
    "light": {
        "a splat half a pixel out": (
            "pair(«half_width» + place.x",
            "half_width + 0.5f",
            "splat",
            "connect_to_camera",
        ),
        "splats through walls": (
            "lit ? «sight.distance»",
            "(Float)(0.0f)",
            "splat",
            "send_to_camera",
        ),
        "splats at twice their weight": (
            "scale(path->radiance, «flight->orders->weight»)",
            "2.0f * flight->orders->weight",
            "film",
            "add_splats",
        ),
    },
}
METHOD_OF = {name: method for method, slips in SLIPS.items() for name in slips}
NUMBER_OF = {name: number for number, name in enumerate(METHOD_OF, start=1)}


@pytest.fixture(scope="module")
def spoilt():
    """Gives a tracer with one slip. A build takes seconds, so all are in one, and each is switched
    on by the offset of a second dimension of work items, which the kernel does not use."""
    source, wrongs = kernel_source(), {}
    for name, method in METHOD_OF.items():
        before, right, after = re.split("[«»]", SLIPS[method][name][0])
        assert source.count(before + right + after) == 1, name
        start = source.index(before + right + after) + len(before)
        choice = f"get_global_offset(1) == {NUMBER_OF[name]} ? ({SLIPS[method][name][1]}) : "
        wrongs[start, right] = wrongs.get((start, right), "") + choice
    for (start, right), choices in sorted(wrongs.items(), reverse=True):
        source = f"{source[:start]}({choices}({right})){source[start + len(right) :]}"
    tracer = DeviceTracer(source=source)
    kernels = tracer.program.kernels

    def launch(kernel, number, queue, items, group, *arguments):
        kernel(queue, (*items, 1), (*group, 1), *arguments, global_offset=(0, number))

    def with_slip(name):
        number = NUMBER_OF.get(name, len(NUMBER_OF) + 1)
        tracer.program.kernels = {key: partial(launch, one, number) for key, one in kernels.items()}
        return tracer

    return with_slip


@pytest.fixture(scope="module")
def rooms(room, lit_room):
    changes = {"render.spp": 4, "film": {"width": 96, "height": 64}, "render.photons": 2**14}
    worlds = {method: resolve(lit_room(method, changes)) for method in ("auto", "light")}
    return worlds | {"path": resolve(room({"render.spp": 48, "render.max_bounces": 6}))}


def faults(results):
    return " ".join(fault for result in results for fault in result.faults)


@pytest.mark.parametrize("slip", METHOD_OF)
def test_a_wrong_kernel_fails_and_the_stage_and_function_are_named(slip, spoilt, rooms):
    *_, stage, function = SLIPS[METHOD_OF[slip]][slip]
    results = compare_twins(spoilt(slip), ReferenceTracer(), rooms[METHOD_OF[slip]], 0, 2**15)
    result = earliest(results)
    assert result.verdict == Verdict.FAIL
    assert result.stage == stage
    assert result.explanation.startswith(stage)
    assert f"; see {function} in gpu/kernels/" in result.explanation
    assert ("NaN or infinite" in faults(results)) == (slip == "NaN")
    assert pickle.loads(pickle.dumps(asdict(result)))["stage"] == stage


@pytest.mark.parametrize("method", SLIPS)
def test_that_kernel_passes_with_every_slip_off(method, spoilt, rooms):
    results = compare_twins(spoilt(None), ReferenceTracer(), rooms[method], 0, 2**13)
    assert earliest(results) is None
    assert {(one.faults, one.explanation, one.replay) for one in results} == {((), None, ())}


def test_a_step_explains_more_than_the_film_and_an_early_one_more_than_a_late_one(device, rooms):
    (passed,) = compare_twins(device, ReferenceTracer(), rooms["path"], 0, 128)
    order = [("emission", 0), ("hit", 0), ("roulette", 0), ("hit", 1), ("film", None)]
    twins = [replace(passed, stage=stage, bounce=bounce) for stage, bounce in order]
    for first, twin in enumerate(twins):
        assert earliest([passed, *reversed(twins[first:])]) is twin


@pytest.mark.parametrize("method", ["path", "light", "auto"])
def test_every_lane_width_passes(method, device_of_each_width, lit_room):
    world = resolve(lit_room(method, {"render.spp": 64}))
    assert faults(compare_twins(device_of_each_width, ReferenceTracer(), world, 0, 2**15)) == ""


def test_the_cornell_box_parts_few_paths_and_shows_a_hundredth_of_a_percent(
    device, spoilt, public_data
):
    defines = {"integrator": "path", "max_depth": "65"}
    world = resolve(load_scene(public_data / "cornell-box/scene.xml", defines=defines))
    (result,) = compare_twins(device, ReferenceTracer(), world, 0, 2**17)
    assert result.faults == ()
    assert result.parted < 0.0002 * result.paths

    (result,) = compare_twins(spoilt("0.01% too bright"), ReferenceTracer(), world, 0, 2**17)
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
