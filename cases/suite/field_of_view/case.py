"""The field of view is vertical, the picture's right is forward x up, and row 0 is on top.

The camera looks along -z with +y up, so its right is +x. A point (x, y, -D) lands at the column
width / 2 + k x / D and the row height / 2 - k y / D, where k = (height / 2) / tan(fov / 2). A
focal length f on a sensor of height h, focused at infinity, has tan(fov / 2) = h / 2 f. An
orthographic camera has k / D = height / view_height.

The marker is a square of exactly 8 x 8 pixels. Pixel centres then have the square's own centroid,
wherever it lies between them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from twinlens.cases import Bench, Measurement, estimate
from twinlens.cases.measures import FEWEST_LIT_SAMPLES, centroid

FEATURES = {"orthographic", "quad", "area_lamp"}
DEPTH = 2
OFFSET = np.array([9.3, 6.6])  # Of the marker, to the right of the axis and above it [pixels].

VIEWS: dict[
    str, tuple[int, int, dict[str, Any], float]
] = {  # Width, height, the camera's keys, and k.
    "landscape": (64, 32, {"fov": 90}, 16),
    "portrait": (32, 64, {"fov": 90}, 32),
    "50 mm lens": (48, 32, {"focal_length_mm": 50}, 16 / (24 / 2 / 50)),
    "orthographic": (64, 32, {"kind": "orthographic", "view_height": 3}, 32 / 3 * DEPTH),
}


def measure(bench: Bench) -> Iterator[Measurement]:
    for name, (width, height, camera, k) in VIEWS.items():
        pixel = DEPTH / k
        changes = {f"camera.{key}": value for key, value in camera.items()} | {
            "film": {"width": width, "height": height},
            "shapes.0.center": [*(OFFSET * pixel), -DEPTH],
            "shapes.0.u": [4 * pixel, 0, 0],
            "shapes.0.v": [0, 4 * pixel, 0],
        }
        x, y = bench.sample(bench.scene(changes), centroid).T
        bias = 4 / FEWEST_LIT_SAMPLES
        yield estimate(f"{name}, column", x, width / 2 + OFFSET[0], bias)
        yield estimate(f"{name}, row", y, height / 2 - OFFSET[1], bias)
