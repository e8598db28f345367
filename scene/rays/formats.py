"""Telling formats apart. At least five of them are named .ray, so only the content counts."""

from pathlib import Path

from ..errors import SceneError
from . import lighttools, speos, tables, tm25, tracepro, zemax
from .layout import Layout, unsupported
from .text import Text

HEAD_BYTES = 4096


def read_layout(path: Path) -> Layout:
    if not path.stat().st_size:
        raise SceneError("is empty")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    return _read_binary(path, head) if b"\0" in head else _read_text(Text(path))


def _read_binary(path: Path, head: bytes) -> Layout:
    first_word = int.from_bytes(head[:4], "little")
    if head.startswith(tm25.MAGIC):
        return tm25.read(path)
    if head.startswith(lighttools.MAGIC):
        return lighttools.read_binary(path)
    if head.startswith(tables.NPY_MAGIC):
        return tables.read_npy(path)
    if first_word in zemax.IDENTIFIERS:
        return zemax.read_binary(path)
    if first_word in range(247 + 256 * 28, 1 << 16, 256 * 4):  # 247 + 256 times a record's bytes.
        raise unsupported("an ASAP file")
    if speos.recognises(head):
        return speos.read(path, head)
    raise SceneError(
        "is neither UTF-8 text nor a known binary ray file. TracePro binary and LucidShape "
        "files are not read; use the lamp's TM-25 file"
    )


def _read_text(text: Text) -> Layout:
    if lighttools.recognises(text):
        return lighttools.read_text(text)
    if tracepro.recognises(text):
        return tracepro.read(text)
    if zemax.recognises(text):
        return zemax.read_text(text)
    return tables.read_text(text)
