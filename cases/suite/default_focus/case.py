"""Without a focus, the lens is focused on look_at.

The camera looks along (2, 3, 6) / 7 at a point 7 away. A glowing disc there is sharp: it lights no
pixel that its outline does not reach. Moved to half that distance it is blurred by 2 R (2/7 - 1/7),
as the blur-width case derives.
"""

import math
from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement
from twinlens.cases.measures import estimate_blur, pixel_centres, squared_width

FEATURES = {"thin_lens", "disc", "area_lamp"}
UNIT = 16 / math.tan(math.radians(5))  # Pixels in one unit of the picture.
SHARP = 2 * 0.16 / 7 * UNIT  # The disc's diameter on the picture, at either distance [pixels].


def measure(bench: Bench) -> Iterator[Measurement]:
    picture = bench.picture(bench.scene())
    nearest_corner = np.hypot(*np.maximum(abs(pixel_centres(picture) - 16) - 0.5, 0))
    yield Measurement(
        "light beyond the sharp outline", picture[nearest_corner > SHARP / 2].sum(), 0
    )

    nearer = bench.scene({"shapes.0.center": [2, 2.5, 4], "shapes.0.radius": 0.08})
    widths = bench.sample(nearer, squared_width)
    yield estimate_blur("blur at half the distance", widths, SHARP, 2 * 0.4 / 7 * UNIT)
