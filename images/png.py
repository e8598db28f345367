"""PNG files."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .curves import BT709, SRGB, Curve, gamma
from .files import ImageError
from .image import Image, check_size, from_levels
from .library import opened, read_pixels
from .storage import levels

if TYPE_CHECKING:
    from OpenImageIO import ImageSpec

GREY = 0  # The one color type whose samples can have fewer than 8 bits.
# By the transfer characteristics of ITU-T H.273, which the cICP chunk holds.
CICP_CURVES = {4: gamma(2.2), 8: gamma(1), 13: SRGB} | dict.fromkeys([1, 6, 14, 15], BT709)

_STDERR_LOCK = threading.Lock()


def read_png(path: Path, head: bytes, curve: Curve | None) -> Image:
    with _without_stderr(), opened(path) as file:
        spec = file.spec()
        check_size(spec.width, spec.height)
        curve = curve or _curve(spec)
        pixels = read_pixels(file, str(spec.format), range(spec.nchannels))
    bits, color_type = head[24:26]
    if color_type == GREY and bits < 8:
        top = 2**bits - 1
        return from_levels(pixels // (255 // top), levels(top, curve))
    return from_levels(pixels, levels(int(np.iinfo(pixels.dtype).max), curve))


def _curve(spec: "ImageSpec") -> Curve:
    """The specification ranks the chunks: cICP, iCCP, sRGB, gAMA."""
    if cicp := spec.getattribute("CICP"):
        _, transfer, _, is_full_range = cicp
        if transfer not in CICP_CURVES or not is_full_range:
            raise ImageError(f"its cICP chunk {cicp} has an unknown curve; give an encoding")
        return CICP_CURVES[transfer]
    if spec.getattribute("ICCProfile") is not None:
        profile = spec.get_string_attribute("ICCProfile:profile_description")
        if "srgb" not in profile.lower() or re.search(r"linear|-g\d", profile.lower()):
            raise ImageError(f"its color profile {profile!r} is not sRGB; give an encoding")
        return SRGB
    if spec.get_string_attribute("oiio:ColorSpace").startswith("lin"):
        return gamma(1)
    power = spec.get_float_attribute("oiio:Gamma")
    try:
        return gamma(round(power, 4)) if power else SRGB
    except ValueError as error:
        raise ImageError(f"its {error}; give an encoding") from None


@contextmanager
def _without_stderr() -> Iterator[None]:
    """libpng prints each error that it also returns, and OpenImageIO has no switch for that."""
    with _STDERR_LOCK, Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
