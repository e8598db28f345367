"""Opening the lens moves no other random number.

The camera sees only a matte wall that lies in the plane of focus. So a pixel's ray meets the wall
at the same point from anywhere on the lens, and a matte wall scatters alike whichever way a ray
came. If every later decision keeps its number, each path is the same path through any aperture,
and its value differs by rounding only. With one sample a pixel, the pictures show single paths.

Rounding parts a few paths, so the ninth decile of the differences is measured. Each of a path's
dozen vertices moves its value by a few times 2^-21, which 2^-13 covers.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement

FEATURES = {"twinlens", "thin_lens", "quad", "box", "glass", "area_lamp", "inward_normals"}
ROUNDING = 2.0**-13


def measure(bench: Bench) -> Iterator[Measurement]:
    closed = bench.picture(bench.scene())

    def differences(changes: dict[str, float]) -> list[float]:
        other = bench.picture(bench.scene(changes))
        return list(np.quantile(abs(other - closed) / closed.mean(), [0.5, 0.9]))

    for radius in (1e-6, 0.05, 0.4):
        _, decile = differences({"camera.aperture_radius": radius})
        yield Measurement(f"difference of paths at R = {radius}", decile, 0, ROUNDING)
    median, _ = differences({"render.seed": 1})
    yield Measurement("other numbers do change most paths", median > 100 * ROUNDING, True)
