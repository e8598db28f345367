"""Mitsuba's .serialized meshes: a zlib stream for each, then a table of where each begins."""

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import SceneError
from .records import MAX_PRIMITIVES, check_triangles

# By a stream's first bytes, the type of the table's entries. Only version 4 names its meshes.
VERSION_3, VERSION_4 = b"\x1c\x04\x03\x00", b"\x1c\x04\x04\x00"
OFFSET_TYPES = {VERSION_3: "<I", VERSION_4: "<Q"}
DOUBLE_PRECISION = 0x2000
# What follows the positions, in order: the flag that announces it, and its numbers a vertex.
ATTRIBUTES = {"normals": (0x1, 3), "uv": (0x2, 2), "colors": (0x8, 3)}
LONGEST_NAME = 2**16  # [bytes]


def read_arrays(data: bytes, part: int) -> dict[str, NDArray[Any]]:
    """One mesh's vertices and faces, and those of ATTRIBUTES that it has."""
    if data[:4] not in OFFSET_TYPES:
        raise SceneError("is not a serialized mesh of version 3 or 4")
    stream = _Stream(data[_start(data, part) + 4 :])
    (flags,) = struct.unpack("<I", stream.read(4))
    if data[:4] == VERSION_4 and all(stream.read(1) != b"\0" for _ in range(LONGEST_NAME)):
        raise SceneError("is damaged: the name of its mesh has no end")
    vertices, faces = struct.unpack("<QQ", stream.read(16))
    if not (vertices and faces):
        raise SceneError("has no faces")
    check_triangles(faces)
    if vertices > 3 * MAX_PRIMITIVES:
        raise SceneError(f"{vertices:,} vertices are beyond the limit of {3 * MAX_PRIMITIVES:,}")

    number = "<f8" if flags & DOUBLE_PRECISION else "<f4"
    arrays = {"vertices": stream.rows(vertices, 3, number)}
    for name, (flag, width) in ATTRIBUTES.items():
        if flags & flag:
            arrays[name] = stream.rows(vertices, width, number)
    arrays["faces"] = stream.rows(faces, 3, "<u4").astype(np.int64)
    stream.finish()
    return arrays


def _start(data: bytes, part: int) -> int:
    if part == 0:
        return 0
    entry, count = struct.Struct(OFFSET_TYPES[data[:4]]), int.from_bytes(data[-4:], "little")
    table = len(data) - 4 - count * entry.size
    if table < 0:
        raise SceneError("is cut off or damaged: it does not end in a table of its meshes")
    if part >= count:
        raise SceneError(f"has no mesh {part}; it holds {count}, counted from 0")
    start: int = entry.unpack_from(data, table + part * entry.size)[0]
    if data[start : start + 4] != data[:4]:
        raise SceneError(f"is cut off or damaged: mesh {part} is not where its table says")
    return start


class _Stream:
    """Unpacks no more than is asked for, so that a small file cannot fill the memory unasked."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._inflater = packed, zlib.decompressobj()

    def read(self, size: int) -> bytes:
        if len(data := self._unpack(size)) < size:
            raise SceneError("is cut off, or holds less than its header says")
        return data

    def rows(self, count: int, width: int, kind: str) -> NDArray[Any]:
        data = self.read(count * width * np.dtype(kind).itemsize)
        return np.frombuffer(data, kind).reshape(count, width)

    def finish(self) -> None:
        """Only at its end is a stream held to its checksum."""
        if self._unpack(1) or not self._inflater.eof:
            raise SceneError("is cut off, or holds more than its header says")

    def _unpack(self, most: int) -> bytes:
        try:
            data = self._inflater.decompress(self._packed, most)
        except zlib.error as error:
            raise SceneError(f"is damaged: {error}") from None
        self._packed = self._inflater.unconsumed_tail
        return data
