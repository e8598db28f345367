"""The commands. Each prints for people unless --json is given, and returns what --json prints."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from tqdm import tqdm

from .. import harness
from ..scene.documents import parse_changes
from .lines import HEADER, case_lines

Outcome = dict[str, Any]


def _say(options: Namespace, text: str) -> None:
    if not options.json:
        tqdm.write(text)
        sys.stdout.flush()


def _hardware(options: Namespace) -> harness.Hardware:
    return harness.Hardware(
        options.tracer, options.device, options.lanes, options.threads, options.batch
    )


def check(options: Namespace) -> Outcome:
    header = [HEADER]

    def show(result: harness.CaseResult) -> None:
        _say(options, "\n".join([*header, *case_lines(result, options.verbose)]))
        header.clear()

    report = harness.check(
        options.targets,
        seed=options.seed,
        paths=options.paths,
        changes=parse_changes(options.set),
        defines=dict(options.defines),
        strictness=harness.Strictness(options.alpha, options.tolerance, options.sensitivity),
        hardware=_hardware(options),
        progress=True,
        on_result=show,
    )
    counts = Counter(result.verdict for result in report.results)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    _say(
        options,
        f"\n{report.verdict.upper()}: {tally} in {report.seconds:.1f} s on {report.rendered_by}",
    )
    return report.as_dict()


def render(options: Namespace) -> Outcome:
    overrides = {"render.spp": options.spp, "render.seed": options.seed}
    changes = parse_changes(options.set) | {k: v for k, v in overrides.items() if v is not None}
    result = harness.render(
        options.scene,
        options.output,
        changes=changes,
        defines=dict(options.defines),
        layers=options.layers,
        hardware=_hardware(options),
        progress=True,
    )
    for note in result.notes:
        print(f"twinlens: note: {note}", file=sys.stderr)
    height, width, _ = result.picture.shape
    size = f"{width} x {height} x {result.spp} samples"
    _say(options, f"{options.output}: {size} in {result.seconds:.2f} s on {result.rendered_by}")
    facts = {name: value for name, value in vars(result).items() if name != "picture"}
    facts["layers"] = list(result.layers)
    return {"output": options.output, "width": width, "height": height, **facts}


def rays(options: Namespace) -> Outcome:
    description = harness.rays(
        options.file, length_unit=options.length_unit, plot=options.plot, output=options.output
    )
    _say(options, "\n".join(description.lines()))
    return asdict(description)


def devices(options: Namespace) -> Outcome:
    found = harness.devices()
    for one in found:
        state = one.fault or "works"
        _say(
            options, f"{one.id}  {one.kind}  {one.name} ({one.driver}, lanes: {one.lanes})  {state}"
        )
    return {"devices": [asdict(one) for one in found]}


COMMANDS: dict[str, Callable[[Namespace], Outcome]] = {
    "check": check,
    "render": render,
    "rays": rays,
    "devices": devices,
}
