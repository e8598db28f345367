"""Mitsuba's shapes. The front of each is the side to which its shading normal points."""

from pathlib import Path

import numpy as np

from ..arrays import FloatArray
from ..documents import Document
from ..errors import SceneError
from ..meshes import read_surface
from .bsdfs import translate_bsdf
from .emitters import translate_emission
from .parser import find
from .plugins import Plugin

FLATNESS = 1e-3  # Normals printed to four digits lie well within this angle [rad] of the truth.


def translate_shape(shape: Plugin, materials: Document, folders: list[Path]) -> Document:
    """One table of `shapes`. A BSDF that has an id is put in `materials`."""
    shape.require_type("rectangle", "cube", "disk", "sphere", "obj", "ply")
    table, is_reversed = _mesh(shape, folders) if shape.type in ("obj", "ply") else _solid(shape)
    table["flip_normals"] = shape.boolean("flip_normals") != is_reversed
    if "to_world" in shape:
        table["transform"] = [{"matrix": shape.world_from_object().tolist()}]

    bsdf, emitter = shape.only("bsdf"), shape.only("emitter")
    if emitter:
        table["emission"] = translate_emission(emitter)
    if bsdf or not emitter:  # A lamp with no BSDF reflects nothing, in Mitsuba as here.
        table |= translate_bsdf(bsdf or Plugin("bsdf", "diffuse"), materials)
    shape.ignore("silhouette_sampling_weight")
    shape.refuse_unread()
    return table


def _is_mirrored(shape: Plugin) -> bool:
    return bool(np.linalg.det(shape.world_from_object()) < 0)


def _solid(shape: Plugin) -> tuple[Document, bool]:
    """The geometry, and whether Mitsuba's front is the back of ours."""
    if shape.type == "sphere":  # A mirror turns it inside out.
        center, radius = shape.vector("center"), shape.positive("radius", 1.0)
        return {"kind": "sphere", "center": center, "radius": radius}, _is_mirrored(shape)
    if shape.type == "disk":
        return {"kind": "disc", "normal": [0.0, 0.0, 1.0], "radius": 1.0}, False
    shape.ignore("face_normals")  # These two keep their own flat normals either way.
    if shape.type == "cube":
        return {"kind": "box", "size": [2.0, 2.0, 2.0]}, False
    return {"kind": "quad", "u": [1.0, 0.0, 0.0], "v": [0.0, 1.0, 0.0]}, False


def _mesh(shape: Plugin, folders: list[Path]) -> tuple[Document, bool]:
    """As `_solid`. Without normals from the file, Mitsuba goes by the winding in the world."""
    name, is_faceted = shape.string("filename"), shape.boolean("face_normals")
    shape.ignore("flip_tex_coords")
    try:
        file = find(name, folders)
        if file.suffix.lower() != f".{shape.type}":
            raise SceneError(f'"{name}" should end in .{shape.type}')
        is_reversed = _is_mirrored(shape) if is_faceted else _flat_shading_is_reversed(shape, file)
    except SceneError as error:
        shape.refuse(str(error))
    return {"kind": "mesh", "file": str(file)}, is_reversed


def _flat_shading_is_reversed(shape: Plugin, file: Path) -> bool:
    """Whether the shading normals oppose our fronts. Refuses any that are not the faces' own."""
    triangles, vertex_indices, file_normals = read_surface(file, with_normals=True)
    # Normals are compared in the world, because a stretch can widen the angle between them.
    to_world = np.linalg.inv(shape.world_from_object()[:3, :3])  # For normals as row vectors.
    fronts = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    has_area = fronts.any(axis=1)
    fronts = _unit(fronts[has_area] @ to_world)[:, np.newaxis]

    if file_normals is None:
        # Smoothing changes nothing if all faces at a vertex agree with any one of them.
        at_vertex = np.zeros((vertex_indices.max() + 1, 3))
        at_vertex[vertex_indices[has_area]] = fronts
        if _agree(at_vertex[vertex_indices[has_area]], fronts):
            return _is_mirrored(shape)
    else:
        normals = _unit(file_normals[has_area] @ to_world)
        for sign in (1, -1):
            if _agree(normals, sign * fronts):
                return sign < 0
    raise SceneError(
        f'Mitsuba shades "{file.name}" smoothly, which is not supported; '
        'for flat faces add <boolean name="face_normals" value="true"/>'
    )


def _unit(vectors: FloatArray) -> FloatArray:
    """Vectors of length 1, or NaN where there is no direction."""
    with np.errstate(invalid="ignore"):
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _agree(a: FloatArray, b: FloatArray) -> bool:
    return bool((np.linalg.norm(a - b, axis=-1) <= FLATNESS).all())
