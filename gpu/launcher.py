"""Cutting a flight's tasks into short launches."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator

import pyopencl as cl

from ..scene.flights import Flight
from ..scene.slots import PathKind
from .builds import kernel_of
from .flights import pack_flight
from .layout import Table
from .program import Outputs, Program

LAUNCH_SECONDS = 0.2  # Far below any driver's watchdog.
FIRST_LAUNCH = 2**14  # [paths]
FEWEST_TASKS, MOST_TASKS = 2**6, 2**18


class Launcher:
    def __init__(
        self, program: Program, world_tables: list[Table], batch: int | None, flags: tuple[str, ...]
    ) -> None:
        self.program, self.batch = program, batch
        self.kernels = program.kernels_with(flags)
        self.world_buffers = [program.upload(rows) for rows in world_tables]
        self.paths_per_launch: dict[PathKind, float] = defaultdict(lambda: FIRST_LAUNCH)

    def fly(
        self,
        flight: Flight,
        film: cl.Buffer,
        count: int,
        paths_per_task: int,
        make_tasks: Callable[[slice], Table],
    ) -> Iterator[tuple[Table, Outputs]]:
        """Run `count` tasks in order. Each launch is sized by how long the one before took."""
        tables = [*self.world_buffers, *map(self.program.upload, pack_flight(flight)), film]
        kernel = kernel_of(flight)
        start = 0
        while start < count:
            wanted = int(self.paths_per_launch[flight.kind] / paths_per_task)
            size = self.batch or min(max(wanted, FEWEST_TASKS), MOST_TASKS)
            tasks = make_tasks(slice(start, min(start + size, count)))
            began = time.perf_counter()
            outputs = self.program.launch(self.kernels[kernel], tables, tasks, flight.stores)
            growth = min(LAUNCH_SECONDS / (time.perf_counter() - began), 8)
            if len(tasks) == size or growth < 1:
                self.paths_per_launch[flight.kind] = len(tasks) * paths_per_task * growth
            yield tasks, outputs
            start += size
