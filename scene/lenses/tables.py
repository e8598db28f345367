"""Prescriptions as text: a row for each surface, under a heading or in pbrt's order."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from ..errors import SceneError
from ..rays.layout import LENGTH_UNITS
from ..rays.text import (
    MINUS,
    as_number,
    complain,
    count_numbers,
    is_filler,
    length_unit_named,
    split,
)
from .prescription import COLUMNS

DELIMITERS = (";", "\t", "|", ",", None)  # None is white space.

# What a heading may call each column, in letters alone.
NAMES = {
    "radius": "r|(curvature)?radius(ofcurvature)?|roc",
    "thickness": "t|thick(ness)?|spacing|separation|sep|distance|axpos",
    "index": "nd?|ne|ior|eta|(refractive)?index(ofrefraction)?",
    "diameter": "diam?(eter)?|(clear)?aperture(diameter)?|cleardiam(eter)?|ca",
    "semi-diameter": "(clear)?semi(diam?(eter)?|aperture)|sd|apertureradius",
    "glass": "glass|material|medium",
}
FLAT = r"flat|plano|plane|[-+]?\N{INFINITY}"
STOP = r"sto|stop|ast|iris|aperture stop"
OUTSIDE = r"obj|object|ima|img|image"  # Lens design programs list these as surfaces too.


@dataclass(frozen=True)
class Column:
    place: int
    scale: float = 1.0


def table_rows(text: str) -> dict[str, dict[str, Any]]:
    """The keys of each surface, by the name of its line."""
    lines = [re.sub(r"(?<=\S)\s+#\s.*", "", line) for line in text.splitlines()]
    filled = [number for number, line in enumerate(lines) if not is_filler(line)]
    delimiter = max(
        DELIMITERS, key=lambda one: sum(count_numbers(_cells(lines[n], one)) for n in filled)
    )
    rows = {number: _cells(lines[number], delimiter) for number in filled}
    first = next((number for number, row in rows.items() if _is_surface(row)), None)
    if first is None:
        raise SceneError(f"has no surfaces: no rows of {', '.join(COLUMNS)}")
    rows = {number: row for number, row in rows.items() if number >= first and count_numbers(row)}
    width = max(map(len, rows.values()))
    columns = _heading(lines[:first], delimiter, width) or _unnamed(rows)
    marks = {mark for row in rows.values() for cell in row if as_number(cell) for mark in cell}
    if marks >= {",", "."}:
        raise SceneError("has numbers with commas and with points; use one decimal mark only")

    surfaces = {}
    for number, row in rows.items():
        if any(re.fullmatch(OUTSIDE, cell) for cell in row):
            continue
        try:
            if len(row) < width and not delimiter:
                raise ValueError(f"has {len(row)} values, where others have {width}")
            surfaces[f"line {number + 1}"] = _keys(row + [""] * width, columns)
        except ValueError as error:
            raise complain(number, lines[number], str(error)) from None
    return surfaces


def _cells(line: str, delimiter: str | None) -> list[str]:
    return split(line.lower().replace(MINUS, "-"), delimiter)


def _is_surface(row: list[str]) -> bool:
    """And no title. Of a flat stop in air, two numbers are left."""
    words = [cell for cell in row if cell and not re.fullmatch(f"{FLAT}|{STOP}|air", cell)]
    numbers = count_numbers(words)
    return numbers >= 2 and 2 * numbers >= len(words) and sum(map(bool, row)) >= 3


def _heading(lines: list[str], delimiter: str | None, width: int) -> dict[str, Column] | None:
    """From the last line above the surfaces that names a column, unless it is a mere comment."""
    for number, line in reversed(list(enumerate(lines))):
        joined = re.sub(r"(?i) +(?=[(\[])|(?<=semi) |(?<=clear) |(?<=refractive) ", "", line)
        labels = _cells(joined, delimiter)
        if not delimiter and labels[:1] == ["#"] and len(labels) > width:
            labels = labels[1:]
        found = [one for place, label in enumerate(labels) if (one := _column(place, label))]
        columns = dict(found)
        if glass := columns.pop("glass", None):
            columns.setdefault("index", glass)
        missing = [name for name in COLUMNS if name not in columns]
        if len(missing) > (1 if is_filler(line) or len(labels) != width else 3):
            continue
        if missing:
            raise complain(number, line, f"is a heading with no column named {missing[0]}")
        if len(found) > len(dict(found)):
            raise complain(number, line, "is a heading that names a column twice")
        if not delimiter and is_filler(line) and len(found) == len(columns) == width:
            # A comment may say more, but it names every column, and so gives their order.
            order = sorted(one.place for one in columns.values())
            return {
                name: replace(one, place=order.index(one.place)) for name, one in columns.items()
            }
        if not delimiter and len(labels) != width:
            raise complain(number, line, f"names {len(labels)} columns, over {width} values")
        return columns
    return None


def _column(place: int, label: str) -> tuple[str, Column] | None:
    words = re.findall(r"[^\W\d_]+", label)
    unit = length_unit_named(words[-1]) if len(words) > 1 else None
    scale = LENGTH_UNITS[unit or "mm"] / LENGTH_UNITS["mm"]
    for name, spellings in NAMES.items():
        if re.fullmatch(spellings, "".join(words[:-1] if unit else words)):
            if name == "semi-diameter":
                return "diameter", Column(place, 2 * scale)
            return name, Column(place, 1.0 if name in ("index", "glass") else scale)
    return None


def _unnamed(rows: dict[int, list[str]]) -> dict[str, Column]:
    places = sorted({place for row in rows.values() for place, cell in enumerate(row) if cell})
    if len(places) != len(COLUMNS):
        raise SceneError(
            f"has {len(places)} columns and no heading that names them; "
            f"without one the columns are {', '.join(COLUMNS)}"
        )
    return {name: Column(place) for name, place in zip(COLUMNS, places, strict=True)}


def _keys(row: list[str], columns: dict[str, Column]) -> dict[str, Any]:
    keys: dict[str, Any] = {"stop": any(re.fullmatch(STOP, cell) for cell in row)}
    unsaid = {
        "radius": (f"{FLAT}|{STOP}" + "|-*" * keys["stop"], math.inf),
        "index": (f"air|{STOP}|-*", 1.0),
    }
    for name, column in columns.items():
        cell = row[column.place]
        if (number := as_number(cell)) is not None:
            keys[name] = number * column.scale
        elif name in unsaid and re.fullmatch(unsaid[name][0], cell):
            keys[name] = unsaid[name][1]
        elif name != "thickness" or cell.strip("-"):
            raise ValueError(f"needs a number for the {name}, not {cell!r}")
    return keys
