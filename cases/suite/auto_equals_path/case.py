"""The photon map equals plain path tracing on a caustic that both can reach.

A lamp lies in the floor and faces up, so the floor is lit only by way of a mirror above, and partly
through a glass ball too. A panel has its back to the lamp, and without the ball is lit by
the floor alone. From far away the lamp counts as small, so "auto" leaves all this light to photons.

Spreading light over a radius r changes a weighted sum of it by r^2 / 12 of the weight's Laplacian.
The floor is measured under a bell 2 wide, and the panel weighs it by a form factor from 0.75 away
or more. For both, that change is a share below 2 r^2.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate_ratio
from twinlens.scene.arrays import FloatArray

FEATURES = {"twinlens", "orthographic", "quad", "mirror", "glass", "area_lamp"}
BELL = np.sin(np.pi * (np.arange(64) + 0.5) / 64) ** 2
AT_THE_PANEL = {
    "camera.position": [30, 0.85, -0.3],
    "camera.look_at": [0, 0.85, -0.3],
    "camera.view_height": 0.18,
    "camera.near_clip": 29,
    "film": {"width": 256, "height": 64},
    "render.spp": 8,
    "shapes.3": None,
}


def windowed(picture: FloatArray) -> float:
    return float(BELL @ picture.mean(axis=-1) @ BELL)


def measure(bench: Bench) -> Iterator[Measurement]:
    for name, changes, statistic, spp in (
        ("the caustic", {}, windowed, 96),
        ("its light on the panel", AT_THE_PANEL, np.mean, 64),
    ):
        auto = bench.scene(changes)
        path = bench.scene(changes | {"render.method": "path", "render.spp": spp})
        bias = 2 * bench.photon_maps(auto)[-1].radius ** 2
        yield estimate_ratio(
            name, bench.sample(auto, statistic), bench.sample(path, statistic), bias
        )
