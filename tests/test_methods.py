"""The photon map's promises: accuracy with no tuning, no leaks, and one owner for each path."""

from pathlib import Path

import numpy as np
import OpenImageIO
import pytest
from scipy import stats

from twinlens.harness import render
from twinlens.images import ImageError
from twinlens.methods import Schedule
from twinlens.methods.deck import Deck
from twinlens.reference.emission import aim_density, emit_ray
from twinlens.reference.geometry import lift_off
from twinlens.reference.photons import waiting_time
from twinlens.reference.tracing import quietly
from twinlens.scene.flights import Aims
from twinlens.scene.world import resolve

SLAB = Path(__file__).parents[1] / "cases/suite/floor_under_glass/scene.toml"
MATTE, GLASS = {"kind": "matte"}, {"kind": "glass"}
FLOOR = {"kind": "quad", "u": [0, 0, 2], "v": [2, 0, 0], "material": MATTE}
SUN = {"kind": "sun", "direction": [0, -1, 0]}
FROM_ABOVE = {"kind": "orthographic", "position": [0, 0.2, 0], "look_at": [0, 0, 0]}
FROM_ABOVE |= {"up": [0, 0, -1], "view_height": 0.5}
SMALL = {"film": {"width": 64, "height": 64}, "render": {"spp": 8, "photons": 2**16}}


def pane(center, half, **keys):
    return {
        "kind": "box",
        "center": center,
        "size": [2 * half, 0.01, 2 * half],
        "material": GLASS,
        **keys,
    }


@pytest.mark.parametrize(
    ("changes", "right_value"),
    [
        ({"render": {"max_bounces": 3}}, 0.065190),
        ({"render": {}}, 0.092886),
        (
            {"render": {"max_bounces": 3}, "lights.0": {"kind": "point", "position": [0, 1.5, 0]}},
            0.036669,
        ),
    ],
)
def test_default_settings_light_the_floor_under_glass_to_a_percent(changes, right_value):
    assert render(SLAB, changes=changes).picture.mean() == pytest.approx(right_value, rel=0.01)


def test_a_small_pane_far_from_a_lamp_in_a_large_room_gets_photons(device, make_world):
    room = {
        "kind": "box",
        "center": [0, 50, 0],
        "size": 100,
        "flip_normals": True,
        "material": MATTE,
    }
    lamp = {"kind": "point", "position": [0, 40, 0], "intensity": 1600}
    camera = FROM_ABOVE | {"position": [0, 0.01, 0], "view_height": 0.02}
    settings = SMALL | {"render": {"max_bounces": 3}}
    world = make_world(
        camera=camera, shapes=[room, pane([0, 0.03, 0], 0.02)], lights=[lamp], **settings
    )
    photons = Schedule(device.load(world)).render(0)["photon"]
    assert photons.mean() == pytest.approx(0.5 / np.pi * 0.96**2, rel=0.01)


WALL = {"kind": "quad", "center": [0, 0.5, 0], "u": [0, 0.5, 0], "v": [0, 0, 2]}
ROOF = {"kind": "quad", "center": [1, 1, 0], "u": [0, 0, 2], "v": [1, 0, 0]}


@pytest.mark.parametrize("tilt", [0, 25])
def test_no_light_leaks_through_a_thin_wall_that_stands_on_the_floor(tilt, device, make_world):
    """The sun comes through a pane. A wall of no thickness and a roof shut the right half in."""
    turn = np.radians(tilt)
    up = np.array([0, np.cos(turn), np.sin(turn)])
    transform = {"transform": {"rotate": {"axis": [1, 0, 0], "angle": tilt}}}
    shapes = [shape | transform for shape in (FLOOR, WALL, ROOF, pane([0, 1.5, 0], 1))]
    camera = FROM_ABOVE | {"position": 0.2 * up}
    settings = SMALL | {"render": SMALL["render"] | {"max_bounces": 3}}
    world = make_world(camera=camera, shapes=shapes, lights=[SUN | {"direction": -up}], **settings)
    picture = Schedule(device.load(world)).picture(0)
    assert picture[:, :32].min() > 0
    assert picture[:, 32:].max() == 0


