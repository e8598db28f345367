"""Time a render on a loopback scheduler with two workers against a plain one, and compare the bits.

Both are whole commands on the same two cores' worth of threads, with their kernels already built.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

SCENE = Path(__file__).parent.parent / "examples" / "three-balls.toml"
MOST_OVERHEAD = 0.15


def timed(options, output, tracer, spp, *more):
    """The seconds of the whole command, and of its render alone."""
    command = [sys.executable, "-m", "twinlens.cli", "render", options.scene, "-o", output]
    command += ["--tracer", tracer, "--spp", spp, "--set", f"render.method={options.method}"]
    began = time.perf_counter()
    done = subprocess.run([*map(str, [*command, *more]), "--json"], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - began, json.loads(done.stdout)["seconds"]


def samples_for(options, output, tracer):
    """As many as a plain render takes the wanted time for."""
    spp = 1
    while (took := timed(options, output, tracer, spp, "--threads", 2)[1]) < options.seconds / 8:
        spp = int(spp * min(max(options.seconds / 6 / took, 2), 32))
    return max(round(spp * options.seconds / took), 1)


def measure(options, folder, address, tracer):
    plain, spread = folder / "plain.npy", folder / "spread.npy"
    spp = samples_for(options, plain, tracer)
    here, _ = timed(options, plain, tracer, spp, "--threads", 2)
    there, _ = timed(options, spread, tracer, spp, "--threads", 1, "--scheduler", address)
    overhead, is_same = there / here - 1, plain.read_bytes() == spread.read_bytes()
    times = f"plain {here:.1f} s, cluster {there:.1f} s, overhead {overhead:+.1%}"
    print(f"{tracer}, {spp} samples: {times}, {'same' if is_same else 'OTHER'} bits", flush=True)
    return is_same and overhead < MOST_OVERHEAD


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of a plain render")
    parser.add_argument("--scene", default=SCENE)
    parser.add_argument("--method", choices=("path", "light", "auto"), default="auto")
    parser.add_argument("--tracer", choices=("gpu", "reference"), help="default: each")
    options = parser.parse_args()
    tracers = [options.tracer] if options.tracer else ["gpu", "reference"]
    with (
        TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
    ):
        address = cluster.scheduler_address
        return all([measure(options, Path(folder), address, one) for one in tracers])  # noqa: C419


if __name__ == "__main__":
    raise SystemExit(0 if main() else 1)
