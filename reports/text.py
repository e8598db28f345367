"""Text that several of the outputs share."""

import math
from collections import Counter
from collections.abc import Iterator

from ..cases.results import CaseResult
from ..compare import Finding, Verdict
from ..compare.twin import earliest
from .run import Run


def tally(run: Run) -> str:
    counts = Counter([*(one.label for one in run.worst_first), *("skipped" for _ in run.skipped)])
    return ", ".join(f"{count} {label}" for label, count in counts.items()) or "no cases"


def expectation(result: CaseResult) -> str:
    """What the renderer's file says of it, if anything."""
    if result.mended:
        return f"passes now, so take it off the known failures: {result.mended}"
    return f"known: {result.known}" if result.known else ""


def facts(run: Run) -> dict[str, str]:
    """What the run was made with, as far as it is known."""
    known = {
        "renderer": run.renderer,
        "rendered by": run.rendered_by,
        "label": run.label,
        "commit": run.commit and run.commit[:12] + " with uncommitted changes" * run.dirty,
        "branch": run.branch,
        "seed": run.seed,
        "injected": ", ".join(run.injected),
        "started": f"{run.started:%Y-%m-%d %H:%M %Z}",
    }
    return {name: str(value) for name, value in known.items() if value not in (None, "")}


def complaints(result: CaseResult) -> Iterator[str]:
    """A line for each thing that is amiss, failures first."""
    findings = result.findings
    yield from (_complaint(one) for one in findings if one.verdict == Verdict.FAIL)
    yield from dict.fromkeys(f"twin: {fault}" for twin in result.twins for fault in twin.faults)
    yield from (_complaint(one) for one in findings if one.verdict == Verdict.INCONCLUSIVE)


def explanations(result: CaseResult) -> list[str]:
    """Where the twins first part, and the result's notes."""
    first = earliest(result.twins)
    lines = expectation(result), first and first.explanation, *result.notes
    return [line for line in lines if line]


def _complaint(finding: Finding) -> str:
    numbers = f"measured {finding.measured:.6g}, expected {finding.expected:.6g}"
    line = f"{finding.name}: {numbers} ± {finding.tolerance:.2g}"
    return "; ".join(filter(None, [line, advice(finding)]))


def advice(finding: Finding) -> str:
    if not (finding.more_samples and math.isfinite(finding.more_samples)):
        return ""
    return f"too noisy: {math.ceil(10 * finding.more_samples) / 10} times the samples would do"
