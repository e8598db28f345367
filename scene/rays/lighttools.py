"""LightTools ray data files of version 2, binary and text. Wavelengths are in nanometres."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..errors import SceneError
from .colours import Colour, FluxUnit, Tristimulus, Wavelengths
from .layout import FLUX_UNIT_CODES, Layout, map_records, meaning, read_header, stated, unsupported
from .text import Text, as_number, length_unit_named

MAGIC, TRAILER = b"LTRF", b"LTRFEND"
START, END = "lt_startofdata", "lt_endofdata"
HEADER = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<i4", 2),
        ("flux_unit", "<i4"),
        ("far_field", "<i4"),
        ("colour", "<i4"),
        ("length_unit", "<i4"),
        ("origin", "<f4", 3),
        ("flux", "<f4"),
    ]
)
LENGTH_UNIT_CODES = dict(enumerate([None, "mm", "cm", "m", "inch", "foot", "um", "nm"]))
FLUX_UNIT_WORDS: dict[str, FluxUnit] = {"radiant_power": "W", "luminous_flux": "lm"}
# A record's items, the column of its flux, and its colour.
RECORD_CODES: dict[int, tuple[int, int, Colour | None]] = {
    0: (7, 6, None),
    1: (9, 7, Tristimulus((6, 7, 8))),
    2: (8, 6, Wavelengths(7)),
}
RECORD_WORDS = {"none": RECORD_CODES[0], "wavelength": RECORD_CODES[2]}


def read_binary(path: Path) -> Layout:
    header = read_header(path, HEADER)
    _check_variant(str(header["version"][0]), bool(header["far_field"]))
    items, flux_column, colour = meaning("colour code", int(header["colour"]), RECORD_CODES)
    flux_unit = meaning("flux unit", int(header["flux_unit"]), FLUX_UNIT_CODES)
    if not _tail(path).endswith(TRAILER):  # No count is stored, so nothing else shows a cut.
        raise SceneError(f"is truncated: it does not end in {TRAILER.decode()}")
    return Layout(
        "LightTools binary",
        map_records(path, HEADER.itemsize, items, trailer=len(TRAILER)),
        meaning("length unit", int(header["length_unit"]), LENGTH_UNIT_CODES),
        "lm" if isinstance(colour, Tristimulus) else flux_unit,
        flux_column,
        stated(header["flux"]),
        colour,
        _origin_notes(header["origin"]),
    )


def recognises(text: Text) -> bool:
    return any(line.strip().lower().startswith(("lt_rdf_version", START)) for line in text.head)


def read_text(text: Text) -> Layout:
    lines = [line.strip().lower() for line in text.head]
    if START not in lines or END.encode() not in _tail(text.path).lower():
        raise SceneError(f"is truncated: its rays do not lie between {START} and {END}")
    start = lines.index(START)
    keys = dict(re.findall(r"^(\w+)[ \t]*:[ \t]*(.*)", "\n".join(lines[:start]), re.MULTILINE))
    version = keys.get("lt_rdf_version", "2").partition(".")[0]
    _check_variant(version, keys.get("lt_far_field_data", "no") != "no")
    items, _, colour = meaning("lt_color_info", keys.get("lt_color_info", "none"), RECORD_WORDS)
    total = as_number(keys.get("lt_radiant_flux", "0"))
    if total is None:
        raise SceneError(f"its lt_radiant_flux is not a number: {keys['lt_radiant_flux']!r}")
    return Layout(
        "LightTools text",
        text.read_unnamed(start + 1, (items,), end=END),
        length_unit_named(keys.get("lt_length_units", "")),
        meaning("lt_datatype", keys.get("lt_datatype", "radiant_power"), FLUX_UNIT_WORDS),
        total=stated(total),
        colour=colour,
        notes=_origin_notes(map(as_number, keys.get("lt_data_origin", "").split())),
    )


def _check_variant(version: str, far_field: bool) -> None:
    if version != "2":
        raise unsupported(f"a LightTools file of version {version}")
    if far_field:
        raise unsupported("a LightTools far field file")


def _origin_notes(origin: Iterable[float | None]) -> tuple[str, ...]:
    return ("the header's data origin is not zero, and is not applied",) if any(origin) else ()


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(-min(4096, path.stat().st_size), os.SEEK_END)
        return file.read()
