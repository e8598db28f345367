"""From paths to pictures, on as many cores as pay for themselves."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..scene.arrays import FloatArray
from ..scene.records import PathIds, PathResults
from ..scene.world import World
from .geometry import Geometry
from .path import trace_paths

WORTH_WORKERS = 1.5  # Work that is left must take this long [s] to pay for starting processes.

# Rays that miss run into 0 / 0 and the roots of negative numbers, and comparisons drop those.
quietly = np.errstate(divide="ignore", invalid="ignore", over="ignore")

Job = tuple[int, PathIds]  # A seed, and paths to trace under it.


@quietly
def _trace(geometry: Geometry, job: Job) -> PathResults:
    return trace_paths(geometry, *job)


@quietly
def prepare(world: World) -> Geometry:
    return Geometry(world)


@dataclass(frozen=True)
class ReferenceTracer:
    """No bit of a picture depends on either setting."""

    threads: int | None = None  # Worker processes. By default, one a core.
    batch: int = 2**15  # Paths traced together.

    name = "reference"

    def render(
        self, world: World, seeds: Sequence[int], progress: Callable[[int], object] = int
    ) -> Iterator[FloatArray]:
        """One picture for each seed, shape (height, width, 3). `progress` is told paths done."""
        view, spp = world.view, world.settings.spp
        pixels = view.width * view.height
        starts = range(0, pixels * spp, self.batch)

        def batches() -> Iterator[PathIds]:
            for start in starts:
                index = np.arange(start, min(start + self.batch, starts.stop))
                yield PathIds(pixel=index % pixels, sample=index // pixels)

        jobs = ((seed, ids) for seed in seeds for ids in batches())
        results = self._run(prepare(world), jobs, len(seeds) * len(starts))
        for _ in seeds:
            total = np.zeros((3, pixels))
            for ids, result in zip(batches(), results, strict=False):
                for channel in range(3):  # One by one and in order, however they were batched.
                    np.add.at(total[channel], ids.pixel, result.radiance[:, channel])
                progress(len(ids))
            yield np.ascontiguousarray(total.T).reshape(view.height, view.width, 3) / spp
        next(results, None)

    def trace(self, geometry: Geometry, seed: int, ids: PathIds) -> PathResults:
        """Each path's own result."""
        starts = range(0, len(ids), self.batch)
        jobs = ((seed, ids[start : start + self.batch]) for start in starts)
        return PathResults.concatenate(list(self._run(geometry, jobs, len(starts))))

    def _run(self, geometry: Geometry, jobs: Iterator[Job], count: int) -> Iterator[PathResults]:
        """The results of jobs in their order. The first is timed, to see if workers would pay."""
        began = time.perf_counter()
        first = [_trace(geometry, job) for job in islice(jobs, 1)]
        is_long = (time.perf_counter() - began) * (count - 1) > WORTH_WORKERS
        yield from first
        if is_long and self.threads != 1:
            from joblib import Parallel, delayed

            workers = Parallel(self.threads or -1, return_as="generator")
            yield from workers(delayed(_trace)(geometry, job) for job in jobs)
        else:
            yield from (_trace(geometry, job) for job in jobs)
