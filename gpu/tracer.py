"""The tracer, a world on its device, and single paths."""

from typing import Any

import numpy as np

from ..scene.arrays import IntArray
from ..scene.flights import Flight
from ..scene.records import PathIds, PathResults, Paths
from ..scene.world import World
from . import layout
from .builds import Build, flags_for
from .devices import choose_device
from .film import DeviceExposure
from .launcher import Launcher
from .layout import Table, table
from .memory import refuse_beyond_memory
from .program import Program
from .source import kernel_source
from .tables import pack


class DeviceTracer:
    precision = 1e-5

    def __init__(
        self,
        device: str | None = None,
        lanes: int | None = None,
        threads: int | None = None,
        batch: int | None = None,
        source: str | None = None,
        optimised: bool = True,
    ) -> None:
        """Build the kernel. No bit of a picture depends on `threads` or `batch`.

        Args:
            device: See `choose_device`.
            lanes: 1, 8 or 16. By default what suits the device.
            threads: The most cores of a CPU to use. By default all.
            batch: Tasks in a launch. By default as many as take a fifth of a second.
            source: OpenCL C to build in place of `kernel_source()`.
            optimised: Whether the compiler may optimise it.
        """
        self.device = choose_device(device)
        self.lanes, self.batch = lanes or self.device.lanes, batch
        self.build = Build(self.lanes, optimised)
        self.program = Program(self.device, source or kernel_source(), self.build, threads)

    def load(self, world: World) -> "DeviceWorld":
        refuse_beyond_memory(self.device, world)
        launcher = Launcher(self.program, pack(world), self.batch, flags_for(world))
        return DeviceWorld(world, launcher)


class DeviceWorld:
    """A world whose tables are on the device."""

    def __init__(self, world: World, launcher: Launcher) -> None:
        self.world, self.launcher = world, launcher
        self.scrap = self.expose()  # Takes the splats of single paths.

    def expose(self) -> DeviceExposure:
        return DeviceExposure(self.launcher, self.world)

    def trace(self, flight: Flight, ids: PathIds) -> PathResults:
        """Each path's own result."""
        return self.log(flight, ids, np.zeros(len(ids), dtype=np.int64))[0]

    def states(self, flight: Flight, ids: PathIds) -> Paths:
        return self.log(flight, ids, self.trace(flight, ids).steps + 1)[1]

    def log(self, flight: Flight, ids: PathIds, states: IntArray) -> tuple[PathResults, Paths]:
        """Each path's own result and its first `states` states, path after path.

        A path of k steps has k + 1 states: one as it starts, and one after each step.
        """

        def tasks(some: slice) -> Table:
            return table(
                layout.TASK,
                some.stop - some.start,
                pixel=ids.pixel[some],
                first_sample=ids.sample[some],
                samples=1,
                first_state=np.cumsum(states[some]) - states[some],
                states=states[some],
            )

        launches = self.launcher.fly(flight, self.scrap.film_for(flight), len(ids), 1, tasks)
        results, _, log = map(np.concatenate, zip(*(out for _, out in launches), strict=True))
        return PathResults(**_widen(results)), Paths(**_widen(log))


def _widen(rows: Table) -> dict[str, Any]:
    """A table's columns, with floats and signed integers at 64 bits."""
    wide = {"f": np.float64, "i": np.int64, "u": np.uint32}
    return {name: rows[name].astype(wide[rows[name].dtype.kind]) for name in rows.dtype.names or ()}
