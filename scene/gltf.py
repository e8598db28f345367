"""The meshes of a glTF 2.0 file's scene, where its nodes put them. Materials are not read."""

import base64
import io
import json
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import unquote

import msgspec
import numpy as np
from msgspec import Meta, Struct

from .arrays import FloatArray, IntArray
from .errors import SceneError
from .records import check_triangles

SUFFIXES = (".gltf", ".glb")
TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = 4, 5, 6
ATTRIBUTES = ("POSITION", "NORMAL", "TEXCOORD_0")  # Those that are read.
UV = "_UV"  # trimesh hands on an attribute of this form even without a material.
PACKINGS = ("KHR_draco", "KHR_mesh", "EXT_mesh")  # How the extensions that change geometry begin.

Natural = Annotated[int, Meta(ge=0)]


class _Primitive(Struct):
    attributes: dict[str, Natural]
    indices: Natural | None = None
    mode: int = TRIANGLES


class _Mesh(Struct):
    primitives: list[_Primitive]


class _Accessor(Struct):
    count: Natural
    sparse: Any = None


class _Buffer(Struct):
    uri: str = ""


class _Node(Struct):
    mesh: Natural | None = None


class _Outline(Struct, rename="camel"):
    """What is looked at here, before trimesh reads the file."""

    buffers: tuple[_Buffer, ...] = ()
    accessors: tuple[_Accessor, ...] = ()
    meshes: tuple[_Mesh, ...] = ()
    nodes: tuple[_Node, ...] = ()
    extensions_required: tuple[str, ...] = ()


class Piece(NamedTuple):
    vertices: FloatArray
    faces: IntArray
    normals: FloatArray  # 0 without any, since glTF then asks for flat faces.
    uv: FloatArray | None


def read_pieces(data: bytes, folder: Path) -> list[Piece]:
    header = _header(data, folder)
    for primitive in (one for mesh in header.get("meshes", ()) for one in mesh["primitives"]):
        if "TEXCOORD_0" in primitive["attributes"]:
            primitive["attributes"][UV] = primitive["attributes"].pop("TEXCOORD_0")
    placed = _load(header)
    # The others are points, lines, and what a scale of 0 hides.
    return [
        _piece(mesh, at) for mesh, at in placed if "faces" in mesh and np.linalg.det(at[:3, :3])
    ]


def _invalid(cause: object) -> SceneError:
    return SceneError(f"is cut off or is not valid glTF 2.0: {cause}")


def buffer_files(path: Path) -> list[Path]:
    """The other files that hold a mesh file's geometry. Only glTF has any."""
    if path.suffix.lower() not in SUFFIXES:
        return []
    uris = (one.get("uri", "") for one in _parse(path.read_bytes())[0].get("buffers", ()))
    return [_beside(path.parent, uri) for uri in uris if uri and not uri.startswith("data:")]


def self_contained(path: Path) -> bytes:
    """A file's content, with that of its `buffer_files` in it."""
    data = path.read_bytes()
    return json.dumps(_header(data, path.parent)).encode() if buffer_files(path) else data


def _beside(folder: Path, uri: str) -> Path:
    if not (file := folder / unquote(uri)).is_file():
        raise SceneError(f'its buffer "{uri}" is not a file beside it')
    return file


