"""Runs as JSON, with their pictures, for another process to join into one.

It may come from another machine, so it is data alone, and its types are checked as it is read.
"""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import msgspec
import numpy as np

from .run import Run

FLOATS = ("<f2", "<f4", "<f8")

Value = TypeVar("Value")


def packed(value: object) -> str:
    """Python's JSON keeps NaN, infinity, and file names that are not Unicode."""
    return json.dumps(msgspec.to_builtins(value, enc_hook=_plain), separators=(",", ":"))


def unpacked(text: str | bytes, kind: type[Value]) -> Value:
    """Raises ValueError if it is anything else."""
    try:
        return msgspec.convert(json.loads(text), kind, dec_hook=_array)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from None


def joined(runs: Sequence[Run], like: Run, **fields: Any) -> Run:
    """One run of all their results. All else that `fields` does not give is as in `like`."""
    results = tuple(result for run in runs for result in run.results)
    skipped = tuple(skip for run in runs for skip in run.skipped)
    return replace(like, results=results, skipped=skipped, **fields)


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray):
        raise NotImplementedError(f"{type(value).__name__} is not data")
    values = value if value.dtype.str in FLOATS else value.astype(FLOATS[-1])
    return [values.dtype.str, values.shape, base64.b64encode(values.tobytes()).decode()]


def _array(_: type, value: Any) -> Any:
    dtype, shape, data = value
    if dtype not in FLOATS:
        raise ValueError("a picture holds floats")
    return np.frombuffer(base64.b64decode(data, validate=True), dtype).reshape(shape)
