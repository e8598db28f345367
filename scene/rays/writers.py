"""Writing a file's rays in another format. Each ray gets its absolute flux."""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from ..arrays import FloatArray
from . import tm25
from .colours import Records, Spectra, Spectral, Tristimulus, Wavelengths
from .files import RayFile
from .headings import DIRECTION, POSITION, TRISTIMULUS
from .layout import LENGTH_UNITS

Columns = dict[str, Records]


def write_csv(file: RayFile, stream: BinaryIO) -> None:
    """In the file's own units. A table has no room for a spectrum, so that becomes XYZ."""
    digits = "%.9g" if file.layout.records.itemsize <= 4 else "%.17g"
    for number, records in enumerate(file.layout.chunks()):
        columns = _csv_columns(file, records)
        heading = "" if number else ",".join(columns)
        table = np.column_stack(list(columns.values()))
        np.savetxt(stream, table, digits, ",", header=heading, comments="")


def _csv_columns(file: RayFile, records: Records) -> Columns:
    names = [*(f"{name}_{file.length_unit}" for name in POSITION), *DIRECTION]
    columns = dict(zip(names, records[:, :6].T, strict=True))
    columns[f"flux_{file.flux_unit}"] = file.flux_of(records)
    colour = file.layout.colour
    if isinstance(colour, Spectral) and colour.is_pure:
        columns["wavelength_nm"] = colour.nanometres(records)
    elif colour:
        columns.update(zip(TRISTIMULUS, file.xyz_of(records).T, strict=True))
    return columns


def write_tm25(file: RayFile, stream: BinaryIO) -> None:
    colour = file.layout.colour
    tables = colour.tables if isinstance(colour, Spectra) and not colour.wavelength else ()
    block = b"".join(len(t).to_bytes(4, "little") + t.astype("<f4").tobytes() for t in tables)
    stream.write(_tm25_header(file, tables).tobytes())
    stream.write(block + bytes(-len(block) % tm25.BLOCK_BYTES))
    for records in file.layout.chunks():
        columns = _tm25_columns(file, records)
        ordered = [columns[name] for name in tm25.ITEMS if name in columns]
        stream.write(np.column_stack([np.asarray(c, "<f4") for c in ordered]).tobytes())


def _tm25_mode(file: RayFile) -> int:
    colour = file.layout.colour
    if not isinstance(colour, Spectra):
        return tm25.RAY_WAVELENGTHS if isinstance(colour, Wavelengths) else tm25.NO_SPECTRUM
    if colour.column is not None:
        return tm25.INDEXED_TABLES
    return tm25.ONE_WAVELENGTH if colour.wavelength else tm25.ONE_TABLE


def _tm25_header(file: RayFile, tables: tuple[FloatArray, ...]) -> Records:
    header, mode = np.zeros((), tm25.HEADER), _tm25_mode(file)
    columns = _tm25_columns(file, file.layout.records[:1])
    header["magic"], header["version"] = tm25.MAGIC, tm25.VERSIONS[0]
    header["count"], header["mode"], header["tables"] = file.count, mode, len(tables)
    header["lm"], header["W"] = file.lumens or np.nan, file.watts or np.nan
    header["flags"] = [name in columns for name in tm25.ITEMS]
    span = file.wavelength_range or (np.nan, np.nan)
    header["wavelength"] = span[0] if mode == tm25.ONE_WAVELENGTH else np.nan
    header["wavelength_range"] = np.nan if mode == tm25.ONE_WAVELENGTH else span
    return header


def _tm25_columns(file: RayFile, records: Records) -> Columns:
    """By the names of their flags."""
    millimetres = LENGTH_UNITS[file.length_unit] / LENGTH_UNITS["mm"]
    columns = {
        "position": np.multiply(records[:, :3], millimetres, dtype=np.float64),
        "direction": file.direction_of(records),
    }
    colour = file.layout.colour
    if isinstance(colour, Tristimulus):
        xyz = file.xyz_of(records)
        return columns | {"lm": xyz[:, 1], "tristimulus": xyz[:, ::2]}
    columns[file.flux_unit] = file.flux_of(records)
    if isinstance(colour, Wavelengths):
        columns["wavelength"] = colour.nanometres(records)
    elif colour and colour.column is not None:
        columns["index"] = colour.numbers(records).astype("<i4").view("<f4")
    if columns.keys() & {"wavelength", "index"}:  # The standard wants watts with these.
        columns["W"] = file.watts_of(records)
    return columns


WRITERS: dict[str, Callable[[RayFile, BinaryIO], None]] = {
    ".tm25ray": write_tm25,
    ".csv": write_csv,
}