def _parse(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON, and a GLB's own buffer."""
    binary = b""
    if data.startswith(b"glTF") and len(data) >= 20:
        whole, length = struct.unpack_from("<II", data, 8)
        if len(data) < whole:
            raise SceneError(f"is cut off: it has {len(data):,} of {whole:,} bytes")
        data, binary = data[20 : 20 + length], data[28 + length :]
    try:
        header: dict[str, Any] = json.loads(data)
        outline = msgspec.convert(header, _Outline, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _invalid(error) from None
    _refuse_unread(outline)
    _refuse_huge(outline)
    return header, binary


def _header(data: bytes, folder: Path) -> dict[str, Any]:
    """The JSON, with every buffer written into it."""
    header, binary = _parse(data)
    for buffer in header.get("buffers", ()):
        if not (uri := buffer.get("uri", "")).startswith("data:"):
            content = _beside(folder, uri).read_bytes() if uri else binary
            buffer["uri"] = f"data:;base64,{base64.b64encode(content).decode()}"
    return header


def _refuse_unread(outline: _Outline) -> None:
    primitives = [one for mesh in outline.meshes for one in mesh.primitives]
    read = {one.attributes.get(name) for one in primitives for name in ATTRIBUTES}
    read |= {one.indices for one in primitives}
    unread = [name for name in outline.extensions_required if name.startswith(PACKINGS)]
    unread += [
        "sparse accessors"
        for at, one in enumerate(outline.accessors)
        if at in read and one.sparse is not None
    ]
    if any(one.mode == TRIANGLE_FAN for one in primitives):
        unread.append("triangle fans")
    if unread:
        raise SceneError(f"needs {unread[0]}, which is not supported; save it as plain triangles")


def _refuse_huge(outline: _Outline) -> None:
    """Each node that names a mesh makes a copy of it."""

    def triangles(primitive: _Primitive) -> int:
        corners = (
            primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
        )
        count = outline.accessors[corners].count
        return {TRIANGLES: count // 3, TRIANGLE_STRIP: count}.get(primitive.mode, 0)

    try:
        sizes = [sum(map(triangles, mesh.primitives)) for mesh in outline.meshes]
        check_triangles(sum(sizes[node.mesh] for node in outline.nodes if node.mesh is not None))
    except LookupError:
        raise _invalid("a mesh, an accessor or a POSITION that it needs is missing") from None


def _load(header: dict[str, Any]) -> list[tuple[dict[str, Any], FloatArray]]:
    """Each node's arrays, and its matrix."""
    from trimesh.exchange import gltf
    from trimesh.scene import transforms

    load: Callable[..., dict[str, Any]] = gltf.load_gltf
    new_graph: Callable[..., Any] = transforms.SceneGraph
    try:
        loaded = load(io.BytesIO(json.dumps(header).encode()), skip_materials=True)
        graph = new_graph(loaded["base_frame"], repair_rigid=None)
        for edge in loaded["graph"]:
            graph.update(**edge)
        nodes = [graph[node] for node in graph.nodes_geometry]
        return [(loaded["geometry"][name], matrix) for matrix, name in nodes]
    except Exception as error:  # trimesh has no error type of its own.
        raise _invalid(repr(error)) from None


def _piece(mesh: dict[str, Any], matrix: FloatArray) -> Piece:
    vertices, faces, linear = mesh["vertices"], mesh["faces"], matrix[:3, :3]
    normals = mesh.get("vertex_normals", 0 * vertices)
    uv = mesh.get("vertex_attributes", {}).get(UV)
    widths = ((vertices, 3), (normals, 3), (uv, 2))
    if any(one is not None and one.shape != (len(vertices), width) for one, width in widths):
        raise _invalid("the attributes of a mesh differ in length, or are of the wrong type")
    if faces.dtype.kind not in "iu" or faces.shape[1:] != (3,) or not faces.size:
        raise _invalid("the indices of a mesh make no triangles")
    if not 0 <= faces.min() <= faces.max() < len(vertices):
        raise SceneError("a face has an index that is out of range")
    if uv is not None:
        whole = np.iinfo(uv.dtype).max if uv.dtype.kind == "u" else 1
        uv = uv / whole * [1.0, -1.0] + [0, 1]  # glTF counts from the picture's top.
    return Piece(
        vertices=vertices @ linear.T + matrix[:3, 3],
        faces=faces.astype(np.int64)[:, :: 1 if np.linalg.det(linear) > 0 else -1],
        normals=normals @ np.linalg.inv(linear),
        uv=uv,
    )
