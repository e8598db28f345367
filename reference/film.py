"""From paths to pictures, on as many cores as pay for themselves."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from ..methods import Exposure, Progress
from ..methods.film import Film, Terms
from ..methods.processes import LocalPool, Parcel, spare_cores
from ..scene.arrays import IntArray
from ..scene.flights import Flight, Layer, Photons, splat_layers
from ..scene.records import PathIds, PathResults, Paths
from ..scene.view import View
from ..scene.world import World
from .geometry import Geometry
from .splats import Splats, add_splats
from .tracing import Walker, log_states, quietly, shine_paths, trace_paths, walker_for

WORTH_WORKERS = 1.5  # Work done or foreseen that pays for starting processes [s].
MOST_COPIED = 2**32  # Each worker has a copy of the scene, so a large one gets fewer [bytes].

Result = TypeVar("Result")


@dataclass
class ReferenceTracer:
    """No bit of a picture depends on `threads` or `batch`."""

    threads: int | None = None  # Worker processes. By default, one a core.
    batch: int = 2**15  # Paths traced together.
    seconds: float = 0.0  # Spent so far.

    precision = 1e-12

    @quietly
    def load(self, world: World) -> "ReferenceWorld":
        return ReferenceWorld(self, world, Geometry(world))

    @property
    def cores(self) -> int:
        return (self.threads or spare_cores()) if self.seconds > WORTH_WORKERS else 1

    def starts(self, paths: int) -> range:
        """Of batches, which are shared evenly among the cores."""
        cores = self.cores if paths > self.batch else 1
        count = max(-(-paths // (cores * self.batch)) * cores, 1)
        return range(0, paths, max(-(-paths // count), 1))


@dataclass(frozen=True)
class ReferenceWorld:
    tracer: ReferenceTracer
    world: World
    geometry: Geometry

    def expose(self) -> "ReferenceExposure":
        return ReferenceExposure(self)

    def states(self, flight: Flight, ids: PathIds) -> Paths:
        return log_states(walker_for(self.geometry, flight), ids)

    def trace(self, walker: Walker, ids: PathIds) -> PathResults:
        """Each path's own result."""
        starts = self.tracer.starts(len(ids))
        batches = (ids[start : start + starts.step] for start in starts)
        answers = self.run(trace_paths, walker, batches, len(starts))
        return PathResults.concatenate([results for _, results in answers])

    def run(
        self,
        task: Callable[[Walker, PathIds], Result],
        walker: Walker,
        batches: Iterator[PathIds],
        count: int,
    ) -> Iterator[tuple[PathIds, Result]]:
        """The results of `count` batches in their order, from workers once those would pay."""
        tracer = self.tracer
        for left in range(count, 0, -1):
            if left > 1 and (cores := tracer.cores) > 1:
                parcels = *self._parcels, Parcel(walker, [self.world, self.geometry])
                copies = max(MOST_COPIED // sum(len(one.data) for one in parcels), 2)
                with LocalPool(min(cores, left, copies), *parcels) as pool:
                    yield from pool.run(partial(_answer, task, ids) for ids in batches)
                return
            began = time.perf_counter()
            answer = _answer(task, next(batches), self.world, self.geometry, walker)
            tracer.seconds += (time.perf_counter() - began) * (left if left == count else 0)
            yield answer

    @cached_property
    def _parcels(self) -> tuple[Parcel, Parcel]:
        return Parcel(self.world), Parcel(self.geometry, [self.world])


def _answer(
    task: Callable[[Walker, PathIds], Result], ids: PathIds, _: World, __: Geometry, walker: Walker
) -> tuple[PathIds, Result]:
    return ids, task(walker, ids)


@dataclass(frozen=True)
class Landings:
    layer: Layer
    view: View
    splats: Splats
    weight: float

    def add_to(self, film: Film) -> None:
        add_splats(self.view, film.sums(self.layer), self.splats, self.weight)


class ReferenceExposure(Exposure):
    """Light is added one path at a time and in order, however the paths were batched."""

    block, pace = 1, 2**18

    def __init__(self, loaded: ReferenceWorld) -> None:
        super().__init__(loaded.world)
        self.loaded = loaded

    def look(self, flight: Flight, pixels: IntArray, progress: Progress) -> None:
        for ids, results in self._run(trace_paths, flight, pixels):
            values = {Layer.CAMERA: results.radiance, Layer.PHOTON: results.extra}
            for layer in flight.camera_layers:
                self.collected.append(Terms(layer, ids.pixel, values[layer]))
            progress(len(ids))

    def shine(self, flight: Flight, numbers: IntArray, progress: Progress) -> Photons:
        stored = []
        for ids, (photons, splats) in self._run(shine_paths, flight, numbers):
            for layer in splat_layers(self.world):
                self.collected.append(Landings(layer, self.view, splats[layer], flight.weight))
            stored.append(photons)
            progress(len(ids))
        return Photons.concatenate(stored)

    def _run(
        self, task: Callable[[Walker, PathIds], Result], flight: Flight, pixels: IntArray
    ) -> Iterator[tuple[PathIds, Result]]:
        loaded = self.loaded
        starts = loaded.tracer.starts(len(pixels) * len(flight.samples))

        def batches() -> Iterator[PathIds]:
            for start in starts:
                index = np.arange(start, min(start + starts.step, starts.stop))
                yield PathIds(
                    pixels[index % len(pixels)], flight.samples.start + index // len(pixels)
                )

        return loaded.run(task, walker_for(loaded.geometry, flight), batches(), len(starts))
