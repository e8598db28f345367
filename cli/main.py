"""The entry point: run one command, and turn its outcome into output and an exit code."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from io import TextIOWrapper
from threading import RLock
from typing import Any

from .. import harness
from ..reports.strict_json import strict_json
from .arguments import UsageError, build_parser
from .interrupts import INTERRUPTED, prompt_interrupts

EXIT_CODES = {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}
PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, TextIOWrapper):  # A name need not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with prompt_interrupts():
            outcome = _run(arguments)
        if "--json" in arguments:
            print(strict_json(outcome), flush=True)
    except KeyboardInterrupt as interrupt:
        for note in getattr(interrupt, "__notes__", ()):
            print(f"twinlens: {note}", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # Python would flush the closed pipe once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return EXIT_CODES[outcome.get("verdict", "pass")]


def _run(arguments: Sequence[str]) -> dict[str, Any]:
    try:
        options = build_parser().parse_args(arguments)
    except UsageError as error:
        return _error(str(error))

    from tqdm import tqdm

    tqdm.set_lock(RLock())  # Its own is between processes, and a prompt end would leak it.
    try:
        with redirect_stdout(sys.stderr if options.json else sys.stdout):  # A case may print.
            return dict(import_module(f".{options.command}", __package__).run(options))
    except harness.ERRORS as error:
        return _error(str(error))
    except BrokenPipeError:
        raise
    except OSError as error:  # As from a full folder for temporary files.
        return _error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _error("out of memory; try a smaller film or mesh")


def _error(message: str) -> dict[str, Any]:
    line = " ".join(message.splitlines())
    print(f"twinlens: {line}", file=sys.stderr)
    return {"verdict": "error", "error": line}
