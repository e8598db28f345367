"""Radiance over the refractive index squared is what a boundary keeps.

Inside glass under an even sky, the radiance is n^2 = 2.25 in every direction. A black body of
radiance 1 at the centre of a glass ball is seen from outside at T / n^2, where
T = 1 - ((n - 1) / (n + 1))^2 = 0.96. The view is within 0.6 degrees of the normal, where T changes
with the fourth power of the angle: by less than rounding. Going in and out again cancels a wrong
factor, so a furnace seen from outside cannot show this.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate

FEATURES = {"glass", "area_lamp"}


def measure(bench: Bench) -> Iterator[Measurement]:
    yield estimate("lamp inside glass", bench.sample(bench.scene(), np.mean), 0.96 / 2.25)

    changes = {
        "camera.position": [0, 0, 0],
        "camera.look_at": [1, 2, 3],
        "render": {"spp": 4, "roulette_after": 1024},
        "shapes.1": None,
        "lights": [{"kind": "sky"}],
    }
    yield estimate("sky from inside glass", bench.sample(bench.scene(changes), np.mean), 2.25)
