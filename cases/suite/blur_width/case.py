"""A point out of focus blurs to a flat disc of diameter 2 R |1/F - 1/D|.

Seen from the height a on the lens, a point at height h and depth D lies along a line that meets
the plane of focus at a + (h - a) F / D. The pixel that looks there is at that over F, which is
h / D + a (1/F - 1/D) on the picture one unit out. As a ranges over the lens, that fills a copy of
the lens scaled by |1/F - 1/D|. One unit of the picture is (height / 2) / tan(fov / 2) pixels.

The source is a glowing disc at one depth, so its picture is its sharp image convolved with the
blur. Being flat, the blur holds a quarter of its light within half its radius. The source is small
enough to leave the picture as flat as the blur out to there.
"""

import math
from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate
from twinlens.cases.measures import measure_blur, pixel_centres
from twinlens.scene import Scene, change

FEATURES = {"thin_lens", "disc", "area_lamp"}
SOURCE = 0.4  # The source's sharp image, as a share of the blur.
PATHS = 170_000  # Under each seed.

SWEEP = [  # R, F, D, and the pixels in one unit of the picture
    (0.25, 2, 1, 128),
    (0.25, 2, 4, 128),
    (0.125, 2, 1, 128),
    (0.6, 6, 3.2, 200),
    (0.0125, 0.5, 30, 700),
    (0.05, math.inf, 2.5, 600),
]


def framed(
    bench: Bench, radius: float, focus: float, depth: float, unit: float
) -> tuple[Scene, float]:
    """A scene whose film just holds the blurred source, and its blur's right diameter."""
    blur = 2 * radius * abs(1 / focus - 1 / depth) * unit
    side = math.ceil((1 + SOURCE) * blur) + 2
    changes = {
        "film.width": side,
        "film.height": side,
        "camera.fov": math.degrees(2 * math.atan(side / 2 / unit)),
        "camera.aperture_radius": radius,
        "camera.focus": focus,
        "render.spp": math.ceil(PATHS / side**2),
        "shapes.0.center": [0, 0, -depth],
        "shapes.0.radius": SOURCE * blur / 2 * depth / unit,
    }
    return bench.scene(changes), blur


def measure(bench: Bench) -> Iterator[Measurement]:
    unit = 500 / math.tan(math.radians(20))
    source = 2 * 0.14 / 3.2 * unit
    name = "R = 0.6, F = 6, D = 3.2, 1000 rows"
    yield measure_blur(bench, name, bench.scene(), source, 2 * 0.6 * (1 / 3.2 - 1 / 6) * unit)

    blurs = []
    for row in SWEEP:
        scene, blur = framed(bench, *row)
        name = "R = {}, F = {}, D = {}".format(*row)
        blurs.append(measure_blur(bench, name, scene, SOURCE * blur, blur))
    yield from blurs

    # The two share seeds, so their errors are added as if they were wholly correlated.
    near, far = blurs[:2]
    error = (near.standard_error / near.measured + far.standard_error / far.measured) / 2
    bias = (near.bias / near.expected + far.bias / far.expected) / 2
    ratio = far.measured / near.measured
    yield Measurement("blur at 2 F over blur at F / 2", ratio, 0.5, bias, error, near.seeds)

    scene, blur = framed(bench, *SWEEP[0])

    def inner_share(picture: np.ndarray) -> float:
        radius = np.hypot(*(pixel_centres(picture) - len(picture) / 2))
        inner = picture[radius <= blur / 4].mean() * np.pi * (blur / 4) ** 2
        return float(inner / (np.pi * (SOURCE * blur / 2) ** 2))

    shares = bench.sample(change(scene, {"render.spp": 5 * scene.render.spp}), inner_share)
    yield estimate("share of light within half the radius", shares, 0.25)
