"""Holding a picture to a stored baseline or to a second build, and storing a baseline."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..cases.results import CaseResult, Exhibit
from ..compare import Finding, Strictness, Verdict
from ..compare.pictures import Comparison, compare_pictures
from ..compare.pictures.design import ALIKE
from ..compare.pictures.sides import UnfitError
from ..images import ImageError
from ..images.files import check_place
from .baseline_files import read_baseline, write_baseline
from .batches import BATCHES, CELLS, Batches, Gatherer, Renders
from .comparing import Compared

MOST_SEEDS = 256  # By default.
GROWTH, MOST_LOOKS = 4, 3
# A baseline is the same whichever tests run with it. With half the degrees of freedom, this rate
# gives the limits that one test among 50 has.
PLANNED_ALPHA = 1e-4
MOST_CLIPPED = 0.5  # The largest share of the cells that may be left out.
PLACED_CAUSES = ("shift", "blur", "missing")  # Their words count pixels.


@dataclass(frozen=True)
class Subject:
    """A picture that can be rendered under any seed."""

    name: str
    renders: Renders
    seeds: Sequence[int]  # All that it may use. Just one if the seed has no effect.
    spp: int | None = None

    def counts(self, first: int, growth: int) -> list[int]:
        """Growing numbers of seeds, up to all that fill whole batches."""
        batches = min(len(self.seeds), BATCHES)
        most = len(self.seeds) // batches
        count = math.ceil(first / batches)
        return sorted(
            {batches * min(count * growth**k, most) for k in range(most.bit_length() + 1)}
        )


def store_baseline(subject: Subject, file: Path, strictness: Strictness) -> CaseResult:
    """With as many seeds as a later run needs for a verdict. Unfit pictures fail, unstored."""
    began = time.perf_counter()
    check_place(file)
    gatherer = Gatherer(subject.renders, subject.seeds, subject.spp)
    try:
        for count in subject.counts(1, 2):
            baseline = gatherer.up_to(count)
            if (halves := _halves(baseline, strictness)).verdict == Verdict.PASS:
                break
    except UnfitError as error:
        return _failed(subject, began, error.finding, str(error), f"nothing was stored in {file}")
    write_baseline(file, baseline)

    verdict, notes = Verdict.PASS, [f"stored {file}, from {_seeds(baseline)}"]
    if len(baseline.means) < min(count, BATCHES):
        notes.append("every seed gave the same picture, so it is stored as having no noise")
    if halves.verdict != Verdict.PASS:
        verdict = Verdict.INCONCLUSIVE
        notes.append("it is too noisy to give a verdict on other random numbers than its own")
    finding = Finding("baselines stored", verdict, 1, 1, 0, more_samples=_shortfall(halves) or None)
    labels = ("half of its seeds", "the other half") if len(baseline.means) > 1 else ("stored",) * 2
    exhibits = _exhibits("The new baseline", labels, halves, baseline.cell)
    seconds = time.perf_counter() - began
    return CaseResult(subject.name, (finding,), (), seconds, exhibits=exhibits, notes=tuple(notes))


def judge_by_baseline(
    subject: Subject, file: Path, strictness: Strictness, remedy: str
) -> CaseResult:
    """A baseline that is missing or cannot be read fails. `remedy` says how to store one."""
    began = time.perf_counter()
    try:
        baseline = read_baseline(file)
    except ImageError as error:
        line = str(error) if file.exists() else f"there is no baseline {file}; {remedy}"
        return _failed(subject, began, Finding("baselines read", Verdict.FAIL, 0, 1, 0), line)
    # With the baseline's own number of seeds, an unchanged renderer repeats it exactly.
    looks = subject.counts(len(baseline.seeds) if len(baseline.means) > 1 else 1, GROWTH)
    return _judge(subject, looks[:MOST_LOOKS], baseline, "baseline", strictness)


def judge_by_build(subject: Subject, other: Subject, strictness: Strictness) -> CaseResult:
    """Give both the same seeds, and the noise that they share cancels."""
    gatherer = Gatherer(other.renders, other.seeds, other.spp, cells=4 * CELLS)
    looks = max(subject, other, key=lambda one: len(one.seeds)).counts(1, GROWTH)
    return _judge(subject, looks[:MOST_LOOKS], gatherer, other.name, strictness)


def _judge(
    subject: Subject,
    looks: list[int],
    held_to: Batches | Gatherer,
    label: str,
    strictness: Strictness,
) -> CaseResult:
    """The looks are fixed beforehand and share alpha, so that looking again is no second chance."""
    began, gatherer = time.perf_counter(), None
    each = strictness.for_one_of(len(looks))
    for count in looks:
        whose = f"{label}: "
        try:
            b = held_to if isinstance(held_to, Batches) else held_to.up_to(count)
            whose = ""
            gatherer = gatherer or Gatherer(subject.renders, subject.seeds, subject.spp, like=b)
            a = gatherer.up_to(count)
        except UnfitError as error:
            return _failed(subject, began, error.finding, f"{whose}{error}")
        compared = _compare(a, b, each)
        is_limited = b is held_to and _is_limited_by_b(compared, a, b)
        if compared.verdict != Verdict.INCONCLUSIVE or is_limited:
            break

    notes = [*compared.notes, *(_differences(a, b) if compared.verdict != Verdict.PASS else [])]
    if is_limited:
        notes.append("the baseline's own noise is the limit; store it anew with more samples")
    summary = Compared(**vars(compared)).summary
    notes.append(f"A is from {_seeds(a)}, and B ({label}) from {_seeds(b)}; {summary}")
    if cause := _cause(compared, b.cell):
        notes[0] = f"likely cause: {cause}"
    return CaseResult(
        subject.name,
        compared.findings,
        (),
        time.perf_counter() - began,
        exhibits=_exhibits("The mean of each side", ("this run", label), compared, b.cell),
        cause=cause,
        notes=tuple(notes),
    )


def _compare(a: Batches, b: Batches, strictness: Strictness) -> Comparison:
    """The noisier side loses more to a format's ceiling, which the cells' means do not show.

    So a failure of unequally noisy sides is tried again without the cells that clip.
    """
    compared = compare_pictures(a.sources("A"), b.sources("B"), strictness)
    if compared.verdict == Verdict.PASS or compared.noise_ratio is None:
        return compared
    ours, theirs = (side.means[..., :3].mean(axis=(0, 3)) for side in (a, b))
    clips = b.clips | (a.clips & (ours < 2 * theirs))
    seeds = len(a.seeds) / len(a.means) / (len(b.seeds) / len(b.means))  # In a batch.
    if 1 / ALIKE < compared.noise_ratio**2 * seeds < ALIKE or not clips.any():
        return compared
    line = f"{clips.mean():.0%} of the cells clip, and so depend on the noise, which has changed"
    if clips.mean() > MOST_CLIPPED:
        return replace(compared, notes=(*compared.notes, line))
    a, b = (replace(side, means=side.means * ~clips[..., None]) for side in (a, b))
    rest = compare_pictures(a.sources("A"), b.sources("B"), strictness)
    return replace(rest, pictures=compared.pictures, notes=(*rest.notes, f"left out: {line}"))


def _exhibits(
    title: str, labels: tuple[str, str], compared: Comparison, cell: int
) -> tuple[Exhibit, ...]:
    title += f", in cells of {cell} x {cell} pixels" * (cell > 1)
    return (Exhibit.of(title, labels, compared),) if compared.pictures else ()


def _halves(baseline: Batches, strictness: Strictness) -> Comparison:
    """They have sqrt(2) times its noise, and pass where two whole such sides would."""
    means = baseline.means
    if 1 < len(means) < BATCHES:  # Half of so few says less about the noise than the picture does.
        means = np.array([means[::2].mean(axis=0), means[1::2].mean(axis=0)])
    sources = replace(baseline, means=means).sources("B")
    planned = replace(strictness, alpha=PLANNED_ALPHA, sensitivity=2**0.5 * strictness.sensitivity)
    return compare_pictures(sources[::2], sources[1::2] or sources, planned)


def _shortfall(compared: Comparison) -> float:
    return max(finding.more_samples or 0 for finding in compared.findings)


def _is_limited_by_b(compared: Comparison, a: Batches, b: Batches) -> bool:
    """Whether it would be too noisy even if A had no noise."""
    if compared.verdict != Verdict.INCONCLUSIVE or compared.noise_ratio is None:
        return False
    a_over_b = compared.noise_ratio**2 * len(b.means) / len(a.means)  # The means' variances.
    return _shortfall(compared) > 1 + a_over_b


def _differences(a: Batches, b: Batches) -> list[str]:
    """What helps to read a verdict that is no pass."""
    lines = []
    if b.cell > 1:
        whole = "{} x {}".format(*b.size)
        lines.append(f"x and y count cells of {b.cell} x {b.cell} of the {whole} pixels")
    if a.storage != b.storage and (a.storage.is_coarse or b.storage.is_coarse):
        lines.append(f"A's pictures are {a.storage.name}, and B's {b.storage.name}")
    if a.spp and b.spp and a.spp != b.spp:
        lines.append(f"A has {a.spp} samples a pixel, and B {b.spp}")
    return lines


def _cause(compared: Comparison, cell: int) -> str | None:
    if not (cause := compared.cause):
        return None
    scale = f", in the picture reduced {cell} times"
    return cause.text + scale * (cell > 1 and cause.kind in PLACED_CAUSES)


def _seeds(batches: Batches) -> str:
    return f"{len(batches.seeds)} seeds" if len(batches.seeds) > 1 else "one picture"


def _failed(subject: Subject, began: float, finding: Finding, *notes: str) -> CaseResult:
    return CaseResult(subject.name, (finding,), (), time.perf_counter() - began, notes=notes)
