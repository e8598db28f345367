"""Ansys Speos binary ray files, which have no magic number and no count.

A record is x y z l m n, then the wavelength [nm] before a radiometric weight.
"""

from pathlib import Path

import numpy as np

from .colours import Wavelengths, is_wavelength
from .layout import Layout, map_records, read_header, stated, unsupported
from .scan import UNIT_TOLERANCE, squared_length

HEADER = np.dtype([("W", "<f4"), ("mark", "<f4", 5), ("lm", "<f4")])
MARK = np.full(5, 2, "<f4").tobytes()  # Of unknown meaning, but the same in every known file.
ITEMS = 8


def recognises(head: bytes) -> bool:
    return head[4:].startswith(MARK) or _share_of_rays(head) == 1


def read(path: Path, head: bytes) -> Layout:
    header = read_header(path, HEADER)
    if _share_of_rays(head) < 0.5:
        raise unsupported("a damaged Speos file, or an old or polarised one")
    records = map_records(path, HEADER.itemsize, ITEMS)
    return Layout("Speos binary", records, "mm", "W", 7, stated(header["W"]), Wavelengths(6))


@np.errstate(invalid="ignore", over="ignore")
def _share_of_rays(head: bytes) -> float:
    """Of the first records, those with a unit direction and a wavelength. NaN if there are none."""
    body = head[HEADER.itemsize :]
    count = len(body) // (4 * ITEMS)
    records = np.frombuffer(body, "<f4", count * ITEMS).reshape(count, ITEMS)
    is_unit = abs(squared_length(records[:, 3:6].T) - 1) < UNIT_TOLERANCE
    return float(np.mean(is_unit & is_wavelength(records[:, 6]))) if count else np.nan
