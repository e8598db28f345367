"""A build of the kernel proves itself on its device before a picture of it is believed."""

import threading
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..gpu import DeviceError, DeviceTracer
from ..gpu.builds import Build, Flags, flags_for, kernels_for
from ..gpu.devices import Device, choose_device
from ..gpu.memory import refuse_beyond_memory
from ..gpu.source import kernel_source
from ..scene.world import World
from .hardware import Hardware
from .verdicts import choose_build

if TYPE_CHECKING:
    from ..cases.known_bugs import Injection

_ONE_AT_A_TIME = threading.Lock()


class Proven(NamedTuple):
    tracer: DeviceTracer | None  # None if the reference is to render.
    notes: tuple[str, ...] = ()  # For the user: why this is not the fastest build.


def proven_tracer(hardware: Hardware, world: World, inject: "Injection" = None) -> Proven:
    """The fastest build that is right in all that this world needs. One with bugs in is exempt."""
    if inject or hardware.tracer == "reference":
        return Proven(hardware.device_tracer(inject))
    device = choose_device(hardware.device)
    refuse_beyond_memory(device, world)
    fastest = Build(hardware.lanes or device.lanes)
    with _ONE_AT_A_TIME:
        build, notes = _right_build(device, fastest, flags_for(world), kernels_for(world))
        return Proven(hardware.tracer_of(build), notes)


@cache
def _right_build(
    device: Device, fastest: Build, flags: Flags, kernels: tuple[str, ...]
) -> tuple[Build, tuple[str, ...]]:
    choice = choose_build(device, kernel_source(), fastest, flags, kernels)
    if choice.build is None:
        raise DeviceError(
            f"no build of the kernel is right on {device.name} ({device.driver}): even "
            f"{choice.faults[-1]}; try another --device or driver, or --tracer reference"
        )
    if not choice.faults:
        return choice.build, ()
    failed = f"the kernel failed its proof on {device.name}: {'; '.join(choice.faults)}"
    return choice.build, (f"{failed}. It falls back to {choice.build}, which is right but slower",)
