"""The one pass over a file that rendering needs: is each ray sound, and what do they add up to?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import FloatArray
from ..errors import SceneError
from ..values import LARGEST_NUMBER
from .colours import Fault, Records
from .layout import CHUNK, MOST_RAYS, Layout

SHORTEST_DIRECTION = 1e-15  # Its square still fits in float32.
UNIT_TOLERANCE = 1e-2  # On a direction's squared length. Cosines of 3 decimals are within it.


class Sums(NamedTuple):
    weight: float  # Of the flux column.
    tally: FloatArray  # Of the colours, at those weights.
    not_unit: int  # Directions whose length is not 1.


def geometry(records: Records) -> Records:
    """x y z l m n as six contiguous rows, in float32 if that holds them."""
    return np.ascontiguousarray(records[:, :6].T, np.result_type(records.dtype, np.float32))


def squared_length(vectors: Records) -> Records:
    """Of vectors of shape (3, n)."""
    return np.asarray(np.einsum("ij,ij->j", vectors, vectors))


@np.errstate(invalid="ignore", over="ignore")  # The values are yet to be checked.
def scan(layout: Layout) -> Sums:
    count = len(layout.records)
    if not count:
        raise SceneError("has no rays")
    if count > MOST_RAYS:
        raise SceneError(f"has {count:,} rays, and the limit is {MOST_RAYS:,}")
    weight, tally, not_unit = 0.0, np.zeros(1), 0
    for number, records in enumerate(layout.chunks()):
        rows, flux = geometry(records), records[:, layout.flux_column].astype(np.float64)
        square = squared_length(rows[3:])
        for sound, complaint in _faults(layout, records, rows, square, flux):
            if not sound.all():
                raise SceneError(f"ray {number * CHUNK + sound.argmin() + 1} {complaint}")
        weight += float(flux.sum())
        not_unit += int(np.count_nonzero(abs(square - 1) > UNIT_TOLERANCE))
        if layout.colour:
            tally = tally + layout.colour.tally(records, flux, layout.flux_unit)
    if weight < np.finfo(np.float32).tiny:
        raise SceneError("has no flux: that of every ray is zero")
    return Sums(weight, tally, not_unit)


def _faults(
    layout: Layout, records: Records, rows: Records, square: Records, flux: FloatArray
) -> Iterator[Fault]:
    """In an order such that each test may rely on those before it."""
    unusable = f"that is NaN, infinite or beyond {LARGEST_NUMBER:g}"
    yield abs(rows[:3]).max(axis=0) <= LARGEST_NUMBER, f"has a position {unusable}"
    yield square <= LARGEST_NUMBER**2, f"has a direction {unusable}"
    yield square >= SHORTEST_DIRECTION**2, "has a zero direction"
    yield abs(flux) <= LARGEST_NUMBER, f"has a flux {unusable}"
    yield flux >= 0, "has a negative flux"
    if layout.colour:
        yield from layout.colour.faults(records, flux, layout.flux_unit)
