"""The small scenes on which a build proves itself. Together they reach nearly all of its code."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..gpu.builds import Flags
from ..images import write_image
from ..scene.documents import validate
from ..scene.world import World, resolve

Table = dict[str, Any]

RINGS, SECTORS = 12, 24  # Of the mesh, whose tree then has three levels.
RAYS = 1024
PHOTONS = 2048
VIEW = {"position": [0.2, 1.5, 3.6], "look_at": [0, 0.6, 0]}
WHITE = {"kind": "matte", "color": [0.7, 0.6, 0.5]}
GLASS = {"kind": "glass", "ior": 1.5, "transmittance": [1, 0.9, 0.8]}
MIRROR = {"kind": "mirror", "color": [0.9, 0.8, 0.4]}
SPIN = {"velocity": [0.3, 0.1, 0], "angular_velocity": [10, 40, 5]}


def write_props(folder: Path) -> None:
    """The files that the stages name: a lumpy ball, a picture, and rays that go all round."""
    down, round_ = np.mgrid[0.1 : 3 : (RINGS + 1) * 1j, 0 : 2 * np.pi : (SECTORS + 1) * 1j]
    way = np.stack([np.sin(down) * np.cos(round_), np.cos(down), np.sin(down) * np.sin(round_)])
    points = (way * (1 + 0.1 * np.sin(3 * round_) * np.sin(4 * down))).reshape(3, -1).T
    number = 1 + np.arange(down.size).reshape(down.shape)
    quads = np.stack([number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]], axis=-1)
    lines = [f"v {x} {y} {z}" for x, y, z in points]
    lines += [f"f {a} {b} {c}\nf {a} {c} {d}" for a, b, c, d in quads.reshape(-1, 4)]
    (folder / "ball.obj").write_text("\n".join(lines) + "\n")

    write_image(folder / "picture.pfm", (np.arange(8 * 16 * 3).reshape(8, 16, 3) * 0.618 % 1) ** 2)

    turn, height = np.arange(RAYS) * np.pi * (3 - 5**0.5), np.linspace(-0.999, 0.999, RAYS)
    across = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(1 - height**2)[:, None]
    rays = np.column_stack([0.1 * across, 0 * turn, across, height, 0.01 + 0.005 * height])
    np.save(folder / "rays.npy", rays)


def stages(flags: Flags, method: str, props: Path) -> Iterator[World]:
    """Worlds that take the build of these flags. `props` is a folder from `write_props`."""
    is_elaborate, is_detailed = "ELABORATE" in flags, "DETAILED" in flags
    yard, room = _yard(is_detailed), _room(is_detailed)
    wide: Table = {"aperture_radius": 0.4}
    flat: Table = {"kind": "orthographic", "view_height": 2.5, "near_clip": 1, "far_clip": 7}
    shots = [(yard, wide, "tent"), (room, {"kind": "pinhole"}, "box"), (yard, flat, "gaussian")]
    if is_elaborate:
        shots = [
            (_moving(yard), wide | SPIN | {"shutter": 0.3, "readout": 0.2}, "tent"),
            (room, {"kind": "lens_system", "lens": "double-gauss"}, "box"),
            (_moving(room), {"kind": "bare_sensor", "shutter": 0.5}, "gaussian"),
            (yard, flat | SPIN | {"shutter": 0.5}, "box"),
        ]
    for scenery, camera, filter_ in shots:
        film = {
            "width": 32,
            "height": 24,
            "filter": filter_,
            "sample_border": filter_ == "gaussian",
        }
        render = {"method": method, "spp": 80, "photons": PHOTONS, "roulette_after": 3}
        render["max_bounces"] = 6
        tables = {"film": film, "camera": VIEW | camera, "render": render}
        yield resolve(validate(scenery | tables, {}, props))


def _yard(is_detailed: bool) -> Table:
    """Under the sky, with every kind of lamp."""
    floor = {"kind": "quad", "u": [0, 0, 4], "v": [4, 0, 0], "material": WHITE}
    shade = {"kind": "prism", "base": [[0, 2, -1], [0.4, 2, -1], [0.2, 2.3, -1]]}
    lamps = [
        {"kind": "disc", "center": [0, 3, 0], "normal": [0.2, -1, 0], "radius": 0.6, "emission": 8},
        {"kind": "sphere", "center": [-2, 2, 2], "radius": 0.1, "emission": [90, 50, 20]},
        shade | {"extrude": [0, 0, 0.3], "material": WHITE, "emission": [0.5, 1, 2]},
    ]
    lights: list[Table] = [
        {"kind": "point", "position": [2, 3, 2], "intensity": 4},
        {"kind": "ray_file", "file": "rays.npy", "position": [0.4, 1.6, 2.5]},
        {"kind": "sun", "direction": [1, -2, -1], "irradiance": 0.5},
        {"kind": "sky", "radiance": [0.1, 0.15, 0.3]},
    ]
    if is_detailed:
        floor["material"] = {"kind": "matte", "texture": {"kind": "image", "file": "picture.pfm"}}
        spot = {"position": [-1, 3, 1], "direction": [0.3, -1, -0.1], "cutoff_angle": 35}
        lights += [{"kind": "spot", **spot}, {"kind": "environment", "file": "picture.pfm"}]
    return {"shapes": [*_things(is_detailed), floor, *lamps], "lights": lights}


def _room(is_detailed: bool) -> Table:
    """Between walls, which shadow rays skip."""
    axes = 4 * np.eye(3)
    walls = [
        {
            "kind": "quad",
            "center": (side * axes[axis] + axes[1]).tolist(),
            "u": axes[axis - 1].tolist(),
            "v": axes[axis - 2].tolist(),
            "material": WHITE,
        }
        for axis in range(3)
        for side in (-1, 1)
    ]
    lamp = {"kind": "quad", "center": [0, 2.5, 1], "u": [0.2, 0, 0], "v": [0, 0, 0.2]}
    return {"shapes": [*_things(is_detailed), *walls, lamp | {"emission": 60}], "lights": []}


def _things(is_detailed: bool) -> list[Table]:
    turned = {"rotate": {"axis": [0, 1, 0], "angle": 30}, "translate": [-1.3, 0.81, -0.5]}
    placed = {"scale": 0.6, "translate": [0.1, 1.2, -0.8]}
    base = [[0.9, 0.01, 0], [2.1, 0.01, 0], [1.5, 1.1, 0]]
    things: list[Table] = [
        {"kind": "mesh", "file": "ball.obj", "material": WHITE, "transform": placed},
        {"kind": "sphere", "center": [0, 0.51, 0.8], "radius": 0.5, "material": GLASS},
        {"kind": "box", "size": [1, 1.6, 0.8], "material": MIRROR, "transform": turned},
        {"kind": "prism", "base": base, "extrude": [0, 0, 1], "material": GLASS},
    ]
    if is_detailed:
        things[0] |= {"smooth": True, "material": {"kind": "plastic", "nonlinear": True}}
        finishes = [
            {"kind": "metal", "roughness": 0.3, "eta": [0.2, 0.9, 1.1], "k": [3.9, 2.4, 2.2]},
            {"kind": "rough_glass", "roughness": 0.2, "distribution": "beckmann"},
            {"kind": "plastic", "texture": {"kind": "checker", "scale": 3}},
        ]
        things += [
            {"kind": "sphere", "center": [x, 0.36, 1.5], "radius": 0.35, "material": finish}
            for x, finish in zip((-1.2, -0.45, 0.8), finishes, strict=True)
        ]
    return things


def _moving(scenery: Table) -> Table:
    """Two things move each in its own way, and so do some of the lamps."""
    mesh, ball, *still, lamp = scenery["shapes"]
    shapes = [mesh | SPIN, ball | {"velocity": [-0.4, 0.2, 0]}, *still, lamp | SPIN]
    lights = [light | SPIN for light in scenery["lights"][:2]] + scenery["lights"][2:]
    return {"shapes": shapes, "lights": lights}
