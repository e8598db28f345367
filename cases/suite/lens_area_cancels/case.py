"""Light tracing equals path tracing through any lens, at any focus.

A pixel is the mean over the lens, and a light path connects to a uniform point of it, so the lens's
area cancels. A lit patch off the axis must have the same total light and the same centroid either
way. A missing division by the focus distance moves the centroid, except at F = 1.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate_ratio
from twinlens.cases.measures import centroid

FEATURES = {"light_tracing", "thin_lens", "quad", "point_lamp"}
LENSES = [(0, 2), (1e-5, 3), (0.1, 1), (0.3, 2), (0.3, np.inf), (0.6, 5)]  # R and F


def measure(bench: Bench) -> Iterator[Measurement]:
    for radius, focus in LENSES:
        lens = {"camera.aperture_radius": radius, "camera.focus": focus}
        light, path = (
            bench.sample(
                bench.scene(lens | {"render.method": method}), lambda p: [p.mean(), *centroid(p)]
            )
            for method in ("light", "path")
        )
        for index, name in enumerate(("light", "column", "row")):
            yield estimate_ratio(
                f"{name} at R = {radius}, F = {focus}", light[:, index], path[:, index]
            )
