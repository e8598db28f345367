"""Checking on every device of this machine, one after another."""

from collections import Counter
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

from ..cases import CaseError, CaseResult
from ..cases.results import Skip
from ..compare import Finding, Verdict
from ..gpu import DeviceError
from ..reports.run import UNUSABLE
from .hardware import DeviceInfo, Hardware, devices
from .replaying import Replay

Judged = Generator[CaseResult | Skip, None, None]


def wants_every_device(hardware: Hardware) -> bool:
    return (hardware.device or "").strip().lower() == "all"


class Fleet:
    def __init__(self, hardware: Hardware) -> None:
        if hardware.tracer != "gpu" or hardware.scheduler:
            raise CaseError(
                "--device all means this machine's devices; drop --tracer reference or --scheduler"
            )
        self.devices: dict[str, DeviceInfo] = {}  # By name, which the history knows them by.
        counts = Counter[str]()
        for device in devices():
            counts[device.name] += 1
            count = counts[device.name]
            self.devices[device.name + f" #{count}" * (count > 1)] = device
        self.working = sum(not device.fault for device in self.devices.values())
        if not self.working:
            name, first = next(iter(self.devices.items()))
            raise DeviceError(f"{name} {first.fault}")

    @property
    def description(self) -> dict[str, Any]:
        """The fields of a `Run` that say what rendered."""
        each = (f"{name} ({one.kind}, {one.driver})" for name, one in self.devices.items())
        return {"rendered_by": "; ".join(each), "renderer": "twinlens", "by_device": True}

    def judge(self, judge_all: Callable[[Replay], Judged], replay: Replay) -> Judged:
        """A device that breaks gets a failed result, and the next one its turn."""
        skipped = set()
        for name, device in self.devices.items():
            own = replace(replay, hardware=replace(replay.hardware, device=device.id))
            fault = device.fault and f"{name} {device.fault}"
            try:
                for result in () if fault else judge_all(own):
                    if isinstance(result, CaseResult):
                        yield replace(result, device=name, driver=device.driver)
                    elif result not in skipped:
                        skipped.add(result)
                        yield result
            except DeviceError as error:
                fault = str(error)
            if fault:
                yield _unusable(name, device, fault)


def _unusable(name: str, device: DeviceInfo, fault: str) -> CaseResult:
    finding = Finding("it runs the kernels", Verdict.FAIL, 0, 1, 0)
    told = CaseResult(UNUSABLE, (finding,), (), 0.0, notes=(fault,), cause=fault)
    return replace(told, command=("twinlens", "devices"), device=name, driver=device.driver)
