"""Which tracer runs, and on what."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from ..gpu import DeviceError, DeviceTracer
from ..gpu.devices import fault_of, list_devices, no_device_message

if TYPE_CHECKING:  # A plain render on the device needs none of these.
    from ..cases.injection import Patched
    from ..cases.known_bugs import Injection
    from ..reference import ReferenceTracer


@dataclass(frozen=True)
class Hardware:
    """No bit of a picture depends on `threads` or `batch`."""

    tracer: Literal["gpu", "reference"] = "gpu"
    device: str | None = None  # "cpu", "gpu", an id from `devices`, or a part of a name.
    lanes: int | None = None  # 1, 8 or 16. By default what suits the device.
    threads: int | None = None  # The most CPU cores to use. By default all.
    batch: int | None = None  # Tasks in one launch, or paths in one of the reference's arrays.
    scheduler: str | None = None  # A Dask scheduler's address. By default this machine alone.

    def __post_init__(self) -> None:
        if self.tracer not in ("gpu", "reference"):
            raise DeviceError(f'the tracer is "gpu" or "reference", not "{self.tracer}"')

    def device_tracer(self, inject: "Injection" = None) -> DeviceTracer | None:
        """Built once for each setting, with these bugs in. None if the reference is to render."""
        if inject is None:
            return _built(self, ()) if self.tracer == "gpu" else None

        from ..cases.injection import patched_files
        from ..cases.known_bugs import find_bugs

        bugs = find_bugs(inject)
        if self.tracer == "gpu":
            return _built(self, patched_files(bugs))
        if bugs:
            raise DeviceError("a bug is a patch to the device tracer; drop --tracer reference")
        return None

    def reference_tracer(self) -> "ReferenceTracer":
        from ..reference import ReferenceTracer

        if self.batch and self.tracer == "reference":
            return ReferenceTracer(self.threads, self.batch)
        return ReferenceTracer(self.threads)


@lru_cache(maxsize=8)
def _built(hardware: Hardware, patched: "Patched") -> DeviceTracer:
    settings = hardware.device, hardware.lanes, hardware.threads, hardware.batch
    if not patched:
        return DeviceTracer(*settings)

    from ..cases.injection import patched_tracer

    return patched_tracer(patched, *settings)


def describe(device: DeviceTracer | None) -> str:
    if device is None:
        return "the numpy reference"
    lanes = f"{device.lanes} lane{'s' * (device.lanes > 1)}"
    return f"{device.device.name} ({device.device.kind}, {device.device.driver}, {lanes})"


@dataclass(frozen=True)
class DeviceInfo:
    id: str
    name: str
    kind: str
    driver: str
    lanes: int
    fault: str | None  # Why it cannot be used, and the remedy.


def devices() -> list[DeviceInfo]:
    """Every OpenCL device in order of preference, each tried. Raises if none works."""
    found = [
        DeviceInfo(one.id, one.name, one.kind, one.driver, one.lanes, fault_of(one))
        for one in list_devices()
    ]
    if all(device.fault for device in found):
        raise DeviceError(f"{found[0].name} {found[0].fault}" if found else no_device_message())
    return found
