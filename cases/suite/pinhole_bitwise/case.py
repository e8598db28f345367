"""A thin lens of radius 0 is the pinhole, to the bit.

The lens's ray leaves eye + a along d - a / F. With a = 0 nothing is added to the pinhole's ray, so
no rounding is either, whatever F is. A ray built as F d - a would pass only where F is a power of
two. Bounces off curved surfaces magnify a last-bit difference until it shows.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement

FEATURES = {"twinlens", "thin_lens", "quad", "mirror", "glass", "area_lamp"}


def measure(bench: Bench) -> Iterator[Measurement]:
    pinhole = bench.picture(bench.scene({"camera.kind": "pinhole"}))
    yield Measurement("pixels left black", (pinhole.sum(axis=-1) == 0).sum(), 0)
    for focus in (0.37, 1, 3, 4, 6.1, 1000, np.inf):
        lens = bench.picture(bench.scene({"camera.aperture_radius": 0, "camera.focus": focus}))
        yield Measurement(f"values that differ at F = {focus}", (lens != pinhole).sum(), 0)
