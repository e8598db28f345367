"""Triangle meshes from OBJ, PLY, glTF and Mitsuba's serialized files.

trimesh reads PLY and glTF, but takes a damaged or unusual file for another mesh without a word. So
each is checked first, and trimesh is handed its geometry alone, in one plain spelling.
"""

import codecs
import io
import re
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .arrays import FloatArray, IntArray
from .errors import SceneError, naming
from .gltf import read_pieces
from .obj import OUT_OF_RANGE, ObjFile, check_vertices
from .records import check_triangles
from .serialized import read_arrays
from .textures import MAX_REPEATS
from .values import LARGEST_NUMBER

_PLY_INDICES = (b"vertex_indices", b"vertex_index")
_PLY_GEOMETRY = (b"vertex", b"face", b"x", b"y", b"z", b"nx", b"ny", b"nz", *_PLY_INDICES)
_PLY_UV = dict.fromkeys((b"u", b"s", b"texture_u"), b"along_u")
_PLY_UV |= dict.fromkeys((b"v", b"t", b"texture_v"), b"along_v")
_PLY_DECLARATION = rb"format \w+ \S+|element \S+ \d{1,18}|property (list \w+ )?\w+ \S+"
_PLY_RAGGED = "mixes faces with different numbers of corners, which is read only from ASCII PLY"
_PLY_WRONG_LENGTH = f"is cut off, is longer than its header says, or {_PLY_RAGGED}"


class Surface(NamedTuple):
    """A mesh as its file states it. The arrays are read-only."""

    triangles: FloatArray  # The corners' positions, shape (n, 3, 3).
    vertex_indices: IntArray  # Which corners are the same vertex, shape (n, 3).
    normals: FloatArray | None  # The file's own at each corner, shape (n, 3, 3), if asked for.
    uv: FloatArray | None = None  # Likewise, shape (n, 3, 2), from the picture's bottom left.


def read_triangles(path: Path, part: int = 0) -> FloatArray:
    """The corners of each triangle, shape (n, 3, 3), counter-clockwise seen from the front."""
    return read_surface(path, part).triangles


def read_surface(
    path: Path, part: int = 0, *, with_normals: bool = False, with_uv: bool = False
) -> Surface:
    """Read a mesh file, or recall it if it has not changed. A polygon becomes a fan.

    Raises:
        SceneError: With one line that names the file and the cause.
    """
    with naming(path):
        status = path.stat()
        version = status.st_mtime_ns, status.st_size
        return _read(path.absolute(), part, with_normals, with_uv, version)


@lru_cache(maxsize=256)
def _read(
    path: Path, part: int, with_normals: bool, with_uv: bool, _version: tuple[int, int]
) -> Surface:
    readers: dict[str, Callable[[bytes, bool, bool], Surface]] = {
        ".obj": _read_obj,
        ".ply": _read_ply,
        ".serialized": partial(_read_serialized, part),
    }
    readers |= dict.fromkeys((".gltf", ".glb"), partial(_read_gltf, path.parent))
    reader = readers.get(path.suffix.lower())
    if reader is None:
        raise SceneError("a mesh file ends in .obj, .ply, .gltf, .glb or .serialized")
    if part and path.suffix.lower() != ".serialized":
        raise SceneError(f"has no mesh {part}; only a .serialized file has parts")
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    if not data or data.isspace():
        raise SceneError("is empty")
    with np.errstate(all="ignore"):  # The values are yet to be checked.
        surface = reader(data, with_normals, with_uv)
    if surface.normals is not None:  # Some exporters write NaN for a vertex that has no normal.
        surface.normals[~(abs(surface.normals) <= LARGEST_NUMBER).all(axis=-1)] = 0
    if surface.uv is not None and not abs(surface.uv).max() <= MAX_REPEATS:
        raise SceneError(f"a texture coordinate is NaN or beyond the limit of {MAX_REPEATS:,}")
    for array in surface:
        if array is not None:
            array.setflags(write=False)
    return surface


def _load_ply(data: bytes) -> dict[str, Any]:
    """The arrays that trimesh finds, in the file's own numbering."""
    from trimesh.exchange.ply import load_ply

    try:
        return dict(load_ply(io.BytesIO(data), skip_materials=True))
    except Exception as error:  # trimesh has no error type of its own.
        if "unexpected length" in str(error):
            raise SceneError(_PLY_WRONG_LENGTH) from None
        raise SceneError(f"is not valid PLY: {error!r}") from None


def _surface(mesh: dict[str, Any]) -> Surface:
    if mesh.get("faces") is None:  # trimesh drops what a file promises and does not begin.
        raise SceneError("is cut off before its faces, or has no vertices")
    if mesh["faces"].shape[1] < 3:
        raise SceneError("a face needs three or more corners")
    vertices, indices = mesh["vertices"], mesh["faces"].astype(np.int64)
    if indices.shape[1] > 3:
        from trimesh.geometry import triangulate_quads

        indices = triangulate_quads(indices)
    check_triangles(len(indices))
    check_vertices(vertices)
    if indices.min() < 0 or indices.max() >= len(vertices):
        raise SceneError(OUT_OF_RANGE)
    return Surface(vertices.astype(np.float64)[indices], indices, None)


