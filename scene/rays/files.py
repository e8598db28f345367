"""Reading a ray file of any format, and taking rays from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import FloatArray, IntArray, Rows
from ..errors import SceneError, naming
from . import cie
from .colours import FluxUnit, Records, Spectra, Spectral, Tristimulus, Wavelengths
from .formats import read_layout
from .layout import LENGTH_UNITS, Layout
from .scan import Sums, scan, squared_length


@dataclass
class Rays(Rows):
    origin: FloatArray  # (n, 3) [m], in the file's frame.
    direction: FloatArray  # (n, 3), unit.
    power: FloatArray  # (n, 3), linear sRGB, never negative. All rays add up to the whole lamp.


@dataclass(frozen=True, eq=False)
class RayFile:
    """A file whose every ray has been checked. A binary one stays on disk."""

    path: Path
    format: str
    count: int
    flux: float  # Of all rays, in `flux_unit`.
    flux_unit: FluxUnit
    length_unit: str
    layout: Layout = field(repr=False)
    sums: Sums = field(repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the file itself, and is not sent the rays."""
        return read_rays, (self.path, self.length_unit)

    def take(self, index: IntArray) -> Rays:
        """The rays of these numbers, counted from 0. Rising numbers are fastest."""
        records = self.layout.records[index]
        origin = np.multiply(records[:, :3], LENGTH_UNITS[self.length_unit], dtype=np.float64)
        return Rays(origin, self.direction_of(records), self._power_of(records))

    @staticmethod
    def direction_of(records: Records) -> FloatArray:
        direction = records[:, 3:6].astype(np.float64)
        direction /= np.sqrt(squared_length(direction.T))[:, None]
        return direction

    def flux_of(self, records: Records) -> FloatArray:
        """In `flux_unit`, shape (n,)."""
        return np.multiply(records[:, self.layout.flux_column], self._scale, dtype=np.float64)

    def watts_of(self, records: Records) -> FloatArray:
        """Shape (n,). Only for a file with wavelengths or spectra."""
        assert isinstance(self.layout.colour, Spectral)
        return self.layout.colour.watts(records, self.flux_of(records), self.flux_unit)

    def xyz_of(self, records: Records) -> FloatArray:
        """In lumens, shape (n, 3). Only for a file with colour."""
        colour = self.layout.colour
        assert colour is not None
        if isinstance(colour, Tristimulus):
            return self._scale * colour.xyz(records)
        return self.watts_of(records)[:, None] * colour.look_up(colour.palette, records)

    def _power_of(self, records: Records) -> FloatArray:
        colour = self.layout.colour
        if colour is None:
            return np.repeat(self.flux_of(records)[:, None], 3, axis=1)
        if isinstance(colour, Tristimulus):
            return cie.rgb_from_xyz(self.xyz_of(records))
        return self.watts_of(records)[:, None] * colour.look_up(self._rgb_palette, records)

    @property
    def xyz(self) -> FloatArray | None:
        """Of all rays, in lumens, if the file has colour."""
        colour, tally = self.layout.colour, self._scale * self.sums.tally
        if colour is None:
            return None
        return tally if isinstance(colour, Tristimulus) else tally @ colour.palette

    @property
    def watts(self) -> float | None:
        """Of all rays, if the file states them or they follow from its spectrum."""
        if self.flux_unit == "W":
            return self.flux
        is_spectral = isinstance(self.layout.colour, Spectral)
        return self._scale * float(self.sums.tally.sum()) if is_spectral else None

    @property
    def lumens(self) -> float | None:
        """Of all rays, if the file states them or they follow from its colour."""
        if self.flux_unit == "lm":
            return self.flux
        return None if self.xyz is None else float(self.xyz[1])

    @property
    def power(self) -> FloatArray:
        """Of all rays, shape (3,).

        Tristimulus values are summed first, which keeps the luminance of the rays' own sum, and
        its hue too if they are within the gamut.
        """
        if isinstance(self.layout.colour, Spectral):
            return self._scale * self.sums.tally @ self._rgb_palette
        return np.full(3, self.flux) if self.xyz is None else cie.rgb_from_xyz(self.xyz)

    @cached_property
    def wavelength_range(self) -> tuple[float, float] | None:
        """Of the rays' wavelengths, or of the spectral tables [nm]."""
        colour = self.layout.colour
        if isinstance(colour, Wavelengths):
            parts = map(colour.nanometres, self.layout.chunks())
            ends = np.array([(part.min(), part.max()) for part in parts])
        elif isinstance(colour, Spectra):
            ends = np.array([table[[0, -1], 0] for table in colour.tables])
        else:
            return None
        return float(ends.min()), float(ends.max())

    @property
    def notes(self) -> tuple[str, ...]:
        """What a user may not expect of the file, in a line each."""
        return (*self.layout.notes, *self._doubts())

    def _doubts(self) -> Iterator[str]:
        if self.layout.total_is_sum and abs(self._scale - 1) > 1e-3:
            yield (
                f"the rays add up to {self.sums.weight:.6g} {self.flux_unit}, "
                f"and are scaled to the header's {self.flux:.6g}"
            )
        if self.sums.not_unit:
            yield f"{self.sums.not_unit:,} directions are not of length 1, and are normalised"
        if self.lumens == 0:
            yield "all its light is outside 360 to 830 nm, so it renders black"

    @property
    def _scale(self) -> float:
        return self.flux / self.sums.weight

    @cached_property
    def _rgb_palette(self) -> FloatArray:
        assert isinstance(self.layout.colour, Spectral)
        return self.layout.colour.rgb_palette(self.sums.tally)


def read_rays(path: Path, length_unit: str | None = None) -> RayFile:
    """Read and check a ray file, or recall it if it has not changed.

    Args:
        path: A file of any format that is read, which is told by its content.
        length_unit: One of LENGTH_UNITS, in place of the file's own.

    Raises:
        SceneError: With one line that names the file and the cause.
    """
    with naming(path):
        if length_unit is not None and length_unit not in LENGTH_UNITS:
            raise SceneError(f"{length_unit!r} is not a length unit: {', '.join(LENGTH_UNITS)}")
        status = path.stat()
        return _read(path.absolute(), length_unit, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=16)
def _read(path: Path, length_unit: str | None, _version: tuple[int, int]) -> RayFile:
    layout = read_layout(path)
    length_unit = length_unit or layout.length_unit
    if length_unit is None:
        raise SceneError("does not say what its length unit is; give one (length_unit)")
    sums = scan(layout)
    count, flux = len(layout.records), layout.total or sums.weight
    return RayFile(path, layout.format, count, flux, layout.flux_unit, length_unit, layout, sums)