@pytest.mark.parametrize(
    "view",
    [
        {"position": [0, -0.2, 0]},  # The sheet's back.
        {"position": [0, -0.0005, 0], "look_at": [0, -1, 0]},  # The floor just under it.
        {"position": [2.2, -0.25, 0], "look_at": [0, -0.25, 0], "up": [0, 1, 0]},  # Round its edge.
    ],
)
def test_no_light_leaks_through_a_sheet_or_round_its_edge(view, device, make_world):
    below = FLOOR | {"center": [0, -0.001, 0], "u": [0, 0, 1.9], "v": [1.9, 0, 0]}
    skirt = {
        "kind": "quad",
        "center": [2, -0.5, 0],
        "u": [0, 0.5, 0],
        "v": [0, 0, 2],
        "material": MATTE,
    }
    shapes = [FLOOR, skirt, pane([0, 1, 0], 2.5), *[below] * ("look_at" in view)]
    settings = SMALL | {"render": SMALL["render"] | {"max_bounces": 3}}

    def picture(camera):
        world = make_world(camera=camera, shapes=shapes, lights=[SUN], **settings)
        return Schedule(device.load(world)).picture(0)

    assert picture(FROM_ABOVE).min() > 0
    assert picture(FROM_ABOVE | view).max() == 0


def test_the_sun_off_a_huge_mirror_reaches_a_small_panel(device, make_world):
    mirror = FLOOR | {"u": [0, 0, 1000], "v": [1000, 0, 0], "material": {"kind": "mirror"}}
    panel = FLOOR | {"center": [0, 2, 0], "u": [0, 0, 0.5], "v": [0.5, 0, 0]}
    camera = FROM_ABOVE | {"position": [0, 1, 0], "look_at": [0, 2, 0]}
    tables = {"shapes": [mirror, panel], "lights": [SUN | {"direction": [1, -1, 0]}]}
    world = make_world(camera=camera, **tables, film=SMALL["film"], render={"max_bounces": 2})
    picture = Schedule(device.load(world)).picture(0)
    assert picture.min() > 0
    # About 7,000 photons land in view, and this allows four of their standard errors.
    assert picture.mean() == pytest.approx(0.5 / np.pi * 0.5**0.5, rel=0.05)


def test_ray_files_of_different_spacing_have_their_own_radius(device, make_world, tmp_path):
    x, z = np.mgrid[-1:1:60j, -1:1:60j].reshape(2, -1)
    for name, size in (("wide.npy", 1), ("narrow.npy", 0.01)):
        np.save(
            tmp_path / name,
            np.column_stack(np.broadcast_arrays(size * x, 1, size * z, 0, -1, 0, 1 / 3600)),
        )
    lights = [{"kind": "ray_file", "file": tmp_path / name} for name in ("narrow.npy", "wide.npy")]
    picture = Schedule(
        device.load(make_world(camera=FROM_ABOVE, shapes=[FLOOR], lights=lights, **SMALL))
    ).picture(0)
    # A ray to each square of side 2 / 59. On a grid, a kernel of 32 is flat to a few percent.
    assert picture[:16] == pytest.approx(0.5 / np.pi * (59 / 2) ** 2 / 3600, rel=0.05)


def test_a_curved_surface_keeps_its_own_photons(device, make_world):
    ball = {"kind": "sphere", "center": [0, -1, 0], "radius": 1, "material": MATTE}
    camera = FROM_ABOVE | {"view_height": 0.05}
    settings = SMALL | {"render": {"max_bounces": 3}}
    world = make_world(
        camera=camera, shapes=[ball, pane([0, 0.3, 0], 0.3)], lights=[SUN], **settings
    )
    picture = Schedule(device.load(world)).picture(0)
    assert picture.mean() == pytest.approx(0.5 / np.pi * 0.96**2, rel=0.01)


