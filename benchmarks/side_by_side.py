"""Time one Mitsuba scene in twinlens and in Mitsuba's LLVM back end, turn about.

Both get the scene's own depth and roulette, the box filter and every core. Neither's first render
counts, since it compiles. The two must agree on the picture's mean, or the times mean nothing.
"""

import argparse
import os
import platform
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import mitsuba as mi
import numpy as np

from twinlens.harness import Hardware, change, load_scene, render

CORNELL_BOX = Path(__file__).parents[2] / "shared/data/cornell-box/scene.xml"
CORNELL_DEFINES = ["integrator=path", "max_depth=65", "resx=256", "resy=256"]
MAX_Z_SCORE = 6

Renderer = Callable[[int, int], np.ndarray]  # Takes spp and seed.


def mitsuba_renderer(path: Path, defines: dict[str, str]) -> Renderer:
    mi.set_variant("llvm_ad_rgb")
    mi.file_resolver().append(str(path.parent))
    text = re.sub(r'<rfilter\s+type="\w+"', '<rfilter type="box"', path.read_text(encoding="utf-8"))
    scene = mi.load_string(text, **defines)
    if not scene.sensors()[0].film().rfilter().is_box_filter():
        sys.exit(f"{path}: the film needs an <rfilter>, for the benchmark to make it a box")
    return lambda spp, seed: np.array(mi.render(scene, spp=spp, seed=seed))[..., :3]


def twinlens_renderer(path: Path, defines: dict[str, str], hardware: Hardware) -> Renderer:
    scene = load_scene(path, {"film.filter": "box"}, defines)

    def run(spp: int, seed: int) -> np.ndarray:
        changed = change(scene, {"render.spp": spp, "render.seed": seed})
        return render(changed, hardware=hardware).picture

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", type=Path, default=CORNELL_BOX)
    parser.add_argument("-D", dest="defines", action="append", metavar="NAME=VALUE")
    parser.add_argument("--spp", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    texts = options.defines or (CORNELL_DEFINES if options.scene == CORNELL_BOX else [])
    source = options.scene, dict(text.split("=", 1) for text in texts)

    few = max(options.spp // 16, 1)
    contestants = {
        f"Mitsuba {mi.__version__} llvm_ad_rgb": (mitsuba_renderer(*source), options.spp),
        "twinlens OpenCL": (twinlens_renderer(*source, Hardware()), options.spp),
        "twinlens reference": (twinlens_renderer(*source, Hardware("reference")), few),
    }
    speeds = {name: [] for name in contestants}
    means = {name: [] for name in contestants}
    for seed in range(options.rounds + 1):
        for name, (renderer, spp) in contestants.items():
            began = time.perf_counter()
            picture = renderer(spp, seed)
            speeds[name].append(picture[..., 0].size * spp / (time.perf_counter() - began) / 1e6)
            means[name].append(picture.mean(dtype=np.float64))

    print(f"{picture.shape[1]} x {picture.shape[0]}, {platform.machine()}, {os.cpu_count()} cores")
    print(
        "| Renderer | Samples | Million paths a second | Range | Ratio | Mean |\n"
        + "|---" * 6
        + "|"
    )
    peer = next(iter(contestants))
    for name, (_, spp) in contestants.items():
        warm = speeds[name][1:]
        ratio = statistics.median(warm) / statistics.median(speeds[peer][1:])
        figures = (
            f"{statistics.median(warm):.3g} | {min(warm):.3g} to {max(warm):.3g} | {ratio:.2f}"
        )
        print(f"| {name} | {spp} | {figures} | {np.mean(means[name]):.5f} |")

    for name in contestants:
        variance = np.var(means[name], ddof=1) + np.var(means[peer], ddof=1)
        error = np.sqrt(variance / len(means[peer]))
        if abs(np.mean(means[name]) - np.mean(means[peer])) > MAX_Z_SCORE * error:
            sys.exit(f"{name} and {peer} do not render the same picture")


if __name__ == "__main__":
    main()
