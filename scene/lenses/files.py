"""Lens files: our TOML, and the tables that books, spreadsheets and pbrt keep."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import SceneError, naming
from ..sensor import bare
from ..toml import parse_toml
from ..values import nearest
from .prescription import Prescription, Surface

LARGEST_FILE = 2**20  # [bytes]


def shipped_lenses() -> dict[str, Path]:
    return {file.stem: file for file in sorted(Path(__file__).parent.glob("*.toml"))}


def shipped_lens(name: str) -> Prescription:
    files = shipped_lenses()
    for known, file in files.items():
        if bare(known) == bare(name):
            return read_lens(file)
    raise SceneError(
        f'no shipped lens is called "{name}"; the nearest is "{nearest(name.lower(), files)}"'
    )


def read_lens(path: Path) -> Prescription:
    """Raises SceneError, with one line that names the file and the cause."""
    with naming(path):
        if path.stat().st_size > LARGEST_FILE:
            raise SceneError(f"is beyond the limit of {LARGEST_FILE:,} bytes for a lens table")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if path.suffix.lower() == ".toml":
            rows = _toml_rows(text)
        else:
            from .tables import table_rows

            rows = table_rows(text)
        try:
            return Prescription(tuple(_surface(place, row) for place, row in rows.items()))
        except ValueError as error:
            raise SceneError(str(error)) from None


def _toml_rows(text: str) -> dict[str, Any]:
    document = parse_toml(text)
    rows = _lower(document).get("surfaces")
    if len(document) != 1 or not isinstance(rows, list):
        raise SceneError("a lens in TOML holds the list surfaces = [...] and nothing else")
    return {f"surfaces[{index}]": _lower(row) for index, row in enumerate(rows)}


def _lower(table: Any) -> Any:
    return {key.lower(): one for key, one in table.items()} if isinstance(table, dict) else table


def _surface(place: str, row: Any) -> Surface:
    try:
        return Surface.model_validate(row)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or first["msg"].removeprefix("Input ").lower()
        raise SceneError(": ".join(map(str, (place, *first["loc"], cause)))) from None
