"""Shapes and lights, broken into the few primitives that the tracers know."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .arrays import BoolArray, FloatArray, IntArray, Rows
from .errors import SceneError
from .lights import Point, Sky, Sun
from .meshes import read_triangles
from .records import check_triangles
from .shapes import Box, Disc, Mesh, Prism, Quad, Shape, Sphere
from .transforms import compose


class Kind(IntEnum):
    SKY = 0  # Where a ray ends that meets nothing.
    SPHERE = 1
    QUAD = 2
    DISC = 3
    TRIANGLE = 4
    POINT = 5  # No ray meets this or the next.
    SUN = 6


FLAT_KINDS = (Kind.QUAD, Kind.DISC, Kind.TRIANGLE)
SMALLEST_AREA = 1e-100  # [m^2]


@dataclass
class Primitives(Rows):
    """A flat primitive is the points anchor + a u + b v with (a, b) inside its outline.

    That is |a|, |b| <= 1 for a quad, a^2 + b^2 <= 1 for a disc, and a, b >= 0, a + b <= 1 for a
    triangle. The anchor of a sphere is its centre.
    """

    kind: IntArray
    points: FloatArray  # (n, 3, 3): anchor, anchor + u, anchor + v [m]
    normal: FloatArray  # (n, 3): unit, out of a flat's front; the sun's direction of travel.
    radius: FloatArray  # Of a sphere [m]; negative if its front is the inside.

    @property
    def anchor(self) -> FloatArray:
        return self.points[..., 0, :]

    @property
    def u(self) -> FloatArray:
        return self.points[..., 1, :] - self.anchor

    @property
    def v(self) -> FloatArray:
        return self.points[..., 2, :] - self.anchor

    @property
    def area(self) -> FloatArray:
        """[m^2]; 0 for what has no surface."""
        outline = np.select([self.kind == kind for kind in FLAT_KINDS], [4.0, np.pi, 0.5])
        (ux, uy, uz), (vx, vy, vz) = np.moveaxis(self.u, -1, 0), np.moveaxis(self.v, -1, 0)
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx  # u x v
        flat_area = outline * np.sqrt(x * x + y * y + z * z)
        return np.asarray(flat_area + 4 * np.pi * self.radius**2)

    def have_place(self) -> BoolArray:
        return np.asarray((self.kind != Kind.SKY) & (self.kind != Kind.SUN))

    def hull(self) -> tuple[FloatArray, FloatArray]:
        """Balls, shapes (3, m) and (m,), whose convex hull holds all that have a place."""
        quads = self[(self.kind == Kind.QUAD) | (self.kind == Kind.DISC)]
        u, v = quads.u, quads.v
        corners = [quads.anchor + a * u + b * v for a in (-1, 1) for b in (-1, 1)]
        corners.append(self.points[self.kind == Kind.TRIANGLE].reshape(-1, 3))
        balls = self[(self.kind == Kind.SPHERE) | (self.kind == Kind.POINT)]
        centres = np.concatenate([balls.anchor, *corners, np.zeros((0, 3))]).T.copy()
        return centres, np.append(abs(balls.radius), np.zeros(centres.shape[1] - len(balls)))

    def bounds(self) -> FloatArray:
        """The lowest and highest corner of a box around them, shape (2, 3). 0 around nothing."""
        return box_around(*self.hull())

    def bounding_sphere(self) -> tuple[FloatArray, float]:
        centres, radii = self.hull()
        middle = box_around(centres, radii).mean(axis=0)
        reach = np.linalg.norm(centres - middle[:, None], axis=0) + radii
        return middle, float(reach.max(initial=0))


def box_around(centres: FloatArray, radii: FloatArray) -> FloatArray:
    if not radii.size:
        return np.zeros((2, 3))
    return np.array([(centres - radii).min(axis=1), (centres + radii).max(axis=1)])


def primitives_of_each(shapes: Sequence[Shape]) -> list[Primitives]:
    """Instances multiply, so the triangles are counted before any is copied."""
    meshes, triangles = cache(_mesh), 0
    for mesh in (shape for shape in shapes if isinstance(shape, Mesh)):
        triangles += len(meshes(*mesh.source)) * (len(mesh.instances) or 1)
        check_triangles(triangles)
    with np.errstate(invalid="ignore"):  # A face that is lost has no normal.
        parts = [shape_primitives(shape, meshes) for shape in shapes]
    refuse_lost_faces(parts, np.zeros(3))
    return parts


def refuse_lost_faces(shapes: Sequence[Primitives], origin: FloatArray) -> None:
    """An edge is kept as two points, which round to one if it is too short for their place."""
    for index, part in enumerate(shapes):
        if len(part) and part.kind[0] in (Kind.QUAD, Kind.DISC):
            faces = replace(part, points=part.points - origin)
            if not (faces.area.all() and np.isfinite(faces.normal).all()):
                raise SceneError(
                    f"shapes[{index}] is so thin for where it lies that rounding leaves a face "
                    "no area; make it thicker"
                )


def _mesh(file: Path, part: int, fans: bool) -> Primitives:
    triangles = read_triangles(file, part, fans)
    return _from_points(Kind.TRIANGLE, triangles[has_area(triangles)])


def shape_primitives(
    shape: Shape, meshes: Callable[[Path, int, bool], Primitives] = _mesh
) -> Primitives:
    """A shape's primitives in world space."""
    at_home = meshes(*shape.source) if isinstance(shape, Mesh) else _untransformed(shape)
    return Primitives.concatenate([_placed(shape, at_home, one) for one in placements(shape)])


