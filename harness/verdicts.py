"""Which builds are right on a device: finding that out, and remembering it."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from ..gpu import DeviceError
from ..gpu.apart import Ending, run_apart
from ..gpu.builds import Build, Flags
from ..gpu.cache import recall, remember
from ..gpu.devices import Device
from ..gpu.remedies import remedy_for
from .digests import source_digest

ANSWER = "twinlens verdict: "  # Starts each line of a trial's own, since drivers print too.
TIME_LIMIT = 300.0  # For the trial of one build, with its compiling [s].
TRIAL_FILES = ("stages.py", "trials.py")

# A mishap is an abort, a hang or an error. A full disk or a busy machine causes those too, so it is
# kept only to be shown, and the build is tried again.
Outcome = Literal["right", "wrong", "mishap"]


@dataclass(frozen=True)
class Candidate:
    """All that decides the binary which a device runs."""

    device: Device
    source: str
    build: Build
    flags: Flags

    def known(self, kernel: str) -> tuple[Outcome, str] | None:
        """What became of a kernel's last trial, and its fault. Wrong once outweighs right once."""
        outcomes: tuple[Outcome, ...] = ("wrong", "right", "mishap")
        for outcome in outcomes:
            fault = recall("proofs", self._key(kernel, outcome))
            if fault is not None and (outcome != "wrong" or self._still_wrong(kernel)):
                return outcome, fault
        return None

    def fault(self, kernels: tuple[str, ...]) -> str | None:
        """Why these kernels are not to be believed, or None. Those with no verdict are tried."""
        untried = []
        for kernel in kernels:
            match self.known(kernel):
                case "wrong", fault:
                    return fault
                case None | ("mishap", _):
                    untried.append(kernel)
        return self._try(untried) if untried else None

    def _trial(self, kernels: list[str]) -> Ending:
        """The folder is ours, since a trial that aborts could not remove it."""
        with TemporaryDirectory(prefix="twinlens-", ignore_cleanup_errors=True) as props:
            job = {
                "parent": os.getpid(),
                "props": props,
                "device": self.device.id,
                "identity": self.device.identity,
                "source": self.source,
                "build": asdict(self.build),
                "flags": self.flags,
                "kernels": kernels,
            }
            return run_apart(["-m", f"{__package__}.trials"], TIME_LIMIT, json.dumps(job))

    def _try(self, kernels: list[str]) -> str | None:
        ending = self._trial(kernels)
        lines = (line for line in ending.printed.splitlines() if line.startswith(ANSWER))
        claims = dict(json.loads(line.removeprefix(ANSWER)) for line in lines)
        for kernel in kernels:
            if kernel not in claims:
                break
            if claims[kernel]:
                fault = f"gives wrong paths ({claims[kernel]})"
                remember("proofs", self._key(kernel, "judges"), source_digest())
                remember("proofs", self._key(kernel, "wrong"), fault)
                return fault
            remember("proofs", self._key(kernel, "right"), "")
        else:
            return None
        if ending.was_stopped:
            raise DeviceError(
                f"the proof of the kernel on {self.device.name} {ending.mishap}, perhaps for lack "
                "of memory; try again"
            )
        fault = "; ".join(filter(None, [ending.mishap or "ends early", remedy_for(ending.said)]))
        remember("proofs", self._key(kernel, "mishap"), fault)
        return fault

    def _still_wrong(self, kernel: str) -> bool:
        """The slip may have been in the host's code or the reference's, and been mended since."""
        return recall("proofs", self._key(kernel, "judges")) == source_digest()

    def _key(self, kernel: str, fact: str) -> str:
        return f"{self._digest} {kernel} {fact}"

    @cached_property
    def _digest(self) -> str:
        options = self.build.options(self.device, self.flags)
        trial = [Path(__file__).with_name(name).read_bytes() for name in TRIAL_FILES]
        digest = hashlib.sha256(repr((self.device.identity, options)).encode())
        digest.update(b"".join([self.source.encode(), *trial]))
        return digest.hexdigest()


@dataclass(frozen=True)
class Choice:
    build: Build | None  # The fastest that is right. None if none is.
    faults: tuple[str, ...]  # Of each faster one.


def choose_build(
    device: Device, source: str, fastest: Build, flags: Flags, kernels: tuple[str, ...]
) -> Choice:
    faults: list[str] = []
    for build in fastest.and_safer():
        if not (fault := Candidate(device, source, build, flags).fault(kernels)):
            return Choice(build, tuple(faults))
        faults.append(f"with {build} it {fault}")
    return Choice(None, tuple(faults))
