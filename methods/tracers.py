"""What a method needs of a tracer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

from ..scene.arrays import IntArray
from ..scene.flights import Flight, Photons
from ..scene.records import PathIds, Paths
from ..scene.world import World
from .film import Deposit, Film, Layers

Progress = Callable[[int], object]  # Is told how many more paths are done.


class Exposure(ABC):
    """Collects the light of some flights, for a film."""

    block: int  # How many of a pixel's samples it sums to one term.
    pace: float  # Roughly, on a CPU [paths / s].

    def __init__(self, world: World) -> None:
        self.world, self.view = world, world.view
        self.collected: list[Deposit] = []

    @abstractmethod
    def look(self, flight: Flight, pixels: IntArray, progress: Progress) -> None:
        """Collect the camera paths of these pixels."""

    @abstractmethod
    def shine(self, flight: Flight, numbers: IntArray, progress: Progress) -> Photons:
        """Trace the light paths of these numbers. Returns those that were stored."""

    def deposits(self) -> list[Deposit]:
        return self.collected

    def develop(self) -> Layers:
        """The layers of a film that gets this light alone."""
        film = Film(self.view.pixels)
        film.add(self.deposits())
        return film.develop()


class LoadedWorld(Protocol):
    @property
    def world(self) -> World: ...

    def expose(self) -> Exposure: ...

    def states(self, flight: Flight, ids: PathIds) -> Paths:
        """Every state of these paths, path after path."""


class Tracer(Protocol):
    @property
    def precision(self) -> float:
        """A bound on the relative rounding of a value that one ray makes."""

    def load(self, world: World) -> LoadedWorld: ...
