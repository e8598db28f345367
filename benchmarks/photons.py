"""The photon map's figures: its error against closed forms, its noise, and a large ray file.

The pictures in docs/pictures that show them are drawn here too.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from twinlens.harness import rays, render, write_image

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "docs" / "pictures"
SLAB = ROOT / "cases/suite/floor_under_glass/scene.toml"
PRISM = ROOT / "examples/prism-floor.toml"

POINT = {"lights.0": {"kind": "point", "position": [0, 1.5, 0]}}
FLOORS = {  # Changes to the scene, its [render] table, and the right value.
    "sun, 3 bounces": ({}, {"max_bounces": 3}, 0.065190),
    "sun, all bounces": ({}, {}, 0.092886),
    "point, 3 bounces": (POINT, {"max_bounces": 3}, 0.036669),
}
SAMPLES, SEEDS = (4, 16, 64, 256), range(8)


def floors() -> None:
    """The floor under glass with no [render] key set but the bounces, samples and seed."""
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, (changes, settings, right) in FLOORS.items():
        errors = []
        for spp in SAMPLES:
            tables = [changes | {"render": settings | {"spp": spp, "seed": seed}} for seed in SEEDS]
            results = [render(SLAB, changes=table) for table in tables]
            off = 100 * np.array(
                [one.picture.mean(dtype=np.float64) / right - 1 for one in results]
            )
            errors.append(np.sqrt(np.mean(off**2)))
            seconds = np.median([one.seconds for one in results])
            spread = f"{errors[-1]:.2f}% rms, {abs(off).max():.2f}% at worst"
            print(f"{name}, {spp} spp: {spread}, {seconds:.1f} s")
        axes.loglog(SAMPLES, errors, "o-", label=name)
    axes.axhline(1, color="grey", linewidth=0.8)
    axes.set_xticks(SAMPLES, map(str, SAMPLES))
    axes.set_xticks([], minor=True)
    axes.set_yticks([0.05, 0.1, 0.2, 0.5, 1], ["0.05", "0.1", "0.2", "0.5", "1"])
    axes.set(xlabel="samples a pixel (default 64)", ylabel=f"rms error over {len(SEEDS)} seeds [%]")
    axes.legend()
    figure.savefig(PICTURES / "photon-error.png", dpi=110)


def prism() -> None:
    """Two renders of about 10 s differ by sqrt(2) times the noise of one."""
    render(PRISM, changes={"render.spp": 4})
    spp = 4 * int(9.7 / render(PRISM, changes={"render.spp": 128}).seconds * 32)
    a, b = (render(PRISM, changes={"render.spp": spp, "render.seed": seed}) for seed in (0, 1))
    path = render(PRISM, changes={"render.spp": spp, "render.method": "path"}).picture
    mean = (a.picture + b.picture) / 2
    floor = (mean[..., 0] > 1.6 * mean[..., 2]) & (path[..., 0] < 0.1 * mean[..., 0])
    floor &= mean[..., 0] > 0.25 * np.median(mean[floor][:, 0])  # Not the ground that it tints.
    noise = np.sqrt(np.mean(((a.picture - b.picture)[floor] / mean[floor]) ** 2) / 2)
    print(f"prism: {noise:.2%} noise on {floor.sum():,} floor pixels, {spp} spp, {a.seconds:.1f} s")
    write_image(PICTURES / "prism-floor.png", np.hstack([path, a.picture]))


def ray_file(count: int = 20_000_000) -> None:
    """Whole processes, on a TM-25 file of a Lambertian point that lights the prism."""
    with tempfile.TemporaryDirectory() as folder:
        table, file = Path(folder, "rays.npy"), Path(folder, "rays.tm25ray")
        rows = np.lib.format.open_memmap(table, "w+", np.float32, (count, 7))
        rng = np.random.default_rng(seed=0)
        for part in np.array_split(rows, 40):
            u, turn = rng.random((2, len(part)))
            way = np.sqrt(u) * np.exp(2j * np.pi * turn)
            part[:, 3:] = np.column_stack([way.real, way.imag, np.sqrt(1 - u), 0 * u + 150 / count])
        rows.flush()
        del rows, part
        rays(table, output=file)

        light = (
            f"lights.0={{kind='ray_file', file='{file}', position=[2.2,2.8,0.3], axis=[-1,-1,0]}}"
        )
        lens = ["--set", light, "--set", "camera.aperture_radius=0.02"]
        for arguments in (["rays", file], ["render", PRISM, "-o", f"{folder}/a.png", *lens]):
            began = time.perf_counter()
            command = [sys.executable, "-c", MEASURED, *map(str, arguments)]
            peak = int(subprocess.run(command, capture_output=True, check=True).stdout.split()[-2])
            extra = (1024 * peak - file.stat().st_size) / 1e6
            seconds = time.perf_counter() - began
            print(f"{arguments[0]}: {seconds:.1f} s, {extra:.0f} MB beyond the file's size")


# Runs the command, then prints the most memory that it held, mapped files included. Linux only.
MEASURED = """
from twinlens.cli.main import main
assert main() == 0
print(*(line for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""

if __name__ == "__main__":
    parts = {"floors": floors, "prism": prism, "ray-file": ray_file}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
