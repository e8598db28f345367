"""Mitsuba's shapes. The front of each is the side to which its shading normal points."""

from collections import Counter
from pathlib import Path

import numpy as np

from ..arrays import FloatArray
from ..documents import Document
from ..errors import SceneError
from ..meshes import read_surface, read_triangles
from ..records import check_triangles
from .bsdfs import translate_bsdf
from .emitters import translate_emission
from .plugins import Plugin
from .textures import Library

FLATNESS = 1e-3  # Normals printed to four digits lie well within this angle [rad] of the truth.
STRAY_AREA = 1e-3  # The share of a mesh whose normals may point to the other side, as slivers do.
MAX_COPIES = 100_000  # Of shapes by instances, whose count is a product.
MESHES = ("obj", "ply", "serialized")
SHAPES = ("rectangle", "cube", "disk", "sphere", *MESHES)


def translate_shapes(shapes: list[Plugin], library: Library) -> list[Document]:
    """The tables of `shapes`. The copies that instances make come last, group by group."""
    loose = []
    placements: dict[Plugin, list[Document]] = {}
    for shape in shapes:
        shape.require_type(*SHAPES, "shapegroup", "instance")
        if shape.type == "instance":
            group = shape.only("shape")
            if not (group and group.type == "shapegroup"):
                shape.refuse('needs a shape "shapegroup"')
            placements.setdefault(group, []).append({"matrix": shape.world_from_object().tolist()})
            shape.refuse_unread()
        elif shape.type != "shapegroup":
            loose.append(shape)
    if sum(len(group.children) * len(steps) for group, steps in placements.items()) > MAX_COPIES:
        raise SceneError(f"instances make more than {MAX_COPIES:,} shapes")
    _refuse_huge([*loose, *(one for group in placements for one in group.nested("shape"))], library)
    tables = [_shape(shape, library) for shape in loose]
    for group, steps in placements.items():
        tables += _copies(group, steps, library)
    return tables


def _refuse_huge(shapes: list[Plugin], library: Library) -> None:
    """Each use of a mesh is looked over, so those that are used again and again are counted."""
    uses = Counter(_source(shape, library) for shape in shapes if shape.type in MESHES)
    repeated = (
        len(read_triangles(*source, fans=True)) * count
        for source, count in uses.items()
        if count > 1
    )
    check_triangles(sum(repeated))


def _copies(group: Plugin, steps: list[Document], library: Library) -> list[Document]:
    tables = []
    for shape in group.nested("shape"):
        if shape.nested("emitter"):
            group.refuse("cannot hold an emitter")
        table = _shape(shape, library)
        if shape.type in MESHES:
            tables.append(table | {"instances": steps})
        else:
            tables += [table | {"transform": [*table.get("transform", ()), one]} for one in steps]
    group.refuse_unread()
    return tables


def _shape(shape: Plugin, library: Library) -> Document:
    shape.require_type(*SHAPES)
    table, is_reversed = _mesh(shape, library) if shape.type in MESHES else _solid(shape)
    table["flip_normals"] = shape.boolean("flip_normals") != is_reversed
    if "to_world" in shape:
        table["transform"] = [{"matrix": shape.world_from_object().tolist()}]

    bsdf, emitter = shape.only("bsdf"), shape.only("emitter")
    flips_v = shape.type == "sphere"
    if shape.type in ("obj", "ply"):
        flips_v = shape.boolean("flip_tex_coords", shape.type == "obj")
    if emitter:
        table["emission"] = translate_emission(emitter)
    if bsdf or not emitter:  # A lamp with no BSDF reflects nothing, in Mitsuba as here.
        sides = translate_bsdf(bsdf or Plugin("bsdf", "diffuse"), library, flips_v)
        named = (library.materials[one] if isinstance(one, str) else one for one in sides.values())
        if shape.type in ("cube", "disk") and any("texture" in one for one in named):
            shape.refuse("a texture is not supported here; use a mesh")
        table |= sides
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


def _source(shape: Plugin, library: Library) -> tuple[Path, int]:
    """A mesh's file, and its part of that."""
    file = library.file(shape)
    if file.suffix.lower() != f".{shape.type}":
        shape.refuse(f'"{file.name}" should end in .{shape.type}')
    return file, shape.integer("shape_index", 0, least=0) if shape.type == "serialized" else 0


def _mesh(shape: Plugin, library: Library) -> tuple[Document, bool]:
    """As `_solid`. Without normals from the file, Mitsuba goes by the winding in the world."""
    file, part = _source(shape, library)
    is_smooth, is_reversed = False, _is_mirrored(shape)
    if not shape.boolean("face_normals"):
        try:
            is_smooth, is_reversed = _shading(shape, file, part)
        except SceneError as error:
            shape.refuse(str(error))
    table = {"kind": "mesh", "file": str(file), "part": part, "fans": True, "smooth": is_smooth}
    return table, is_reversed


def _shading(shape: Plugin, file: Path, part: int) -> tuple[bool, bool]:
    """Whether any shading normal is not its face's own, and whether they oppose our fronts."""
    triangles, vertex_indices, file_normals, _ = read_surface(
        file, part, fans=True, with_normals=True
    )
    # Normals are compared in the world, because a stretch can widen the angle between them.
    to_world = np.linalg.inv(shape.world_from_object()[:3, :3])  # For normals as row vectors.
    across = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    has_area = across.any(axis=1)
    fronts = _unit(across[has_area] @ to_world)[:, np.newaxis]

    if file_normals is None:
        # Smoothing changes nothing if all faces at a vertex agree with any one of them.
        at_vertex = np.zeros((vertex_indices.max() + 1, 3))
        at_vertex[vertex_indices[has_area]] = fronts
        return not _agree(at_vertex[vertex_indices[has_area]], fronts), _is_mirrored(shape)
    normals = _unit(file_normals[has_area] @ to_world)
    area, sides = np.linalg.norm(across[has_area], axis=1), np.vecdot(normals, fronts)
    ahead, behind = (area[(sign * sides > 0).all(axis=1)].sum() for sign in (1, -1))
    if np.isnan(normals).any() or min(ahead, behind) > STRAY_AREA * area.sum():
        raise SceneError(
            f'the normals of "{file.name}" are missing from some faces, or give it no one front; '
            'for flat faces add <boolean name="face_normals" value="true"/>'
        )
    is_reversed = bool(behind > ahead)
    return not _agree(normals, -fronts if is_reversed else fronts), is_reversed


def _unit(vectors: FloatArray) -> FloatArray:
    """Vectors of length 1, or NaN where there is no direction."""
    with np.errstate(invalid="ignore"):
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def _agree(a: FloatArray, b: FloatArray) -> bool:
    return bool((np.linalg.norm(a - b, axis=-1) <= FLATNESS).all())
