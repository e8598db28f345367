"""TOML, as every file and setting of ours is read."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from .errors import SceneError

MAX_DEPTH = 32  # Of tables and lists within one another.
TOO_DEEP = f"tables and lists are nested more than {MAX_DEPTH} deep"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return parse_toml(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise SceneError("is not UTF-8 text, as TOML must be; save it as UTF-8") from None


def parse_toml(text: str) -> dict[str, Any]:
    try:
        document = tomllib.loads(text)
    except ValueError as error:  # Besides bad syntax, an integer of thousands of digits.
        raise SceneError(f"is cut off or is not valid TOML: {error}{_hint(text, error)}") from None
    except RecursionError:
        raise SceneError(TOO_DEEP) from None
    level: list[Any] = [document]
    for _ in range(MAX_DEPTH + 1):
        holders = (one.values() if isinstance(one, dict) else one for one in level)
        level = [one for holder in holders for one in holder if isinstance(one, dict | list)]
    if level:
        raise SceneError(TOO_DEEP)
    return document


def _hint(text: str, error: ValueError) -> str:
    """Text that is pasted from a document has spaces, quotes and dashes that only look plain."""
    if not (place := re.search(r"line (\d+), column (\d+)", str(error))):
        return ""
    character = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    return (
        "" if character.isascii() else f"; retype the {unicodedata.name(character, 'sign')} there"
    )
