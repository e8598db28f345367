"""What the commands share.

Each command is the `run` of the module of its name. It prints for people unless --json is given,
and returns what --json prints.
"""

import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

from .. import harness

Outcome = dict[str, Any]


def say(options: Namespace, text: str) -> None:
    if not options.json:
        tqdm.write(text)
        sys.stdout.flush()


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"twinlens: note: {note}", file=sys.stderr)


def hardware_of(options: Namespace) -> "harness.Hardware":
    return harness.Hardware(
        options.tracer,
        options.device,
        options.lanes,
        options.threads,
        options.batch,
        options.scheduler,
    )


def strictness_of(options: Namespace) -> "harness.Strictness":
    return harness.Strictness(options.alpha, options.tolerance, options.sensitivity)
