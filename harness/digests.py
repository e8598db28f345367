"""Digests that are equal only for equal content, in any process."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from importlib import util
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from pydantic import BaseModel

# The folders that decide a picture or a verdict, and what counts in them.
FOLDERS = ("images", "scene", "methods", "reference", "gpu", "compare", "cases", "harness")
SOURCES = (".py", ".cl", ".toml", ".xml", ".diff", ".obj")


def digest_of(*values: object) -> str:
    """Of plain values and arrays, and of dataclasses, models and collections that hold them."""
    digest = hashlib.sha256()
    for part in _parts(values):
        digest.update(part.encode() if isinstance(part, str) else part)
    return digest.hexdigest()


@cache
def source_digest() -> str:
    """Of twinlens itself, wherever it is installed and whichever way its lines end."""
    texts = {}
    for name in FOLDERS:
        spec = util.find_spec(f"..{name}", __package__)
        assert spec
        folder = Path(str(spec.origin)).parent
        for file in folder.rglob("*"):
            if file.suffix in SOURCES and file.is_file():
                text = file.read_bytes().replace(b"\r\n", b"\n")
                texts[name, *file.relative_to(folder).parts] = hashlib.sha256(text).hexdigest()
    return digest_of(texts)


def _parts(value: Any) -> Iterator[Any]:
    """A pickle would not do: it differs with the order of sets and with what is cached."""
    match value:
        case np.ndarray():
            yield f"{value.dtype}{value.shape}"
            yield np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        case tuple() | list():
            yield f"[{len(value)}"
            for one in value:
                yield from _parts(one)
        case Mapping():
            yield from _parts(sorted(value.items(), key=lambda pair: repr(pair[0])))
        case BaseModel():
            yield from _parts((type(value).__name__, value.model_dump()))
        case _ if is_dataclass(value):
            own = [getattr(value, field.name) for field in fields(value)]
            yield from _parts((type(value).__name__, own))
        case PurePath():
            yield from _parts(os.fspath(value))
        case None | str() | int() | float() | np.generic() | Enum():
            yield f"{value!a},"
        case _:
            raise TypeError(f"no digest of a {type(value).__name__}")
