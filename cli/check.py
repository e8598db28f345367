"""twinlens check"""

from argparse import Namespace
from functools import partial
from pathlib import Path

from .. import harness
from ..harness.fleet import wants_every_device
from ..harness.outside.judging import ON_ORDER
from ..harness.outside.suites import LIST_FILE
from ..reports.text import tally
from ..reports.writing import PAGE
from ..scene.documents import parse_changes
from .common import Outcome, hardware_of, say, strictness_of
from .lines import HEADER, case_lines, skip_lines

MOST_LIKENESSES = 4


class Printer:
    """The results of a run as they come, and then its verdict."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.header = options, [HEADER]
        self.told, self.device = set[str | None](), ""

    def show(self, result: harness.CaseResult, by_device: bool) -> None:
        lines = list(case_lines(result, self.options.verbose))
        if result.cause and result.cause in self.told and not self.options.verbose:
            del lines[1:]
        if by_device and result.device and result.device != self.device:
            self.device = result.device
            lines.insert(0, f"\non {result.device}:")
        say(self.options, "\n".join([*self.header, *lines]))
        self.header.clear()
        self.told.add(result.cause)

    def conclude(self, report: harness.Report) -> None:
        options = self.options
        for line in skip_lines(report.skipped, options.verbose):
            say(options, line)
        how = f"in {report.seconds:.1f} s on {report.rendered_by}"
        verdict = report.verdict.upper() if report.results else "NOTHING TO CHECK"
        say(options, f"\n{verdict}: {tally(report)} {how}")
        for part in report.parts if report.by_device else ():
            say(options, f"{part.verdict} on {part.device}: {tally(part)}")
        for cause in report.causes[:MOST_LIKENESSES]:
            say(options, f"cause: {cause}")
        if mended := [result.name for result in report.results if result.mended]:
            say(options, f"known to fail, but passes now: {', '.join(mended)}")
        if report.looks_like:
            say(options, f"looks like {', '.join(report.looks_like[:MOST_LIKENESSES])}")
        say(options, f"report: {Path(options.out, PAGE)}")


def run(options: Namespace) -> Outcome:
    printer, hardware = Printer(options), hardware_of(options)
    report = harness.check(
        options.targets,
        renderer=options.renderer,
        images=options.images,
        against=options.against,
        update_baseline=options.update_baseline,
        inject=options.inject,
        seed=options.seed,
        paths=options.paths,
        changes=parse_changes(options.set),
        defines=dict(options.defines),
        strictness=strictness_of(options),
        hardware=hardware,
        shard=options.shard,
        out=options.out,
        history=options.history,
        label=options.label,
        progress=True,
        on_result=partial(printer.show, by_device=wants_every_device(hardware)),
    )
    printer.conclude(report)
    if options.images and any(one.findings[0].name == ON_ORDER for one in report.results):
        say(options, f"render the new jobs in {Path(options.images, LIST_FILE)}, and check again")
    if options.shard:
        say(options, "this is one shard; `twinlens merge` gives the run's verdict and its record")
    return report.as_dict()