@pytest.mark.parametrize(
    "tables",
    [
        {"shapes": [FLOOR], "lights": [SUN]},
        {"shapes": [FLOOR, pane([0, 1, 0], 1)], "lights": [{"kind": "sky"}]},
        {"shapes": [pane([0, 1, 0], 1)], "lights": [SUN]},
    ],
)
def test_a_scene_that_needs_no_photons_is_plain_path_tracing(tables, device, make_world):
    auto, path = (
        Schedule(device.load(make_world(**tables, film=SMALL["film"], render={"method": method})))
        for method in ("auto", "path")
    )
    assert auto.course.paths_in(auto.course.steps) == 64 * 64 * 64
    assert np.array_equal(auto.picture(0), path.picture(0))


def test_layers_sum_to_the_picture_and_are_in_the_file(lit_room, tmp_path):
    result = render(lit_room("auto"), tmp_path / "a.exr", layers=True)
    assert list(result.layers) == ["camera", "photon", "crossing"]
    assert all(layer.any() for layer in result.layers.values())
    assert sum(result.layers.values()) == pytest.approx(result.picture, rel=1e-6)
    image = OpenImageIO.ImageBuf(str(tmp_path / "a.exr"))
    channels = dict(zip(image.spec().channelnames, image.get_pixels().T, strict=True))
    assert np.array_equal(channels["G"].T, result.picture[..., 1])
    assert np.array_equal(channels["photon.B"].T, result.layers["photon"][..., 2])
    with pytest.raises(ImageError, match="layered"):
        render(lit_room("auto"), tmp_path / "a.png", layers=True)


@pytest.mark.parametrize(
    ("method", "misses"),
    [
        ("auto", ["need more rays"]),
        ("path", ["caustics", "ray files"]),
        ("light", ["seen in mirrors"]),
    ],
)
def test_each_method_says_what_it_misses(method, misses, lit_room):
    notes = render(lit_room(method)).notes
    assert all(words in note for words, note in zip(misses, notes, strict=True))


def test_the_same_rays_in_two_formats_give_the_same_picture(public_data, room):
    def picture(name):
        light = {
            "kind": "ray_file",
            "file": public_data / "ray-files" / name,
            "position": [0, 2, 1],
        }
        changes = {"lights": [light], "shapes": room().shapes[:3], "render.method": "auto"}
        return render(room(changes)).picture

    text, binary = picture("Cyl10k.1.ray"), picture("Cyl10k.1.tm25ray")
    assert text.mean() > 0
    assert abs(text - binary).mean() < 1e-4 * text.mean()  # The text has seven digits.


@pytest.fixture
def numbered_rays(tmp_path):
    """Ray i starts at x = i, goes along +z and has the flux 2."""
    np.save(tmp_path / "rays.npy", [[i, 0, 0, 0, 0, 1, 2.0] for i in range(6000)])
    return {"kind": "ray_file", "file": tmp_path / "rays.npy"}


def test_passes_go_through_a_file_once_in_a_shuffled_order(numbered_rays, make_world):
    world = make_world(lights=[numbered_rays])
    hands = [Deck(world.ray_sources, 5).deal(pass_, 2000)[0] for pass_ in range(3)]
    numbers = [hand.origin[:, 0] + world.origin[0] for hand in hands]
    assert sorted(np.concatenate(numbers)) == list(range(6000))
    assert stats.kstest(numbers[0] / 6000, "uniform").pvalue > 1e-4
    assert hands[0].power.sum(axis=0) == pytest.approx([12000] * 3)


