"""PPM, PGM and PFM files: a few words, and then the numbers.

numpy reads them, since OpenImageIO would hide a renderer's faults: it clips samples that are out of
range, rounds levels to 8 or 16 bits, and reads from the wrong byte after a CRLF.
"""

import codecs
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .curves import SRGB, Curve
from .files import ImageError
from .image import Image, check_size, from_floats, from_levels
from .library import damaged
from .storage import FLOAT32, is_usable_factor, levels

GAP = rb"(?:\s|#[^\r\n]*+)++"
HEADER = re.compile(
    rb"\s*P(.)%b(\d{1,18})%b(\d{1,18})%b([-+.\w]{1,32})(?:#[^\r\n]*)?\s" % (GAP, GAP, GAP)
)
COLOR_KINDS, TEXT_KINDS = b"36F", b"23"


def read_pfm(path: Path, head: bytes) -> Image:
    header, shape = _header(head)
    try:
        scale = float(header[4])
    except ValueError:
        scale = np.nan
    if not is_usable_factor(abs(scale)):
        raise ImageError(f"its scale {header[4].decode()} is not a usable number")
    stored = _binary_samples(path.read_bytes(), header, shape, "<f4" if scale < 0 else ">f4")
    with np.errstate(over="ignore", invalid="ignore"):
        return from_floats(stored[::-1] * np.float32(abs(scale)), FLOAT32)


def read_ppm(path: Path, head: bytes, curve: Curve | None) -> Image:
    header, shape = _header(plain(head))
    if not (header[4].isdigit() and 0 < (top := int(header[4])) < 2**16):
        raise ImageError(f"its largest value is {header[4].decode()}, not one of 1 to 65535")
    if header[1] in TEXT_KINDS:
        samples = _text_samples(plain(path.read_bytes())[header.end() :], shape)
    elif plain(head) != head:
        raise ImageError("is a binary picture that was saved as text")
    else:
        samples = _binary_samples(path.read_bytes(), header, shape, "u1" if top < 256 else ">u2")
    stored = np.full(shape, top + 1, dtype=np.uint32)
    np.copyto(stored, samples, casting="unsafe", where=(samples >= 0) & (samples <= top))
    return from_levels(stored, levels(top, curve or SRGB))


def plain(text: bytes) -> bytes:
    """Without a byte-order mark. PowerShell's `>` saves what a program prints as UTF-16."""
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return text.decode("utf-16", errors="replace").encode()
    return text.removeprefix(codecs.BOM_UTF8)


def _header(head: bytes) -> tuple[re.Match[bytes], tuple[int, int, int]]:
    if not (header := HEADER.match(head)):
        raise damaged("its header is not a width, a height and one more number")
    width, height = int(header[2]), int(header[3])
    check_size(width, height)
    return header, (height, width, 3 if header[1] in COLOR_KINDS else 1)


def _text_samples(text: bytes, shape: tuple[int, int, int]) -> NDArray[Any]:
    try:
        # Microsoft's C library prints a NaN as -nan(ind), which numpy reads.
        samples = np.fromstring(re.sub(rb"#[^\r\n]*", b"", text).strip(), sep=" ")
    except ValueError:
        raise ImageError("has text among its samples that is not a number") from None
    if samples.size != (count := int(np.prod(shape))):
        fault = "is cut off" if samples.size < count else "is too long"
        raise ImageError(f"{fault}: it has {samples.size:,} samples, and its header says {count:,}")
    if (fractions := samples[np.floor(samples) < samples]).size:
        raise ImageError(f"its sample {fractions[0]} is not a whole number")
    return samples.reshape(shape)


def _binary_samples(
    content: bytes, header: re.Match[bytes], shape: tuple[int, int, int], kind: str
) -> NDArray[Any]:
    start, count = header.end(), int(np.prod(shape))
    size = count * np.dtype(kind).itemsize
    # One blank ends the header. If bytes are left over, that blank began a longer line ending.
    ending = re.compile(rb"[ \t]*\r?\n").match(content, start - 1)
    if ending and len(content) - ending.end() >= size:
        start = ending.end()
    found, is_crlf = len(content) - start, content[start - 2 : start] == b"\r\n"
    if found < size or content[start + size :].strip() or (is_crlf and found > size):
        fault = "is cut off" if found < size else "is too long"
        hint = "; was it written in text mode?" if is_crlf else ""
        raise ImageError(
            f"{fault}: it has {found:,} bytes of pixels, and its header says {size:,}{hint}"
        )
    return np.frombuffer(content, kind, count, start).reshape(shape)
