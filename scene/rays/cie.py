"""Colorimetry: the CIE 1931 2-degree observer, and linear sRGB.

XYZ is in lumens. RGB is in white watts: a luminance of 1 looks as bright as one watt spread
evenly from 380 to 780 nm.
"""

from functools import cache

import numpy as np

from ..arrays import FloatArray

PEAK_EFFICACY = 683.0  # [lm/W]
WHITE_EFFICACY = 182.45  # [lm/W]: 683 times the mean of V(wavelength) from 380 to 780 nm.
GRID = np.arange(359.0, 832.0)  # [nm]: the observer's table, and one unseen wavelength each side.

_BALANCING_STEPS = 200
_LARGEST_GAIN = 1e3


@cache
def observer() -> FloatArray:
    """The XYZ of one watt at each wavelength of GRID, shape (473, 3)."""
    from coloraide.cmfs import CIE_1931_2DEG

    seen = np.array([CIE_1931_2DEG[wavelength] for wavelength in GRID[1:-1]])
    return np.pad(PEAK_EFFICACY * seen, ((1, 1), (0, 0)))


@cache
def _xyz_from_rgb() -> FloatArray:
    from coloraide.spaces.srgb_linear import RGB_TO_XYZ

    return np.array(RGB_TO_XYZ)


def xyz_of_spectrum(table: FloatArray) -> FloatArray:
    """The XYZ of one watt, shape (3,).

    Args:
        table: Rows of rising wavelength [nm] and radiant density, which is linear between rows.
            A single row is a spectral line.
    """
    wavelength, density = table.T
    knots = np.union1d(wavelength, GRID.clip(wavelength[0], wavelength[-1]))
    xyz = np.stack([np.interp(knots, GRID, curve) for curve in observer().T])
    if len(knots) == 1:
        return xyz[:, 0]
    density = np.interp(knots, wavelength, density)
    return np.asarray(np.trapezoid(xyz * density, knots) / np.trapezoid(density, knots))


def rgb_from_xyz(xyz: FloatArray, gains: FloatArray | float = 1.0) -> FloatArray:
    """Linear sRGB of shape (..., 3) that is never negative, and has the luminance of `xyz`.

    Negative channels become zero. The others are multiplied by `gains`, then scaled together.
    """
    rgb = gains * np.maximum(xyz @ np.linalg.inv(_xyz_from_rgb()).T, 0)
    scale = ratio(xyz[..., 1] / WHITE_EFFICACY, rgb @ _xyz_from_rgb()[1])
    return np.asarray(rgb * scale[..., None])


def balanced_rgb(xyz: FloatArray, amounts: FloatArray) -> FloatArray:
    """Like `rgb_from_xyz` for the parts (k, 3) of a mixture, keeping the colour of their sum too.

    Every pure wavelength is outside the gamut, and blue ones lose most by being brought in, so
    white light given as one wavelength a ray would turn yellow. One gain a channel undoes that.
    Scaling channels and parts in turn (iterative proportional fitting) finds the gains. Where a
    few narrow lines leave it no solution, the sum's colour comes before each part's luminance.
    """
    wanted, gains = rgb_from_xyz(amounts @ xyz), np.ones(3)
    for _ in range(_BALANCING_STEPS):
        gains *= ratio(wanted, amounts @ rgb_from_xyz(xyz, gains))
        gains = gains.clip(1 / _LARGEST_GAIN, _LARGEST_GAIN)
    rgb = rgb_from_xyz(xyz, gains)
    return np.asarray(rgb * ratio(wanted, amounts @ rgb))


def ratio(above: FloatArray, below: FloatArray) -> FloatArray:
    """The quotient, or 0 where `below` is not positive."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
