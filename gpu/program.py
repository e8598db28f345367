"""The built kernel on one device, and single launches of it."""

import warnings

import numpy as np
import pyopencl as cl

from . import layout
from .devices import Device, DeviceError
from .layout import Table, table

LANE_WIDTHS = (1, 8, 16)
GPU_GROUP_SIZE = 64
ITEMS_PER_CORE = 16  # Enough for the cores to finish together, and few enough to keep lanes full.


class Program:
    def __init__(self, device: Device, source: str, lanes: int, threads: int | None = None) -> None:
        """Build `source` for a lane width. On a CPU, `threads` limits the cores that run it."""
        if lanes not in LANE_WIDTHS:
            raise DeviceError(f"the lane width must be one of {LANE_WIDTHS}, not {lanes}")
        self.device, self.lanes = device, lanes
        self.cores = device.handle.max_compute_units
        self.threads = threads if device.kind == "CPU" else None
        self.context = cl.Context([device.handle])
        self.queue = cl.CommandQueue(self.context)
        options = ["-cl-std=CL1.2", "-w", f"-DLANES={lanes}"]
        if device.handle.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        try:
            with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
                self.built = cl.Program(self.context, source).build(options)
        except cl.Error as error:
            lines = str(error).splitlines()
            cause = next((line for line in lines if "error:" in line), lines[0])
            raise DeviceError(f"{device.name} cannot build the kernel: {cause}") from None
        self.kernel = cl.Kernel(self.built, "trace_tasks")

    def upload(self, rows: Table) -> cl.Buffer:
        if rows.nbytes > self.device.handle.max_mem_alloc_size:
            raise DeviceError(f"a table of {rows.nbytes:,} bytes is beyond {self.device.name}")
        rows = rows if len(rows) else table(rows.dtype, 1)  # OpenCL has no empty buffers.
        flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
        return cl.Buffer(self.context, flags, hostbuf=rows)

    def launch(self, world: list[cl.Buffer], seed: int, tasks: Table) -> tuple[Table, Table]:
        """Run tasks and wait. Returns their results, and the states that they asked to log."""
        if self.device.kind == "CPU":
            items = self.cores * ITEMS_PER_CORE
            if self.threads and self.threads < self.cores:
                items = self.threads  # A work item is never shared, so no more threads find work.
            group, tasks_per_item = 1, max(-(-len(tasks) // items), self.lanes)
        else:
            group, tasks_per_item = GPU_GROUP_SIZE, self.lanes
        groups = -(-len(tasks) // (tasks_per_item * group))

        results = np.empty(len(tasks), layout.RESULT)
        states = np.empty(tasks["states"].sum(), layout.STATE)
        launch = table(
            layout.LAUNCH,
            1,
            seed=divmod(seed, 2**32)[::-1],
            task_count=len(tasks),
            tasks_per_item=tasks_per_item,
            logging=len(states) > 0,
        )
        try:
            inputs = [*world, self.upload(launch), self.upload(tasks)]
            outputs = [
                cl.Buffer(self.context, cl.mem_flags.WRITE_ONLY, max(rows.nbytes, 4))
                for rows in (results, states)
            ]
            self.kernel(self.queue, (groups * group,), (group,), *inputs, *outputs)
            for rows, buffer in zip((results, states), outputs, strict=True):
                if len(rows):
                    cl.enqueue_copy(self.queue, rows, buffer)
        except cl.Error as error:
            raise DeviceError(f"{self.device.name} failed: {error}") from None
        return results, states
