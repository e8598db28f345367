"""Checking cases on an outside renderer: what runs, in which order, and what is expected."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...cases import Case, CaseResult
from ...cases.judging import NOT_FINITE
from ...cases.results import NEEDS, WAITS, Skip
from ...compare import Strictness, Verdict
from ...scene.export import Inexpressible
from .bench import features_of
from .gallery import Gallery
from .jobs import DELIVERS, Job, RenderFailure, Supplier, Unsupported
from .judging import Outcome, Trial
from .ours import Ours
from .own_scenes import OwnScene, judge_own_scene
from .renderer import Expectation
from .running import SCRIPT, Runner, clear_failure
from .staging import Staged

CASES_AT_ONCE = 2  # One is judged while another's pictures are rendered.
FAILURES = "failures"

Subject = Case | OwnScene


@dataclass(frozen=True)
class Inspection:
    supplier: Supplier
    ours: Ours
    seed: int
    strictness: Strictness  # With one target's share of the false alarms.
    out: Path | None = None
    against: Runner | None = None
    update_baseline: bool = False

    def run(
        self, subjects: Sequence[Subject], among: Sequence[Subject] = ()
    ) -> Iterator[tuple[Subject, CaseResult | Skip]]:
        """Conventions first, one by one. One with a named cause holds back all it touches.

        Args:
            among: Those of the whole run, if `subjects` are a shard's. Any convention of another
                shard that these rest on is judged here too, and not told.
        """
        runnable = [one for one in subjects if isinstance(one, Case) and not self._lack(one)]
        conventions = [
            one for one in among or subjects if isinstance(one, Case) and one.convention is not None
        ]
        wrong: list[Case] = []
        for case in sorted(conventions, key=turn_of):
            is_own = any(case is one for one in subjects)
            if not (is_own or any(map(case.underlies, runnable))):
                continue
            judge = self.judge if is_own else replace(self, out=None).judge
            result = self._held_back(case, wrong) or judge(case)
            if holds_others_back(result):
                wrong.append(case)
                result = self._with_declared(result)
            if is_own:
                yield case, result

        pool = ThreadPoolExecutor(CASES_AT_ONCE)
        try:
            pending: list[tuple[Subject, Skip | Future[CaseResult | Skip]]] = [
                (one, self._held_back(one, wrong) or pool.submit(self.judge, one))
                for one in subjects
                if not any(one is case for case in conventions)
            ]
            for subject, answer in pending:
                yield subject, answer if isinstance(answer, Skip) else answer.result()
        finally:  # A case that is under way ends when its runner is closed.
            pool.shutdown(wait=False, cancel_futures=True)

    def judge(self, subject: Subject) -> CaseResult | Skip:
        began, expected = time.perf_counter(), self.supplier.renderer.expectation(subject.name)
        if self.out:
            clear_failure(self.out / FAILURES / subject.name)
        if reason := self._lack(subject):
            return Skip(subject.name, reason)
        with TemporaryDirectory(prefix="twinlens-", ignore_cleanup_errors=True) as scratch:
            try:
                outcome = self._outcome(subject, expected, Path(scratch))
            except (Unsupported, Inexpressible) as error:
                return Skip(subject.name, str(error))
            except RenderFailure as failure:
                outcome = Outcome(failure.result(subject.name, subject.title), failure.job)
            result = _as_expected(outcome.result, expected)
            if result.verdict == Verdict.FAIL and outcome.job:
                if isinstance(staged := outcome.job.scene, Staged):
                    result = replace(result, notes=(*result.notes, *staged.notes))
                result = self._with_folder(result, outcome.job)
        notes = (*result.notes, *self.ours.news())
        return replace(result, notes=notes, seconds=time.perf_counter() - began)

    def _lack(self, subject: Subject) -> str:
        """Why it cannot be run, if the renderer's file tells."""
        if reason := self.supplier.renderer.expectation(subject.name).skip:
            return reason
        if isinstance(subject, OwnScene):
            return "" if isinstance(self.supplier, Runner) else "needs a renderer to run"
        missing = sorted(subject.features - features_of(self.supplier))
        if "twinlens" in missing:
            return "about a promise of twinlens, not a law of optics"
        return NEEDS + ", ".join(missing) if missing else ""

    def _with_declared(self, result: CaseResult | Skip) -> CaseResult | Skip:
        """The remedy that a cause names may be the very line that is at fault."""
        declared = self.supplier.renderer.conventions.model_dump(exclude_defaults=True)
        if not declared or isinstance(result, Skip):
            return result
        note = f"that is after making up for [conventions] {', '.join(declared)}; is each right?"
        return replace(result, notes=(result.notes[0], note, *result.notes[1:]))

    def _held_back(self, subject: Subject, wrong: list[Case]) -> Skip | None:
        if isinstance(subject, Case) and not self._lack(subject):
            for case in wrong:
                if case.underlies(subject):
                    return Skip(subject.name, WAITS + case.name)
        return None

    def _outcome(self, subject: Subject, expected: Expectation, scratch: Path) -> Outcome:
        own = self.supplier.renderer.settings.tolerance
        tolerance = own if expected.tolerance is None else expected.tolerance
        strictness = replace(self.strictness, tolerance=max(self.strictness.tolerance, tolerance))
        if isinstance(subject, Case):
            gallery = Gallery(self.supplier, self.ours, self.seed, subject.keeps_spp)
            return Trial(subject, gallery, strictness, scratch, expected.excuses).outcome()
        assert isinstance(self.supplier, Runner)
        result = judge_own_scene(
            subject, self.supplier, self.against, self.seed, strictness, self.update_baseline
        )
        return Outcome(result, subject.first_job(self.seed))

    def _with_folder(self, result: CaseResult, job: Job) -> CaseResult:
        if self.out is None or not isinstance(self.supplier, Runner):
            return result
        folder = self.out / FAILURES / result.name
        self.supplier.leave(job, folder)
        return replace(result, notes=(*result.notes, f"without twinlens: {folder / SCRIPT}"))


def turn_of(subject: object) -> float:
    """Subjects are judged in the order of this, and then in their own."""
    if isinstance(subject, Case) and subject.convention is not None:
        return subject.convention
    return math.inf


def holds_others_back(result: CaseResult | Skip) -> bool:
    """Of a convention. A crash has a cause too, but the next case may well run."""
    if isinstance(result, Skip) or result.known or not result.cause:
        return False
    return result.findings[0].name != DELIVERS


def _as_expected(result: CaseResult, expected: Expectation) -> CaseResult:
    """A failure is known only if all that fails is listed. A crash or NaN is so only by name."""
    if not (reason := expected.known_failure):
        return result
    if result.verdict == Verdict.PASS:
        return replace(result, mended=reason)

    for one in result.findings:
        is_listed = one.name in expected.measurements or one.name not in (DELIVERS, NOT_FINITE)
        if one.verdict != Verdict.PASS and not (is_listed and expected.excuses(one.name)):
            return replace(result, notes=(f'"{one.name}" is no known failure', *result.notes))
    return replace(result, known=reason)
