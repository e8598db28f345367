"""The kinds of value that a scene holds, and the base of all its tables."""

import difflib
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

LARGEST_NUMBER = 1e15  # Its square still fits in float32.
SMALLEST_NUMBER = 1e-50  # Of a size or a scale. A volume's square still fits in float64.
SMALLEST_SINE = 1e-7  # Directions nearer than this angle [rad] count as parallel.
NO_LENGTH = "has no length, so it gives no direction"


def _within_range(value: float) -> float:
    if abs(value) > LARGEST_NUMBER:
        raise ValueError(f"{value:g} is beyond the limit of {LARGEST_NUMBER:g}")
    return value


def _not_tiny(value: float) -> float:
    if value < SMALLEST_NUMBER:
        raise ValueError(f"{value:g} is below the limit of {SMALLEST_NUMBER:g}")
    return value


def _three(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple) or len(value) != 3:
        raise ValueError(f"needs three values, like [1, 2, 3], not {value!r}")
    return value


def _one_or_three(value: Any) -> Any:
    return (value,) * 3 if isinstance(value, int | float) else _three(value)


def _existing(file: Path) -> Path:
    if not os.path.isfile(file):  # noqa: PTH113, since Path raises for a name that is too long.
        raise ValueError(f"no such file: {file}")
    return file


def _as_direction(vector: tuple[float, ...]) -> tuple[float, ...]:
    """Its length means nothing, so one that is too short to square is made longer."""
    if not (longest := max(map(abs, vector))):
        raise ValueError(NO_LENGTH)
    return vector if longest >= SMALLEST_NUMBER else tuple(part / longest for part in vector)


def _as_edge(vector: tuple[float, ...]) -> tuple[float, ...]:
    if not any(vector):
        raise ValueError(NO_LENGTH)
    _not_tiny(math.hypot(*vector))
    return vector


NOT_TINY = AfterValidator(_not_tiny)
Number = Annotated[float, Field(strict=True), AfterValidator(_within_range)]
Reach = Annotated[float, Field(strict=True, gt=0, allow_inf_nan=True), NOT_TINY]  # May be inf.
Positive = Annotated[float, Field(strict=True, gt=0), AfterValidator(_within_range), NOT_TINY]
NonNegative = Annotated[float, Field(strict=True, ge=0), AfterValidator(_within_range)]
Fraction = Annotated[float, Field(strict=True, ge=0, le=1)]
File = Annotated[Path, AfterValidator(_existing)]
Flag = Annotated[bool, Field(strict=True)]

Vector = Annotated[tuple[Number, Number, Number], BeforeValidator(_three)]
Direction = Annotated[Vector, AfterValidator(_as_direction)]
Edge = Annotated[Vector, AfterValidator(_as_edge)]
Factors = Annotated[tuple[Number, Number, Number], BeforeValidator(_one_or_three)]
Size = Annotated[tuple[Positive, Positive, Positive], BeforeValidator(_one_or_three)]
Albedo = Annotated[tuple[Fraction, Fraction, Fraction], BeforeValidator(_one_or_three)]
Color = Annotated[tuple[NonNegative, NonNegative, NonNegative], BeforeValidator(_one_or_three)]


def are_parallel(a: Any, b: Any) -> bool:
    """Whether two vectors span no plane. A zero vector is parallel to any other."""
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return not np.linalg.norm(np.cross(a, b)) > SMALLEST_SINE * lengths


def nearest(word: str, known: Iterable[str]) -> str:
    """The known word that a misspelt one most resembles."""
    return difflib.get_close_matches(word, list(known), n=1, cutoff=0)[0]


class Table(BaseModel):
    """One table of a scene file: immutable, finite, and with no key that it does not use."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Groups of keys that say the same thing in different ways. A table gives at most one of each.
    spellings: ClassVar[tuple[tuple[str, ...], ...]] = ()

    @classmethod
    def _explain_unknown(cls, key: str) -> str:
        kind = cls.model_fields.get("kind")
        where = f' for kind "{kind.default}"' if kind else ""
        return f'unknown key "{key}"{where}; the nearest is "{nearest(key, cls.model_fields)}"'

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(cls._explain_unknown(str(key)))
        return table

    @model_validator(mode="after")
    def _refuse_two_spellings(self) -> Self:
        for group in self.spellings:
            given = [key for key in group if getattr(self, key) is not None]
            if len(given) > 1:
                raise ValueError(f"{' and '.join(given)} set the same thing; give only one")
        return self
