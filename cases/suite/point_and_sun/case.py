"""A matte floor of albedo a under the irradiance E has the radiance a E / pi.

A point lamp of intensity I at the distance d and the angle theta gives E = I cos(theta) / d^2. The
sun gives its irradiance times cos(theta). Lights add, and what is hidden or below the floor gives
nothing. No scattered ray can hit either kind, so their samples must keep their whole weight.

The patch in view is within 0.002 of the origin and centred on it, so E changes across it by a
share of order (0.002 / d)^2, below 1e-5.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from twinlens.cases import Bench, Measurement, estimate

FEATURES = {"quad", "point_lamp", "sun"}
ABOVE = {"kind": "point", "position": [0, 1, 0]}
ASIDE = {"kind": "point", "position": [1, 2, -2], "intensity": 9}
SUN = {"kind": "sun", "direction": [math.sqrt(3), -1, 0], "irradiance": 2}
BELOW = {"kind": "point", "position": [0, -1, 0]}
BLOCKER = {"kind": "sphere", "center": [0, 0.5, 0], "radius": 0.1}

LIGHTING: dict[str, tuple[list[Any], float]] = {  # The lights, and the irradiance that they give.
    "point above": ([ABOVE], 1),
    "point aside": ([ASIDE], 2 / 3),
    "sun at 60 degrees": ([SUN], 1),
    "point below": ([BELOW], 0),
    "all three and a sky": (
        [ABOVE, ASIDE, SUN, {"kind": "sky", "radiance": 0.25}],
        8 / 3 + np.pi / 4,
    ),
}


def measure(bench: Bench) -> Iterator[Measurement]:
    for name, (lights, irradiance) in LIGHTING.items():
        scene = bench.scene({"lights": lights, "render.spp": 32 if len(lights) > 1 else 1})
        expected = 0.5 * irradiance / np.pi
        yield estimate(name, bench.sample(scene, np.mean), expected, 1e-5 * expected)

    shapes = [*bench.scene().shapes, BLOCKER]
    scene = bench.scene({"lights": [ABOVE, SUN | {"direction": [0, -1, 0]}], "shapes": shapes})
    yield estimate("in a shadow", bench.sample(scene, np.mean), 0)
