"""The film, which adds up what a tracer deposits, wherever that ran.

A sum of floats depends on their order. So a tracer hands in its terms, and only the film adds them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..scene.arrays import FloatArray, IntArray, WordArray
from ..scene.flights import Layer

Layers = dict[Layer, FloatArray]  # Each of shape (3, pixels).
Arrays = dict[str, NDArray[Any]]


class Deposit(Protocol):
    def add_to(self, film: "Film") -> None: ...


class Film:
    def __init__(self, pixels: int, arrays: Arrays | None = None) -> None:
        self.pixels = pixels
        self.arrays = arrays or {}  # All that it holds.

    def add(self, deposits: Iterable[Deposit]) -> None:
        for deposit in deposits:
            deposit.add_to(self)

    def sums(self, layer: Layer) -> FloatArray:
        return self._array(f"{layer} sums", (3, self.pixels), np.float64)

    def words(self, layer: Layer, width: int, unit: float) -> WordArray:
        self.arrays["unit"] = np.array(unit)
        return self._array(f"{layer} words", (self.pixels, width), np.uint32)

    def develop(self) -> Layers:
        """The layers that got any paths. Those of camera paths are sums, not means."""
        layers = {}
        for layer in Layer:
            if (words := self.arrays.get(f"{layer} words")) is not None:
                layers[layer] = _value_of(words, float(self.arrays["unit"]))
            elif f"{layer} sums" in self.arrays:
                layers[layer] = self.sums(layer)
        return layers

    def _array(self, name: str, shape: tuple[int, int], kind: type) -> NDArray[Any]:
        if name not in self.arrays:
            self.arrays[name] = np.zeros(shape, kind)
        return self.arrays[name]


@dataclass(frozen=True)
class Terms:
    """Light that is added one row at a time, in order and in float64."""

    layer: Layer
    pixels: IntArray
    values: NDArray[np.floating]  # (n, 3)

    def add_to(self, film: Film) -> None:
        for sums, values in zip(film.sums(self.layer), self.values.T, strict=True):
            np.add.at(sums, self.pixels, values.astype(np.float64, copy=False))


@dataclass(frozen=True)
class Counts:
    """Light in whole units, which adds exactly.

    A pixel has each channel's words in turn, the lowest first. Its last word marks a bad value.
    """

    layer: Layer
    pixels: IntArray  # Each at most once.
    words: WordArray
    unit: float

    def add_to(self, film: Film) -> None:
        width = self.words.shape[1]
        words, limbs = film.words(self.layer, width, self.unit), width // 3
        total = words[self.pixels].astype(np.uint64) + self.words
        for limb in range(1, limbs):
            total[:, limb:-1:limbs] += total[:, limb - 1 : -1 : limbs] >> 32
        overflows = (total[:, limbs - 1 : -1 : limbs] >> 32).any(axis=1)
        total[:, -1] = overflows | (total[:, -1] > 0)
        words[self.pixels] = total  # This keeps the low 32 bits.


def _value_of(words: WordArray, unit: float) -> FloatArray:
    total, limbs = np.where(words[:, -1], np.nan, np.zeros((3, 1))), words.shape[1] // 3
    for limb in range(limbs):
        total += words[:, limb:-1:limbs].T * (2.0 ** (32 * limb) * unit)
    return total