def test_a_ray_file_is_placed_turned_and_scaled(numbered_rays, make_world):
    keys = {"position": [1, 2, 3], "axis": [0, -2, 0], "roll": 90, "flux": 6, "length_unit": "mm"}
    world = make_world(lights=[numbered_rays | keys])
    ray = world.ray_sources[0].take(np.array([500]), 1)
    # The roll takes +x to +y, and the turn about +x that takes +z to -y takes +y to +z.
    assert ray.origin[0] + world.origin == pytest.approx([1, 2, 3.5], abs=1e-4)
    assert ray.direction[0] == pytest.approx([0, -1, 0])
    assert ray.power[0] == pytest.approx([0.001] * 3)


def test_the_radius_shrinks_but_stops_at_a_ray_files_spacing(device, lit_room):
    schedule = Schedule(device.load(resolve(lit_room("auto", {"render.spp": 4000}))))
    first, last = ([one.radius for one in schedule.flights(0, p)[-1].maps] for p in (0, 728))
    # A pass takes 2,048 of the file's 3,000 rays, and spacing goes as one over the root of a count.
    assert last == pytest.approx([first[0] / 3, first[1] * (2048 / 3000) ** 0.5])


def test_a_photon_is_picked_in_proportion_to_its_weight():
    weights, u = (
        np.arange(1.0, 9),
        np.random.default_rng(seed=1).integers(2**24, size=2**16) / 2**24,
    )
    picked = (waiting_time(4 * np.arange(8), u[:, None]) / weights).argmin(axis=1)
    assert stats.chisquare(np.bincount(picked), len(u) * weights / weights.sum()).pvalue > 1e-5


@pytest.mark.parametrize("lamp", ["point", "disc", "sun"])
@quietly
def test_emission_has_the_density_that_its_power_is_divided_by(lamp, make_world):
    """Chi-square, over overlapping aims. The first holds the lamp, except for the sun."""
    tables = {
        "point": {"lights": [{"kind": "point", "position": [0, 0, 4]}]},
        "disc": {
            "shapes": [
                {
                    "kind": "disc",
                    "center": [0, 0, 4],
                    "normal": [0, 0, -1],
                    "radius": 1e-9,
                    "emission": 1,
                }
            ]
        },
        "sun": {"lights": [{"kind": "sun", "direction": [0, 0, -1]}]},
    }[lamp]
    world = make_world(**tables, render={"method": "light"})
    aims = Aims(
        np.array([[0, 0, 0], [0.5, 0, -2], [0, 0.5, -2.0]]),
        np.array([2, 1, 0.8]),
        np.array([0.25, 0.5, 0.25]),
    )
    rays = emit_ray(world, aims, np.random.default_rng(seed=1).random((8, 2**16)), lift_off)

    fine = (np.arange(960) + 0.5) / 960
    a, b = (grid.ravel() for grid in np.meshgrid(fine, fine, indexing="ij"))
    probes = rays[np.zeros(len(a), dtype=int)]
    probes.aim[:] = -1
    if lamp == "sun":
        size, drawn = 16, (rays.origin[:, :2] + 2) / 4
        probes.origin[:, :2] = np.column_stack([a, b]) * 4 - 2
    else:
        x, y, z = rays.direction.T
        size, drawn = 4 * np.pi, np.column_stack([np.arctan2(y, x) / 2 / np.pi % 1, (z + 1) / 2])
        sine = 2 * np.sqrt(b * (1 - b))
        probes.direction = np.column_stack(
            [sine * np.cos(2 * np.pi * a), sine * np.sin(2 * np.pi * a), 2 * b - 1]
        )
    share = aim_density(aims, probes).reshape(12, 80, 12, 80).mean(axis=(1, 3)) * size / 144
    observed = np.histogram2d(*drawn.T, 12, [(0, 1), (0, 1)])[0]
    full = share * len(rays) > 10
    statistic = ((observed - share * len(rays))[full] ** 2 / (share * len(rays))[full]).sum()
    assert stats.chi2.sf(statistic, full.sum()) > 1e-5
    assert observed[full].sum() > 0.999 * len(rays)