def _read_gltf(folder: Path, data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    if not (pieces := read_pieces(data, folder)):
        raise SceneError("has no faces")
    firsts = np.cumsum([0] + [len(piece.vertices) for piece in pieces[:-1]])
    faces = np.vstack([piece.faces + first for piece, first in zip(pieces, firsts, strict=True)])
    surface = _surface({"vertices": np.vstack([one.vertices for one in pieces]), "faces": faces})
    if with_normals:
        surface = surface._replace(normals=np.vstack([one.normals for one in pieces])[faces])
    if with_uv and len(uv := [one.uv for one in pieces if one.uv is not None]) == len(pieces):
        surface = surface._replace(uv=np.vstack(uv)[faces])
    return surface


def _read_serialized(part: int, data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    arrays = read_arrays(data, part)
    surface = _surface(arrays)
    normals, uv = (
        arrays[name].astype(np.float64)[surface.vertex_indices]
        if wanted and name in arrays
        else None
        for name, wanted in (("normals", with_normals), ("uv", with_uv))
    )
    return surface._replace(normals=normals, uv=uv)


def _read_obj(data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    file, surface = _obj_file(data)
    return surface._replace(
        normals=file.normals() if with_normals else None, uv=file.uv() if with_uv else None
    )


@lru_cache(maxsize=1)
def _obj_file(data: bytes) -> tuple[ObjFile, Surface]:
    """A scene asks for a file's normals or texture coordinates after its triangles."""
    vertices, indices = (file := ObjFile(data)).geometry()
    return file, Surface(vertices[indices], indices, None)


def _read_ply(data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    header, body = _split_ply(data)
    is_ascii = header[0][1] == b"ascii"
    if is_ascii:
        body = _tidy_ply_rows(header, body)
        for words in header:
            if words[0] == b"property":  # In a narrower type a number would wrap or round.
                words[-2] = b"int64" if words[-1] in _PLY_INDICES else b"double"
    lines = b"\n".join(b" ".join(words) for words in header)
    mesh = _load_ply(b"ply\n%s\nend_header\n%s" % (lines, body))
    surface = _surface(mesh)
    if not is_ascii:  # trimesh takes every face to have as many corners as the first.
        faces = mesh["metadata"]["_ply_raw"]["face"]["data"]
        if any(np.ptp(faces[name]["f0"]) for name in faces.dtype.names if faces[name].dtype.names):
            raise SceneError(_PLY_RAGGED)
    named = [words[-1] for words in header]
    if with_uv and b"along_u" in named and b"along_v" in named:
        vertices = mesh["metadata"]["_ply_raw"]["vertex"]["data"]
        uv = np.column_stack([vertices["along_u"], vertices["along_v"]]).astype(np.float64)
        surface = surface._replace(uv=uv[surface.vertex_indices])
    if not (with_normals and "vertex_normals" in mesh):
        return surface
    normals = mesh["vertex_normals"].astype(np.float64)
    return surface._replace(normals=normals[surface.vertex_indices])


def _split_ply(data: bytes) -> tuple[list[list[bytes]], bytes]:
    """The words of each declaration in the header, and the body.

    All but the geometry is renamed, so that trimesh looks for no colours, textures or edges.
    """
    end = re.search(rb"\n[ \t]*end_header[ \t]*\r?\n", data)
    if not (end and data[:3].lower() == b"ply"):
        raise SceneError('is cut off or is not PLY: no header from "ply" to "end_header"')
    header, element = [], b""
    for number, line in enumerate(data[: end.start()].splitlines()[1:], start=2):
        words = line.split()
        if not words or words[0] not in (b"format", b"element", b"property"):
            continue
        if not re.fullmatch(_PLY_DECLARATION, b" ".join(words)):
            raise SceneError(f"line {number} of the header is malformed")
        place = 1 if words[0] == b"element" else -1
        element = words[1] if words[0] == b"element" else element
        if element == b"vertex" and len(words) == 3 and words[-1] in _PLY_UV:
            words[-1] = _PLY_UV[words[-1]]
        elif words[0] != b"format" and words[place] not in _PLY_GEOMETRY:
            words[place] = b"unused%d" % number
        header.append(words)
    formats = (b"ascii", b"binary_little_endian", b"binary_big_endian")
    if not header or header[0][0] != b"format" or header[0][1] not in formats:
        raise SceneError("the header states no known format")
    faces = sum(int(words[2]) for words in header if words[:2] == [b"element", b"face"])
    check_triangles(faces)
    if not (faces and any(words[-1] in _PLY_INDICES for words in header)):
        raise SceneError("has no faces")
    return header, data[end.end() :]


def _tidy_ply_rows(header: list[list[bytes]], body: bytes) -> bytes:
    """An ASCII body without blank lines, once every row is seen to be as the header says."""
    elements: list[tuple[int, list[list[bytes]]]] = []
    for words in header:
        if words[0] == b"element":
            elements.append((int(words[2]), []))
        elif words[0] == b"property" and elements:
            elements[-1][1].append(words)
    rows = [row for row in body.splitlines() if row.strip()]
    promised = sum(count for count, _ in elements)
    if len(rows) != promised:
        fault = "is cut off" if len(rows) < promised else "is too long"
        raise SceneError(f"{fault}: its header promises {promised} rows, and it has {len(rows)}")
    start = 0
    for count, properties in elements:
        for row in rows[start : start + count]:
            if fault := _ply_row_fault(row.split(), properties):
                raise SceneError(f"{fault}: {row[:60].decode('latin-1')!r}")
        start += count
    return b"\n".join(rows)


def _ply_row_fault(values: list[bytes], properties: list[list[bytes]]) -> str:
    """What is wrong with a row, if anything."""
    end = 0
    for words in properties:
        end += 1
        if words[1] == b"list" and end <= len(values):
            if not (values[end - 1].isdigit() and len(values[end - 1]) < 10):
                return "a list has no length"
            start, end = end, end + int(values[end - 1])
            if words[-1] in _PLY_INDICES and end - start < 3:
                return "a face needs three or more corners"
            if words[-1] in _PLY_INDICES and b"".join(values[start:end]).strip(b"0123456789"):
                return OUT_OF_RANGE
    return "" if end == len(values) else "a row is cut off or is not as the header says"
