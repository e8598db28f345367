"""A wide matte floor lies at the depth d in glass, and is seen from straight above.

With n = 1.5, the surface passes T = 0.96 at normal incidence. Of diffuse light it reflects
r_out = 0.091778 from outside, and r = 1 - (1 - r_out) / n^2 from inside. A floor of albedo a under
the irradiance E is seen at (a E / pi) T / n^2. Light that the surface sends back adds a r of
itself, again and again, so all bounces together divide that by 1 - a r.

The sun overhead gives E = T. A point at the height h seems to be at h + d / n, and gives T over
that squared. The sky gives pi (1 - r_out), and 1 - T of it is seen in the surface as well.

Light goes a distance X sideways in one trip with the chance (2 d / X)^2, so the floor's edge, 400
away, takes under 1e-4 of it. Under the point, E curves by less than 6 E / (h + d / n)^2.
"""

from collections.abc import Iterator

import numpy as np

from twinlens.cases import Bench, Measurement, estimate

FEATURES = {"orthographic", "box", "quad", "glass", "point_lamp", "sun", "max_bounces"}
FROM_OUTSIDE = 0.091778
RETURNED = 0.5 * (1 - (1 - FROM_OUTSIDE) / 1.5**2)
SEEN = 0.5 / np.pi * 0.96 / 1.5**2  # For each unit of irradiance.
APPARENT = 1 + 0.5 / 1.5


def measure(bench: Bench) -> Iterator[Measurement]:
    yield estimate("sun, 3 bounces", bench.sample(bench.scene(), np.mean), SEEN * 0.96)

    changes = {
        "render.max_bounces": None,
        "render.photons": 3 * 2**16,
        "film.width": 128,
        "film.height": 128,
    }
    expected = SEEN * 0.96 / (1 - RETURNED)
    yield estimate("sun", bench.sample(bench.scene(changes), np.mean), expected, 1e-4 * expected)

    scene = bench.scene({"lights.0": {"kind": "point", "position": [0, 1.5, 0]}})
    expected, radius = SEEN * 0.96 / APPARENT**2, bench.photon_maps(scene)[0].radius
    bias = 3 * expected * (0.02**2 / 2 + radius**2) / APPARENT**2
    yield estimate("point, 3 bounces", bench.sample(scene, np.mean), expected, bias)

    scene = bench.scene({"lights.0": {"kind": "sky"}, "render": {"spp": 32}})
    expected = 0.04 + SEEN * np.pi * (1 - FROM_OUTSIDE) / (1 - RETURNED)
    yield estimate("sky", bench.sample(scene, np.mean), expected, 1e-4 * expected)
