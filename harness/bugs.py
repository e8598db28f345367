"""Switching one bug back on, to see what it does and what catches it."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..cases import Bench, Case, CaseError, CaseResult, find_cases, judge_case
from ..cases.bench import SEEDS
from ..cases.catalogue import CASE_FILE, SUITE, blaming
from ..cases.injection import patched_files
from ..cases.known_bugs import BUG_FILE, Bug, find_bug
from ..cases.results import Exhibit
from ..cases.signatures import evidence_of, presence
from ..compare import Strictness, Verdict
from ..compare.metrics import exposure_for, measure_metrics
from ..compare.twin import CLOSE
from ..gpu import DeviceTracer
from ..images.files import Picture, check_writable
from ..methods import Schedule
from ..reports.run import Run
from ..reports.writing import check_folder, write_report
from ..scene import Scene
from ..scene.arrays import FloatArray
from ..scene.world import World
from .hardware import Hardware, describe
from .isolation import TIME_LIMIT, Isolated, has_stopped
from .proving import proven_tracer
from .workers import refuse_cluster

SIDE_BY_SIDE = "side-by-side.png"
SHOWN_SIZE = 384  # Small pictures are enlarged to about this [pixels].


class Sketch(Bench):
    """Finds the scenes that a case makes, at the cost of one picture of each."""

    def sample(
        self, scene: Scene | Callable[[int], Scene], statistic: Callable[[FloatArray], ArrayLike]
    ) -> FloatArray:
        first = scene if isinstance(scene, Scene) else scene(self.seed * SEEDS)
        return np.array([statistic(self.picture(first))] * SEEDS)


@dataclass(frozen=True)
class Reproduction:
    bug: Bug
    run: Run  # Of its case, with the bug in.
    fails_anyway: tuple[str, ...]  # Measurements of a user's case that fail without the bug too.

    @property
    def result(self) -> CaseResult:
        return self.run.results[0]

    @property
    def caught(self) -> bool:
        return self.result.verdict == Verdict.FAIL and not self.fails_anyway

    @property
    def fits(self) -> bool | None:
        """Whether the failures fit the bug's signature. None if that says nothing of this case."""
        return presence(self.bug, evidence_of(self.run.results))

    def as_dict(self) -> dict[str, Any]:
        return self.run.as_dict() | {
            "verdict": Verdict.PASS if self.caught else Verdict.FAIL,
            "bug": self.bug.model_dump(mode="json"),
            "caught": self.caught,
            "signature_fits": self.fits,
            "fails_anyway": self.fails_anyway,
        }


def reproduce(
    bug: str | Path,
    *,
    seed: int | None = None,
    hardware: Hardware = Hardware(),
    out: str | Path | None = None,
    time_limit: float = TIME_LIMIT,
) -> Reproduction:
    """Check a bug's case with the bug in, and render the scene that shows it best both ways.

    Args:
        bug: A name from the catalogue, or a bug's folder.
        seed: Other random numbers than the case's own.
        hardware: What the device tracer runs on.
        out: A folder for the report, and for a picture with right on the left and wrong beside it.
        time_limit: The case counts as hung after this long [s].
    """
    began, started, found = time.perf_counter(), datetime.now(UTC), find_bug(bug)
    case = _case_of(found)
    refuse_cluster(hardware, "bugs reproduce")
    refuse_early([found], hardware, out)
    with (
        ThreadPoolExecutor(1) as waiter,
        Isolated(found, seed, Strictness(), hardware, time_limit) as isolated,
        TemporaryDirectory(prefix="twinlens-", ignore_cleanup_errors=True) as scratch,
    ):
        built, checked = waiter.submit(isolated.build), waiter.submit(isolated.check, case)
        right = hardware.device_tracer()
        assert right
        fails_anyway = _fails_anyway(case, right, hardware, seed or 0)
        bench = Sketch(case.folder, right, Path(scratch), seed or 0)
        with blaming(case.folder / CASE_FILE):
            list(case.measure(bench))
        built.result()
        result = checked.result()
        if bench.usage.worlds and not has_stopped(result):
            wrong = hardware.device_tracer(found.folder)
            assert wrong
            exhibit = _exhibit(found, bench.usage.worlds, wrong, hardware)
            result = replace(result, exhibits=(exhibit, *result.exhibits))

    run = Run(
        (result,),
        describe(right),
        time.perf_counter() - began,
        title=f"bugs reproduce {found.name}",
        seed=seed,
        injected=(found.name,),
        started=started,
    )
    if out is not None:
        both = result.exhibits[0].pictures if result.exhibits else None
        write_report(run, out, pictures={SIDE_BY_SIDE: _side_by_side(*both)} if both else None)
    return Reproduction(found, run, fails_anyway)


