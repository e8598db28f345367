"""Finding an OpenCL device that works."""

import ctypes
import os
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyopencl as cl

from .apart import Ending, run_apart
from .cache import recall, remember
from .remedies import INSTALL_RUNTIME, driver_files, hidden_devices, remedy_for

PROBE_TIMEOUT = 120  # [s]
LISTING = """
import contextlib, pyopencl as cl
with contextlib.suppress(cl.Error):
    for platform in cl.get_platforms():
        with contextlib.suppress(cl.Error):
            platform.get_devices()
"""
PROBE = """
import sys, numpy, pyopencl as cl
platform, device = map(int, sys.argv[1].split(":"))
context = cl.Context([cl.get_platforms()[platform].get_devices()[device]])
queue, value = cl.CommandQueue(context), numpy.zeros(1, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, value.nbytes)
source = "__kernel void probe(__global int *value) { *value = 7; }"
cl.Program(context, source).build().probe(queue, (1,), (1,), buffer)
cl.enqueue_copy(queue, value, buffer)
sys.exit(0 if value[0] == 7 else "a trivial kernel gave a wrong result")
"""
# How the names of the variables start by which runtimes are told to compile otherwise.
COMPILER_SETTINGS = ("PYOPENCL_BUILD", "POCL_", "CL_CONFIG_", "IGC_", "AMD_OCL_", "RUSTICL_")

_passed: set[str] = set()  # The probes that this process knows to pass, even if no disk keeps that.


class DeviceError(Exception):
    """No device can do the work. The message is one line that says what to do."""


@dataclass(frozen=True)
class Device:
    id: str  # "platform:device", as PYOPENCL_CTX counts them.
    handle: cl.Device

    @property
    def name(self) -> str:
        return self.handle.name.strip()

    @property
    def kind(self) -> str:
        if self.handle.type & cl.device_type.GPU:
            return "GPU"
        return "CPU" if self.handle.type & cl.device_type.CPU else "accelerator"

    @property
    def driver(self) -> str:
        return f"{self.handle.platform.name} {self.handle.driver_version}"

    @property
    def lanes(self) -> int:
        """Paths that one work item should follow. A GPU is wide by itself."""
        if self.kind != "CPU":
            return 1
        return 16 if self.handle.native_vector_width_float >= 16 else 8

    @cached_property
    def library(self) -> Path | None:
        """The driver's file, where the system tells. It holds the functions of its platform."""
        platform = self.handle.platform
        if sys.platform != "linux" or "cl_khr_icd" not in platform.extensions:
            return None
        table = ctypes.POINTER(ctypes.c_void_p).from_address(platform.int_ptr)
        get_platform_info, found = ctypes.c_void_p(table[1]), (ctypes.c_char_p * 4)()
        ctypes.CDLL(None).dladdr(get_platform_info, found)
        return Path(os.fsdecode(name)).resolve() if (name := found[0]) else None

    @cached_property
    def identity(self) -> str:
        """Stands for the device and its compiler. A distribution's patch changes no version."""
        versions = self.name, self.handle.version, self.driver, self.handle.platform.version
        stamp = None
        with suppress(OSError):
            if self.library:
                status = self.library.stat()
                stamp = str(self.library), status.st_size, status.st_mtime_ns
        settings = sorted(
            (name, value)
            for name, value in os.environ.items()
            if name.startswith(COMPILER_SETTINGS) and "CACHE" not in name
        )
        return repr((versions, stamp, settings))


def list_devices(afresh: bool = False) -> list[Device]:
    """Every device that OpenCL lists, GPUs first."""
    return sorted(
        (
            Device(f"{p}:{d}", handle)
            for p, platform in enumerate(_platforms(afresh))
            for d, handle in enumerate(_handles(platform))
        ),
        key=lambda device: device.kind != "GPU",
    )


def advice() -> list[str]:
    """Why devices that this machine seems to have are not listed, each with its remedy."""
    return list(hidden_devices([one for one in _platforms(False) if not _handles(one)]))


def _platforms(afresh: bool) -> list[cl.Platform]:
    """This starts every driver, and one that aborts as it starts takes all the others with it."""
    drivers = driver_files()
    if failed := _probe(repr((drivers, sys.prefix)), [LISTING], afresh):
        for file in drivers:
            alone = {"OCL_ICD_VENDORS": str(file)}
            if mishap := run_apart(["-c", LISTING], PROBE_TIMEOUT, settings=alone).mishap:
                raise DeviceError(
                    f"the OpenCL driver of {file} {mishap} as it starts; update it, or set "
                    "OCL_ICD_VENDORS to a folder without that file"
                )
        raise DeviceError(f"OpenCL {failed.mishap} as it starts; OCL_ICD_DEBUG=7 shows where")
    with suppress(cl.Error):  # With no driver, listing raises.
        return list(cl.get_platforms())
    return []


def _handles(platform: cl.Platform) -> list[cl.Device]:
    with suppress(cl.Error):
        return list(platform.get_devices())
    return []


def fault_of(device: Device, afresh: bool = False) -> str | None:
    """Why the device cannot build and run a kernel, with the remedy. None if it can."""
    setup = repr((device.identity, sys.prefix, shutil.which("ld"), shutil.which("gcc")))
    if not (failed := _probe(setup, [PROBE, device.id], afresh)):
        return None
    remedy = remedy_for(failed.said) or f"update its driver, or {INSTALL_RUNTIME}"
    return f"cannot run a trivial kernel: it {failed.mishap}; {remedy}"


def _probe(setup: str, program: list[str], afresh: bool) -> Ending | None:
    """How a program fails in a process of its own, if it does. Success is remembered."""
    if afresh or not (setup in _passed or recall("probes", setup) == "passed"):
        ending = run_apart(["-c", *program], PROBE_TIMEOUT, settings={"POCL_KERNEL_CACHE": "0"})
        remember("probes", setup, ending.mishap or "passed")
        if ending.mishap:
            _passed.discard(setup)
            return ending
    _passed.add(setup)
    return None


def choose_device(wanted: str | None = None) -> Device:
    """The first working device that fits `wanted`, or else PYOPENCL_CTX.

    Args:
        wanted: "cpu", "gpu", a part of its name or its driver's, or "platform:device" with a number
            or a part of a name on each side.
    """
    wanted = wanted or os.environ.get("PYOPENCL_CTX")
    devices = list_devices()
    if not devices:
        raise DeviceError(no_device_message())
    fitting = [device for device in devices if not wanted or _fits(device, wanted.lower())]
    if not fitting:
        known = ", ".join(f"{device.id} ({device.name})" for device in devices)
        raise DeviceError(f'no OpenCL device fits "{wanted}"; there are: {known}')
    faults = []
    for device in fitting:
        if not (fault := fault_of(device)):
            return device
        faults.append(f"{device.name} {fault}")
    raise DeviceError(faults[0])


def no_device_message() -> str:
    remedies = advice() or [f"{INSTALL_RUNTIME}. OCL_ICD_DEBUG=7 shows where drivers are sought"]
    return f"no OpenCL device; {'; '.join(remedies)}"


def _fits(device: Device, wanted: str) -> bool:
    def names(part: str, number: str, name: str) -> bool:
        return part == number if part.isdecimal() else part in name.lower()

    if wanted in ("cpu", "gpu"):
        return wanted == device.kind.lower()
    platform, colon, own = wanted.partition(":")
    platform_number, own_number = device.id.split(":")
    if not (colon or platform.isdecimal()) and platform in f"{device.name} {device.driver}".lower():
        return True
    on_platform = names(platform, platform_number, device.handle.platform.name)
    return on_platform and names(own, own_number, device.name)
