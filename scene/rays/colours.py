"""The ways in which a file states the colour of its rays.

`records` are some of a file's rows, shape (n, items), and `flux` is theirs, shape (n,). A tally
sums up the colour of rays: the tallies of two sets of rays add.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from ..arrays import BoolArray, FloatArray, IntArray
from ..errors import SceneError
from ..values import LARGEST_NUMBER
from . import cie

Records = NDArray[Any]
FluxUnit = Literal["W", "lm"]
Fault = tuple[BoolArray, str]  # Which rays are sound, and what is wrong with the others.

SHORTEST_WAVELENGTH = 50.0  # [nm]. A smaller number is a wavelength in another unit.


def is_wavelength(nanometres: Any) -> Any:
    return (nanometres >= SHORTEST_WAVELENGTH) & (nanometres <= LARGEST_NUMBER)


@dataclass(frozen=True)
class Tristimulus:
    """Each ray has its own X, Y and Z, in lumens once scaled as its flux is."""

    columns: tuple[int, int, int]
    kind: ClassVar[str] = "tristimulus values"

    def xyz(self, records: Records) -> FloatArray:
        return records[:, self.columns].astype(np.float64)

    def faults(self, records: Records, flux: FloatArray, unit: FluxUnit) -> Iterator[Fault]:
        for column in self.columns:
            yield abs(records[:, column]) <= LARGEST_NUMBER, "has a colour that is not finite"
        yield records[:, self.columns[1]] >= 0, "has a negative luminance"

    def tally(self, records: Records, flux: FloatArray, unit: FluxUnit) -> FloatArray:
        """The sum of XYZ."""
        return np.array([records[:, column].sum(dtype=np.float64) for column in self.columns])


class Spectral(ABC):
    """Each ray has a place in a palette of spectra: at one entry, or between it and the next."""

    @property
    @abstractmethod
    def palette(self) -> FloatArray:
        """The XYZ of one watt of each entry, shape (k, 3). No ray's place is the last entry."""

    @abstractmethod
    def place(self, records: Records) -> tuple[IntArray, FloatArray]:
        """Each ray's entry, and the share of the next entry in it."""

    @property
    def is_pure(self) -> bool:
        """Whether each ray has a single wavelength."""
        return True

    @abstractmethod
    def nanometres(self, records: Records) -> FloatArray:
        """Each ray's wavelength, if it has a single one."""

    def rgb_palette(self, tally: FloatArray) -> FloatArray:
        """The palette in linear sRGB, for a file of this tally."""
        if self.is_pure:
            return cie.balanced_rgb(self.palette, tally)
        return cie.rgb_from_xyz(self.palette)

    def look_up(self, values: FloatArray, records: Records) -> FloatArray:
        """Each ray's value, shape (n, m), from one an entry, shape (k, m)."""
        entry, share = self.place(records)
        steps = np.diff(values, axis=0)
        return values.take(entry, axis=0) + share[:, None] * steps.take(entry, axis=0)

    def efficacy(self, records: Records) -> FloatArray:
        """Each ray's lumens a watt."""
        return self.look_up(self.palette[:, 1:2], records)[:, 0]

    def watts(self, records: Records, flux: FloatArray, unit: FluxUnit) -> FloatArray:
        return flux if unit == "W" else cie.ratio(flux, self.efficacy(records))

    def faults(self, records: Records, flux: FloatArray, unit: FluxUnit) -> Iterator[Fault]:
        if unit == "lm":
            yield (self.efficacy(records) > 0) | (flux == 0), "has lumens of invisible light"

    def tally(self, records: Records, flux: FloatArray, unit: FluxUnit) -> FloatArray:
        """The watts at each entry."""
        (entry, share), watts = self.place(records), self.watts(records, flux, unit)
        whole, onward = (np.bincount(entry, w, len(self.palette)) for w in (watts, watts * share))
        return np.asarray(whole - onward + np.roll(onward, 1), dtype=np.float64)


