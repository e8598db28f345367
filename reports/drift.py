"""Measurements that move, and cases that slow down, while every run passes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from msgspec import Struct

from ..compare.measurements import ROUNDING
from ..scene.arrays import FloatArray, IntArray
from .records import WHOLE, CaseRecord, RecordError, read_record
from .tracks import Entry, Mark, Track, Unreadable

LATEST, EARLIER = 128, 128  # Of one device's runs: so many of the last, and of the rest evenly.

# Two standard errors of 32 seeds each have 62 degrees of freedom, and noise passes six of them with
# a chance of 1e-7. That is 5e-4 over 600 measurements and 8 sizes of window.
MAX_Z_SCORE = 6.0
# Ten values of fresh noise lie in order with a chance of 2 / 10!, or 3e-4 over 600 measurements.
STEADY_STEPS = 9
JITTER = 1 / 16  # A step below this share of what rounding can do is no step.

RECENT, FEWEST_EARLIER = 3, 5  # Runs, for slowdowns.
SLOWER, NOTICEABLE = 1.3, 0.1  # A ratio, and [s].
SIGMAS_PER_MAD = 1.4826

Runs = list[tuple[Entry, CaseRecord]]  # In which one case did not fail.
Move = tuple[int, int, float, float]  # Which measurement, since which run, from what error to what.


class Drift(Struct, frozen=True):
    case: str
    measurement: str
    device: str | None
    kind: str  # "shift": early and late runs differ beyond noise. "creep": each step goes one way.
    before: float  # Measured less expected.
    after: float
    tolerance: float
    since: Mark
    until: Mark


class Slowdown(Struct, frozen=True):
    case: str
    device: str | None
    before: float  # [s]
    after: float
    since: Mark


def trends(track: Track, unreadable: list[Unreadable]) -> tuple[list[Drift], list[Slowdown]]:
    """Both are sought within one device, and never among injected bugs.

    A record whose measurements turn out to be damaged is added to `unreadable`.
    """
    devices = defaultdict(list)
    for entry in [] if track.injected else track.entries:
        for device, seen in entry.by_device.items():
            devices[device].append(seen)
    drifts: list[Drift] = []
    slowdowns: list[Slowdown] = []
    for entries in devices.values():
        earlier = entries[:-LATEST]
        some = earlier[:: len(earlier) // EARLIER + 1] + entries[-LATEST:]
        for name, runs in _runs_by_case(some, unreadable).items():
            drifts += _drifts(name, runs)
            slowdowns += _slowdown(name, runs)
    return drifts, slowdowns


def _runs_by_case(entries: list[Entry], unreadable: list[Unreadable]) -> dict[str, Runs]:
    runs = defaultdict(list)
    for entry in entries:
        try:
            for case in read_record(entry.path, WHOLE).cases:
                if not case.failed and case.device in (None, entry.record.device):
                    runs[case.name].append((entry, case))
        except RecordError as error:
            if (damaged := Unreadable(str(entry.path), str(error))) not in unreadable:
                unreadable.append(damaged)
    return runs


def _drifts(name: str, runs: Runs) -> Iterator[Drift]:
    names = runs[-1][1].measurements.name
    entries, columns = _columns(runs, names)
    measured, expected, tolerance, standard_error = columns
    errors = measured - expected
    # A measurement with no standard error says nothing of its noise but its tolerance.
    floor = np.maximum(ROUNDING * abs(expected[-1]), (standard_error[-1] == 0) * tolerance[-1] / 4)
    seeds = np.unique([str(one.record.seed or 0) for one in entries], return_inverse=True)[1]

    found = {}
    for kind, moves in [("creep", _creeps), ("shift", _shifts)]:
        for index, since, before, after in moves(errors, standard_error, floor, seeds):
            numbers = float(before), float(after), float(tolerance[-1, index])
            marks = entries[since].mark, entries[-1].mark
            device = entries[-1].record.device
            found[index] = Drift(name, names[index], device, kind, *numbers, *marks)
    yield from (found[index] for index in sorted(found))


def _columns(runs: Runs, names: list[str]) -> tuple[list[Entry], FloatArray]:
    """The runs that made just these measurements, and their columns: (4, runs, measurements)."""
    entries, rows = [], []
    for entry, case in runs:
        one = case.measurements
        if one.name == names:
            entries.append(entry)
            rows.append([one.measured, one.expected, one.tolerance, one.standard_error])
    return entries, np.array(rows, dtype=np.float64).swapaxes(0, 1)


def _shifts(
    errors: FloatArray, standard_error: FloatArray, floor: FloatArray, seeds: IntArray
) -> Iterator[Move]:
    """The first 1, 2, 4, ... runs against as many of the last."""
    for size in 2 ** np.arange((len(errors) // 2).bit_length()):
        early, late = (
            _mean_over_seeds(errors[part], standard_error[part], seeds[part])
            for part in (slice(size), slice(-size, None))
        )
        noise = np.sqrt(early[1] + late[1])
        for index in np.flatnonzero(abs(late[0] - early[0]) > MAX_Z_SCORE * noise + floor):
            yield int(index), 0, early[0][index], late[0][index]


def _mean_over_seeds(
    errors: FloatArray, standard_error: FloatArray, seeds: IntArray
) -> tuple[FloatArray, FloatArray]:
    """A mean and its variance. Runs of one seed repeat their noise, so they count as one."""
    members = np.unique(seeds)[:, None] == seeds
    by_seed = (members / members.sum(axis=1, keepdims=True)) @ errors
    variance = np.maximum((standard_error**2).mean(axis=0), by_seed.var(axis=0))
    return by_seed.mean(axis=0), variance / len(by_seed)


def _creeps(
    errors: FloatArray, standard_error: FloatArray, floor: FloatArray, seeds: IntArray
) -> Iterator[Move]:
    """Under the last run's seed, a value moves only when the code does. Its last steps agree."""
    rows = np.flatnonzero(seeds == seeds[-1])
    steps = np.diff(errors[rows], axis=0)
    moved = abs(steps) > JITTER * floor
    for index in np.flatnonzero(moved.sum(axis=0) >= STEADY_STEPS):
        places = np.flatnonzero(moved[:, index])
        streak = len(list(next(groupby(steps[places[::-1], index] > 0))[1]))
        since = rows[places[-streak]]
        before, after = errors[since, index], errors[-1, index]
        if (
            streak >= STEADY_STEPS
            and abs(after - before) > standard_error[-1, index] + floor[index]
        ):
            yield int(index), since, before, after


def _slowdown(name: str, runs: Runs) -> Iterator[Slowdown]:
    """A busy machine or a cold cache slows one run, so even the quickest recent one must be slow.

    The usual time is that of the first runs or of all earlier ones, whichever is less.
    """
    seconds = np.array([case.seconds for _, case in runs])
    earlier, recent = seconds[:-RECENT], seconds[-RECENT:]
    if len(earlier) < FEWEST_EARLIER:
        return
    before = float(min(np.median(earlier), np.median(earlier[:FEWEST_EARLIER])))
    spread = SIGMAS_PER_MAD * float(np.median(abs(np.diff(earlier)))) / np.sqrt(2)
    limit = max(SLOWER * before, before + NOTICEABLE, before + MAX_Z_SCORE * spread)
    if recent.min() > limit:
        entry = runs[np.flatnonzero(seconds <= limit)[-1] + 1][0]
        yield Slowdown(name, entry.record.device, before, float(np.median(recent)), entry.mark)
