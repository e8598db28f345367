"""How a picture file rounds its values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from .curves import Curve
from .files import Picture


def is_usable_factor(factor: float) -> bool:
    """Whether float32 can multiply and divide by it."""
    return 1e-30 < factor < 1e30


@dataclass(frozen=True)
class Storage(ABC):
    name: str

    @property
    def ceiling(self) -> float:
        """The linear value at which the format clips."""
        return np.inf

    @property
    def is_coarse(self) -> bool:
        """Whether it rounds more than float32 does."""
        return True

    @abstractmethod
    def step(self, values: Picture) -> Picture:
        """The linear distance between stored levels around these linear values, shape (..., 3)."""


@dataclass(frozen=True)
class Floats(Storage):
    digits: int  # Binary ones, the leading one included.
    smallest: float  # The smallest normal number. Below it the step stays the same.

    def __post_init__(self) -> None:
        if not (0 < self.digits <= 53 and 0 < self.smallest < 1):
            raise ValueError(f"no float has {self.digits} digits down to {self.smallest}")

    @property
    def is_coarse(self) -> bool:
        return self.digits < FLOAT32.digits

    def step(self, values: Picture) -> Picture:
        size = np.fmax(np.abs(_widened(values)), self.smallest)
        return _power_of_two(size, self.digits)


@dataclass(frozen=True)
class Levels(Storage):
    """Whole numbers from 0 to `top`, evenly spaced in the signal of a transfer curve."""

    top: int
    curve: Curve

    def __post_init__(self) -> None:
        if not 0 < self.top < 2**16:
            raise ValueError(f"no picture has {self.top} levels")

    @property
    def ceiling(self) -> float:
        return 1.0

    def step(self, values: Picture) -> Picture:
        # The gap above the nearest level, which is the wider of its two.
        signal = self.curve.encode(np.fmin(np.fmax(_widened(values), 0), 1))
        level = np.minimum(np.rint(signal * self.top), self.top - 1).astype(np.uint16)
        return np.diff(self.linear_levels()).astype(signal.dtype)[level]

    def linear_levels(self) -> Picture:
        return self.curve.decode(np.arange(self.top + 1) / self.top)


@dataclass(frozen=True)
class SharedExponent(Storage):
    """Radiance's RGBE: eight bits a channel, counted from the pixel's largest channel."""

    gain: tuple[float, ...] = (1.0, 1.0, 1.0)  # What each channel was multiplied by to be stored.

    def __post_init__(self) -> None:
        if len(self.gain) != 3 or not all(map(is_usable_factor, self.gain)):
            raise ValueError(f"{self.gain} is not three usable factors")

    def step(self, values: Picture) -> Picture:
        values = _widened(values)
        gain = np.array(self.gain, dtype=values.dtype)
        red, green, blue = np.moveaxis(values * gain, -1, 0)
        largest = np.fmax(np.fmax(red, green), np.fmax(blue, 2.0**-128))
        return _power_of_two(largest, 8)[..., None] / gain


HALF = Floats("half", 11, 2.0**-14)
FLOAT24 = Floats("float24", 16, 2.0**-126)
FLOAT32 = Floats("float32", 24, 2.0**-126)
FLOAT64 = Floats("float64", 53, 2.0**-1022)


def levels(top: int, curve: Curve) -> Levels:
    depth = f"{top.bit_length()}-bit" if (top + 1).bit_count() == 1 else f"{top + 1}-level"
    return Levels(f"{depth} {curve.name}", top, curve)


def _widened(values: Picture) -> Picture:
    return np.asarray(values, dtype=np.result_type(values, np.float32))


def _power_of_two(size: Picture, digits: int) -> Picture:
    """What the last of `digits` binary digits is worth, in numbers of this size."""
    worth: Picture = np.ldexp(size.dtype.type(1), np.frexp(size)[1] - digits)
    return worth
