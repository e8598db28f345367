"""NumPy's .npy files."""

import threading
import warnings
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .library import damaged

# A header is a Python literal, so damage to it raises whatever Python's own parser can.
BAD_HEADER = (SyntaxError, TokenError, TypeError, RecursionError, MemoryError)

_WARNINGS_LOCK = threading.Lock()


def map_npy(path: Path) -> NDArray[Any]:
    """A map checks the header against the file's length, and never unpickles."""
    try:
        with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"), np.errstate(over="raise"):
            return np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, ArithmeticError, EOFError, *BAD_HEADER) as error:
        raise damaged(str(error)) from None
