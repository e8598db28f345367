"""Measurements of a glowing spot on a black picture. Positions and lengths are in pixels."""

import math

import numpy as np

from ..compare import Measurement, estimate
from ..scene.arrays import FloatArray

# A ratio of two sums over n lit samples is off by about 1 / n of itself. The cases that use one
# have more than this many under each seed.
FEWEST_LIT_SAMPLES = 2000


def pixel_centres(picture: FloatArray) -> FloatArray:
    """x to the right and y down from the picture's top left corner, shape (2, height, width)."""
    return np.indices(picture.shape[:2], np.float64)[::-1] + 0.5


def _profiles(picture: FloatArray) -> list[tuple[FloatArray, FloatArray]]:
    """For x and for y: the pixel centres, and the share of the light at each."""
    light = picture.sum(axis=-1)
    total = light.sum() or math.nan
    sums = light.sum(axis=0), light.sum(axis=1)
    return [(np.arange(0.5, len(along), dtype=np.float64), along / total) for along in sums]


def centroid(picture: FloatArray) -> FloatArray:
    """The mean x and y of the light."""
    return np.array([place @ share for place, share in _profiles(picture)])


def squared_width(picture: FloatArray) -> float:
    """The squared diameter of the flat disc that is as widely spread as the light.

    A flat disc of diameter d has the variance d^2 / 16 along each axis. Moving each bit of light
    to its pixel's centre adds 1 / 12 (Sheppard's correction).
    """
    variances = [(place - place @ share) ** 2 @ share for place, share in _profiles(picture)]
    return float(16 * (np.mean(variances) - 1 / 12))


def squared_width_error(source: float, blur: float) -> float:
    """A bound on the bias of `squared_width`, for a disc of diameter `source` blurred by another.

    Sheppard's correction leaves out the spot's spectrum at k = 1, 2, ... cycles a pixel: twice the
    slope there over pi k, and the value over (pi k)^2. A disc of diameter d has a spectrum below
    1.7 (pi k d)^-1.5, blurring multiplies spectra, and a slope is at most the radius times that.
    """
    spectrum = math.prod(min(1.7 * (math.pi * d) ** -1.5, 1) for d in (source, blur) if d > 0)
    grid = 16 * 1.35 * spectrum * (source + blur + 1) / math.pi  # The sum of k^-2.5 is 1.34.
    return grid + (source**2 + blur**2) / FEWEST_LIT_SAMPLES


def blur_diameters(squared_widths: FloatArray, source: float) -> FloatArray:
    """Variances add under blur, so the source's own comes off."""
    return np.sqrt(np.maximum(squared_widths - source**2, 0))


def estimate_blur(
    name: str, squared_widths: FloatArray, source: float, expected: float, bias: float = 0.0
) -> Measurement:
    """The blur of a glowing disc whose sharp image has the diameter `source`.

    `bias` bounds any further error of the squared widths.
    """
    bias += squared_width_error(source, expected)
    return estimate(name, blur_diameters(squared_widths, source), expected, bias / 2 / expected)
