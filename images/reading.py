"""Reading picture files."""

import re
import stat
from pathlib import Path

import numpy as np

from .curves import Curve
from .exr import read_exr
from .files import ImageError
from .image import Image, as_image, check_array, curve_named, from_array
from .netpbm import plain, read_pfm, read_ppm
from .npy import map_npy
from .png import read_png
from .radiance import read_radiance

__all__ = ["READ_SUFFIXES", "Image", "as_image", "read_image"]

HEAD_BYTES = 2**16  # The most that a header of text may take.
FORMATS = {
    ".exr": "OpenEXR",
    ".pfm": "PFM",
    ".hdr": "Radiance HDR",
    ".png": "PNG",
    ".ppm": "PPM or PGM",
    ".pgm": "PPM or PGM",
    ".pnm": "PPM or PGM",
    ".npy": "NumPy",
}
SIGNATURES = {
    "OpenEXR": rb"v/1\x01",
    "PFM": rb"P[Ff]\s",
    "Radiance HDR": rb"#\?",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "PPM or PGM": rb"\s*P[2356][\s#]",
    "NumPy": rb"\x93NUMPY",
}
READ_SUFFIXES = tuple(FORMATS)


def read_image(path: str | Path, layer: str | None = None, encoding: str | None = None) -> Image:
    """Read a picture as linear values.

    Args:
        layer: The layer of an EXR file. By default, the one that is plainly the picture.
        encoding: The transfer curve of whole-number samples, in place of the file's own: a key of
            `ENCODINGS`. Floats are linear whatever it says.
    """
    path, curve = Path(path), curve_named(encoding)
    try:
        return _read(path, layer, curve)
    except (ImageError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        line = " ".join(f"{path}: {cause}".splitlines())
        raise ImageError(line.encode(errors="backslashreplace").decode()) from None
    except MemoryError:  # A few bytes can state a picture that is just within the limit.
        raise ImageError(f"{path}: is too large for the memory that there is") from None


def _read(path: Path, layer: str | None, curve: Curve | None) -> Image:
    kind, head = _identify(path)
    if kind == "OpenEXR":
        return read_exr(path, layer)
    if layer is not None:
        raise ImageError(f"has no layer {layer!r}; only .exr files have layers")
    if kind == "PFM":
        return read_pfm(path, head)
    if kind == "Radiance HDR":
        return read_radiance(path, head)
    if kind == "PNG":
        return read_png(path, head, curve)
    return _read_npy(path, curve) if kind == "NumPy" else read_ppm(path, head, curve)


def _identify(path: Path) -> tuple[str, bytes]:
    """The format that both the name and the content say, and the file's first bytes."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise ImageError("is a folder" if path.is_dir() else "is not a regular file")
    if not (kind := FORMATS.get(path.suffix.lower())):
        raise ImageError(f"a picture's name ends in one of {', '.join(READ_SUFFIXES)}")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise ImageError("is empty")
    found = [name for name, signature in SIGNATURES.items() if re.match(signature, plain(head))]
    if found != [kind]:
        raise ImageError(f"is not in {kind} format" + "".join(f", but {name}" for name in found))
    return kind, head


def _read_npy(path: Path, curve: Curve | None) -> Image:
    mapped = map_npy(path)
    check_array(mapped.shape, mapped.dtype)
    return from_array(np.array(mapped), curve)
