"""junit.xml, for a CI system's list of tests."""

import re
import shlex
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..compare import Verdict
from .run import Run
from .text import complaints, expectation, explanations, facts

# XML 1.0 cannot hold these, even as character references.
FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# CI systems show a skipped test as green, so an inconclusive case is an error.
TAGS = {Verdict.FAIL: "failure", Verdict.INCONCLUSIVE: "error"}


def junit(run: Run) -> str:
    counts = Counter(result.standing for result in run.results)
    totals = {
        "name": f"twinlens {run.title}",
        "tests": str(len(run.results) + len(run.skipped)),
        "skipped": str(sum(bool(one.known) for one in run.results) + len(run.skipped)),
        "failures": str(counts[Verdict.FAIL]),
        "errors": str(counts[Verdict.INCONCLUSIVE]),
        "time": f"{run.seconds:.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, timestamp=f"{run.started:%Y-%m-%dT%H:%M:%S}")
    properties = SubElement(suite, "properties")
    for name, value in facts(run).items():
        SubElement(properties, "property", name=name, value=value)
    for result in run.results:
        names = {"name": run.name_of(result), "classname": run.renderer}
        case = SubElement(suite, "testcase", names, time=f"{result.seconds:.3f}")
        if result.known:
            SubElement(case, "skipped", message=expectation(result))
        elif result.mended:
            SubElement(case, "system-out").text = expectation(result)
        elif tag := TAGS.get(result.verdict):
            lines = [*complaints(result), *explanations(result)]
            lines += [shlex.join(result.command)] if result.command else []
            SubElement(case, tag, type=result.verdict, message=lines[0]).text = "\n".join(lines)
    for skip in run.skipped:
        case = SubElement(suite, "testcase", name=skip.name, classname=run.renderer, time="0")
        SubElement(case, "skipped", message=skip.reason)
    indent(root)
    text = FORBIDDEN.sub(lambda match: ascii(match[0])[1:-1], tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'
