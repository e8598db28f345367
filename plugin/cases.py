"""Case folders as tests."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from ..cases import Case, shipped_cases
from ..cases.catalogue import CASE_FILE, SUITE, load_case, name_of
from ..cases.results import WAITS, Skip
from ..compare import Verdict
from ..harness import ERRORS, Hardware
from ..harness.checking import describe_ours, judge_ours
from ..harness.outside.checking import holds_others_back
from ..harness.outside.commands import Outsider
from ..harness.outside.own_scenes import OwnScene, load_own_scene
from ..harness.replaying import Replay
from ..harness.targets import Target
from ..reports.run import Run
from .outcomes import conclude, regenerated
from .settings import begin, settings_of


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield CaseItem.from_parent(self, name=name_of(self.path.parent))


class Suite(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        for case in shipped_cases():
            yield CaseItem.from_parent(self, name=case.name, path=case.folder / CASE_FILE)


class CaseItem(pytest.Item):
    """Its case is loaded only as it runs, so that a broken one stops no other test."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_marker("twinlens")
        self.settings = settings_of(self.config)
        self.is_wrong: bool | None = None  # Whether it failed with a named cause, once known.

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    @cached_property
    def subject(self) -> Case | OwnScene:
        return (load_case if self.path.name == CASE_FILE else load_own_scene)(self.path.parent)

    def runtest(self) -> None:
        try:
            run = self._run()
        except ERRORS as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        conclude(self, run)

    def _run(self) -> Run:
        settings, subject = self.settings, self.subject
        if isinstance(subject, OwnScene) and not settings.renderer:
            reason = "its scene is for a renderer of its own; give --twinlens-renderer"
            return Run((), "", 0, skipped=(Skip(self.name, reason),))
        has_baseline = isinstance(subject, OwnScene) and not settings.against
        run = self._judged(settings.out, has_baseline and settings.regen_all)
        if run.verdict == Verdict.PASS:
            return run
        if has_baseline and settings.force_regen and not settings.regen_all:
            stored = self._judged(None, True).results
            return replace(run, results=tuple(map(regenerated, run.results, stored)) or run.results)
        if settings.renderer and isinstance(subject, Case) and (wrong := self._wrong(subject)):
            return replace(run, results=(), skipped=(Skip(self.name, WAITS + wrong),))
        return run

    def _judged(self, out: Path | None, update_baseline: bool = False) -> Run:
        settings, folder = self.settings, self.path.parent
        work = [
            Target(self.name if folder.parent == SUITE else os.path.relpath(folder), self.subject)
        ]
        share = begin(self, settings)
        hardware = Hardware(settings.tracer, scheduler=settings.scheduler)
        replay = Replay((), settings.seed, None, {}, {}, share, hardware)
        against = settings.against if isinstance(self.subject, OwnScene) else None
        if outsider := Outsider.of(settings.renderer, None, against, update_baseline):
            judged, who = outsider.judge(work, replay, out), outsider.description
        else:
            judged, who = judge_ours(work, replay, portraits=True), describe_ours(work, replay)
        (result,) = judged
        self.is_wrong = holds_others_back(result)
        if isinstance(result, Skip):
            return Run((), seconds=0, skipped=(result,), **who)
        return Run((result,), seconds=result.seconds, **who)

    def _wrong(self, case: Case) -> str | None:
        """The first convention of this run that fails with a named cause, and touches this case.

        One that has not run in this process, as under xdist, is judged here too.
        """
        earlier = []
        for item in self.session.items:
            with suppress(*ERRORS):
                other = item.subject if isinstance(item, CaseItem) else None
                if isinstance(item, CaseItem) and isinstance(other, Case) and other.underlies(case):
                    earlier.append((other.convention or 0, item))
        for _, item in sorted(earlier, key=lambda one: one[0]):
            if item.is_wrong is None:
                item._judged(None)
            if item.is_wrong:
                return item.name
        return None
