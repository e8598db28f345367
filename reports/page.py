"""index.html: one file that needs no network."""

import base64
import hashlib
import math
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..cases.known_bugs import Bug, find_bug
from ..cases.results import CaseResult
from ..cases.signatures import guarded_by
from ..compare import Finding, Verdict
from .embedding import Embedded, embed, most_pixels
from .records import record_of
from .run import Run
from .spans import Span, case_story, span_lines
from .sweeps import Sweep, sweeps
from .text import advice, explanations, facts, tally
from .tracks import Entry, Mark, Track, read_entries, record_files, tracks_of

TEMPLATES = Path(__file__).parent / "templates"

# [pixels] For all the exhibits of the cases that are shown open, and for all the others.
OPEN_BUDGET, CLOSED_BUDGET = 2**19, 2**17
RECORDS_READ, RUNS_SHOWN = 100, 30
MOST_SWEEPS = 6


@dataclass(frozen=True)
class Section:
    """All that the page says of one case."""

    result: CaseResult
    is_open: bool
    exhibits: list[Embedded]
    findings: list[Finding]  # The worst first.
    sweeps: list[Sweep]
    looks_like: list[Bug]
    guards: list[Bug]
    runs: list[tuple[Mark, Verdict]]
    span: Span | None  # The latest.


def page(run: Run, history: Path | None) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {one.__name__: one for one in (advice, explanations, span_lines, gauge)}
    jinja.filters["shell"] = shlex.join
    style, script = _read("page.css"), _read("viewer.js") + _read("page.js")
    suspects = [find_bug(name) for name in run.looks_like]
    return jinja.get_template("page.html").render(
        run=run,
        tally=tally(run),
        facts=facts(run),
        suspects=suspects,
        sections=list(_sections(run, suspects, _track_of(run, history) if history else None)),
        style=style,
        script=script,
        policy=(
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
            f"style-src {_digest(style)}; script-src {_digest(script)}"
        ),
    )


def _sections(run: Run, suspects: list[Bug], track: Track | None) -> Iterator[Section]:
    def is_open(result: CaseResult) -> bool:
        return result.standing != Verdict.PASS or bool(result.mended) or len(run.results) == 1

    most = {
        state: most_pixels(
            [one for result in run.results if is_open(result) == state for one in result.exhibits],
            budget,
        )
        for state, budget in [(True, OPEN_BUDGET), (False, CLOSED_BUDGET)]
    }
    likenesses = {part.device: part.looks_like for part in run.parts}
    for result in run.worst_first:
        name, guards = result.name, guarded_by(result.name)
        like = likenesses.get(result.device if run.by_device else run.device, ())
        entries = [one.seen_by(name) for one in track.entries if name in one.cases] if track else []
        if run.by_device:
            entries = [entry for entry in entries if entry.record.device == result.device]
        spans = case_story(track, name).spans if track else []
        yield Section(
            result,
            is_open(result),
            [embed(exhibit, most[is_open(result)]) for exhibit in result.exhibits],
            sorted(result.findings, key=lambda one: -list(Verdict).index(one.verdict)),
            list(sweeps(result.findings))[:MOST_SWEEPS],
            [bug for bug in suspects if bug in guards and bug.name in like],
            guards,
            [(entry.mark, entry.cases[name].verdict) for entry in entries[-RUNS_SHOWN:]],
            spans[-1] if spans else None,
        )


def _track_of(run: Run, history: Path) -> Track:
    """This run among the latest records of its own renderer and branch."""
    own = [Entry(Path(), record_of(part)) for part in run.parts or [run]]
    entries, _ = read_entries(record_files(history)[-RECORDS_READ:])
    others = [entry for entry in entries if entry.record.started != run.started]
    tracks = tracks_of([*others, *own])
    fitting = (track for track in tracks if track.injected == bool(run.injected))
    return next(track for track in fitting if own[0] in track.entries)


def gauge(finding: Finding) -> float:
    """The error in tolerances, up to 2 either way."""
    error = finding.measured - finding.expected
    return math.copysign(min(2, abs(error) / (finding.tolerance or 1e-300)), error)


def _read(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
