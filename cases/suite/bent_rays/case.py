"""Glass bends rays by Snell's law, and a mirror turns them by twice its tilt.

A slab of thickness d, met at the angle i, moves a ray sideways by d sin(i - t) / cos(t), where
sin(t) = sin(i) / n. The slab's normal leans towards +x, so rays from the camera move towards -x,
and a marker behind it is seen that far towards +x. Two bounces allow only the straight way through.

A mirror through the origin with the normal (1, 0, 1) shows the point (3, y, z) at (-z, y, -3).
Markers are whole pixels wide, as in the field-of-view case.
"""

import math
from collections.abc import Iterator

from twinlens.cases import Bench, Measurement, estimate
from twinlens.cases.measures import FEWEST_LIT_SAMPLES, centroid

FEATURES = {"orthographic", "quad", "box", "mirror", "glass", "area_lamp", "max_bounces"}
PIXELS = 16  # In a metre.
BIAS = 4 / FEWEST_LIT_SAMPLES


def measure(bench: Bench) -> Iterator[Measurement]:
    for degrees, ior in ((45, 1.5), (30, 2.4)):
        i = math.radians(degrees)
        t = math.asin(math.sin(i) / ior)
        changes = {"shapes.1.transform.0.rotate.angle": degrees, "shapes.1.material.ior": ior}
        x, _ = bench.sample(bench.scene(changes), centroid).T
        shift = math.sin(i - t) / math.cos(t) * PIXELS
        yield estimate(f"shift by n = {ior} at {degrees} degrees", x - 16, shift, BIAS)

    marker = {"kind": "quad", "center": [3, 0, -0.4], "u": [0, 0, 0.25], "v": [0, 0.25, 0]}
    mirror = {"kind": "quad", "u": [1, 0, -1], "v": [0, 1, 0], "material": {"kind": "mirror"}}
    x, _ = bench.sample(bench.scene({"shapes": [marker | {"emission": 1}, mirror]}), centroid).T
    yield estimate("place in a mirror", x - 16, 0.4 * PIXELS, BIAS)
