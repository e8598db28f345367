"""max_bounces counts scatterings of any kind, and 0 shows lamps only.

In a closed room of albedo 1/2 whose walls emit 1, light that has scattered j times adds 2^-j. With
at most k scatterings the radiance is 2 - 2^-k, whether the walls are matte or mirrors.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate

FEATURES = {"area_lamp", "inward_normals", "mirror", "max_bounces"}


def measure(bench: Bench) -> Iterator[Measurement]:
    for kind in ("matte", "mirror"):
        for k in (0, 1, 2, 3):
            scene = bench.scene({"render.max_bounces": k, "shapes.0.material.kind": kind})
            yield estimate(f"{kind}, at most {k}", bench.sample(scene, np.mean), 2 - 2.0**-k)
