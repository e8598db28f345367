"""Triangle meshes from OBJ, PLY, glTF and Mitsuba's serialized files."""

import codecs
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import gltf
from .arrays import FloatArray, IntArray
from .errors import SceneError, naming
from .obj import OUT_OF_RANGE, ObjFile, check_vertices
from .ply import PlyFile
from .polygons import triangulate
from .records import check_triangles
from .serialized import read_arrays
from .textures import MAX_REPEATS
from .values import LARGEST_NUMBER


class Surface(NamedTuple):
    """A mesh as its file states it. The arrays are read-only."""

    triangles: FloatArray  # The corners' positions, shape (n, 3, 3).
    vertex_indices: IntArray  # Which corners are the same vertex, shape (n, 3).
    normals: FloatArray | None  # The file's own at each corner, shape (n, 3, 3), if asked for.
    uv: FloatArray | None = None  # Likewise, shape (n, 3, 2), from the picture's bottom left.


def read_triangles(path: Path, part: int = 0, fans: bool = False) -> FloatArray:
    """The corners of each triangle, shape (n, 3, 3), counter-clockwise seen from the front."""
    return read_surface(path, part, fans).triangles


def read_surface(
    path: Path,
    part: int = 0,
    fans: bool = False,
    *,
    with_normals: bool = False,
    with_uv: bool = False,
) -> Surface:
    """Read a mesh file, or recall it if it has not changed. For `fans`, see `triangulate`.

    Raises:
        SceneError: With one line that names the file and the cause.
    """
    with naming(path):
        file = path.absolute()
        versions = map(_version_of, (file, *_buffer_files(file, _version_of(file))))
        return _read(file, part, fans, with_normals, with_uv, tuple(versions))


def _version_of(path: Path) -> tuple[int, int]:
    return (status := path.stat()).st_mtime_ns, status.st_size


@lru_cache(maxsize=256)
def _buffer_files(path: Path, _version: object) -> list[Path]:
    return gltf.buffer_files(path)


@lru_cache(maxsize=256)
def _read(
    path: Path, part: int, fans: bool, with_normals: bool, with_uv: bool, _version: object
) -> Surface:
    readers: dict[str, Callable[[bytes, bool, bool], Surface]] = {
        ".obj": partial(_read_obj, fans),
        ".ply": partial(_read_ply, fans),
        ".serialized": partial(_read_serialized, part),
    }
    readers |= dict.fromkeys(gltf.SUFFIXES, partial(_read_gltf, path.parent))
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


def _surface(mesh: dict[str, Any]) -> Surface:
    vertices, indices = mesh["vertices"], mesh["faces"].astype(np.int64)
    check_triangles(len(indices))
    check_vertices(vertices)
    if indices.min() < 0 or indices.max() >= len(vertices):
        raise SceneError(OUT_OF_RANGE)
    return Surface(vertices.astype(np.float64)[indices], indices, None)


def _read_gltf(folder: Path, data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    if not (pieces := gltf.read_pieces(data, folder)):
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


def _read_obj(fans: bool, data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    file, surface = _obj_file(data, fans)
    return surface._replace(
        normals=file.normals() if with_normals else None, uv=file.uv() if with_uv else None
    )


@lru_cache(maxsize=1)
def _obj_file(data: bytes, fans: bool) -> tuple[ObjFile, Surface]:
    """A scene asks for a file's normals or texture coordinates after its triangles."""
    file = ObjFile(data, fans=fans)
    return file, Surface(file.vertices[file.vertex_indices], file.vertex_indices, None)


def _read_ply(fans: bool, data: bytes, with_normals: bool, with_uv: bool) -> Surface:
    file = PlyFile(data)
    if (vertices := file.at_vertices("x", "y", "z")) is None:
        raise SceneError("has no vertices with x, y and z")
    check_vertices(vertices)
    indices, sizes = file.faces(len(vertices))
    indices = indices[triangulate(vertices, indices, sizes, fans=fans)]
    normals = file.at_vertices("nx", "ny", "nz") if with_normals else None
    uv = file.at_vertices("u", "v") if with_uv else None
    normals, uv = (None if one is None else one[indices] for one in (normals, uv))
    return Surface(vertices[indices], indices, normals, uv)
