"""Red near, blue in the middle, gold far: focused on each, the other two blur as they should.

The balls glow, and each has a third of the picture. A ball of radius r at (x, 0, -D) projects to an
ellipse centred on x D / (D^2 - r^2), with the half axes r sqrt(x^2 + D^2 - r^2) / (D^2 - r^2) along
x and r / sqrt(D^2 - r^2) across it. Its centre moves with the eye as a point at the depth
(D^2 - r^2) / D does, so it blurs as the blur-width case derives for that depth.

From across the lens the ellipse changes its size and shape too, by a share below (R / D)^2 on the
whole, which bounds the bias of the squared width. The ball in focus has no blur to take the root
of, so its squared blur is what is measured.
"""

import math
from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate
from twinlens.cases.measures import estimate_blur, squared_width, squared_width_error
from twinlens.scene.shapes import Sphere

FEATURES = {"thin_lens", "area_lamp"}
NAMES = ("red", "blue", "gold")
LENS_RADIUS = 0.125
UNIT = 15 / math.tan(math.radians(7 / 2))  # Pixels in one unit of the picture.


def measure(bench: Bench) -> Iterator[Measurement]:
    balls = [shape for shape in bench.scene().shapes if isinstance(shape, Sphere)]
    for focused, focus in zip(NAMES, (-ball.center[2] for ball in balls), strict=True):
        scene = bench.scene({"camera.focus": focus})
        widths = bench.sample(scene, lambda p: [squared_width(third) for third in np.hsplit(p, 3)])
        for name, ball, squared_widths in zip(NAMES, balls, widths.T, strict=True):
            x, depth, r = ball.center[0], -ball.center[2], ball.radius
            tangent_squared = depth**2 - r**2
            along, across = (
                math.sqrt(x**2 + tangent_squared) / tangent_squared,
                tangent_squared**-0.5,
            )
            sharp = UNIT * r * math.sqrt(2 * (along**2 + across**2))
            blur = 2 * LENS_RADIUS * abs(1 / focus - depth / tangent_squared) * UNIT
            bias = (LENS_RADIUS / depth) ** 2 * (sharp**2 + blur**2)
            if name == focused:
                excess = squared_widths - sharp**2 - blur**2
                bias += squared_width_error(sharp, blur)
                yield estimate(f"squared blur of {name}, in focus", excess, 0, bias)
            else:
                title = f"blur of {name}, focus on {focused}"
                yield estimate_blur(title, squared_widths, sharp, blur, bias)