def placements(shape: Shape) -> list[FloatArray]:
    """The matrix world_from_object of each copy of a shape."""
    own = compose(shape.transform)
    if isinstance(shape, Mesh) and shape.instances:
        return [instance.as_matrix() @ own for instance in shape.instances]
    return [own]


def has_area(triangles: FloatArray) -> BoolArray:
    """Which have a normal that float64 can give a length."""
    normal = _from_points(Kind.TRIANGLE, triangles).normal
    return np.asarray(np.vecdot(normal, normal) > SMALLEST_AREA**2)


def _placed(shape: Shape, at_home: Primitives, world_from_object: FloatArray) -> Primitives:
    primitives = replace(at_home)
    linear = world_from_object[:3, :3]
    side = -1.0 if shape.flip_normals else 1.0
    primitives.points = primitives.points @ linear.T + world_from_object[:3, 3]
    primitives.radius = primitives.radius * side * np.cbrt(abs(np.linalg.det(linear)))
    if not isinstance(shape, Sphere):
        # The inverse transpose keeps a normal perpendicular, and on its side under a mirror.
        primitives.normal = _unit(side * primitives.normal @ np.linalg.inv(linear))
    return primitives


def light_primitive(light: Point | Sun | Sky) -> Primitives:
    match light:
        case Point():
            return _single(Kind.POINT, anchor=light.position)
        case Sun():
            return _single(Kind.SUN, normal=_unit(np.array(light.direction)))
        case Sky():
            return _single(Kind.SKY)


def _untransformed(shape: Sphere | Quad | Disc | Box | Prism) -> Primitives:
    """A shape's primitives in its own space, with normals of any length."""
    match shape:
        case Sphere():
            return _single(Kind.SPHERE, anchor=shape.center, radius=shape.radius)
        case Quad():
            return _flats(Kind.QUAD, shape.center, shape.u, shape.v)
        case Disc():
            normal = _unit(np.array(shape.normal))
            u = shape.radius * _unit(np.cross(normal, np.eye(3)[np.argmin(abs(normal))]))
            return _flats(Kind.DISC, shape.center, u, np.cross(normal, u))
        case Box():  # Faces in the order -x, -y, -z, +x, +y, +z.
            half = np.diag(shape.size) / 2
            u, v = np.roll(half, -1, axis=0), np.roll(half, -2, axis=0)
            centres = shape.center + np.vstack([-half, half])
            return _flats(Kind.QUAD, centres, np.vstack([v, u]), np.vstack([u, v]))
        case Prism():
            base, extrude = np.array(shape.base), np.array(shape.extrude)
            if np.cross(base[1] - base[0], base[2] - base[0]) @ extrude < 0:
                base = base[::-1]
            half_edges = (np.roll(base, -1, axis=0) - base) / 2
            walls = _flats(Kind.QUAD, base + half_edges + extrude / 2, half_edges, extrude / 2)
            ends = _from_points(Kind.TRIANGLE, np.array([base[::-1], base + extrude]))
            return Primitives.concatenate([walls, ends])


def _flats(kind: Kind, anchor: ArrayLike, u: ArrayLike, v: ArrayLike) -> Primitives:
    points = np.broadcast_arrays(anchor, np.add(anchor, u), np.add(anchor, v))
    return _from_points(kind, np.stack(points, axis=-2).reshape(-1, 3, 3))


def _from_points(kind: Kind, points: FloatArray) -> Primitives:
    normal = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
    return Primitives(np.full(len(points), kind.value), points, normal, np.zeros(len(points)))


def _single(
    kind: Kind, anchor: ArrayLike = 0.0, normal: ArrayLike = 0.0, radius: float = 0.0
) -> Primitives:
    return Primitives(
        np.array([kind.value]),
        np.full((1, 3, 3), anchor),
        np.full((1, 3), normal),
        np.array([radius]),
    )


def _unit(vectors: FloatArray) -> FloatArray:
    """Normalised, with parts too small for float32 made 0 so that both tracers see one sign."""
    unit = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(abs(unit) < np.finfo(np.float32).tiny, 0.0, unit)
