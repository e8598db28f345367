"""Sums and extremes over neighbourhoods. Every array ends in the axes (height, width)."""

import math
from collections.abc import Iterable
from functools import reduce

import numpy as np

from ...images.files import Picture
from ...scene.arrays import FloatArray, IntArray

MOST_CELLS = 2**18  # A larger picture is tested in cells of several pixels.


class Grid:
    """The cells that a picture is tested in. They lie alike from either end of it."""

    def __init__(
        self, height: int, width: int, most_cells: int = MOST_CELLS, *, size: int | None = None
    ) -> None:
        """Squares of about `size` pixels, if given. Stored baselines depend on these edges."""
        self.size = size or math.ceil(math.sqrt(height * width / most_cells))  # [pixels]
        self.edges = [
            np.rint(np.linspace(0, pixels, -(-pixels // self.size) + 1)).astype(np.int64)
            for pixels in (height, width)
        ]

    def cells(self, picture: Picture) -> FloatArray:
        """Their means, shape (channels, rows, columns), from (height, width, channels)."""
        if self.size > 1:
            for axis, edges in enumerate(self.edges):
                picture = np.add.reduceat(picture, edges[:-1], axis, dtype=np.float64)
            picture /= np.outer(*map(np.diff, self.edges))[..., None]
        return np.ascontiguousarray(np.moveaxis(picture, -1, 0), dtype=np.float64)

    def binned(self, picture: Picture) -> FloatArray:
        """The same means as a small picture, shape (rows, columns, channels)."""
        return np.moveaxis(self.cells(picture), 0, -1).copy()

    def pixels(self, cells: FloatArray) -> Picture:
        rows, columns = map(np.diff, self.edges)
        return cells.astype(np.float32).repeat(rows, axis=0).repeat(columns, axis=1)

    def describe(self, row: int, column: int, rows: int = 1, columns: int = 1) -> str:
        """The pixels of so many cells from this one on."""

        def span(start: int, count: int, edges: IntArray) -> str:
            first, last = edges[start], edges[min(start + count, len(edges) - 1)] - 1
            return f"{first}" if first == last else f"{first} to {last}"

        return f"x {span(column, columns, self.edges[1])}, y {span(row, rows, self.edges[0])}"


def shifted(values: FloatArray, down: int, right: int) -> FloatArray:
    """At each place, the value that many places on. Beyond the frame that is 0."""
    moved = np.zeros_like(values)
    (to_rows, rows), (to_columns, columns) = map(_overlap, (down, right), values.shape[-2:])
    moved[..., to_rows, to_columns] = values[..., rows, columns]
    return moved


def _overlap(offset: int, size: int) -> tuple[slice, slice]:
    kept = max(size - abs(offset), 0)
    first, last = slice(0, kept), slice(size - kept, size)
    return (first, last) if offset > 0 else (last, first)


def _along(values: FloatArray, axis: int, offsets: Iterable[int], how: np.ufunc) -> FloatArray:
    """Combine the values at these offsets, starting from 0."""
    total = np.zeros_like(values)
    for offset in offsets:
        to, source = _overlap(offset, values.shape[axis])
        into = total.swapaxes(axis, -1)[..., to]
        how(into, values.swapaxes(axis, -1)[..., source], out=into)
    return total


def _ring_sum(values: FloatArray, near: int) -> FloatArray:
    """Nothing is subtracted, so a firefly in the hole leaves no rounding error on the ring."""
    ring, hole = (-near - 1, -near, near, near + 1), range(1 - near, near)
    sides = _along(values, -1, ring, np.add)
    whole_rows = sides + _along(values, -1, hole, np.add)
    return _along(whole_rows, -2, ring, np.add) + _along(sides, -2, hole, np.add)


def ring_count(shape: tuple[int, ...], near: int) -> FloatArray:
    return _ring_sum(np.ones(shape[-2:]), near)


def ring_mean(values: FloatArray, near: int) -> FloatArray:
    """Over the square ring `near` and `near` + 1 places away. If that is empty, over everything."""
    count, overall = ring_count(values.shape, near), values.mean(axis=(-2, -1), keepdims=True)
    if not count.all():
        return np.asarray(overall + np.zeros_like(values))
    return _ring_sum(values, near) / count


def dilate(values: FloatArray, reach: int = 1) -> FloatArray:
    """The largest value within reach, and at least 0."""
    offsets = range(-reach, reach + 1)
    return _along(_along(values, -1, offsets, np.maximum), -2, offsets, np.maximum)


def spikes(values: FloatArray) -> FloatArray:
    """How far values above 0 stand over the highest 3 x 3 plateau that they are part of."""
    above = np.maximum(values, 0)
    padded = np.pad(above, [(0, 0)] * (values.ndim - 2) + [(1, 1)] * 2, mode="reflect")
    rows = reduce(np.minimum, (padded[..., :-2, :], padded[..., 1:-1, :], padded[..., 2:, :]))
    return above - dilate(reduce(np.minimum, (rows[..., :-2], rows[..., 1:-1], rows[..., 2:])))


def roughness(values: FloatArray) -> FloatArray:
    """The mixed fourth difference: 0 on slopes and on edges along either axis, but not on noise.

    Noise that is independent from place to place keeps its variance.
    """
    for axis in (-2, -1):
        if values.shape[axis] > 2:
            ends = [(0, 0)] * values.ndim
            ends[axis] = 1, 1
            values = np.pad(np.diff(values, 2, axis=axis), ends, mode="edge") / math.sqrt(6)
    return values


def coarsen(values: FloatArray, times: int = 1, how: np.ufunc = np.add) -> FloatArray:
    """Combine 2 x 2 places into one, so many times over. An odd last one is left single."""
    for _ in range(times):
        rows = values[..., ::2, :].copy()
        paired = rows[..., : values.shape[-2] // 2, :]
        how(paired, values[..., 1::2, :], out=paired)
        values = rows[..., ::2].copy()
        paired = values[..., : rows.shape[-1] // 2]
        how(paired, rows[..., 1::2], out=paired)
    return values


def refine(values: FloatArray, times: int, shape: tuple[int, ...]) -> FloatArray:
    """Undo `coarsen` by repeating values."""
    rows, columns = (np.arange(size) >> times for size in shape[-2:])
    return values.take(rows, axis=-2).take(columns, axis=-1)


def pyramid(values: FloatArray, how: np.ufunc = np.add) -> list[FloatArray]:
    """Entry k combines squares that are 2^k wide. The last is the whole picture."""
    scales = [values]
    while max(scales[-1].shape[-2:]) > 1:
        scales.append(coarsen(scales[-1], 1, how))
    return scales
