"""A baseline's file.

This is a stored format, described in docs/baselines.md. Every later release must open format 1, so
a key may be added with a default, and any other change needs a new number.
"""

import re
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from ..compare.pictures.grids import Grid
from ..images import ImageError, Storage
from ..images.files import whole_file
from ..images.image import check_size
from ..images.storage import Floats, Levels, SharedExponent
from .batches import Batches

FORMAT = 1
SUFFIX = ".baseline"
MOST_BYTES = 2**26  # Unpacked. Whatever the picture's size, a real one has about a million.
# The zero byte tells git that the file is binary, so that it changes no line ends.
OPENING, OPENED = b"twinlens baseline %d\n\0", re.compile(rb"twinlens baseline (\d{1,9})\s+\0")
LFS_POINTER = b"version https://git-lfs"
STORAGES: dict[str, type[Storage]] = {"floats": Floats, "levels": Levels, "rgbe": SharedExponent}

Count = Annotated[int, Meta(ge=1)]


class Header(Struct):
    width: Count
    height: Count
    cell: Count
    batches: Count
    channels: Annotated[int, Meta(ge=3, le=4)]
    spp: int | None
    seeds: Annotated[tuple[int, ...], Meta(min_length=1)]
    storage: dict[str, Any]
    clips: bytes  # A bit for each cell.


def write_baseline(path: Path, baseline: Batches) -> None:
    """Whole or not at all."""
    means, storage = baseline.means, baseline.storage
    kind = next(name for name, one in STORAGES.items() if isinstance(storage, one))
    shape = *baseline.size, baseline.cell, len(means), means.shape[3]
    stated, clips = {"kind": kind, **asdict(storage)}, np.packbits(baseline.clips).tobytes()
    header = Header(*shape, baseline.spp, baseline.seeds, stated, clips)
    # Like bytes lie together, which is what compresses.
    planes = means.astype("<f4").reshape(-1, 1).view(np.uint8).T[1:]
    body = zlib.compress(msgspec.json.encode(header) + b"\n" + planes.tobytes())
    with whole_file(path) as draft:
        draft.write_bytes(OPENING % FORMAT + body)


def read_baseline(path: Path) -> Batches:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror}") from None
    if data.startswith(LFS_POINTER):
        raise ImageError(f"{path}: is a Git LFS pointer; fetch the baseline with git lfs pull")
    if not (opening := OPENED.match(data)):
        raise ImageError(f"{path}: is {'not a twinlens baseline' if data else 'empty'}")
    if (version := int(opening[1])) > FORMAT:
        raise ImageError(
            f"{path}: has format {version}, and this twinlens reads format {FORMAT}; "
            "a newer twinlens wrote it"
        )
    try:
        return _decoded(_unpacked(data[opening.end() :]))
    except (zlib.error, msgspec.MsgspecError, ImageError, KeyError, ValueError, RecursionError):
        raise ImageError(f"{path}: is damaged or cut off; restore it, or store it anew") from None


def _unpacked(packed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    body = inflater.decompress(packed, MOST_BYTES)
    if not inflater.eof:
        raise ValueError("its stream does not end")
    return body


def _decoded(body: bytes) -> Batches:
    line, _, planes = body.partition(b"\n")
    header = msgspec.json.decode(line, type=Header)
    storage = msgspec.convert(header.storage, STORAGES[str(header.storage["kind"])])
    check_size(*(size := (header.width, header.height)))
    if header.width * header.height > header.cell**2 * len(planes):
        raise ValueError("it has more cells than bytes")
    grid = Grid(header.height, header.width, size=header.cell)
    rows, columns = (len(edges) - 1 for edges in grid.edges)
    numbers = np.pad(np.frombuffer(planes, np.uint8).reshape(3, -1), [(1, 0), (0, 0)]).T.copy()
    means = numbers.view("<f4").reshape(header.batches, rows, columns, header.channels)
    if not np.isfinite(means).all():
        raise ValueError("a mean is not finite")
    bits = np.unpackbits(np.frombuffer(header.clips, np.uint8))[: rows * columns]
    clips = bits.reshape(rows, columns).astype(bool)
    return Batches(means, clips, size, header.cell, storage, header.seeds, header.spp)
