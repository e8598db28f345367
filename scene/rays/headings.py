"""What the heading of a table says that its columns are."""

import re
from typing import NamedTuple

from .text import DELIMITERS, length_unit_named, split

POSITION, DIRECTION, TRISTIMULUS = ("x", "y", "z"), ("l", "m", "n"), ("cie_x", "cie_y", "cie_z")
REQUIRED = (*POSITION, *DIRECTION, "flux")
FLUX_SPELLINGS = {"w": "W", "watt": "W", "watts": "W", "lm": "lm", "lumen": "lm", "lumens": "lm"}

# Names in lower case, with nothing between their words.
_SPELLINGS = {
    **{x: f"{x}(pos|position|0)?|(p|o|pos|position|origin|start){x}" for x in POSITION},
    **{
        cosine: f"{cosine}|{x}(vec|dir|direction|cos)|(d|k|u|v|dir|direction|vec|cos){x}"
        for cosine, x in zip(DIRECTION, POSITION, strict=True)
    },
    **{name: name.replace("_", "") for name in TRISTIMULUS},
    "flux": "(inc|ray|radiant|luminous)?(flux|power)|weight|energy|watts?|lumens?",
    "wavelength": "wavelength|wave|lambda|wl|\N{GREEK SMALL LETTER LAMDA}",
}


class Column(NamedTuple):
    label: str  # As it is written.
    name: str | None  # One of the known ones.
    unit: str  # As it is written, or empty.


def read_heading(line: str) -> list[Column]:
    """The columns that a line names, if it is taken as a heading. It may be a comment."""
    line = re.sub(r"^ *[#!%/]+ *|\bcolumns?:\s*", "", line, flags=re.IGNORECASE)
    spaced = re.sub(r" +(?=[(\[]|(pos|vec)\b)|(?<=\binc) +", "_", line, flags=re.IGNORECASE)
    readings = (split(line if delimiter else spaced, delimiter) for delimiter in DELIMITERS)
    return max(([*map(_column, labels)] for labels in readings), key=count_known)


def with_units(heading: list[Column], line: str) -> list[Column] | None:
    """The columns with the units that a line under them gives, if it is such a line."""
    for delimiter in DELIMITERS:
        units = [cell.strip("()[]-") for cell in split(line, delimiter)]
        pairs = list(zip(heading, units, strict=False))
        said = [(column, unit) for column, unit in pairs if column.name and unit]
        if len(units) == len(heading) and said and all(_can_have(*pair) for pair in said):
            return [
                column._replace(label=f"{column.label} ({unit})", unit=unit) if unit else column
                for column, unit in pairs
            ]
    return None


def _can_have(column: Column, unit: str) -> bool:
    return _is_unit(unit.lower()) and column.unit.lower() in ("", unit.lower())


def count_known(heading: list[Column]) -> int:
    return sum(column.name is not None for column in heading)


def _column(label: str) -> Column:
    if bracketed := re.fullmatch(r"(.*?)[(\[](.*)[)\]]", label):
        return Column(label, _name(bracketed[1]), bracketed[2].strip())
    if (suffixed := re.fullmatch(r"(.+)[_ /](\w+)", label)) and _is_unit(suffixed[2].lower()):
        return Column(label, _name(suffixed[1]), suffixed[2])
    return Column(label, _name(label), "")


def _is_unit(word: str) -> bool:
    return word in FLUX_SPELLINGS or word == "mw" or length_unit_named(word) is not None


def _name(label: str) -> str | None:
    word = re.sub(r"[\W_]", "", label.lower())
    return next((name for name, form in _SPELLINGS.items() if re.fullmatch(form, word)), None)
