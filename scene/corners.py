"""What changes across a primitive: its shading normal and its texture coordinates."""

from dataclasses import dataclass

import numpy as np

from .arrays import FloatArray, IntArray, Rows
from .errors import SceneError
from .meshes import Surface, read_surface
from .model import Scene
from .primitives import Kind, Primitives, has_area, placements
from .shapes import Mesh, Shape, Sphere
from .textures import Texture

SQUARE_UV = [[0.5, 0.5], [1.0, 0.5], [0.5, 1.0]]  # A quad or a disc spans the unit square.
TRIANGLE_UV = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]


@dataclass
class Corners(Rows):
    """Values at the three `Primitives.points`, between and beyond which they are linear."""

    normal: FloatArray  # (n, 3, 3): unit, or 0 on a flat face. For a sphere, its own three axes.
    uv: FloatArray  # (n, 3, 2)


def plain_corners(primitives: Primitives) -> Corners:
    uv = np.where((primitives.kind == Kind.TRIANGLE)[:, None, None], TRIANGLE_UV, SQUARE_UV)
    return Corners(np.zeros_like(primitives.points), uv)


def shape_corners(shape: Shape, primitives: Primitives, is_textured: bool) -> Corners:
    corners = plain_corners(primitives)
    linears = [matrix[:3, :3] for matrix in placements(shape)]
    if isinstance(shape, Sphere):
        corners.normal[0] = _unit(linears[0].T)
    if not (isinstance(shape, Mesh) and (shape.smooth or is_textured)):
        return corners

    surface = read_surface(*shape.source, with_normals=shape.smooth, with_uv=is_textured)
    kept = has_area(surface.triangles)
    if is_textured:
        corners.uv = np.tile(_uv(shape, surface)[kept], (len(linears), 1, 1))
    if shape.smooth:
        corners.normal = np.concatenate(
            [
                _vertex_normals(surface.triangles[kept] @ linear.T, surface.vertex_indices[kept])
                if surface.normals is None
                else _unit(surface.normals[kept] @ np.linalg.inv(linear))
                for linear in linears
            ]
        )
    return corners


def uv_span(scene: Scene, texture: Texture) -> FloatArray:
    """The least and greatest coordinates at which a texture can be looked up, shape (2, 2)."""
    reached = [np.eye(2)]  # Every shape but a mesh keeps to the unit square.
    for shape in scene.shapes:
        is_painted = any(getattr(side, "texture", None) == texture for side in scene.sides(shape))
        if is_painted and isinstance(shape, Mesh):
            surface = read_surface(*shape.source, with_normals=shape.smooth, with_uv=True)
            reached.append(_uv(shape, surface).reshape(-1, 2))
    uv = np.concatenate(reached)
    return np.array([uv.min(axis=0), uv.max(axis=0)])


def _uv(mesh: Mesh, surface: Surface) -> FloatArray:
    if surface.uv is None:
        raise SceneError(f"{mesh.file}: a texture needs texture coordinates on every face")
    return surface.uv


def _vertex_normals(triangles: FloatArray, vertex_indices: IntArray) -> FloatArray:
    """The faces round each vertex, weighted by their angles there, so that no way of cutting them
    into triangles counts for more (Thurmer and Wuthrich 1998)."""
    ahead, behind = (np.roll(triangles, step, axis=1) - triangles for step in (-1, 1))
    across = np.cross(ahead[:, 0], behind[:, 0])[:, None]
    angle = np.arctan2(np.linalg.norm(across, axis=-1), np.vecdot(ahead, behind))
    shares = (angle[..., None] * _unit(across)).reshape(-1, 3).T
    sums = np.column_stack([np.bincount(vertex_indices.ravel(), share) for share in shares])
    return _unit(sums.astype(np.float64))[vertex_indices]


def _unit(vectors: FloatArray) -> FloatArray:
    """0 for what gives no direction."""
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        unit = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(np.isfinite(unit).all(axis=-1, keepdims=True), unit, 0.0)
