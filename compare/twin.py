"""The twin comparison: the device's paths against the reference's, on the same random numbers."""

from dataclasses import dataclass

import numpy as np

from ..gpu.film import SAMPLES_PER_TASK, DeviceTracer, DeviceWorld
from ..reference.film import ReferenceTracer, prepare, quietly
from ..reference.geometry import Geometry
from ..reference.vectors import largest, length
from ..scene.arrays import FloatArray, IntArray
from ..scene.records import EVENT_BITS, Event, PathIds, PathResults, Paths
from ..scene.world import SKY_PRIMITIVE, World
from .measurements import Verdict
from .steps import ROUNDING, Replay

CLOSE = 2.0**-15  # A path that took the same events and is this near needs no more proof.
FAINT = 2.0**-30  # Radiance below this share of the mean counts as none.
WITNESSES = 128  # Paths that are replayed however well they agree.
PATHS_AT_ONCE = 2**12  # In one replay.
FILM_PATHS = 2**16  # Paths whose sums are checked.

# A sum of errors with even signs passes this many times its root sum of squares with a chance
# below 2 exp(-z^2 / 2) = 1e-9, whatever their sizes (Hoeffding's inequality).
MAX_Z_SCORE = 6.5


@dataclass(frozen=True)
class TwinResult:
    paths: int
    pixels: int  # How many pixels those paths come from.
    parted: int  # Paths that took other events on the device.
    replayed: int  # Paths redone step by step.
    median_error: float  # Relative, among lit paths that did not part.
    p99_error: float
    bias: float  # The device's sum over the reference's, less 1.
    bias_tolerance: float
    faults: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAIL if self.faults else Verdict.PASS


def spread_of_paths(world: World, seed: int, count: int) -> PathIds:
    """All of a picture's paths, or `count` of them drawn evenly from its pixels and samples."""
    pixels = world.view.width * world.view.height
    total = pixels * world.settings.spp
    index = np.sort(np.random.default_rng(seed).choice(total, min(count, total), replace=False))
    return PathIds(pixel=index % pixels, sample=index // pixels)


@quietly
def compare_twins(
    device: DeviceTracer, reference: ReferenceTracer, world: World, seed: int, count: int
) -> TwinResult:
    """Trace up to `count` paths with both tracers, and account for every difference."""
    ids = spread_of_paths(world, seed, count)
    loaded, geometry = device.load(world), prepare(world)
    ours, right = loaded.trace(seed, ids), reference.trace(geometry, seed, ids)

    mean = float(right.radiance.mean())
    faint = FAINT * mean + float(np.finfo(np.float32).tiny)
    error = largest(abs(ours.radiance - right.radiance) / (right.radiance + faint / CLOSE))
    parted = ours.event_hash != right.event_hash
    doubtful = parted | ~(error <= CLOSE)
    doubtful[:: -(-len(ids) // WITNESSES)] = True

    faults = []
    if broken := np.count_nonzero(~np.isfinite(ours.radiance + right.radiance).all(axis=1)):
        faults.append(f"{broken} paths are NaN or infinite")
    step_fault, lift_share = _replay(loaded, geometry, seed, ids[doubtful], ours[doubtful], faint)
    faults += filter(None, [step_fault, _check_film(loaded, seed, ids.pixel)])

    difference = (ours.radiance - right.radiance).mean(axis=1) / ((mean + faint) * len(ids))
    bias = float(difference.sum())
    tolerance = MAX_Z_SCORE * float(np.linalg.norm(difference)) + CLOSE / 2 + 4 * lift_share
    if abs(bias) > tolerance:
        way = "bright" if bias > 0 else "dark"
        faults.insert(
            0, f"the device is {abs(bias):.4%} too {way}; rounding allows {tolerance:.4%}"
        )

    errors = error[~parted & (largest(right.radiance) > 0)]
    median, p99 = np.quantile(errors, [0.5, 0.99]) if errors.size else (0.0, 0.0)
    return TwinResult(
        paths=len(ids),
        pixels=len(np.unique(ids.pixel)),
        parted=int(parted.sum()),
        replayed=int(doubtful.sum()),
        median_error=float(median),
        p99_error=float(p99),
        bias=bias,
        bias_tolerance=tolerance,
        faults=tuple(faults),
    )


def _replay(
    loaded: DeviceWorld,
    geometry: Geometry,
    seed: int,
    ids: PathIds,
    ours: PathResults,
    faint: float,
) -> tuple[str | None, float]:
    """The first fault among these paths' steps, and their `_lift_share`."""
    shares = []
    for start in range(0, len(ids), PATHS_AT_ONCE):
        some, results = ids[start : start + PATHS_AT_ONCE], ours[start : start + PATHS_AT_ONCE]
        steps = np.clip(results.steps, 0, geometry.world.settings.max_bounces + 1)
        again, log = loaded.log(seed, some, steps + 1)
        last = log[np.cumsum(steps + 1) - 1]
        repeated = (again.event_hash == results.event_hash) & (last.event & Event.SURVIVED == 0)
        if not (repeated.all() and np.array_equal(last.radiance, results.radiance, equal_nan=True)):
            return "the device's results are not those of the paths that it logs", 0.0
        shares.append(_lift_share(log))
        if fault := Replay(geometry, seed, some, steps, log, faint).first_fault():
            place = f"pixel {fault.x},{fault.y} sample {fault.sample} bounce {fault.bounce}"
            return f"rounding does not account for the {fault.stage} at {place}", shares[0]
    return None, float(np.mean(shares))


def _lift_share(log: Paths) -> float:
    """How far float32 has to lift a ray off its surface, as a share of a typical ray's length.

    Rounding has no sign, but the lift has. Light between two points goes as two cosines over the
    distance squared, so it moves by about four times this share.
    """
    rows = np.flatnonzero(log.event >> EVENT_BITS != SKY_PRIMITIVE)
    shares = length(log.origin[rows]) / length(log.origin[rows] - log.origin[rows - 1])
    shares = shares[np.isfinite(shares)]
    return ROUNDING * float(np.median(shares)) if shares.size else 0.0


def _check_film(loaded: DeviceWorld, seed: int, pixels: IntArray) -> str | None:
    """Pixels, summed as a render sums them, must be the means of their paths."""
    spp = min(loaded.world.settings.spp, FILM_PATHS // 16)
    pixels = pixels[:: -(-len(pixels) * spp // min(FILM_PATHS, 16 * len(pixels)))]
    ids = PathIds(np.repeat(pixels, spp), np.tile(np.arange(spp), len(pixels)))
    means: FloatArray = loaded.trace(seed, ids).radiance.reshape(-1, spp, 3).mean(axis=1)
    rendered = loaded.pixel_means(seed, pixels, spp)
    if np.allclose(rendered, means, rtol=SAMPLES_PER_TASK * 2.0**-24, atol=0, equal_nan=True):
        return None
    return "the device's pixels are not the means of their paths"
