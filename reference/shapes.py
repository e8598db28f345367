"""Where rays meet single primitives.

A ray is origin + t direction, with a unit direction. Primitives and rays broadcast against each
other. A distance is the least t > 0 on the primitive, or inf.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..scene.arrays import FloatArray, IntArray, Rows
from ..scene.primitives import Kind, Primitives
from .vectors import dot, normalize, scale


@dataclass
class Flats(Rows):
    """Flat primitives, each with the rows that give the coordinates of any point.

    A point is anchor + a u + b v + h normal. The inverse of the matrix (u v normal) recovers
    (a, b, h), and by Cramer's rule its rows are cross products over the determinant.
    """

    kind: IntArray
    anchor: FloatArray
    to_a: FloatArray
    to_b: FloatArray
    normal: FloatArray

    @classmethod
    def of(cls, flats: Primitives) -> Self:
        to_a, to_b = np.cross(flats.v, flats.normal), np.cross(flats.normal, flats.u)
        inverse = 1 / dot(flats.u, to_a)
        return cls(
            flats.kind, flats.anchor, scale(to_a, inverse), scale(to_b, inverse), flats.normal
        )


def flat_distance(
    kind: Kind, flats: Flats, origin: FloatArray, direction: FloatArray
) -> FloatArray:
    """All three coordinates are linear in t. Solve h = 0, then hold (a, b) against the outline."""

    def at_origin(row: FloatArray) -> FloatArray:
        return dot(row, origin) - dot(row, flats.anchor)

    t = -at_origin(flats.normal) / dot(flats.normal, direction)
    a = at_origin(flats.to_a) + t * dot(flats.to_a, direction)
    b = at_origin(flats.to_b) + t * dot(flats.to_b, direction)
    match kind:
        case Kind.QUAD:
            inside = (abs(a) <= 1) & (abs(b) <= 1)
        case Kind.DISC:
            inside = a * a + b * b <= 1
        case _:
            inside = (a >= 0) & (b >= 0) & (a + b <= 1)
    return np.where(inside & (t > 0), t, np.inf)


def sphere_distance(spheres: Primitives, origin: FloatArray, direction: FloatArray) -> FloatArray:
    """The ray comes closest to the centre at t = along, and misses it there by `aside`.

    By Pythagoras it crosses the sphere half a chord, sqrt(r^2 - aside^2), before and after that.
    """
    to_centre = spheres.anchor - origin
    along = dot(to_centre, direction)
    aside = to_centre - scale(direction, along)
    half_chord = np.sqrt(spheres.radius**2 - dot(aside, aside))  # NaN where the ray passes by.
    t = np.where(along > half_chord, along - half_chord, along + half_chord)
    return np.where(t > 0, t, np.inf)


def project(primitives: Primitives, point: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The nearest point of each sphere or plane, and the unit normal out of its front there.

    A point found along a ray carries rounding in proportion to the ray's length. This removes the
    part of it that could leave the point on the wrong side.
    """
    relative = point - primitives.anchor
    normal = primitives.normal.copy()
    position = point - scale(normal, dot(normal, relative))

    round_ = primitives.kind == Kind.SPHERE
    radius = primitives.radius[round_]
    normal[round_] = scale(normalize(relative[round_]), np.sign(radius))
    position[round_] = primitives.anchor[round_] + scale(normal[round_], radius)
    return position, normal
