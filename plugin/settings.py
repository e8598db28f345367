"""What the options and the ini file ask for, and each test's share of the false alarms.

Every pytest run checks these settings, so the rest of twinlens is imported only where it is used.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from ..compare import Strictness

OUT = "twinlens-out"
COUNTS = pytest.StashKey[tuple[int, int]]()  # Of the tests that are marked as ours, and the rest.
Range = tuple[Callable[[str], Any], Callable[[Any], bool], str]
RANGES: dict[str, Range] = {
    "seed": (int, lambda value: 0 <= value < 2**63, "a whole number from 0"),
    "alpha": (float, lambda value: 0 < value < 1, "a number between 0 and 1"),
    "tolerance": (float, lambda value: 0 <= value <= 1, "a share from 0 to 1"),
    "sensitivity": (float, lambda value: 0 < value <= 1, "a share above 0, up to 1"),
    "tracer": (str.lower, lambda value: value in ("gpu", "reference"), "gpu or reference"),
}


@dataclass(frozen=True)
class Settings:
    renderer: str | None
    against: str | None
    tracer: Any
    scheduler: str | None
    out: Path
    history: Path | None
    label: str | None
    seed: int | None
    strictness: Strictness
    regen_all: bool  # Store every baseline, and pass.
    force_regen: bool  # Store those that do not pass, and fail.


def check_settings(config: pytest.Config) -> None:
    for name in RANGES:
        _value(config, name)


def settings_of(config: pytest.Config) -> Settings:
    """The last two options are those of pytest-regressions, if that is installed."""
    from ..compare import Strictness

    given = {name: _value(config, name) for name in vars(Strictness())}
    return Settings(
        _renderer(config, "renderer"),
        _renderer(config, "against"),
        _value(config, "tracer") or "gpu",
        _text(config, "scheduler"),
        _path(config, "out") or config.invocation_params.dir / OUT,
        _path(config, "history"),
        _text(config, "label"),
        _value(config, "seed"),
        Strictness(**{name: value for name, value in given.items() if value is not None}),
        config.getoption("twinlens_update_baseline") or config.getoption("regen_all", False),
        config.getoption("force_regen", False),
    )


def begin(item: pytest.Item, settings: Settings) -> Strictness:
    """Refuse folders that cannot be written to, and return the test's share of the false alarms.

    Under xdist each worker collects every test, so all of them count alike.

    Tests that ask for the fixture only as they run cannot be counted, so all others share one part.
    """
    from ..reports.writing import check_folder

    for folder in filter(None, (settings.out, settings.history)):
        check_folder(folder)
    if COUNTS not in (session := item.session).stash:
        ours = sum(1 for one in session.items if one.get_closest_marker("twinlens"))
        session.stash[COUNTS] = ours, len(session.items) - ours
    ours, others = session.stash[COUNTS]
    parts = ours + bool(others)
    is_counted = item.get_closest_marker("twinlens")
    return settings.strictness.for_one_of(parts if is_counted else parts * others)


def with_own(strictness: Strictness, **own: float | None) -> Strictness:
    for name, value in own.items():
        if value is not None:
            _, fits, wanted = RANGES[name]
            if not fits(value):
                raise ValueError(f"{name} is {wanted}, not {value!r}")
            strictness = replace(strictness, **{name: value})
    return strictness


def _text(config: pytest.Config, name: str) -> str | None:
    return config.getoption(f"twinlens_{name}") or config.getini(f"twinlens_{name}") or None


def _value(config: pytest.Config, name: str) -> Any:
    if (text := _text(config, name)) is None:
        return None
    parse, fits, wanted = RANGES[name]
    try:
        if fits(value := parse(text)):
            return value
    except ValueError:
        pass
    raise pytest.UsageError(f"--twinlens-{name} is {wanted}, not {text!r}")


def _path(config: pytest.Config, name: str) -> Path | None:
    """An option's is from where pytest started, and an ini key's from its file."""
    folder = config.invocation_params.dir
    if config.inipath and not config.getoption(f"twinlens_{name}"):
        folder = config.inipath.parent
    return folder / text if (text := _text(config, name)) else None


def _renderer(config: pytest.Config, name: str) -> str | None:
    """A file, or else the name of a shipped adapter."""
    path = _path(config, name)
    return os.path.relpath(path) if path and path.is_file() else _text(config, name)
