"""From launches to pictures and to single paths."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from ..scene.arrays import FloatArray, IntArray
from ..scene.records import PathIds, PathResults, Paths
from ..scene.world import World
from . import layout
from .devices import choose_device
from .layout import Table, table
from .program import Program
from .source import kernel_source
from .tables import pack

SAMPLES_PER_TASK = 64  # The most that float32 ever sums. The host adds those sums in float64.
LAUNCH_SECONDS = 0.2  # Far below any driver's watchdog.
FIRST_BATCH, LARGEST_BATCH = 2**8, 2**20  # [tasks]


class DeviceTracer:
    name = "gpu"

    def __init__(
        self,
        device: str | None = None,
        lanes: int | None = None,
        threads: int | None = None,
        batch: int | None = None,
        source: str | None = None,
    ) -> None:
        """Build the kernel. No bit of a picture depends on `threads` or `batch`.

        Args:
            device: See `choose_device`.
            lanes: 1, 8 or 16. By default what suits the device.
            threads: The most cores of a CPU to use. By default all.
            batch: Tasks in a launch. By default as many as take LAUNCH_SECONDS.
            source: OpenCL C to build in place of `kernel_source()`.
        """
        self.device = choose_device(device)
        self.lanes, self.batch = lanes or self.device.lanes, batch
        self.program = Program(self.device, source or kernel_source(), self.lanes, threads)

    def load(self, world: World) -> "DeviceWorld":
        return DeviceWorld(self, world, [self.program.upload(rows) for rows in pack(world)])

    def render(
        self, world: World, seeds: Sequence[int], progress: Callable[[int], object] = int
    ) -> Iterator[FloatArray]:
        """One picture for each seed, shape (height, width, 3). `progress` is told paths done."""
        loaded, view = self.load(world), world.view
        pixels = np.arange(view.width * view.height)
        for seed in seeds:
            means = loaded.pixel_means(seed, pixels, world.settings.spp, progress)
            yield means.reshape(view.height, view.width, 3)


class DeviceWorld:
    """A world whose tables are on the device."""

    def __init__(self, tracer: DeviceTracer, world: World, buffers: list[cl.Buffer]) -> None:
        self.tracer, self.world, self.buffers = tracer, world, buffers
        self.batch_paths = FIRST_BATCH * SAMPLES_PER_TASK

    def pixel_means(
        self, seed: int, pixels: IntArray, spp: int, progress: Callable[[int], object] = int
    ) -> FloatArray:
        """The mean of each pixel's first `spp` paths, shape (n, 3)."""
        total = np.zeros((3, len(pixels)))
        count = len(pixels) * -(-spp // SAMPLES_PER_TASK)
        for batch in self._batches(count, min(spp, SAMPLES_PER_TASK)):
            block, place = np.divmod(np.arange(batch.start, batch.stop), len(pixels))
            first = block * SAMPLES_PER_TASK
            samples = np.minimum(spp - first, SAMPLES_PER_TASK)
            tasks = table(
                layout.TASK, len(place), pixel=pixels[place], first_sample=first, samples=samples
            )
            sums = self._launch(seed, tasks)[0]["radiance"]
            for channel in range(3):  # One by one and in order, however they were batched.
                np.add.at(total[channel], place, sums[:, channel].astype(np.float64))
            progress(int(samples.sum()))
        return np.ascontiguousarray(total.T) / spp

    def trace(self, seed: int, ids: PathIds) -> PathResults:
        """Each path's own result."""
        return self.log(seed, ids, np.zeros(len(ids), dtype=np.int64))[0]

    def log(self, seed: int, ids: PathIds, states: IntArray) -> tuple[PathResults, Paths]:
        """Each path's own result and its first `states` states, path after path.

        A path of k steps has k + 1 states: one as it starts, and one after each step.
        """
        launches = []
        for batch in self._batches(len(ids), 1):
            tasks = table(
                layout.TASK,
                batch.stop - batch.start,
                pixel=ids.pixel[batch],
                first_sample=ids.sample[batch],
                samples=1,
                first_state=np.cumsum(states[batch]) - states[batch],
                states=states[batch],
            )
            launches.append(self._launch(seed, tasks))
        results, log = (np.concatenate(tables) for tables in zip(*launches, strict=True))
        return PathResults(**_widen(results)), Paths(**_widen(log))

    def _launch(self, seed: int, tasks: Table) -> tuple[Table, Table]:
        return self.tracer.program.launch(self.buffers, seed, tasks)

    def _batches(self, count: int, paths_per_task: int) -> Iterator[slice]:
        """Cut tasks into launches, each sized by how long the one before took."""
        start = 0
        while start < count:
            size = self.tracer.batch or min(-(-self.batch_paths // paths_per_task), LARGEST_BATCH)
            began = time.perf_counter()
            yield slice(start, min(start + size, count))
            if start + size <= count:
                growth = min(LAUNCH_SECONDS / (time.perf_counter() - began), 8)
                self.batch_paths = max(int(size * growth), 64) * paths_per_task
            start += size


def _widen(rows: Table) -> dict[str, Any]:
    """A table's columns, with floats and signed integers at 64 bits."""
    wide = {"f": np.float64, "i": np.int64, "u": np.uint32}
    return {name: rows[name].astype(wide[rows[name].dtype.kind]) for name in rows.dtype.names or ()}
