"""Shapes, as a scene file states them."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from .materials import MaterialOrName
from .motion import Moving
from .transforms import Steps, Transform, compose
from .values import (
    SMALLEST_SINE,
    Color,
    Direction,
    Edge,
    File,
    Flag,
    Positive,
    Size,
    Vector,
    are_parallel,
)

ORIGIN = (0.0, 0.0, 0.0)
ROUNDNESS = 1e-4  # Matrices printed to five digits stretch a sphere by up to this share.


class _Shape(Moving):
    material: MaterialOrName | None = None  # Without one the shape reflects nothing.
    back_material: MaterialOrName | None = None  # Without one the back is like the front.
    emission: Color = (0.0, 0.0, 0.0)  # Radiance from the front [W/(m^2 sr)].
    flip_normals: Flag = False
    transform: Steps = ()


class Sphere(_Shape):
    kind: Literal["sphere"] = "sphere"
    center: Vector = ORIGIN
    radius: Positive

    @model_validator(mode="after")
    def _refuse_stretch(self) -> Self:
        stretches = np.linalg.svd(compose(self.transform)[:3, :3], compute_uv=False)
        if stretches.max() > (1 + ROUNDNESS) * stretches.min():
            raise ValueError("a sphere's transform must scale all axes alike; use a mesh instead")
        return self


class Quad(_Shape):
    kind: Literal["quad"] = "quad"
    center: Vector = ORIGIN
    u: Edge  # Half-edges. The front is u x v.
    v: Edge

    @model_validator(mode="after")
    def _refuse_no_area(self) -> Self:
        if are_parallel(self.u, self.v):
            raise ValueError("u and v are parallel, so the quad has no area")
        return self


class Disc(_Shape):
    kind: Literal["disc"] = "disc"
    center: Vector = ORIGIN
    normal: Direction
    radius: Positive


class Box(_Shape):
    kind: Literal["box"] = "box"
    center: Vector = ORIGIN
    size: Size  # Whole edges.


class Prism(_Shape):
    kind: Literal["prism"] = "prism"
    base: tuple[Vector, Vector, Vector]  # The corners of one triangular end.
    extrude: Edge  # From that end to the other.

    @model_validator(mode="after")
    def _refuse_no_volume(self) -> Self:
        a, b, c = np.array(self.base)
        edges = np.array([b - a, c - a, self.extrude])
        if not abs(np.linalg.det(edges)) > SMALLEST_SINE * np.linalg.norm(edges, axis=1).prod():
            raise ValueError("has no volume: base is a line, or extrude lies in its plane")
        return self


class Mesh(_Shape):
    kind: Literal["mesh"] = "mesh"
    file: File
    part: int = Field(default=0, strict=True, ge=0)  # Which mesh of a .serialized file.
    fans: Flag = False  # Whether even a concave face becomes a fan, as in Mitsuba.
    smooth: Flag = False  # Whether it is shaded by normals that turn from corner to corner.
    instances: tuple[Transform, ...] = ()  # With any, one copy for each, placed after `transform`.

    @property
    def source(self) -> tuple[Path, int, bool]:
        """What decides its triangles: the first arguments of `read_surface`."""
        return self.file, self.part, self.fans


Shape = Annotated[Sphere | Quad | Disc | Box | Prism | Mesh, Field(discriminator="kind")]
