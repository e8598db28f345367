"""The twin comparison: the device's paths against the reference's, on the same random numbers."""

from dataclasses import dataclass

import numpy as np

from ..gpu.tracer import DeviceTracer, DeviceWorld
from ..methods import Schedule
from ..reference.film import ReferenceTracer, ReferenceWorld
from ..reference.tracing import Walker, quietly, walker_for
from ..reference.vectors import length
from ..scene.flights import Flight
from ..scene.records import EVENT_BITS, Event, PathIds, PathResults, Paths
from ..scene.slots import PathKind
from ..scene.world import SKY_PRIMITIVE, World
from .films import film_fault
from .measurements import Verdict
from .shaking import ROUNDING
from .steps import Fault, Replay

CLOSE = 2.0**-15  # A camera path that took the same events and is this near needs no more proof.
FAINT = 2.0**-30  # Radiance below this share of the mean counts as none.
WITNESSES = 128  # Camera paths that are replayed however well they agree.
PATHS_AT_ONCE = 2**12  # In one replay.

# A light path's value does not say where its light went, so each is replayed. They number this
# share of the camera paths.
LIGHT_SHARE = 1 / 8

# A sum of errors with even signs passes this many times its root sum of squares with a chance
# below 2 exp(-z^2 / 2) = 1e-9, whatever their sizes (Hoeffding's inequality).
MAX_Z_SCORE = 6.5


@dataclass(frozen=True)
class TwinResult:
    """Of one flight."""

    kind: str  # "camera", "light", "photon", "later_photon" or "ray"
    paths: int
    pixels: int  # How many pixels, or numbers of light paths, those come from.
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


@quietly
def compare_twins(
    device: DeviceTracer, reference: ReferenceTracer, world: World, seed: int, count: int
) -> list[TwinResult]:
    """Compare every flight of a picture's first and last pass, with up to `count` camera paths.

    Both tracers gather from the device's photons, which are compared as paths of their own. So one
    photon that rounding sends elsewhere does not part every path that passes by.
    """
    loaded, twin = device.load(world), reference.load(world)
    schedule = Schedule(loaded)
    passes = sorted({0, schedule.passes - 1})
    results = []
    for flight in (flight for pass_ in passes for flight in schedule.flights(seed, pass_)):
        share = 1 if flight.kind == PathKind.CAMERA else LIGHT_SHARE
        ids = spread_of_paths(flight, max(int(count * share / len(passes)), WITNESSES))
        results.append(compare_flight(loaded, twin, flight, ids))
    return results


def spread_of_paths(flight: Flight, count: int) -> PathIds:
    """All of a flight's paths, or `count` of them drawn evenly from its pixels and samples."""
    total, rng = flight.count * len(flight.samples), np.random.default_rng(flight.seed)
    sample, pixel = np.divmod(
        np.sort(rng.choice(total, min(count, total), replace=False)), flight.count
    )
    return PathIds(pixel, flight.samples.start + sample)


def compare_flight(
    loaded: DeviceWorld, twin: ReferenceWorld, flight: Flight, ids: PathIds
) -> TwinResult:
    """Trace these paths with both tracers, and account for every difference."""
    walker = walker_for(twin.geometry, flight)
    results, twin_results = loaded.trace(flight, ids), twin.trace(walker, ids)
    ours, right = (np.hstack([one.radiance, one.extra]) for one in (results, twin_results))

    faint = FAINT * float(right.mean()) + float(np.finfo(np.float32).tiny)
    error = (abs(ours - right) / (right + faint / CLOSE)).max(axis=1)
    parted = results.event_hash != twin_results.event_hash
    doubtful = parted | ~(error <= CLOSE) | (flight.kind != PathKind.CAMERA)
    doubtful[:: -(-len(ids) // WITNESSES)] = True

    faults = []
    if broken := np.count_nonzero(~np.isfinite(ours + right).all(axis=1)):
        faults.append(f"{broken} paths are NaN or infinite")
    step_fault, lift_share = _replay(loaded, walker, ids[doubtful], results[doubtful], faint)
    faults += filter(None, [step_fault, film_fault(loaded, flight, ids.pixel)])

    difference = (ours - right).sum(axis=1) / (right.sum() + faint)
    bias = float(difference.sum())
    tolerance = MAX_Z_SCORE * float(np.linalg.norm(difference)) + CLOSE / 2 + 4 * lift_share
    if abs(bias) > tolerance:
        way = "bright" if bias > 0 else "dark"
        faults.insert(
            0, f"the device is {abs(bias):.4%} too {way}; rounding allows {tolerance:.4%}"
        )

    errors = error[~parted & right.any(axis=1)]
    median, p99 = np.quantile(errors, [0.5, 0.99]) if errors.size else (0.0, 0.0)
    return TwinResult(
        kind=flight.kind.name.lower(),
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
    loaded: DeviceWorld, walker: Walker, ids: PathIds, ours: PathResults, faint: float
) -> tuple[str | None, float]:
    """The first fault among these paths' steps, and their `_lift_share`."""
    flight, shares = walker.flight, []
    for start in range(0, len(ids), PATHS_AT_ONCE):
        some, results = ids[start : start + PATHS_AT_ONCE], ours[start : start + PATHS_AT_ONCE]
        steps = np.clip(results.steps, 0, flight.max_bounces + 1)
        again, log = loaded.log(flight, some, steps + 1)
        last = log[np.cumsum(steps + 1) - 1]
        repeated = (again.event_hash == results.event_hash) & ~last.have(Event.SURVIVED)
        logged, reported = ([one.radiance, one.extra] for one in (last, results))
        if not (repeated.all() and np.array_equal(logged, reported, equal_nan=True)):
            return "the device's results are not those of the paths that it logs", 0.0
        shares.append(_lift_share(log))
        if fault := Replay(walker, some, steps, log, faint).first_fault():
            return _describe(fault, flight, loaded.world), shares[0]
    return None, float(np.mean(shares))


def _describe(fault: Fault, flight: Flight, world: World) -> str:
    y, x = divmod(fault.pixel, world.view.width)
    path = f"pixel {x},{y} sample {fault.sample}"
    if flight.kind != PathKind.CAMERA:
        path = f"{flight.kind.name.lower()} path {fault.pixel} pass {fault.sample}"
    return f"rounding does not account for the {fault.stage} at {path} bounce {fault.bounce}"


def _lift_share(log: Paths) -> float:
    """How far float32 has to lift a ray off its surface, as a share of a typical ray's length.

    Rounding has no sign, but the lift has. Light between two points goes as two cosines over the
    distance squared, so it moves by about four times this share.
    """
    rows = np.flatnonzero((log.event >> EVENT_BITS != SKY_PRIMITIVE) & (log.bounces > 0))
    shares = length(log.origin[rows]) / length(log.origin[rows] - log.origin[rows - 1])
    shares = shares[np.isfinite(shares)]
    return ROUNDING * float(np.median(shares)) if shares.size else 0.0
