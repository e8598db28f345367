"""Running cases with a bug in, where its hang or crash ends nothing else."""

import time
from functools import partial
from queue import Empty
from typing import Self

from ..cases import Case, CaseError, CaseResult
from ..cases.known_bugs import Bug
from ..compare import Finding, Strictness, Verdict
from ..gpu import DeviceError
from ..methods.processes import Crashed, Process
from .checking import check
from .hardware import Hardware

TIME_LIMIT = 300.0  # For one case [s].
FINISHES = "the case runs to its end"  # The one measurement of a case that did not.


class Isolated:
    """A process that checks one case at a time. If it dies or is ended, the next gets a new one."""

    def __init__(
        self,
        bug: Bug | None,
        seed: int | None,
        strictness: Strictness,
        hardware: Hardware,
        time_limit: float,
    ) -> None:
        self.judge = partial(check, seed=seed, strictness=strictness, hardware=hardware)
        self.bug, self.hardware, self.time_limit = bug, hardware, time_limit
        self.process, self.is_closed = Process(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.is_closed = True
        self.process.end()

    def build(self) -> None:
        """Raise if the patched source cannot be built, since no case has caught that."""
        assert self.bug
        try:
            self.process.call(partial(_build, self.hardware, self.bug), (), self.time_limit)
        except (Empty, Crashed):
            self.process.end()
            raise DeviceError(f"{self.bug.patch}: its build hung or crashed") from None

    def check(self, case: Case) -> CaseResult:
        """Raise if the case stops without the bug too, as on a full disk: it has caught nothing."""
        result = self._attempt(case, self.bug, self.time_limit)
        if has_stopped(result) and not self.is_closed:
            limit = max(self.time_limit, TIME_LIMIT)
            if has_stopped(plain := self._attempt(case, None, limit) if self.bug else result):
                raise CaseError(f"{case.name} stops without a bug too: {plain.notes[0]}")
        return result

    def _attempt(self, case: Case, bug: Bug | None, time_limit: float) -> CaseResult:
        began, job = (
            time.perf_counter(),
            partial(self.judge, case.folder, inject=bug and bug.folder),
        )
        try:
            return self.process.call(job, (), time_limit).results[0]
        except Empty:
            cause = f"it hung: there was no result within {time_limit:g} s"
        except Crashed:
            cause = "its process crashed"
        except Exception as error:
            cause = str(error) if isinstance(error, CaseError) else repr(error)
        self.process.end()
        if not self.is_closed:
            self.process = Process()
        finding, seconds = Finding(FINISHES, Verdict.FAIL, 0, 1, 0), time.perf_counter() - began
        return CaseResult(case.name, (finding,), (), seconds, case.title, notes=(cause,))


def _build(hardware: Hardware, bug: Bug) -> None:
    hardware.device_tracer(bug.folder)


def has_stopped(result: CaseResult) -> bool:
    return any(finding.name == FINISHES for finding in result.findings)