def refuse_early(bugs: list[Bug], hardware: Hardware, out: str | Path | None) -> None:
    """Raise now what would otherwise look like a bug's doing, or come after a long run."""
    if hardware.tracer == "reference":
        hardware.device_tracer([bug.folder for bug in bugs])
    for bug in bugs:
        patched_files([bug])
    if out is not None:
        check_folder(out)
        check_writable(Path(out, SIDE_BY_SIDE))


def _case_of(bug: Bug) -> Case:
    if bug.harmless:
        raise CaseError(
            f"{bug.name} is harmless, so no case shows it; try `bugs matrix {bug.name}`"
        )
    cases = find_cases(bug.case_target) if bug.case else []
    if len(cases) != 1:
        raise CaseError(f'{bug.folder / BUG_FILE}: "case" must name the one case that shows it')
    return cases[0]


def _fails_anyway(
    case: Case, right: DeviceTracer, hardware: Hardware, seed: int
) -> tuple[str, ...]:
    if case.folder.parent == SUITE:  # `check` shows that these pass, and running them takes time.
        return ()
    result = judge_case(case, right, hardware.reference_tracer(), seed, Strictness())
    return tuple(evidence_of([result])[case.name])


def _exhibit(
    bug: Bug, worlds: list[tuple[World, int]], injected: DeviceTracer, hardware: Hardware
) -> Exhibit:
    """The scene in which wrong and right differ most. They share their random numbers."""

    def pair(world: World, seed: int) -> list[Picture]:
        proven = proven_tracer(hardware, world).tracer
        assert proven
        return [Schedule(tracer.load(world)).picture(seed) for tracer in (injected, proven)]

    pairs = (pair(*one) for one in worlds)
    wrong, right = max(pairs, key=lambda pair: _difference(*pair))
    rounding = CLOSE * (right.mean(axis=-1) + right.mean()) + np.finfo(np.float32).tiny
    significance = np.nan_to_num((wrong - right).mean(axis=-1) / rounding, nan=np.inf)
    labels = f"with {bug.name}", "without it"
    return Exhibit(bug.title, labels, (wrong, right), measure_metrics(wrong, right), significance)


def _difference(wrong: Picture, right: Picture) -> float:
    if not np.isfinite(wrong).all():
        return math.inf
    return float(abs(wrong - right).sum() / (right.sum() or wrong.sum() or 1))


def _side_by_side(wrong: Picture, right: Picture) -> Picture:
    """At one exposure, with a white line between them. What is not finite is magenta."""
    broken = ~np.isfinite(wrong).all(axis=-1, keepdims=True)
    exposure = exposure_for(right if right.any() else wrong)
    zoom = max(SHOWN_SIZE // max(right.shape[:2]), 1)
    halves = [
        half.repeat(zoom, axis=0).repeat(zoom, axis=1)
        for half in (exposure * right, np.where(broken, [1, 0, 1], exposure * wrong))
    ]
    return np.hstack([halves[0], np.ones((len(halves[0]), 4, 3)), halves[1]])
