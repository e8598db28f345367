"""What a method needs of a tracer."""

from collections.abc import Callable
from typing import Protocol

from ..scene.arrays import FloatArray, IntArray
from ..scene.flights import Flight, Layer, Photons
from ..scene.records import PathIds, Paths
from ..scene.world import World

Progress = Callable[[int], object]  # Is told how many more paths are done.
Layers = dict[Layer, FloatArray]  # Each of shape (3, pixels).


class Exposure(Protocol):
    """A film that collects light."""

    def look(self, flight: Flight, pixels: IntArray, progress: Progress) -> None:
        """Add up the camera paths of these pixels."""

    def shine(self, flight: Flight, numbers: IntArray, progress: Progress) -> Photons:
        """Trace the light paths of these numbers. Returns those that were stored."""

    def develop(self) -> Layers:
        """The layers that got any paths. Those of camera paths are sums, not means."""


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
