"""Rows of numbers in a text file, which every text format comes down to."""

import csv
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ..arrays import FloatArray
from ..errors import SceneError
from .layout import LENGTH_UNITS

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
MINUS = "\N{MINUS SIGN}"  # As in numbers that are copied from a document.
HEAD_LINES = 1000  # The rays start within these.
DELIMITERS = (";", None, "\t", ",")  # None is white space. The last may be a decimal mark instead.

_BLANK = ' \t\n,;"\x1a'  # All that a spreadsheet leaves of an empty row.
_DECIMAL_COMMA = re.compile(r"\b0,\d|,\d\d?(?!\d)|,\d{4}")  # One that cannot be grouping thousands.
_ERROR_CELL = re.compile(r'#[A-Z#/0!?]+"?[,;\t] *"?[-+.\d#]|#[A-Z/0]+[!?]|#N/A')  # As in #DIV/0!
_SWAP_MARKS = str.maketrans(",.", ".,")
_LENGTH_SPELLINGS = {
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "um": "micromet(er|re)s?|microns?|[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]m",
    "nm": "nanomet(er|re)s?",
    "inch": "inches|in",
    "foot": "feet|ft",
}


def length_unit_named(word: str) -> str | None:
    """The key of LENGTH_UNITS that a word in lower case spells."""
    units = (
        unit for unit in LENGTH_UNITS if re.fullmatch(f"{unit}|{_LENGTH_SPELLINGS[unit]}", word)
    )
    return next(units, None)


def as_number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace(MINUS, "-"))
    except ValueError:
        return None


def split(line: str, delimiter: str | None) -> list[str]:
    line = line if delimiter else " ".join(line.split())
    row = next(csv.reader([line[:10_000]], delimiter=delimiter or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def cells(line: str) -> list[str]:
    """Of a line of numbers."""
    line = _without_comment(line)
    return split(line, _delimiter(line))


def is_filler(line: str) -> bool:
    """Whether a line is empty or a comment."""
    rest = line.lstrip(_BLANK)
    return rest[:1] in "#!" and not _ERROR_CELL.match(rest)


def complain(number: int, line: str, fault: str) -> SceneError:
    """About the line of this number, counted from 0."""
    return SceneError(f"line {number + 1} {fault}: {line.strip()[:100]!r}")


class Text:
    """A text file. Only its first lines are kept."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            self.head = list(islice(file, HEAD_LINES))

    def _open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="replace")

    @cached_property
    def first_numbers(self) -> int:
        """The first line that is a row of numbers, sound or not, and so no title or heading."""
        return next((i for i, line in enumerate(self.head) if _is_row(line)), len(self.head))

    @property
    def preamble(self) -> list[str]:
        return self.head[: self.first_numbers]

    def next_row(self, start: int, end: str | None = None) -> int:
        """The first line from `start` on that is not empty or a comment."""
        row = next((i for i in range(start, len(self.head)) if not is_filler(self.head[i])), None)
        if row is None or self.head[row].strip().lower() == end:
            raise SceneError("has no rays: no rows of x y z l m n flux")
        return row

    def read_unnamed(
        self, start: int, widths: Collection[int], end: str | None = None
    ) -> FloatArray:
        """All columns that are not empty, whose number must be among `widths`."""
        start = self.next_row(start, end)
        filled = [column for column, cell in enumerate(cells(self.head[start])) if cell]
        if len(filled) not in widths:
            wanted = " or ".join(map(str, widths))
            raise complain(start, self.head[start], f"has {len(filled)} values, not {wanted}")
        return self.read(start, filled, end=end)

    def read(
        self, start: int, wanted: Sequence[int], skipped: Sequence[int] = (), end: str | None = None
    ) -> FloatArray:
        """The `wanted` columns, in that order, from line `start` to the line `end` or the last.

        The columns to be `skipped` may hold anything, and all others must be empty.
        """
        first = _without_comment(self.head[start])
        delimiter = _delimiter(first)
        sample = "".join(map(_without_comment, self.head[start:]))
        swap = delimiter != "," and bool(_DECIMAL_COMMA.search(sample))
        converters: dict[int | str, Callable[[str], float]] = {
            column: len if column in skipped else _nothing
            for column in range(len(cells(first)))
            if column not in wanted
        }
        number, line = start, first

        def lines(file: TextIO) -> Iterator[str]:
            nonlocal number, line
            for number, line in islice(enumerate(file), start, None):  # noqa: B007
                if is_filler(line):
                    continue
                if end and line.strip().lower() == end:
                    return
                values = (_without_comment(line) if "#" in line else line).replace(MINUS, "-")
                yield values.translate(_SWAP_MARKS) if swap else values

        with self._open() as file:
            try:
                table: FloatArray = np.loadtxt(
                    lines(file),
                    comments=None,
                    delimiter=delimiter,
                    converters=converters,
                    quotechar='"',
                    ndmin=2,
                )
            except ValueError as error:  # loadtxt stops at the line that it cannot read.
                raise complain(number, line, _fault(error, swap)) from None
        return table if list(wanted) == list(range(table.shape[1])) else table.take(wanted, axis=1)


def _without_comment(line: str) -> str:
    return "" if is_filler(line) else re.sub(r"\s#\s.*", "", line)


def count_numbers(row: list[str]) -> int:
    return sum(as_number(cell) is not None for cell in row)


def _delimiter(line: str) -> str | None:
    """The one that leaves most numbers and least else."""
    if re.search(r"\t *\t", line) and " " not in line.strip():
        return "\t"  # White space would close up the empty cells.

    def merit(delimiter: str | None) -> tuple[int, int]:
        row = split(line, delimiter)
        numbers = count_numbers([cell for cell in row if not cell.endswith(",")])
        return numbers, numbers - len(row)

    return max(DELIMITERS, key=merit)


def _is_row(line: str) -> bool:
    row = [cell for cell in cells(line) if cell]
    numbers = count_numbers(row)
    return numbers >= 7 or numbers == len(row) >= 2 or numbers > max(len(row) - numbers, 2)


def _nothing(cell: str) -> float:
    if cell.strip():
        raise ValueError(cell)
    return 0.0


def _fault(error: ValueError, decimal_comma: bool) -> str:
    if "number of columns changed" in str(error):
        return "is truncated, or has another number of values than the first ray"
    mark = "comma" if decimal_comma else "point"
    return f"has a missing or stray value, or one that is not a plain number with a decimal {mark}"
