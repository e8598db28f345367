"""The array types that every folder passes around."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
WordArray = NDArray[np.uint32]
BoolArray = NDArray[np.bool_]


@dataclass
class Rows:
    """A table kept as one array a column. Indexing it indexes every column alike."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Any) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype.kind == "i":  # Several times as fast.
            return type(self)(*(column.take(rows, axis=0) for column in vars(self).values()))
        return type(self)(*(column[rows] for column in vars(self).values()))

    def __setitem__(self, rows: Any, other: Self) -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(other, name)

    @classmethod
    def concatenate(cls, tables: list[Self]) -> Self:
        if len(tables) == 1:
            return tables[0]
        names = vars(tables[0])
        return cls(**{name: np.concatenate([getattr(t, name) for t in tables]) for name in names})
