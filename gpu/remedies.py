"""What is amiss in an OpenCL set-up, and the line that mends it."""

import ctypes
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyopencl as cl

SYSTEM_VENDORS = Path("/etc/OpenCL/vendors")
NVIDIA_LIBRARY = "libnvidia-opencl.so.1"
INSTALL_RUNTIME = (
    "install PoCL: pocl-opencl-icd on Debian or Ubuntu, pocl elsewhere"
    if sys.platform == "linux"
    else "install your graphics card's driver, which brings OpenCL"
)
REMEDIES = {  # By the words with which a driver fails.
    ("No space left on device", "Disk quota exceeded"): (
        "the disk is full; free some, or set POCL_CACHE_DIR to a folder on another"
    ),
    ("unknown target CPU",): (
        "its compiler is older than this CPU, so install a newer PoCL, such as conda-forge's pocl"
    ),
    ("linker", "linking", "ld:", '"ld"', "-lgcc"): (
        "PoCL links with the system's tools, so install build-essential"
    ),
}


def remedy_for(said: str) -> str | None:
    """For a driver that failed, and wrote this to stderr."""
    known = (remedy for words, remedy in REMEDIES.items() if any(one in said for one in words))
    return next(known, None)


def driver_files() -> dict[Path, str]:
    """The files by which the loader finds drivers, and the library that each names."""
    return _driver_files(Path(os.environ.get("OCL_ICD_VENDORS") or SYSTEM_VENDORS))


def _driver_files(place: Path) -> dict[Path, str]:
    libraries = {}
    for file in [place] if place.suffix == ".icd" else sorted(place.glob("*.icd")):
        with suppress(OSError):
            libraries[file] = file.read_text(errors="replace").strip()
    return libraries


def hidden_devices(empty_platforms: list[cl.Platform]) -> Iterator[str]:
    """Why devices that this machine seems to have are not listed."""
    if any("Portable" in platform.name for platform in empty_platforms):
        yield "PoCL lists no device; set POCL_CACHE_DIR to a folder that it can write to"
    drivers = driver_files()
    for file, library in drivers.items():
        if cause := _load_fault(library):
            yield f"{file} names a library that does not load ({cause}); install that driver again"
    chosen = os.environ.get("OCL_ICD_VENDORS")
    if chosen and not drivers and _driver_files(SYSTEM_VENDORS):
        yield f"OCL_ICD_VENDORS names no driver, and hides those in {SYSTEM_VENDORS}; unset it"
    conda = Path(os.environ.get("CONDA_PREFIX") or sys.prefix, "etc", "OpenCL", "vendors")
    if not chosen and _driver_files(conda) and Path(cl.__file__).with_name(".libs").is_dir():
        setting = f"export OCL_ICD_VENDORS={shlex.quote(str(conda))}"
        yield f"pip's pyopencl does not look for conda's drivers; run: {setting}"
    is_named = any("nvidia" in library for library in drivers.values())
    if not (chosen or is_named or _load_fault(NVIDIA_LIBRARY)):
        line = f"mkdir -p {SYSTEM_VENDORS} && echo {NVIDIA_LIBRARY} > {SYSTEM_VENDORS}/nvidia.icd"
        yield f"NVIDIA's driver is here, but no file names it; run as root: {line}"


def _load_fault(library: str) -> str | None:
    try:
        ctypes.CDLL(library)
    except (OSError, ValueError) as error:
        return str(error)
    return None
