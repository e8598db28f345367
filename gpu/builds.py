"""The ways to build the one source, and which of them a world needs."""

from dataclasses import dataclass

import pyopencl as cl

from ..scene.flights import Flight
from ..scene.slots import PathKind
from ..scene.view import CameraKind
from ..scene.world import World
from .devices import Device, DeviceError

LANE_WIDTHS = (1, 8, 16)
ELABORATE_CAMERAS = (CameraKind.BARE_SENSOR, CameraKind.LENS_SYSTEM)
CAMERA, LIGHT, GATHERING = "trace_camera_paths", "trace_light_paths", "trace_gathering_paths"
KERNELS = (CAMERA, LIGHT, GATHERING)

Flags = tuple[str, ...]  # Those of kernels/world.cl.
EVERY_FLAGS: tuple[Flags, ...] = ((), ("ELABORATE",), ("DETAILED",), ("ELABORATE", "DETAILED"))


@dataclass(frozen=True)
class Build:
    lanes: int
    optimised: bool = True

    def __post_init__(self) -> None:
        if self.lanes not in LANE_WIDTHS:
            raise DeviceError(f"the lane width must be one of {LANE_WIDTHS}, not {self.lanes}")

    def __str__(self) -> str:
        return f"{self.lanes} lane{'s' * (self.lanes > 1)}{', no optimiser' * (not self.optimised)}"

    def and_safer(self) -> list["Build"]:
        """This build, and then those that ask ever less of the compiler."""
        narrower = [Build(lanes) for lanes in reversed(LANE_WIDTHS) if lanes < self.lanes]
        return [self, *narrower, Build(1, optimised=False)]

    def options(self, device: Device, flags: Flags) -> list[str]:
        options = ["-cl-std=CL1.2", "-w", f"-DLANES={self.lanes}"]
        options += [f"-D{flag}=1" for flag in flags]
        if device.handle.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT:
            options.append("-cl-fp32-correctly-rounded-divide-sqrt")
        return options if self.optimised else [*options, "-cl-opt-disable"]


def flags_for(world: World) -> Flags:
    is_elaborate = world.motion.moves or world.view.kind in ELABORATE_CAMERAS
    return ("ELABORATE",) * is_elaborate + ("DETAILED",) * world.is_detailed


def kernel_of(flight: Flight) -> str:
    if flight.kind != PathKind.CAMERA:
        return LIGHT
    return GATHERING if flight.maps else CAMERA


def kernels_for(world: World) -> tuple[str, ...]:
    """All that a picture of this world may launch. Some runtimes compile no others."""
    method = world.settings.method
    if method == "path" or not (world.emit_chance.any() or world.ray_sources):
        return (CAMERA,)
    return (CAMERA, LIGHT) if method == "light" else KERNELS
