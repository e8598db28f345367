"""Every key of a scene file changes the picture.

This walks the schema. Each kind of table has a stage: the place where one such table goes in the
scene, and its keys there. Each key has a second value, and the two pictures must differ by far
more than rounding. So must the pictures of two kinds on one place. A table or key that is not
listed here fails the case.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import numpy as np

from twinlens.cases import Bench, Measurement
from twinlens.cases.solids import OCTAHEDRON
from twinlens.scene import Scene
from twinlens.scene.arrays import FloatArray
from twinlens.scene.values import Table

FEATURES = {"twinlens"}
LEAST_CHANGE = 1e-3  # The mean absolute difference, as a share of the mean.

VIEW = {"position": [0.5, 1.5, 4], "look_at": [0, 0.3, 0]}
SURFACE = {"material": "paint", "emission": 0.2}
OPEN = SURFACE | {"transform": {"rotate": {"axis": [1, 0, 0], "angle": 20}}}
RAYS = {"kind": "ray_file", "file": "rays.csv", "position": [0, 1.5, 1], "axis": [0, -1, 0]}
SPOT = {"kind": "spot", "position": [1, 2, 2], "direction": [-1, -2, -2], "intensity": 20}
BARE = {"kind": "bare_sensor", "sensor_mm": [3600, 2400]}
SINGLET = [[0, 8, 1.5, 20], [-25, 0, 1, 20]]
TABLE = VIEW | {"kind": "lens_system", "surfaces": [[0, 5, 1, 12], *SINGLET], "f_number": 8}
LIT_SENSOR = {"camera.f_number": 1, "camera.shutter": 10}
TRIANGLE = [[-1, 0, 0], [1, 0, 0], [0, 1, 0]]

STAGES: dict[str, tuple[str, dict[str, Any]]] = {
    "Film": ("film", {"width": 16, "height": 12}),
    "BoxFilter": ("film.filter", {"kind": "box"}),
    "TentFilter": ("film.filter", {"kind": "tent"}),
    "GaussianFilter": ("film.filter", {"kind": "gaussian"}),
    "ThinLens": ("camera", VIEW | {"focal_length_mm": 35, "aperture_radius": 0.2}),
    "Pinhole": ("camera", VIEW | {"kind": "pinhole", "focal_length_mm": 35}),
    "Orthographic": ("camera", VIEW | {"kind": "orthographic", "view_height": 3}),
    "BareSensor": ("camera", VIEW | BARE),
    "LensSystem": ("camera", VIEW | {"kind": "lens_system", "lens": "double-gauss"}),
    "Surface": ("camera.surfaces.1", {"thickness": 8, "index": 1.5, "diameter": 20}),
    "Sensor": ("sensor", {}),
    "Render": ("render", {"spp": 4, "max_bounces": 3, "photons": 1024}),
    "Matte": ("materials.paint", {"kind": "matte"}),
    "Mirror": ("materials.paint", {"kind": "mirror"}),
    "Glass": ("materials.paint", {"kind": "glass"}),
    "Metal": ("materials.paint", {"kind": "metal", "roughness": 0.4, "eta": 0.5}),
    "RoughGlass": ("materials.paint", {"kind": "rough_glass", "roughness": 0.4}),
    "Plastic": ("materials.paint", {"kind": "plastic"}),
    "Checker": ("materials.paint.texture", {"kind": "checker", "color0": 0.9}),
    "ImageTexture": ("materials.paint.texture", {"kind": "image", "file": "texture.ppm"}),
    "Sphere": ("shapes.1", SURFACE | {"kind": "sphere", "radius": 0.8}),
    "Quad": ("shapes.1", OPEN | {"kind": "quad", "u": [1, 0, 0], "v": [0, 1, 0]}),
    "Disc": ("shapes.1", OPEN | {"kind": "disc", "normal": [0, 0, 1], "radius": 1}),
    "Box": ("shapes.1", SURFACE | {"kind": "box", "size": 1.2}),
    "Prism": ("shapes.1", SURFACE | {"kind": "prism", "base": TRIANGLE, "extrude": [0, 0, 1]}),
    "Mesh": ("shapes.1", SURFACE | {"kind": "mesh", "file": OCTAHEDRON}),
    "Transform": ("shapes.1.transform.0", {}),
    "Rotation": ("shapes.1.transform.0.rotate", {"axis": [0, 1, 0], "angle": 30}),
    "Point": ("lights.0", {"kind": "point", "position": [1, 2, 2], "intensity": 5}),
    "Spot": ("lights.0", SPOT),
    "EnvironmentMap": ("lights.0", {"kind": "environment", "file": "sky.pfm"}),
    "Sun": ("lights.0", {"kind": "sun", "direction": [-1, -2, -1]}),
    "RayLight": ("lights.0", RAYS),
    "Sky": ("lights.0", {"kind": "sky"}),
}

SECOND_VALUES: dict[str, Any] = {
    "width": 20,
    "height": 10,
    "sample_border": True,
    "stddev": 1.0,
    "position": [-1, 2.5, 3],
    "look_at": [0.5, 0.5, 0],
    "up": [0.3, 1, 0],
    "mirrored": True,
    "near_clip": 3.8,
    "far_clip": 4.5,
    "view_height": 2,
    "fov": 60,
    "focal_length_mm": 24,
    "sensor_mm": [24, 16],
    "aperture_radius": 0.4,
    "aperture_diameter": 0.2,
    "f_number": 2,
    "focus": 2,
    "spp": 5,
    "seed": 1,
    "max_bounces": 1,
    "roulette_after": 1,
    "color": [0.9, 0.1, 0.1],
    "ior": 1.2,
    "roughness": 0.8,
    "distribution": "beckmann",
    "eta": 3,
    "k": 5,
    "nonlinear": True,
    "color0": 0.1,
    "color1": 0.9,
    "offset": [0.3, 0.2],
    "interpolation": "nearest",
    "encoding": "linear",
    "ImageTexture.file": "other_texture.ppm",
    "wrap": "clamp",
    "part": 1,
    "fans": True,
    "smooth": True,
    "instances": [{"translate": [-0.5, 0, 0]}, {"translate": [1, 0, 0]}],
    "crop": [2, 2, 8, 8],
    "reflectance": 0.0,
    "transmittance": 0.5,
    "material": {"kind": "mirror"},
    "back_material": {"kind": "mirror"},
    "emission": 1,
    "flip_normals": True,
    "center": [0.4, 0.2, 0],
    "radius": 0.5,
    "u": [0.5, 0, 0],
    "v": [0, 0.5, 0],
    "normal": [1, 0, 1],
    "size": [2, 1, 1],
    "base": [[-1, 0, 0], [1, 0, 0], [1, 1.5, 0]],
    "extrude": [0, 0, -1],
    "file": Path(__file__).with_name("tetrahedron.obj"),
    "matrix": [[1, 0.5, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]],
    "scale": 0.6,
    "translate": [0.5, 0, 0],
    "axis": [1, 0, 0],
    "angle": 60,
    "intensity": 10,
    "direction": [1, -1, -1],
    "irradiance": 2,
    "radiance": 0.3,
    "cutoff_angle": 40,
    "beam_angle": 2,
    "forward": [1, 0, 0],
    "EnvironmentMap.file": "other_sky.pfm",
    "method": "light",
    "photons": 8,
    "RayLight.file": "other_rays.csv",
    "RayLight.axis": [0, -1, -1],
    "roll": 90,
    "flux": 1,
    "length_unit": "mm",
    "shutter": "1/4",
    "readout": 0.5,
    "velocity": [0, 1, 0],
    "angular_velocity": [60, 0, 0],
    "pivot": [-1, 0, 1],
    "BareSensor.sensor_mm": [6000, 4000],
    "lens": "plano-convex",
    "LensSystem.file": Path(__file__).with_name("lens.toml"),
    "surfaces": SINGLET,
    "LensSystem.f_number": 8,
    "sensor_distance_mm": 45,
    "Surface.radius": 60,
    "thickness": 16,
    "index": 1.7,
    "diameter": 8,
    "stop": True,
    "iso": 200,
    "full_well": 100,
    "shot_noise": True,
    "read_noise": 200,
    "clip": True,
    "bits": 2,
}

# What else a table needs before it can show.
SETS: dict[str, dict[str, Any]] = {"Surface": {"camera": TABLE}, "Sensor": LIT_SENSOR}
SETS |= {name: {"materials.paint": {"kind": "matte"}} for name in ("Checker", "ImageTexture")}

# What else a key needs before it can show.
CONDITIONS: dict[str, dict[str, Any]] = {
    "back_material": {"shapes.1.flip_normals": True},
    "sample_border": {"film.filter": {"kind": "tent", "radius": 4}},
    "photons": {"lights.0": RAYS, "render.photons": 4},
    "wrap": {"materials.paint.texture.scale": 3},
    "part": {"shapes.1.file": Path(__file__).with_name("two.serialized")},
    "fans": {"shapes.1.file": Path(__file__).with_name("dart.obj")},
    "full_well": {"sensor.shot_noise": True},
}
MOTION = {"velocity": [1, 0, 0], "angular_velocity": [0, 40, 40], "pivot": [1, 0, 0]}
TIMED = {"shutter", "readout", *MOTION}


def tables_in(annotation: Any) -> Iterator[type[Table]]:
    if isinstance(annotation, type) and issubclass(annotation, Table):
        yield annotation
    for argument in get_args(annotation):
        yield from tables_in(argument)


def schema(table: type[Table] = Scene) -> dict[str, list[str]]:
    """Each kind of table, with those of its keys that hold a value and could hold another."""
    found: dict[str, list[str]] = {table.__name__: []}
    for key, field in table.model_fields.items():
        inner = list(tables_in(field.annotation))
        is_fixed = get_origin(field.annotation) is Literal and len(get_args(field.annotation)) == 1
        if not is_fixed and (not inner or key in SECOND_VALUES):
            found[table.__name__].append(key)
        for one in inner:
            found |= schema(one)
    return found


def differ(a: FloatArray, b: FloatArray) -> bool:
    return a.shape != b.shape or bool(np.mean(abs(a - b)) > LEAST_CHANGE * a.mean())


def in_motion(place: str, keys: list[str]) -> dict[str, Any]:
    """Each key of motion shows only beside the others."""
    moving = {f"{place}.{key}": value for key, value in MOTION.items() if key in keys}
    return moving | {"camera.shutter": 0.5, "render.max_bounces": 1}


def measure(bench: Bench) -> Iterator[Measurement]:
    pictures: dict[str, FloatArray] = {}

    def picture(changes: dict[str, Any]) -> FloatArray:
        if (name := repr(changes)) not in pictures:
            pictures[name] = bench.picture(bench.scene(changes))
        return pictures[name]

    kinds: dict[str, dict[str, FloatArray]] = defaultdict(dict)
    for name, keys in schema().items():
        if name not in STAGES:
            if name != "Scene" or keys:
                yield Measurement(f"{name} has a stage", False, True)
            continue
        place, table = STAGES[name]
        plain = SETS.get(name, {}) | {place: table}
        kinds[place][name] = picture(plain)
        for key in keys:
            value = SECOND_VALUES.get(f"{name}.{key}", SECOND_VALUES.get(key))
            if value is None:
                yield Measurement(f"{name}.{key} has a second value", False, True)
                continue
            stage = plain | (in_motion(place, keys) if key in TIMED else CONDITIONS.get(key, {}))
            first, second = picture(stage), picture(stage | {f"{place}.{key}": value})
            yield Measurement(f"{name}.{key} acts", differ(first, second), True)

    for of_kind in kinds.values():
        for a, b in combinations(of_kind, 2):
            yield Measurement(f"{a} differs from {b}", differ(of_kind[a], of_kind[b]), True)
