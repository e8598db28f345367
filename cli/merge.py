"""twinlens merge"""

from argparse import Namespace

from .. import harness
from .check import Printer
from .common import Outcome


def run(options: Namespace) -> Outcome:
    report = harness.merge(options.folders, out=options.out, history=options.history)
    printer = Printer(options)
    for result in report.results:
        printer.show(result, report.by_device)
    printer.conclude(report)
    return report.as_dict()
