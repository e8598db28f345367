"""The built kernels on one device, and single launches of them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from . import layout
from .builds import Build, Flags
from .devices import Device, DeviceError
from .layout import Table, table
from .memory import refuse_beyond

GPU_GROUP_SIZE = 64
HUGE_PAGE = 2**21  # [bytes]
ITEMS_PER_CORE = 4  # A runtime hands out several at once, and no core may go without.
CLAIMS_PER_CORE = 128  # Enough for the cores to finish together.


class Outputs(NamedTuple):
    results: Table
    spots: Table
    states: Table


def _in_huge_pages(rows: NDArray[np.generic]) -> NDArray[np.uint8]:
    """An aligned copy. Numpy asks for huge pages, in which rays find scattered rows sooner."""
    room = np.empty(rows.nbytes + HUGE_PAGE, np.uint8)
    copy = room[-room.ctypes.data % HUGE_PAGE :][: rows.nbytes]
    copy[:] = rows.ravel().view(np.uint8)
    return copy


class Program:
    def __init__(
        self, device: Device, source: str, build: Build, threads: int | None = None
    ) -> None:
        """On a CPU, `threads` limits the cores that run it."""
        self.device, self.source, self.build, self.threads = device, source, build, threads
        self.lanes = build.lanes
        with self._blamed("cannot build the kernel"):
            self.context = cl.Context([device.handle])
            self.queue = cl.CommandQueue(self.context)
        self.kernels = self._build(())
        self.builds: dict[Flags, dict[str, cl.Kernel]] = {}

    def kernels_with(self, flags: Flags) -> dict[str, cl.Kernel]:
        """With the code behind some flags. Other scenes neither wait for that nor carry it."""
        if flags and flags not in self.builds:
            self.builds[flags] = self._build(flags)
        return self.builds[flags] if flags else self.kernels

    def _build(self, flags: Flags) -> dict[str, cl.Kernel]:
        options = self.build.options(self.device, flags)
        with self._blamed("cannot build the kernel"):
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                built = cl.Program(self.context, self.source).build(options)
            return {kernel.function_name: kernel for kernel in built.all_kernels()}

    def upload(self, rows: NDArray[np.generic]) -> cl.Buffer:
        """A buffer that starts as a copy of `rows`. OpenCL has no empty ones, so it has a row."""
        refuse_beyond(self.device, self.device.handle.max_mem_alloc_size, rows.nbytes, "one table")
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        if self.device.kind == "CPU" and rows.nbytes >= 2 * HUGE_PAGE:
            flags, rows = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, _in_huge_pages(rows)
        with self._blamed("cannot take the scene"):
            return cl.Buffer(
                self.context, flags, hostbuf=rows if rows.size else np.zeros(1, rows.dtype)
            )

    def download(self, buffer: cl.Buffer, rows: NDArray[np.generic]) -> None:
        with self._blamed("failed"):
            if rows.size:
                cl.enqueue_copy(self.queue, rows, buffer)

    def launch(
        self, kernel: cl.Kernel, tables: list[cl.Buffer], tasks: Table, stores: bool
    ) -> Outputs:
        """Run tasks and wait. There are spots if the flight stores, and states if tasks ask."""
        items, group, tasks_per_claim = self._shape(len(tasks))
        outputs = Outputs(
            np.empty(len(tasks), layout.RESULT),
            np.empty(len(tasks) * stores, layout.SPOT),
            np.empty(tasks["states"].sum(), layout.STATE),
        )
        launch = table(
            layout.LAUNCH,
            1,
            task_count=len(tasks),
            tasks_per_claim=tasks_per_claim,
            logging=len(outputs.states) > 0,
        )
        inputs = [*tables, self.upload(launch), self.upload(tasks)]
        with self._blamed("failed"):
            sizes = (max(rows.nbytes, 4) for rows in outputs)
            buffers = [cl.Buffer(self.context, cl.mem_flags.WRITE_ONLY, size) for size in sizes]
            kernel(self.queue, (items,), (group,), *inputs, *buffers)
        for buffer, rows in zip(buffers, outputs, strict=True):
            self.download(buffer, rows)
        return outputs

    def _shape(self, tasks: int) -> tuple[int, int, int]:
        """Work items, those in a group, and the tasks that one claims at a time."""
        if self.device.kind != "CPU":
            groups = -(-tasks // (self.lanes * GPU_GROUP_SIZE))
            return groups * GPU_GROUP_SIZE, GPU_GROUP_SIZE, self.lanes
        cores = self.device.handle.max_compute_units
        claim = max(tasks // (cores * CLAIMS_PER_CORE), self.lanes)
        if self.threads and self.threads < cores:
            return self.threads, 1, claim  # A work item is never shared between threads.
        return cores * ITEMS_PER_CORE, 1, claim

    @contextmanager
    def _blamed(self, what: str) -> Iterator[None]:
        try:
            yield
        except cl.Error as error:
            lines = str(error).splitlines()
            cause = next((line for line in lines if "error:" in line), lines[0])
            raise DeviceError(f"{self.device.name} {what}: {cause}") from None
