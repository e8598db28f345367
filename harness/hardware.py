"""Which tracer runs, and on what."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from ..gpu import DeviceError, DeviceTracer
from ..gpu.builds import CAMERA, EVERY_FLAGS, KERNELS, Build, Flags, flags_for, kernels_for
from ..gpu.devices import Device, choose_device, fault_of, list_devices, no_device_message
from ..gpu.memory import refuse_beyond_memory
from ..gpu.source import kernel_source
from ..gpu.tracer import DeviceWorld
from ..methods.processes import is_worker
from ..scene.world import World
from .verdicts import Candidate, choose_build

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
        """The fastest build, right or wrong, with these bugs in. None for the reference."""
        patched: Patched = ()
        if inject is not None:
            from ..cases.injection import patched_files
            from ..cases.known_bugs import find_bugs

            if (bugs := find_bugs(inject)) and self.tracer == "reference":
                raise DeviceError("a bug is a patch to the device tracer; drop --tracer reference")
            patched = patched_files(bugs)
        if self.tracer == "reference":
            return None
        if patched:
            return _built(self, patched)
        device = choose_device(self.device)
        _refuse_if_fatal(device, build := Build(self.lanes or device.lanes), (), (CAMERA,))
        return self.tracer_of(build) if is_worker() else _built(self, (), kind=_WaryTracer)

    def tracer_of(self, build: Build) -> DeviceTracer:
        """With this build in place of the one that `lanes` asks for."""
        return _built(replace(self, lanes=build.lanes), (), build.optimised)

    def reference_tracer(self) -> "ReferenceTracer":
        from ..reference import ReferenceTracer

        if self.batch and self.tracer == "reference":
            return ReferenceTracer(self.threads, self.batch)
        return ReferenceTracer(self.threads)


class _WaryTracer(DeviceTracer):
    """For the user's own process, whose crash nobody would be left to report."""

    def load(self, world: World) -> DeviceWorld:
        refuse_beyond_memory(self.device, world)
        _refuse_if_fatal(self.device, self.build, flags_for(world), kernels_for(world))
        return super().load(world)


@cache
def _refuse_if_fatal(device: Device, build: Build, flags: Flags, kernels: tuple[str, ...]) -> None:
    """A driver that aborts on these kernels would take this process with it."""
    candidate = Candidate(device, kernel_source(), build, flags)
    if (fault := candidate.fault(kernels)) and ("wrong", fault) not in map(
        candidate.known, kernels
    ):
        raise DeviceError(
            f"the kernel with {build} {fault} on {device.name}; try other --lanes or another "
            "--device"
        )


@lru_cache(maxsize=8)
def _built(
    hardware: Hardware,
    patched: "Patched",
    optimised: bool = True,
    kind: type[DeviceTracer] = DeviceTracer,
) -> DeviceTracer:
    settings = hardware.device, hardware.lanes, hardware.threads, hardware.batch
    if not patched:
        return kind(*settings, optimised=optimised)

    from ..cases.injection import patched_tracer

    return patched_tracer(patched, *settings)


def describe(device: DeviceTracer | None) -> str:
    if device is None:
        return "the numpy reference"
    return f"{device.device.name} ({device.device.kind}, {device.device.driver}, {device.build})"


@dataclass(frozen=True)
class Proof:
    """What is known of the kernels for one sort of scene."""

    flags: Flags  # The code that such scenes add.
    build: str | None  # The fastest that has not failed. None if all have.
    proven: tuple[str, ...]  # Its kernels that are known to be right.
    faults: tuple[str, ...]  # Of each faster build.


@dataclass(frozen=True)
class DeviceInfo:
    id: str
    name: str
    kind: str
    driver: str
    library: str | None
    lanes: int
    state: str  # "works", "proven", "falls back to ..." or "broken".
    fault: str | None  # Why it cannot run any kernel, and the remedy.
    proofs: tuple[Proof, ...]  # One for each sort of scene that has been tried.


def devices(prove: bool = False) -> list[DeviceInfo]:
    """Every OpenCL device in order of preference, each tried. Raises if there is none.

    Args:
        prove: Whether to prove every kernel now. If not, only earlier proofs are told.
    """
    if not (found := list_devices(afresh=True)):
        raise DeviceError(no_device_message())
    return [_info(device, prove) for device in found]


def _info(device: Device, prove: bool) -> DeviceInfo:
    fault, source, proofs = fault_of(device, afresh=True), kernel_source(), []
    for flags in () if fault else EVERY_FLAGS:
        if prove:
            choose_build(device, source, Build(device.lanes), flags, KERNELS)
        if (proof := _recalled(device, source, flags)).proven or proof.faults:
            proofs.append(proof)

    worst = max(proofs, key=lambda proof: len(proof.faults), default=None)
    if fault or (worst and not worst.build):
        state = "broken"
    elif worst:
        state = f"falls back to {worst.build}" if worst.faults else "proven"
    else:
        state = "works"
    names = device.id, device.name, device.kind, device.driver
    library = str(device.library) if device.library else None
    return DeviceInfo(*names, library, device.lanes, state, fault, tuple(proofs))


def _recalled(device: Device, source: str, flags: Flags) -> Proof:
    faults: list[str] = []
    for build in Build(device.lanes).and_safer():
        candidate = Candidate(device, source, build, flags)
        known = {kernel: found for kernel in KERNELS if (found := candidate.known(kernel))}
        if not (failures := [fault for outcome, fault in known.values() if outcome != "right"]):
            return Proof(flags, str(build), tuple(known), tuple(faults))
        faults.append(f"with {build} it {failures[0]}")
    return Proof(flags, None, (), tuple(faults))
