"""What is slow to make, kept in the user's cache folder. Losing any of it only costs time.

Each kind has a folder and a limit of its own, so that large trees push out no small facts. A key
must stand for all that its content depends on.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from ..images.files import ImageError, check_place, whole_file

MOST_BYTES, MOST_FILES = 2**29, 2**12  # Of each kind.
ABANDONED = 24 * 3600  # [s] No writer is still at work in a folder of this age.
# Where we, PoCL and pyopencl keep things, within the user's cache folder.
USED = ("twinlens", "pocl/kcache", "pyopencl", "pytools")
ROOM = 2**24  # [bytes] PoCL's compiler aborts its process if the disk fills.
UNUSABLE = (OSError, ImageError, RuntimeError)  # The last is for a user with no home.

Arrays = dict[str, NDArray[Any]]


def cached(key: str, make: Callable[[], Arrays], kind: str) -> Arrays:
    """What `make` gives."""
    if (arrays := _read(kind, key)) is None:
        _write(kind, key, arrays := make())
    return arrays


def recall(kind: str, key: str) -> str | None:
    arrays = _read(kind, key)
    return None if arrays is None else str(arrays["text"])


def remember(kind: str, key: str, text: str) -> None:
    _write(kind, key, {"text": np.array(text)})


def shelter_caches() -> None:
    """Where the cache folder cannot be written, give this process and its children another.

    PoCL would list no device, and pyopencl would raise. The folder is private and lasts for one
    run, since PoCL runs the code that it finds there.
    """
    try:
        for name in USED:
            check_place(platformdirs.user_cache_path() / name / "trial", ROOM)
    except UNUSABLE:
        with suppress(OSError):
            os.environ["XDG_CACHE_HOME"] = folder = tempfile.mkdtemp(prefix="twinlens-cache-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)


def _file(kind: str, key: str) -> Path:
    digest = hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()[:32]
    return platformdirs.user_cache_path("twinlens") / kind / f"{digest}.npz"


def _read(kind: str, key: str) -> Arrays | None:
    """Each array of a zip file has a checksum, and one more, named as the file, counts them."""
    try:
        with (file := _file(kind, key)).open("rb") as stream:
            stored = np.load(stream)
            if stored.zip.testzip():
                return None
            arrays = dict(stored)
        is_whole = arrays.pop(file.stem) == len(arrays)
    except Exception:  # Damage has no error type of its own.
        return None
    with suppress(OSError):
        file.touch()
    return arrays if is_whole else None


def _write(kind: str, key: str, arrays: Arrays) -> None:
    """Another process sees all of the file or none."""
    with suppress(*UNUSABLE):
        file = _file(kind, key)
        counted: dict[str, Any] = {**arrays, file.stem: np.array(len(arrays))}
        with whole_file(file) as draft:
            np.savez(draft, **counted)
        _trim(file.parent)


def _trim(folder: Path) -> None:
    """Keep the files that were used last. Another process may be doing the same."""
    statuses = {}
    for entry in folder.iterdir():
        with suppress(FileNotFoundError):
            if not entry.is_dir():
                statuses[entry] = entry.stat()
            elif time.time() - entry.stat().st_mtime > ABANDONED:
                shutil.rmtree(entry, ignore_errors=True)
    total = 0
    for rank, file in enumerate(sorted(statuses, key=lambda one: -statuses[one].st_mtime_ns)):
        total += statuses[file].st_size
        if total > MOST_BYTES or rank >= MOST_FILES:
            file.unlink(missing_ok=True)
