"""The pytest plugin. Every pytest run loads this file, so it imports the rest only on use."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .settings import check_settings

if TYPE_CHECKING:
    from .fixture import RenderRegression
    from .merging import Merger

CASE_FILES = ("case.py", "case.toml")
FIXTURE = "render_regression"
RESULTS = pytest.StashKey[list[Any]]()  # What an item has judged and not yet sent.

# Each is an option, --twinlens-NAME, and a key of the ini file, twinlens_NAME.
SETTINGS = {
    "renderer": ("FILE", "judge cases on this renderer, not on the twinlens tracer"),
    "against": ("FILE", "hold the renderer's own scenes to this build, not to baselines"),
    "tracer": ("NAME", "gpu (the default), or reference, which needs no OpenCL device"),
    "scheduler": ("ADDRESS", "run our tracers' cases on this trusted Dask cluster"),
    "out": ("DIR", "write the report here (twinlens-out)"),
    "history": ("DIR", "add the run's record to this history"),
    "label": ("TEXT", "name the run in that record"),
    "seed": ("N", "use other random numbers"),
    "alpha": ("P", "the chance of a false alarm in the whole run (0.001)"),
    "tolerance": ("S", "forgive a bias of this share (0)"),
    "sensitivity": ("S", "the bias that a pass must rule out (0.01)"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("twinlens")
    for name, (metavar, meaning) in SETTINGS.items():
        group.addoption(f"--twinlens-{name}", metavar=metavar, help=meaning)
        parser.addini(f"twinlens_{name}", meaning)
    meaning = "also run the cases that come with twinlens"
    group.addoption("--twinlens-suite", action="store_true", help=meaning)
    parser.addini("twinlens_suite", meaning, type="bool", default=False)
    group.addoption("--twinlens-update-baseline", action="store_true", help="store baselines anew")


def pytest_configure(config: pytest.Config) -> None:
    check_settings(config)
    config.addinivalue_line("markers", "twinlens: a case, or a test that uses render_regression")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Mailbox(config))


@pytest.hookimpl(hookwrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
    """A case is ours alone: pytest would otherwise import one that is named, as a test module."""
    outcome = yield
    if file_path.name in CASE_FILES:
        from .recognising import is_case

        if is_case(file_path):
            from .cases import CaseFile

            outcome.force_result([CaseFile.from_parent(parent, path=file_path)])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    if session.config.option.twinlens_suite or session.config.getini("twinlens_suite"):
        from .cases import Suite

        name = "twinlens-suite"
        items[:0] = session.genitems(Suite.from_parent(session, name=name, nodeid=name))
    for item in items:
        if FIXTURE in getattr(item, "fixturenames", ()):
            item.add_marker("twinlens")
    if any(item.get_closest_marker("twinlens") for item in items):
        _start_sending(session.config)


def _start_sending(config: pytest.Config) -> None:
    """Only on use, as that hook costs every test some time."""
    from . import merging

    if not config.pluginmanager.is_registered(merging):
        config.pluginmanager.register(merging)


class Mailbox:
    """In the one process that sees every test's reports."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.merger: Merger | None = None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "twinlens") and self.merger is None:
            from . import merging

            self.merger = merging.Merger(self.config)
        if self.merger:
            self.merger.add(report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.merger:
            self.merger.finish(session)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.merger and self.merger.summary:
            terminalreporter.write_line(f"twinlens: {self.merger.summary}")


@pytest.fixture
def render_regression(request: pytest.FixtureRequest) -> RenderRegression:
    """`.check(render)` holds a function from seed to picture to a stored baseline."""
    from .fixture import RenderRegression

    _start_sending(request.config)
    return RenderRegression(request)
