"""summary.md, for a pull request or a CI run's page."""

import re
import shlex
from collections.abc import Iterable, Iterator

from ..cases.results import CaseResult
from ..compare import Verdict
from .run import Run
from .text import complaints, expectation, explanations, facts, tally

MOST_CASES, MOST_LINES = 20, 6  # Told in detail. GitHub cuts a comment at 65,536 characters.


def summary(run: Run) -> str:
    lines = [f"## twinlens: {run.verdict.upper()}", ""]
    lines += [f"{_code(run.title)}: {tally(run)} in {run.seconds:.1f} s.", ""]
    if run.injected:
        lines += ["**A bug was injected on purpose. This is no real regression.**", ""]
    lines += [f"- {name}: {_code(value)}" for name, value in facts(run).items()]
    lines += [f"- **cause** {_code(cause)}" for cause in run.causes]
    lines += [f"- {_code(f'{one.name} {expectation(one)}')}" for one in run.results if one.mended]
    if run.looks_like:
        lines.append(f"- **looks like** {', '.join(map(_code, run.looks_like))}")
    if run.table:
        header, rows = run.table
        lines += _table(map(_code, header), (map(_code, row) for row in rows))
    amiss = [result for result in run.worst_first if result.standing != Verdict.PASS]
    for result in amiss[:MOST_CASES]:
        lines += _details(run.name_of(result), result)
    if run.results:
        lines += ["", "<details><summary>Every case</summary>"]
        cases = (_row(run.name_of(result), result) for result in run.worst_first)
        lines += _table(["Case", "Verdict", "SSIM", "Time"], cases)
        lines += ["", "</details>"]
    if run.skipped:
        lines += ["", "<details><summary>Skipped cases</summary>"]
        skips = ([_code(skip.name), _code(skip.reason)] for skip in run.skipped)
        lines += [*_table(["Case", "Reason"], skips), "", "</details>"]
    return "\n".join(lines) + "\n"


def _details(name: str, result: CaseResult) -> Iterator[str]:
    yield from ["", f"### {result.verdict.upper()}: {_code(name)}", ""]
    found = list(complaints(result))
    yield from (f"- {_code(line)}" for line in found[:MOST_LINES])
    if found[MOST_LINES:]:
        yield f"- and {len(found) - MOST_LINES} more"
    yield from (f"- {_code(note)}" for note in explanations(result)[:MOST_LINES])
    if result.command:
        yield from ["", f"Reproduce: {_code(shlex.join(result.command))}"]


def _row(name: str, result: CaseResult) -> list[str]:
    ssim = "" if result.ssim is None else f"{result.ssim:.4f}"
    return [_code(name), result.label, ssim, f"{result.seconds:.1f} s"]


def _table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> list[str]:
    """A table is split at its pipes before anything else is read, even within a code span."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in [header, *rows]]
    cells.insert(1, ["---"] * len(cells[0]))
    return ["", *(f"| {' | '.join(row)} |" for row in cells)]


def _code(text: str) -> str:
    """A code span is the one place where GitHub makes nothing of tags, links and @mentions."""
    line = "".join(one if one.isprintable() else " " for one in text)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    space = " " * ("`" in line)
    return f"{fence}{space}{line}{space}{fence}" if line.strip() else ""
