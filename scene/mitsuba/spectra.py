"""Spectra by wavelength, reduced to linear sRGB as Mitsuba's RGB variants reduce them."""

import numpy as np

from ..arrays import FloatArray
from ..rays import cie

WAVELENGTHS = np.linspace(360, 830, 1000)  # At which Mitsuba sums [nm].
TABULATED = np.arange(360, 831, 5)  # It takes the CIE's curves as linear between these [nm].
RGB_FROM_XYZ = (  # Of ITU-R BT.709, to the digits that Mitsuba keeps.
    (3.240479, -1.537150, -0.498535),
    (-0.969256, 1.875991, 0.041556),
    (0.055648, -0.204043, 1.057311),
)
# Mitsuba's constants: the integral of the observer's y [nm], and the mean of D65 weighted by y.
Y_INTEGRAL, D65_MEAN = 106.7502593994140625, 98.99741751876255


def rgb_of_spectrum(rows: FloatArray, is_light: bool) -> FloatArray:
    """Never negative. What is no light is seen under the illuminant D65.

    Args:
        rows: Rising wavelength [nm] and value. The spectrum is linear between them, and 0 beyond.
    """
    from coloraide.illuminants import D65

    values = np.interp(WAVELENGTHS, rows[:, 0], rows[:, 1], left=0, right=0)
    if not is_light:
        daylight = [D65[one] for one in TABULATED.tolist()]
        values *= np.interp(WAVELENGTHS, TABULATED, daylight) / D65_MEAN
    observer = cie.observer()[np.searchsorted(cie.GRID, TABULATED)] / cie.PEAK_EFFICACY
    xyz = [np.mean(values * np.interp(WAVELENGTHS, TABULATED, curve)) for curve in observer.T]
    rgb: FloatArray = np.dot(RGB_FROM_XYZ, xyz) * np.ptp(WAVELENGTHS) / Y_INTEGRAL
    return np.maximum(rgb, 0)
