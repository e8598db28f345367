"""The twin comparison of one build's kernels. `verdicts.py` runs this as a process of its own."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ..compare.twin import TwinResult, chosen_paths, compare_flight
from ..gpu import DeviceError, DeviceTracer
from ..gpu.builds import CAMERA, GATHERING, LIGHT, Flags, kernel_of
from ..methods import Schedule
from ..reference import ReferenceTracer
from .stages import stages, write_props
from .verdicts import ANSWER
from .workers import end_with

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


def main() -> None:
    """Print each kernel's verdict as it is reached, and stop at the first wrong one."""
    job = json.load(sys.stdin)
    end_with(job["parent"])
    tracer = DeviceTracer(job["device"], source=job["source"], **job["build"])
    if tracer.device.identity != job["identity"]:
        raise DeviceError("a new process finds another driver")
    with TemporaryDirectory(prefix="twinlens-") as folder:
        write_props(Path(folder))
        for kernel in job["kernels"]:
            twins = twins_of(tracer, tuple(job["flags"]), kernel, Path(folder))
            fault = next((twin.faults[0] for twin in twins if twin.faults), None)
            print(f"\n{ANSWER}{json.dumps([kernel, fault])}", flush=True)
            if fault:
                return


if __name__ == "__main__":
    try:
        main()
    except DeviceError as error:
        sys.exit(str(error))
