"""Plain tables of x y z l m n flux and perhaps a wavelength, as text or as a numpy array."""

from pathlib import Path

from ...images.files import ImageError
from ...images.npy import map_npy
from ..errors import SceneError
from .colours import Colour, FluxUnit, Records, Tristimulus, Wavelengths
from .headings import (
    FLUX_SPELLINGS,
    POSITION,
    REQUIRED,
    TRISTIMULUS,
    Column,
    count_known,
    read_heading,
    with_units,
)
from .layout import LENGTH_UNITS, Layout
from .text import Text, cells, complain, count_numbers, is_filler, length_unit_named

NPY_MAGIC = b"\x93NUMPY"
WIDTHS = (7, 8)
TEXT_FORMAT = "text table"


def read_npy(path: Path) -> Layout:
    try:
        table = map_npy(path)
    except ImageError:
        raise SceneError("is truncated or damaged, or is an array of Python objects") from None
    if table.dtype.kind not in "fiu" or table.ndim != 2 or table.shape[1] not in WIDTHS:
        raise SceneError(
            f"is an array of {table.dtype.name} of shape {table.shape}, "
            "not of real numbers of shape (n, 7) or (n, 8)"
        )
    return _unnamed("numpy table", table, "m")


def read_text(text: Text, default_unit: str = "m") -> Layout:
    found = _find_heading(text)
    if found is None:
        return _unnamed(TEXT_FORMAT, text.read_unnamed(text.first_numbers, WIDTHS), default_unit)
    number, heading = found
    if fault := _heading_fault(heading):
        raise complain(number, text.head[number], fault)
    start = text.next_row(number + 1)
    if measured := with_units(heading, text.head[start]):
        heading, start = measured, text.next_row(start + 1)

    named = {column.name: column for column in heading}
    colour, colour_names = _colour(named)
    wanted = [heading.index(named[name]) for name in (*REQUIRED, *colour_names)]
    skipped = [i for i in range(len(heading)) if i not in wanted]
    _check_width(start, text.head[start], heading)
    records = text.read(start, wanted, skipped)

    flux_unit, scale = _flux_unit(named["flux"])
    records[:, 6] *= scale
    length_unit = _length_unit([named[name] for name in POSITION]) or default_unit
    notes = tuple(f"column {heading[i].label!r} is ignored" for i in skipped if heading[i].label)
    return Layout(TEXT_FORMAT, records, length_unit, flux_unit, colour=colour, notes=notes)


def _unnamed(name: str, records: Records, length_unit: str) -> Layout:
    colour = Wavelengths(7) if records.shape[1] == 8 else None
    return Layout(name, records, length_unit, colour=colour)


def _find_heading(text: Text) -> tuple[int, list[Column]] | None:
    """The line above the numbers that names most columns, with its number."""
    lines = [(number, read_heading(line)) for number, line in enumerate(text.preamble)]
    best = max(reversed(lines), key=lambda line: count_known(line[1]), default=None)
    if best and count_known(best[1]) >= (len(REQUIRED) if is_filler(text.head[best[0]]) else 3):
        return best
    # Names that are not known may be in any order, so such a line cannot pass for a title.
    titles = [(number, heading) for number, heading in lines if not is_filler(text.head[number])]
    if titles and text.first_numbers < len(text.head):
        width = sum(map(bool, cells(text.head[text.first_numbers])))
        last = text.head[titles[-1][0]]
        if any(last.strip(" \n,;\t").count(mark) == width - 1 for mark in ",;\t"):
            return titles[-1]
    return None


def _heading_fault(heading: list[Column]) -> str:
    names = [column.name for column in heading if column.name]
    required = REQUIRED + (TRISTIMULUS if set(names) & set(TRISTIMULUS) else ())
    if missing := [name for name in required if name not in names]:
        return f"is a heading with no column named {', '.join(missing)}"
    if repeated := [name for name in names if names.count(name) > 1]:
        return f"is a heading with more than one column for {repeated[0]}"
    return ""


def _check_width(number: int, line: str, heading: list[Column]) -> None:
    row = cells(line)
    if not count_numbers(row):
        raise complain(number, line, "is not a row of numbers (units go in the heading, as x_mm)")
    if any(row[len(heading) :]) or any(column.label for column in heading[len(row) :]):
        raise complain(number, line, f"has {len(row)} values under a heading of {len(heading)}")


def _colour(named: dict[str | None, Column]) -> tuple[Colour | None, tuple[str, ...]]:
    """The colour of records that have the returned columns after the required ones."""
    if "wavelength" in named:
        unit = _length_unit([named["wavelength"]]) or "nm"
        return Wavelengths(7, LENGTH_UNITS[unit] / LENGTH_UNITS["nm"]), ("wavelength",)
    if TRISTIMULUS[0] in named:
        return Tristimulus((7, 8, 9)), TRISTIMULUS
    return None, ()


def _length_unit(columns: list[Column]) -> str | None:
    units = {length_unit_named(column.unit.lower()) for column in columns if column.unit}
    if None in units or len(units) > 1:
        labels = ", ".join(repr(column.label) for column in columns)
        raise SceneError(f"the unit of {labels} is not a single one of {', '.join(LENGTH_UNITS)}")
    return next(iter(units), None)


def _flux_unit(column: Column) -> tuple[FluxUnit, float]:
    """The unit of the rays, and how many of it the column's own is."""
    word = column.unit.lower() or ("lm" if "lum" in column.label.lower() else "w")
    if word == "mw":
        return "W", 1e-3
    if word not in FLUX_SPELLINGS:
        raise SceneError(f"the unit of {column.label!r} is not one of W, mW, lm")
    return "lm" if FLUX_SPELLINGS[word] == "lm" else "W", 1.0
