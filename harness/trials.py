"""The twin comparison of one build's kernels. `verdicts.py` runs this as a process of its own."""

import json
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from ..compare.twin import TwinResult, chosen_paths, compare_flight
from ..gpu import DeviceError, DeviceTracer
from ..gpu.builds import CAMERA, GATHERING, LIGHT, Flags, kernel_of
from ..methods import Schedule
from ..reference import ReferenceTracer
from .stages import stages, write_props
from .verdicts import ANSWER

METHODS = {CAMERA: ("path",), LIGHT: ("light", "auto"), GATHERING: ("auto",)}

# Of camera paths on each stage. Light paths are fewer, and each of them is replayed.
PATHS = {CAMERA: 2**12, LIGHT: 2**12, GATHERING: 2**11}


def twins_of(
    tracer: DeviceTracer, flags: Flags, kernel: str, props: Path, seed: int = 0
) -> Iterator[TwinResult]:
    """Compare the flights of one kernel, on every stage."""
    for world in (one for method in METHODS[kernel] for one in stages(flags, method, props)):
        loaded, twin = tracer.load(world), ReferenceTracer(threads=1).load(world)
        for flight, ids in chosen_paths(Schedule(loaded), seed, PATHS[kernel], {0}):
            if kernel_of(flight) == kernel:
                yield compare_flight(loaded, twin, flight, ids)[0]


def end_with(parent: int) -> None:
    """A kernel that hangs would otherwise run on after its parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    """Print each kernel's verdict as it is reached, and stop at the first wrong one."""
    job = json.load(sys.stdin)
    if os.name == "posix":  # Elsewhere the parent may be a launcher, and its id never changes.
        end_with(job["parent"])
    tracer = DeviceTracer(job["device"], source=job["source"], **job["build"])
    if tracer.device.identity != job["identity"]:
        raise DeviceError("a new process finds another driver")
    write_props(props := Path(job["props"]))
    for kernel in job["kernels"]:
        twins = twins_of(tracer, tuple(job["flags"]), kernel, props)
        fault = next((twin.faults[0] for twin in twins if twin.faults), None)
        print(f"\n{ANSWER}{json.dumps([kernel, fault])}", flush=True)
        if fault:
            return


if __name__ == "__main__":
    try:
        main()
    except DeviceError as error:
        sys.exit(str(error))
