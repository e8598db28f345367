"""Runs each kernel of each build on a few pixels under Oclgrind, an OpenCL simulator.

It fails on a data race, the use of an uninitialised value or an access out of bounds. It also
plants a race and an uninitialised read, to see that Oclgrind tells of them.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from twinlens.gpu import DeviceTracer
from twinlens.gpu.builds import EVERY_FLAGS, KERNELS, Flags, kernel_of
from twinlens.gpu.source import kernel_source
from twinlens.harness.stages import stages, write_props
from twinlens.methods import Schedule
from twinlens.reference import ReferenceTracer
from twinlens.scene.records import PathIds
from twinlens.scene.slots import PathKind

# Oclgrind 21.10 lacks instructions that the optimiser and the inliner make, so both are off.
OCLGRIND = ["oclgrind", "--data-races", "--uniform-writes"]
OCLGRIND += ["--max-errors", "3", "--build-options", "-Dalways_inline=noinline"]
RUNS = [(flags, 1) for flags in EVERY_FLAGS] + [(EVERY_FLAGS[-1], 8)]
PIXELS, SAMPLES = 6, 2

PLANTED_AT = "Queue queue = {0, 0};"
PLANTS = {  # By the words with which Oclgrind must tell of each.
    "data race": "work->results[0].steps = get_global_id(0);",
    "uninitialized": "int unset[2]; if (unset[work->launch->logging] == 7) return;",
}


def fly(flags: Flags, lanes: int, plant: str) -> None:
    """Every flight of every stage, as a picture flies it and with a log."""
    source = kernel_source().replace(PLANTED_AT, PLANTED_AT + plant)
    tracer, flown = DeviceTracer("oclgrind", lanes, source=source, optimised=False), set()
    with TemporaryDirectory() as folder:
        write_props(Path(folder))
        for method in ("path", "light", "auto"):
            for world in stages(flags, method, Path(folder)):
                loaded = tracer.load(world)
                for whole in Schedule(ReferenceTracer(threads=1).load(world)).flights(0, 0):
                    flight = replace(whole, samples=whole.samples[:SAMPLES])
                    some = np.random.default_rng(0).choice(flight.count, PIXELS, replace=False)
                    some, exposure = flight.first + np.sort(some), loaded.expose()
                    expose = exposure.look if flight.kind == PathKind.CAMERA else exposure.shine
                    expose(flight, some, int)
                    loaded.log(flight, PathIds(some[:1], np.zeros(1, int)), np.ones(1, int))
                    flown.add(kernel_of(flight))
                    if plant:
                        return
    assert flown == set(KERNELS)


def complaints(flags: Flags, lanes: int, plant: str = "") -> str:
    """Oclgrind writes them to stderr, and leaves the exit code alone."""
    checks = ["--uninitialized"] * (lanes == 1)  # That check crashes on the code for more lanes.
    command = [*OCLGRIND, *checks, sys.executable, __file__, json.dumps([flags, lanes, plant])]
    settings = os.environ | {"PYOPENCL_NO_CACHE": "1"}
    run = subprocess.run(command, capture_output=True, text=True, env=settings, check=False)
    said = [line for line in run.stderr.splitlines() if not line.endswith(" generated.")]
    return "\n".join(said + [f"exit code {run.returncode}"] * (run.returncode != 0)).strip()


def main() -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        planted = pool.map(lambda plant: complaints((), 1, plant), PLANTS.values())
        found = pool.map(lambda run: complaints(*run), RUNS)
        faults = [
            f'Oclgrind does not say "{words}" where it should:\n{said}'
            for words, said in zip(PLANTS, planted, strict=True)
            if words not in said.lower()
        ]
        faults += [
            f"The build {flags} of width {lanes}:\n{said}"
            for (flags, lanes), said in zip(RUNS, found, strict=True)
            if said
        ]
    if faults:
        sys.exit("\n\n".join(faults))
    print(f"Oclgrind finds the planted faults, and none in {len(RUNS) * len(KERNELS)} kernels")


if __name__ == "__main__":
    if arguments := sys.argv[1:]:
        flags, lanes, plant = json.loads(arguments[0])
        fly(tuple(flags), lanes, plant)
    else:
        main()