@dataclass(frozen=True)
class Wavelengths(Spectral):
    """Each ray has one wavelength."""

    column: int
    nanometres_a_unit: float = 1.0
    kind: ClassVar[str] = "a wavelength for each ray"

    @cached_property
    def palette(self) -> FloatArray:
        return np.pad(cie.observer(), ((0, 1), (0, 0)))

    def nanometres(self, records: Records) -> FloatArray:
        return np.multiply(records[:, self.column], self.nanometres_a_unit, dtype=np.float64)

    def place(self, records: Records) -> tuple[IntArray, FloatArray]:
        place = self.nanometres(records).clip(cie.GRID[0], cie.GRID[-1]) - cie.GRID[0]
        entry = place.astype(np.int64)
        return entry, place - entry

    def faults(self, records: Records, flux: FloatArray, unit: FluxUnit) -> Iterator[Fault]:
        yield (
            is_wavelength(self.nanometres(records)),
            f"has a wavelength that is not finite or is under {SHORTEST_WAVELENGTH:g} nm"
            " (a table in micrometres heads that column wavelength_um)",
        )
        yield from super().faults(records, flux, unit)


@dataclass(frozen=True, eq=False)
class Spectra(Spectral):
    """Rays share one spectrum, or each has the number of one, counted from 1, in a column."""

    tables: tuple[FloatArray, ...]  # Rows of rising wavelength [nm] and radiant density.
    column: int | None = None

    @classmethod
    def line(cls, nanometres: float) -> "Spectra":
        return cls((spectrum(np.array([[nanometres, 1.0]])),))

    @property
    def wavelength(self) -> float | None:
        """The wavelength [nm] of all rays, if they have just one."""
        return float(self.tables[0][0, 0]) if self.is_pure and len(self.tables) == 1 else None

    @property
    def is_pure(self) -> bool:
        return all(len(table) == 1 for table in self.tables)

    @property
    def kind(self) -> str:
        if len(self.tables) > 1:
            return f"{len(self.tables)} spectra"
        return "one wavelength" if self.wavelength else "one spectrum"

    @cached_property
    def palette(self) -> FloatArray:
        return np.array([*map(cie.xyz_of_spectrum, self.tables), np.zeros(3)])

    def nanometres(self, records: Records) -> FloatArray:
        return np.array([table[0, 0] for table in self.tables])[self.place(records)[0]]

    def numbers(self, records: Records) -> FloatArray:
        if self.column is None:
            return np.ones(len(records))
        # Writers store an int32 or a float32. No bit pattern is a small count in both readings.
        stored = records[:, self.column]
        whole = stored.view("<i4")
        return np.where((whole >= 1) & (whole <= len(self.tables)), whole, stored)

    def place(self, records: Records) -> tuple[IntArray, FloatArray]:
        return self.numbers(records).astype(np.int64) - 1, np.zeros(len(records))

    def faults(self, records: Records, flux: FloatArray, unit: FluxUnit) -> Iterator[Fault]:
        if self.column is not None:
            number, most = self.numbers(records), len(self.tables)
            sound = number == number.round().clip(1, most)
            yield sound, f"has a spectrum index that is not one of 1 to {most}"
        yield from super().faults(records, flux, unit)


Colour = Tristimulus | Wavelengths | Spectra


def spectrum(rows: Records) -> FloatArray:
    """A table for `Spectra` from a file's. Negative densities, which are noise, become zero."""
    if not (np.isfinite(rows).all() and is_wavelength(rows[:, 0]).all()):
        raise SceneError("its spectrum has a value that is not finite, or not a wavelength in nm")
    table = np.maximum(rows[np.argsort(rows[:, 0], kind="stable")], 0).astype(np.float64)
    if not table[:, 1].any():
        raise SceneError("its spectrum is empty")
    if not np.diff(table[:, 0]).all():
        raise SceneError("its spectrum lists a wavelength twice")
    return table
