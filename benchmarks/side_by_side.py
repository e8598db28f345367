"""Time scenes in twinlens and in Mitsuba's LLVM back end, turn about.

Both get the scene's own depth and roulette, the box filter and every core. Loading is timed apart,
and neither's first render counts, since it compiles. The pictures must pass `compare`, and the
scene the twin comparison, or the times mean nothing.
"""

import argparse
import os
import platform
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import mitsuba as mi
import numpy as np
from stages import DATA, STAGES, write_stage

from twinlens.harness import Hardware, Strictness, Verdict, check, compare
from twinlens.harness.rendering import load_world
from twinlens.methods import Schedule

CORNELL_DEFINES = {"integrator": "path", "max_depth": "65", "resx": "256", "resy": "256"}
TWIN_PATHS = 2**13
DARK = 0.1  # Noise is relative to a pixel's value plus this share of the picture's mean.
COLUMNS = (
    "Scene",
    "Mitsuba: million paths a second",
    "twinlens",
    "Ratio",
    "Ratio of times to equal noise",
    "Loading in Mitsuba; in twinlens [s]",
    "`compare`",
    "Twins",
)

Renderer = Callable[[int], np.ndarray]  # Takes the seed.


class Source(NamedTuple):
    path: Path
    defines: dict[str, str]
    spp: int

    @property
    def changes(self) -> dict[str, object]:
        return {"film.filter": "box", "render.spp": self.spp}


def mitsuba_renderer(source: Source) -> Renderer:
    mi.file_resolver().prepend(str(source.path.parent))
    text = source.path.read_text(encoding="utf-8")
    text = re.sub(r'<rfilter\s+type="\w+"', '<rfilter type="box"', text)
    scene = mi.load_string(text, **source.defines)
    if not scene.sensors()[0].film().rfilter().is_box_filter():
        sys.exit(f"{source.path}: the film needs an <rfilter>, for the benchmark to make it a box")
    return lambda seed: np.array(mi.render(scene, spp=source.spp, seed=seed))[..., :3]


def twinlens_renderer(source: Source) -> Renderer:
    world = load_world(source.path, source.changes, source.defines)
    return Schedule(Hardware().device_tracer().load(world)).picture


def with_range(values: np.ndarray) -> str:
    return f"{np.median(values):.3g} ({values.min():.3g} to {values.max():.3g})"


def noise_of(pictures: np.ndarray) -> np.ndarray:
    """Each picture's mean relative squared error, but for one factor: shape (side, round)."""
    mean = pictures.mean(axis=(0, 1))
    error = (pictures - pictures.mean(axis=1, keepdims=True)) / (mean + DARK * mean.mean())
    return (error**2).mean(axis=(2, 3, 4))


def contest(source: Source, rounds: int, clock: Callable[[], float]) -> tuple[list[str], bool]:
    """A row of the table but for its name, and whether the pictures and the twins agree."""

    def timed(function: Callable, argument: object) -> tuple:
        began = clock()
        return function(argument), clock() - began

    loaded = [timed(load, source) for load in (mitsuba_renderer, twinlens_renderer)]
    turns = [[timed(renderer, seed) for renderer, _ in loaded] for seed in range(rounds + 1)]
    pictures, seconds = (
        np.array([[turn[side][part] for turn in turns[1:]] for side in (0, 1)]) for part in (0, 1)
    )
    speeds = pictures[0, 0, ..., 0].size * source.spp / seconds / 1e6
    cost = seconds * noise_of(pictures)

    strictness = Strictness().for_one_of(2 * len(STAGES))  # A scene may get a second look.
    compared = compare(*pictures[::-1], strictness=strictness, metrics=False)
    if compared.verdict == Verdict.INCONCLUSIVE:
        more = [[renderer(rounds + 1 + k) for k in range(2 * rounds)] for renderer, _ in loaded]
        compared = compare(*np.hstack([pictures, more])[::-1], strictness=strictness, metrics=False)
    verdicts = (
        compared,
        check([source.path], paths=TWIN_PATHS, changes=source.changes, defines=source.defines),
    )
    return [
        *map(with_range, (*speeds, speeds[1] / speeds[0], cost[0] / cost[1])),
        "; ".join(f"{loading:.2f}" for _, loading in loaded),
        *(one.verdict for one in verdicts),
    ], all(one.verdict == Verdict.PASS for one in verdicts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scenes", nargs="*", help=f"XML files, or of {', '.join(STAGES)}; default: all of those")
    add("-D", dest="defines", action="append", default=[], metavar="NAME=VALUE")
    add("--spp", type=int, default=32)
    add("--rounds", type=int, default=8, choices=range(2, 100), metavar="N")
    add("--data", type=Path, default=DATA, help="holds cornell-box/scene.xml and spot/")
    add("--cpu-time", action="store_true", help="for a busy machine; speeds are then per core")
    options = parser.parse_args()
    defines = dict(text.split("=", 1) for text in options.defines)
    clock = time.process_time if options.cpu_time else time.perf_counter

    mi.set_variant("llvm_ad_rgb")
    device = Hardware().device_tracer().device
    print(f"{device.name}, {platform.machine()}, {os.cpu_count()} cores; Mitsuba {mi.__version__}")
    print(f"{options.spp} samples a pixel; the median and range of {options.rounds} rounds\n")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    disputed = []
    for name in options.scenes or (["cornell-box"] if defines else STAGES):
        with TemporaryDirectory() as folder:
            try:
                path = write_stage(name, Path(folder), options.data) if name in STAGES else name
            except FileNotFoundError as error:
                print(f"| {name} | skipped: there is no {error.filename} |")
                continue
            own = CORNELL_DEFINES if name == "cornell-box" else {}
            source = Source(Path(path), own | defines, options.spp)
            row, agrees = contest(source, options.rounds, clock)
        print(f"| {name} | {' | '.join(row)} |", flush=True)
        disputed += [name] * (not agrees)
    if disputed:
        sys.exit(f"the pictures of {', '.join(disputed)} are not shown to be the same")


if __name__ == "__main__":
    main()
