"""Surfaces in one plane do not fight: a lamp comes first, and glass last.

A disc lamp set flush into a black ceiling gives the floor the form factor 1/2, as it does with no
ceiling, and is seen whole. A point lamp in the ceiling lights the floor as if it hung free. A block
of glass that stands on a glowing floor wets it, so the floor is seen at T / n^2 = 0.96 / 2.25. With
air between them it would be seen at T / (2 - T) = 0.92.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate

FEATURES = {"twinlens", "quad", "disc", "box", "glass", "area_lamp", "point_lamp"}


def measure(bench: Bench) -> Iterator[Measurement]:
    floor, ceiling, lamp = bench.scene().shapes
    for name, shapes in (("after", [floor, ceiling, lamp]), ("before", [lamp, ceiling, floor])):
        scene = bench.scene({"shapes": shapes})
        yield estimate(f"lamp listed {name} its ceiling", bench.sample(scene, np.mean), 0.25)
    looking_up = {"camera.look_at": [0, 1, 0], "camera.fov": 2, "render.spp": 1}
    yield estimate("the lamp itself", bench.sample(bench.scene(looking_up), np.mean), 1)

    point = {"shapes": [floor, ceiling], "lights": [{"kind": "point", "position": [0, 1, 0]}]}
    yield estimate("point in the ceiling", bench.sample(bench.scene(point), np.mean), 0.5 / np.pi)

    block = {
        "kind": "box",
        "center": [0, 0.15, 0],
        "size": [1, 0.3, 1],
        "material": {"kind": "glass"},
    }
    glowing = {"kind": "quad", "u": [0, 0, 2], "v": [2, 0, 0], "emission": 1}
    from_above = {"camera.position": [0, 3, 0], "camera.up": [0, 0, 1], "shapes": [block, glowing]}
    yield estimate(
        "floor under a block", bench.sample(bench.scene(from_above), np.mean), 0.96 / 2.25
    )
