"""Ray files: lists of the rays that leave a lamp, as its maker measured or simulated them."""

from .files import RayFile, Rays, read_rays
from .layout import LENGTH_UNITS, MOST_RAYS

__all__ = ["LENGTH_UNITS", "MOST_RAYS", "RayFile", "Rays", "read_rays"]
