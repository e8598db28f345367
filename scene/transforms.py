"""Affine transforms of shapes."""

import math
from collections.abc import Iterable
from itertools import accumulate
from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, model_validator

from .arrays import FloatArray
from .values import (
    SMALLEST_NUMBER,
    SMALLEST_SINE,
    Direction,
    Factors,
    Number,
    Table,
    Vector,
)

Row = tuple[Number, Number, Number, Number]


class Rotation(Table):
    axis: Direction
    angle: Number  # Counter-clockwise, seen from the tip of the axis [degrees].

    def as_matrix(self) -> FloatArray:
        """Rodrigues' formula, shape (3, 3): I + sin K + (1 - cos) K^2, where K v = axis x v."""
        k = np.cross(np.eye(3), np.divide(self.axis, np.linalg.norm(self.axis)))
        angle = math.radians(self.angle)
        return np.asarray(np.eye(3) + math.sin(angle) * k + (1 - math.cos(angle)) * (k @ k))


class Transform(Table):
    """One step. Its parts act in the order in which they stand here."""

    matrix: tuple[Row, Row, Row, Row] | None = None
    scale: Factors = (1.0, 1.0, 1.0)
    rotate: Rotation | None = None
    translate: Vector = (0.0, 0.0, 0.0)

    def as_matrix(self) -> FloatArray:
        """Shape (4, 4), acting on column vectors."""
        outer = np.diag([*self.scale, 1.0])
        if self.rotate:
            outer[:3, :3] = self.rotate.as_matrix() @ outer[:3, :3]
        outer[:3, 3] = self.translate
        return outer if self.matrix is None else outer @ np.array(self.matrix)

    @model_validator(mode="after")
    def _refuse_collapse(self) -> Self:
        matrix = self.as_matrix()
        if tuple(matrix[3]) != (0, 0, 0, 1):
            raise ValueError("the matrix's last row must be [0, 0, 0, 1]")
        linear = matrix[:3, :3]
        if not abs(np.linalg.det(linear)) > SMALLEST_SINE * np.linalg.norm(linear, axis=0).prod():
            raise ValueError("flattens space: a scale is 0, or the matrix is singular")
        _refuse_extreme(np.linalg.norm(linear, axis=0))
        return self


def _refuse_extreme(scales: FloatArray) -> None:
    if not SMALLEST_NUMBER <= scales.min() <= scales.max() <= 1 / SMALLEST_NUMBER:
        raise ValueError(
            f"a scale is beyond the limits of {SMALLEST_NUMBER:g} to {1 / SMALLEST_NUMBER:g}"
        )


def _composable(steps: tuple[Transform, ...]) -> tuple[Transform, ...]:
    """Steps that are each within the limits can together go past them."""
    linears = (step.as_matrix()[:3, :3] for step in steps if len(steps) > 1)
    for product in accumulate(linears, lambda earlier, later: later @ earlier):
        _refuse_extreme(np.linalg.svd(product, compute_uv=False))
    return steps


Steps = Annotated[tuple[Transform, ...], AfterValidator(_composable)]


def compose(steps: Iterable[Transform]) -> FloatArray:
    """The matrix world_from_object, shape (4, 4). The first step acts first."""
    world_from_object = np.eye(4)
    for step in steps:
        world_from_object = step.as_matrix() @ world_from_object
    return world_from_object
