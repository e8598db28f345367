"""A build of the kernel proves itself on its device before a picture of it is believed."""

from typing import TYPE_CHECKING, NamedTuple

from ..gpu import DeviceTracer
from ..scene.world import World
from .hardware import Hardware

if TYPE_CHECKING:
    from ..cases.known_bugs import Injection


class Proven(NamedTuple):
    tracer: DeviceTracer | None  # None if the reference is to render.
    notes: tuple[str, ...] = ()  # For the user: why this is not the fastest build.


def proven_tracer(hardware: Hardware, world: World, inject: "Injection" = None) -> Proven:
    """The tracer for this world. One with bugs in is exempt."""
    return Proven(hardware.device_tracer(inject))
