"""What a case's code renders with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..compare import Measurement
from ..scene import Scene, load_scene
from ..scene.arrays import FloatArray
from ..scene.documents import Changes
from ..scene.world import World, resolve
from .catalogue import find_cases
from .placement import place

SEEDS = 32  # Pictures behind each noisy measurement.


class Tracer(Protocol):
    def render(
        self, world: World, seeds: Sequence[int], progress: Callable[[int], object] = ...
    ) -> Iterator[FloatArray]: ...


@dataclass
class Usage:
    """What a case has rendered."""

    worlds: list[tuple[World, int]] = field(default_factory=list)  # Each with its first seed.
    broken_values: int = 0  # NaN or infinite.


@dataclass(frozen=True)
class Bench:
    folder: Path
    tracer: Tracer
    seed: int = 0
    usage: Usage = field(default_factory=Usage)
    placement: Callable[[Scene], Scene] = lambda scene: scene

    def scene(self, changes: Changes | None = None, file: str = "scene.toml") -> Scene:
        """A scene of the case's folder, with changes as `--set` makes them."""
        return load_scene(self.folder / file, changes)

    def picture(self, scene: Scene) -> FloatArray:
        """One picture, shape (height, width, 3). Every call uses the same random numbers."""
        return next(self._pictures(scene, 1))

    def sample(self, scene: Scene, statistic: Callable[[FloatArray], ArrayLike]) -> FloatArray:
        """A statistic of the picture under each of SEEDS seeds, shape (SEEDS, ...)."""
        return np.array([statistic(picture) for picture in self._pictures(scene, SEEDS)])

    def borrow(
        self, name: str, scale: float = 1.0, shift: ArrayLike = 0.0
    ) -> Iterator[Measurement]:
        """Another case's measurements, with all its scenes scaled and then shifted."""
        (case,) = find_cases(name)
        bench = replace(self, folder=case.folder, placement=lambda one: place(one, scale, shift))
        for measurement in case.measure(bench):
            yield replace(measurement, name=f"{case.name}, {measurement.name}")

    def _pictures(self, scene: Scene, count: int) -> Iterator[FloatArray]:
        world = resolve(self.placement(scene))
        seeds = [((self.seed << 32) + scene.render.seed + i) % 2**64 for i in range(count)]
        self.usage.worlds.append((world, seeds[0]))
        for picture in self.tracer.render(world, seeds):
            self.usage.broken_values += int(np.count_nonzero(~np.isfinite(picture)))
            yield picture
