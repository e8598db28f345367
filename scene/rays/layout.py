"""What the reader of each format returns, and what the binary ones share."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..errors import SceneError
from .colours import Colour, FluxUnit, Records

LENGTH_UNITS = {  # [m]
    "m": 1.0,
    "cm": 1e-2,
    "mm": 1e-3,
    "um": 1e-6,
    "nm": 1e-9,
    "inch": 0.0254,
    "foot": 0.3048,
}
FLUX_UNIT_CODES: dict[int, FluxUnit] = {0: "W", 1: "lm"}  # In Zemax and LightTools alike.
MOST_RAYS = 1_000_000_000
CHUNK = 1 << 14  # Rays at a time: few enough to stay in the processor's cache.

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Layout:
    """A file's numbers as it stores them, and what they mean."""

    format: str
    records: Records  # One row a ray, which starts with x y z l m n.
    length_unit: str | None  # None if the file leaves it open.
    flux_unit: FluxUnit = "W"
    flux_column: int = 6
    total: float | None = None  # The header's. If there is one, that column holds only weights.
    colour: Colour | None = None
    notes: tuple[str, ...] = ()
    total_is_sum: bool = False  # Whether the format means the column to add up to the total.

    def chunks(self) -> Iterator[Records]:
        for start in range(0, len(self.records), CHUNK):
            yield self.records[start : start + CHUNK]


def stated(value: float) -> float | None:
    """A header's number, unless it is a way of saying "unknown": 0, NaN, or NaN byte-swapped."""
    return float(value) if 1e-30 < value < math.inf else None


def meaning(what: str, code: Key, meanings: Mapping[Key, Value]) -> Value:
    if code not in meanings:
        raise SceneError(f"its {what} is {code!r}, not one of {', '.join(map(str, meanings))}")
    return meanings[code]


def unsupported(what: str) -> SceneError:
    return SceneError(f"is {what}, whose layout is not established; use the lamp's TM-25 file")


def read_header(path: Path, header: np.dtype[np.void]) -> np.void:
    found = np.fromfile(path, header, count=1)
    if not len(found):
        raise SceneError("is truncated inside its header")
    first: np.void = found[0]
    return first


def check_count(promised: int, held: int) -> None:
    if promised != held:
        fault = "is truncated" if held < promised else "is too long"
        raise SceneError(f"{fault}: its header promises {promised:,} rays, and it holds {held:,}")


def map_records(
    path: Path, offset: int, items: int, count: int | None = None, trailer: int = 0
) -> Records:
    """Map the rows of float32 that fill a file from `offset` to its last `trailer` bytes."""
    held, rest = divmod(max(path.stat().st_size - offset - trailer, 0), 4 * items)
    if count is not None:
        check_count(count, held)
    if rest:
        raise SceneError(f"is truncated or damaged: {rest} bytes follow its last whole ray")
    if not held:
        return np.empty((0, items))
    return np.asarray(np.memmap(path, "<f4", "r", offset, (held, items)))
