"""IES TM-25-13: a header, spectral tables, names of extra columns, free text, then the rays."""

from pathlib import Path

import numpy as np

from ..arrays import FloatArray
from ..errors import SceneError
from .colours import Colour, Spectra, Tristimulus, Wavelengths, spectrum
from .layout import Layout, map_records, read_header, stated, unsupported

MAGIC = b"TM25"
VERSIONS = (2013, 2020)
HEADER = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<i4"),
        ("measured", "<i4"),
        ("lm", "<f4"),
        ("W", "<f4"),
        ("count", "<u8"),
        ("date", "S28"),
        ("start", "<i4"),
        ("mode", "<i4"),
        ("wavelength", "<f4"),
        ("wavelength_range", "<f4", 2),
        ("tables", "<u4"),
        ("extra_columns", "<u4"),
        ("text_bytes", "<u4"),
        ("reserved", "V168"),
        ("flags", "<i4", 8),
        ("descriptions", "<U1000", 9),
    ]
)
# What each flag puts in a ray's record, in order, and how many items that is.
ITEMS = {
    "position": 3,
    "direction": 3,
    "W": 1,
    "wavelength": 1,
    "lm": 1,
    "stokes": 6,
    "tristimulus": 2,
    "index": 1,
}
NO_SPECTRUM, ONE_WAVELENGTH, RAY_WAVELENGTHS, ONE_TABLE, INDEXED_TABLES = range(5)
BLOCK_BYTES = 32  # The tables together are padded to a multiple of this.
NAME_BYTES = 512


def read(path: Path) -> Layout:
    header = read_header(path, HEADER)
    if header["version"] not in VERSIONS:
        raise unsupported(f"TM-25 of version {header['version']}")
    tables, end = _read_tables(path, int(header["tables"]))
    extra, count = int(header["extra_columns"]), int(header["count"])
    offset = end + -end % BLOCK_BYTES + NAME_BYTES * extra + int(header["text_bytes"])

    columns, items = _columns(header, ITEMS)
    if "stokes" in columns and path.stat().st_size == offset + 4 * count * (items + extra - 3):
        columns, items = _columns(header, ITEMS | {"stokes": 3})  # With no axis of the ellipse.
    records = map_records(path, offset, items + extra, count)

    colour = _colour(header, columns, tables)
    in_watts = "W" in columns and not isinstance(colour, Tristimulus)
    unit = "W" if in_watts else "lm"
    total = stated(header[unit])
    return Layout("TM-25", records, "mm", "W" if in_watts else "lm", columns[unit], total, colour)


def _read_tables(path: Path, count: int) -> tuple[list[FloatArray], int]:
    """The spectral tables as they are stored, and the offset at which they end."""
    tables, size = [], path.stat().st_size
    with path.open("rb") as file:
        file.seek(HEADER.itemsize)
        for _ in range(count):
            rows = int.from_bytes(file.read(4), "little")
            if not rows or file.tell() + 8 * rows > size:
                raise SceneError("is truncated or damaged inside its spectral tables")
            tables.append(np.frombuffer(file.read(8 * rows), "<f4").reshape(rows, 2))
        return tables, file.tell()


def _columns(header: np.void, sizes: dict[str, int]) -> tuple[dict[str, int], int]:
    """The first column of each thing that the flags announce, and the number of columns."""
    flags = header["flags"].tolist()
    if not set(flags) <= {0, 1} or flags[:2] != [1, 1]:
        raise SceneError(f"its flags {flags} are not 0 or 1, or lack position or direction")
    columns, items = {}, 0
    for (name, size), flag in zip(sizes.items(), flags, strict=True):
        if flag:
            columns[name] = items
            items += size
    if not columns.keys() & {"W", "lm"}:
        raise SceneError("its flags announce neither radiant nor luminous flux")
    return columns, items


def _colour(header: np.void, columns: dict[str, int], tables: list[FloatArray]) -> Colour | None:
    mode = int(header["mode"])
    if mode == NO_SPECTRUM and "tristimulus" not in columns:
        return Wavelengths(columns["wavelength"]) if "wavelength" in columns else None
    if mode == NO_SPECTRUM and "lm" in columns:
        return Tristimulus((columns["tristimulus"], columns["lm"], columns["tristimulus"] + 1))
    if mode == ONE_WAVELENGTH and stated(header["wavelength"]):
        return Spectra.line(float(header["wavelength"]))
    if mode == RAY_WAVELENGTHS and "wavelength" in columns:
        return Wavelengths(columns["wavelength"])
    if mode == ONE_TABLE and tables:
        return Spectra((spectrum(tables[0]),))
    if mode == INDEXED_TABLES and tables and "index" in columns:
        return Spectra(tuple(map(spectrum, tables)), columns["index"])
    raise SceneError(f"its spectral mode {mode} is unknown, or lacks the data that it needs")
