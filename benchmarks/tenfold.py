"""Time each kind of work at a small size and at ten times that, as a command and from Python.

The command is a whole process. The function is called in this one, which has made its imports and
built its kernels.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import stages
from compare_speed import write_side
from sizes import BOX, run

from twinlens import harness

PRISM = Path(__file__).parents[1] / "examples/prism-floor.toml"


class Job(NamedTuple):
    size: str
    arguments: tuple[object, ...]
    function: Callable[[], object]


def rendering(size: str, folder: Path, scene: Path, tracer: str = "gpu", **changes: int) -> Job:
    keys = {key.replace("_", ".", 1): value for key, value in changes.items()}
    options = [f"--set={key}={value}" for key, value in keys.items()]
    output, hardware = folder / "a.exr", harness.Hardware(tracer)
    call = partial(harness.render, scene, output, changes=keys, hardware=hardware)
    return Job(size, ("render", scene, "-o", output, "--tracer", tracer, *options), call)


def shapes(folder: Path, scale: int) -> Job:
    """Loading a TOML scene of many shapes"""
    centres = np.random.default_rng(0).uniform(-1, 1, (1000 * scale, 3)).tolist()
    balls = (f'[[shapes]]\nkind = "sphere"\ncenter = {one}\nradius = 0.01\n' for one in centres)
    (folder / "balls.toml").write_text(BOX.read_text("utf-8") + "".join(balls), "utf-8")
    return rendering(f"{len(centres):,} balls", folder, folder / "balls.toml", render_spp=1)


def mesh(folder: Path, scale: int) -> Job:
    """Loading a smooth OBJ, with its tree in the cache"""
    hills = stages.hills(round(224 * scale**0.5))
    hills.export(folder / "hills.obj")
    shape = '[[shapes]]\nkind = "mesh"\nfile = "hills.obj"\nsmooth = true\nmaterial = "white"\n'
    (folder / "hills.toml").write_text(BOX.read_text("utf-8") + shape, "utf-8")
    return rendering(f"{len(hills.faces):,} triangles", folder, folder / "hills.toml")


def passes(folder: Path, scale: int) -> Job:
    """Photon passes, on the prism at 256 x 256"""
    return rendering(f"{4 * scale} passes", folder, PRISM, render_spp=16 * scale)


def photons(folder: Path, scale: int) -> Job:
    """Four photon passes"""
    count = 200_000 * scale
    return rendering(f"{count:,} photons", folder, PRISM, render_spp=16, render_photons=count)


def reference(folder: Path, scale: int) -> Job:
    """The reference, on a box at 48 x 48"""
    return rendering(f"{32 * scale} samples", folder, BOX, "reference", render_spp=32 * scale)


def compare(folder: Path, scale: int) -> Job:
    """`compare` of 8 seeds a side, with its report"""
    side, sides = round(256 * scale**0.5), [folder / "a", folder / "b"]
    rng, out = np.random.default_rng(0), folder / "out"
    for one in sides:
        write_side(one, (side, side), 8, 1.0, rng)
    call = partial(harness.compare, *sides, out=out)
    return Job(f"{side} x {side}", ("compare", *sides, "--out", out), call)


def report(folder: Path, scale: int) -> Job:
    """`check` of scenes, with its report"""
    scenes, out = [folder / f"{k}.toml" for k in range(2 * scale)], folder / "out"
    for scene in scenes:
        scene.write_bytes(BOX.read_bytes())
    call = partial(harness.check, scenes, out=out)
    return Job(f"{len(scenes)} scenes", ("check", *scenes, "--no-history", "--out", out), call)


def cell(job: Job) -> str:
    job.function()
    began = time.perf_counter()
    job.function()
    called = time.perf_counter() - began
    return f"{job.size}: {run(*job.arguments)[0]:.1f} s; {called:.2f} s"


def first_render(folder: Path, scene: Path) -> float:
    with patch.dict(os.environ, XDG_CACHE_HOME=str(folder / scene.stem)):
        return run("render", scene, "-o", folder / "a.exr", "--spp=1")[0]


def main() -> None:
    kinds = (shapes, mesh, passes, photons, reference, compare, report)
    parts = {one.__name__: one for one in kinds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    names = parser.parse_args().only
    print("| Work | Small: command; Python | Ten times as large |\n|---|---|---|")
    with TemporaryDirectory() as root:
        for name in names:
            jobs = (parts[name](Path(root), scale) for scale in (1, 10))
            print(f"| {parts[name].__doc__} | {' | '.join(map(cell, jobs))} |", flush=True)
        for scene in (BOX, PRISM, stages.write_stage("rough-metal", Path(root))):
            seconds = first_render(Path(root), scene)
            print(f"| A first `render` of {scene.stem}, with empty caches | {seconds:.1f} s | |")


if __name__ == "__main__":
    main()
