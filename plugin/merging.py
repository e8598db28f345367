"""One report for the whole run, from the results that ride on the tests' reports."""

import time
from collections.abc import Generator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pytest

from ..compare import Verdict
from ..harness import ERRORS
from ..reports.checkout import read_checkout
from ..reports.handover import joined, packed, unpacked
from ..reports.run import Run
from ..reports.text import tally
from ..reports.writing import PAGE, write_run
from . import RESULTS
from .fixture import RENDERER
from .outcomes import unfinished
from .settings import settings_of


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """xdist brings reports home. The results are text, as other plugins write reports as JSON."""
    outcome = yield
    if RESULTS in item.stash or item.get_closest_marker("twinlens"):
        outcome.get_result().twinlens = packed(item.stash.get(RESULTS, []))
        item.stash[RESULTS] = []


def _known(run: Run, reason: str) -> Run:
    results = (
        one if one.standing == Verdict.PASS else replace(one, known=reason) for one in run.results
    )
    return replace(run, results=tuple(results))


class Merger:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.summary = config, ""
        self.began, self.started = time.perf_counter(), datetime.now(UTC)
        self.runs: dict[str, list[Run]] = {}  # By test.

    def add(self, report: pytest.TestReport) -> None:
        """A test that fails with no result, as when it kills its worker, is a failure here too."""
        if hasattr(report, "twinlens"):
            if report.when == "setup":  # A test that is run again replaces its results.
                self.runs[report.nodeid] = []
            runs = unpacked(report.twinlens, list[Run])
            self.runs.setdefault(report.nodeid, []).extend(runs)
            if hasattr(report, "wasxfail"):
                reason = report.wasxfail or "marked xfail"
                self.runs[report.nodeid] = [_known(run, reason) for run in self.runs[report.nodeid]]
        if report.failed and self.runs.get(report.nodeid) == []:
            result = unfinished(report.nodeid, report.longreprtext.strip().rpartition("\n")[2])
            self.runs[report.nodeid] = [Run((result,), "", 0, renderer=RENDERER)]

    def finish(self, session: pytest.Session) -> None:
        runs = [run for _, some in sorted(self.runs.items()) for run in some]
        if not any(run.results for run in runs):
            return
        settings = settings_of(self.config)
        merged = joined(
            runs,
            next((run for run in runs if run.renderer != RENDERER), runs[0]),
            seconds=time.perf_counter() - self.began,
            started=self.started,
            seed=settings.seed,
            label=settings.label,
            strictness=settings.strictness,
            **vars(read_checkout(settings.out, settings.history)),
        )
        try:
            write_run(merged, settings.out, settings.history)
            self.summary = f"{tally(merged)}; report: {settings.out / PAGE}"
        except ERRORS as error:
            self.summary = str(error)
            session.exitstatus = session.exitstatus or pytest.ExitCode.USAGE_ERROR
