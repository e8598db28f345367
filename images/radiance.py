"""Radiance HDR files. OpenImageIO unpacks the scanlines, and leaves the header's meaning to us."""

import re
from pathlib import Path

import numpy as np

from .files import ImageError
from .image import Image, check_size
from .library import damaged, opened, read_pixels
from .storage import SharedExponent, is_usable_factor

HEADER = re.compile(rb"(.*?\n)\r?\n([-+][XY]) +(\d{1,18}) +([-+][XY]) +(\d{1,18})", re.DOTALL)
RGBE = SharedExponent("RGBE")


def read_radiance(path: Path, head: bytes) -> Image:
    if not (header := HEADER.match(head)) or header[2][1] == header[4][1]:
        raise damaged("no empty line and size after the header")
    lines, axes = header[1], (header[2], header[4])
    is_by_columns = axes[0].endswith(b"X")
    counts = int(header[3]), int(header[5])
    check_size(*(counts if is_by_columns else counts[::-1]))
    if re.search(rb"^FORMAT=\s*32-bit_rle_xyze", lines, re.MULTILINE):
        raise ImageError("holds XYZ, not RGB")
    gain = _gain(lines)
    with opened(path) as file:
        pixels = read_pixels(file, "float", range(3))

    # Writers round down, so the format reads each level as the middle of its step.
    pixels += RGBE.step(pixels) * (np.float32(0.5) * pixels.any(axis=2, keepdims=True))
    with np.errstate(over="ignore"):
        pixels /= np.array(gain, dtype=np.float32)
    # The format's y points up, so -Y and +X are the directions of our rows and columns.
    backwards = tuple(index for index, axis in enumerate(axes) if axis in (b"+Y", b"-X"))
    pixels = np.flip(pixels, backwards)
    values = np.ascontiguousarray(pixels.swapaxes(0, 1) if is_by_columns else pixels)
    return Image(values, None, SharedExponent(RGBE.name, gain))


def _gain(lines: bytes) -> tuple[float, ...]:
    """The product of all factors that the header says were applied to each channel."""
    gain = [1.0, 1.0, 1.0]
    for key, text in re.findall(rb"^(EXPOSURE|COLORCORR)=(.*)", lines, re.MULTILINE):
        words = text.split() * (3 if key == b"EXPOSURE" else 1)
        try:
            gain = [factor * float(word) for factor, word in zip(gain, words, strict=True)]
        except ValueError:
            gain = [np.nan]
        if not all(map(is_usable_factor, gain)):
            raise ImageError(
                f"{key.decode()}={text.decode('latin-1').strip()} is not a usable factor"
            )
    return tuple(gain)
