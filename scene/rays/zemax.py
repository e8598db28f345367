"""Zemax OpticStudio source files, binary and text. Wavelengths are in micrometres."""

from pathlib import Path

import numpy as np

from .colours import Colour, Spectra, Wavelengths, is_wavelength
from .layout import FLUX_UNIT_CODES, Layout, check_count, map_records, meaning, read_header, stated
from .text import Text, as_number, cells

IDENTIFIERS = (1010, 8675309)
HEADER = np.dtype(
    [
        ("identifier", "<i4"),
        ("count", "<u4"),
        ("description", "S100"),
        ("source_flux", "<f4"),
        ("flux", "<f4"),
        ("wavelength", "<f4"),
        ("angles", "<f4", 4),
        ("length_unit", "<i4"),
        ("placement", "<f4", 13),  # OpticStudio itself does not apply it.
        ("record_type", "<i4"),
        ("flux_unit", "<i4"),
        ("reserved", "<i4", 2),
    ]
)
LENGTH_UNIT_CODES = {0: "m", 1: "inch", 2: "cm", 3: "foot", 4: "mm"}
RAY_WAVELENGTHS = Wavelengths(7, nanometres_a_unit=1e3)


def read_binary(path: Path) -> Layout:
    header = read_header(path, HEADER)
    items = meaning("record type", int(header["record_type"]), {0: 7, 2: 8})
    nanometres = 1e3 * float(header["wavelength"])
    colour: Colour | None = RAY_WAVELENGTHS
    if items == 7:
        colour = Spectra.line(nanometres) if is_wavelength(nanometres) else None
    return Layout(
        "Zemax binary",
        map_records(path, HEADER.itemsize, items, int(header["count"])),
        meaning("length unit", int(header["length_unit"]), LENGTH_UNIT_CODES),
        meaning("flux unit", int(header["flux_unit"]), FLUX_UNIT_CODES),
        total=stated(header["flux"]),
        colour=colour,
        total_is_sum=True,
    )


def recognises(text: Text) -> bool:
    """Whether the numbers start with a count and a unit, and zeros where a direction would be."""
    values = _first_values(text)
    if len(values) < 2 or any(value != 0 for value in values[2:]):
        return False
    return values[0] >= (len(values) > 2) and values[0].is_integer() and values[1].is_integer()


def read_text(text: Text) -> Layout:
    count, code = map(int, _first_values(text)[:2])
    length_unit = meaning("length unit", code, LENGTH_UNIT_CODES)
    records = text.read_unnamed(text.first_numbers + 1, (7, 8))
    check_count(count, len(records))
    colour = RAY_WAVELENGTHS if records.shape[1] == 8 else None
    return Layout("Zemax text", records, length_unit, colour=colour)


def _first_values(text: Text) -> list[float]:
    line = "".join(text.head[text.first_numbers :][:1])
    values = [as_number(cell) for cell in cells(line) if cell]
    return [np.nan if value is None else value for value in values]
