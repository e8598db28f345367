"""Finding an OpenCL device that works."""

import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

import platformdirs
import pyopencl as cl

PROBE_TIMEOUT = 120  # [s]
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
INSTALL_RUNTIME = (
    "install PoCL: pocl-opencl-icd on Debian or Ubuntu, pocl elsewhere"
    if sys.platform == "linux"
    else "install your graphics card's driver, which brings OpenCL"
)
INSTALL_LINKER = "PoCL links with the system's tools, so install build-essential"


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


def list_devices() -> list[Device]:
    """Every device that OpenCL lists, GPUs first."""
    devices = []
    with suppress(cl.Error):  # With no driver, or none for one platform, listing raises.
        for p, platform in enumerate(cl.get_platforms()):
            with suppress(cl.Error):
                devices += [Device(f"{p}:{d}", one) for d, one in enumerate(platform.get_devices())]
    return sorted(devices, key=lambda device: device.kind != "GPU")


def fault_of(device: Device) -> str | None:
    """Why the device cannot build and run a kernel, with the remedy. None if it can.

    A driver that cannot link aborts its process, so the trial has its own. Success is remembered.
    """
    setup = (device.name, device.driver, sys.prefix, shutil.which("ld"), shutil.which("gcc"))
    digest = hashlib.sha256(repr(setup).encode()).hexdigest()
    marker = platformdirs.user_cache_path("twinlens") / "working-devices" / digest
    with suppress(OSError):
        if marker.exists():
            return None
    try:
        command = [sys.executable, "-P", "-c", PROBE, device.id]
        trial = subprocess.run(command, capture_output=True, timeout=PROBE_TIMEOUT, check=False)
    except subprocess.TimeoutExpired:
        return f"hangs on a trivial kernel; {INSTALL_RUNTIME}"
    if trial.returncode != 0:
        said = trial.stderr.decode(errors="replace")
        cannot_link = any(word in said for word in ("linker", "linking", "ld:", '"ld"', "-lgcc"))
        return f"cannot build a kernel; {INSTALL_LINKER if cannot_link else INSTALL_RUNTIME}"
    with suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    return None


def choose_device(wanted: str | None = None) -> Device:
    """The first working device that fits `wanted`, or else PYOPENCL_CTX.

    Args:
        wanted: "cpu", "gpu", a part of a name, or "platform:device" with a number or a part of a
            name on each side.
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
    with suppress(cl.Error):
        if any("Portable" in platform.name for platform in cl.get_platforms()):
            return "PoCL lists no device; set POCL_CACHE_DIR to a folder that it can write to"
    return f"no OpenCL device; {INSTALL_RUNTIME}"


def _fits(device: Device, wanted: str) -> bool:
    def names(part: str, number: str, name: str) -> bool:
        return part == number if part.isdecimal() else part in name.lower()

    if wanted in ("cpu", "gpu"):
        return wanted == device.kind.lower()
    platform, colon, own = wanted.partition(":")
    platform_number, own_number = device.id.split(":")
    if not (colon or platform.isdecimal()) and platform in device.name.lower():
        return True
    on_platform = names(platform, platform_number, device.handle.platform.name)
    return on_platform and names(own, own_number, device.name)
