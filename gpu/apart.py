"""Running Python in a process of its own, where a driver's abort or hang ends nothing else."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass

STOPS = ("SIGINT", "SIGTERM", "SIGKILL", "SIGHUP")  # No driver sends itself these.


@dataclass(frozen=True)
class Ending:
    mishap: str | None  # None if it ran to its end.
    printed: str = ""
    said: str = ""  # On stderr.
    was_stopped: bool = False  # By a person, or by the system for lack of memory.


def run_apart(
    arguments: list[str], limit: float, given: str = "", settings: Mapping[str, str] | None = None
) -> Ending:
    """Run Python for at most `limit` seconds, with `given` as input and more in its environment."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", *arguments],
            input=given.encode(),
            capture_output=True,
            timeout=limit,
            env={**os.environ, **(settings or {})},
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Ending(f"gives no result within {limit:g} s")
    printed, said = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    if done.returncode < 0:
        name = {one.value: one.name for one in signal.Signals}.get(-done.returncode, "a signal")
        what = "was stopped" if name in STOPS else "aborts its process"
        return Ending(f"{what} ({name})", printed, said, name in STOPS)
    if done.returncode:
        return Ending(f"fails ({_cause(said) or f'exit code {done.returncode}'})", printed, said)
    return Ending(None, printed, said)


def _cause(said: str) -> str:
    """A compiler's first error, or else the last word."""
    lines = said.strip().splitlines() or [""]
    return next((line for line in lines if "error:" in line), lines[-1]).strip()
