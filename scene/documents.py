"""From a document (the nested tables of a scene file) to a Scene, with changes on the way."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from .cameras import LensSystem, ThinLens
from .errors import SceneError
from .model import Scene
from .toml import MAX_DEPTH, TOO_DEEP, parse_toml

Document = dict[str, Any]
Changes = Mapping[str, Any]  # Dotted key to new value. None removes the key.
CHOICES = ("kind", "method", "length_unit", "interpolation", "encoding", "distribution", "wrap")


def validate(document: Document, changes: Changes, folder: Path) -> Scene:
    """Build a scene from a document and changes to it. Paths are relative to `folder`."""
    document = _tidy(document, folder)
    for key, value in changes.items():
        _assign(document, key, value)
        document = _tidy(document, folder)  # The copy keeps the next change out of this value.
    if isinstance(document.get("camera"), dict):
        document["camera"].setdefault("kind", "thin_lens")
    try:
        return Scene.model_validate(document)
    except ValidationError as error:
        raise SceneError(describe_error(error.errors()[0], document)) from None


def change(scene: Scene, changes: Changes) -> Scene:
    """A copy of a scene with some keys changed, as `--set` changes them."""
    return validate(_given_keys(scene), changes, Path.cwd())


def as_document(scene: Scene) -> Document:
    """The tables of a file that states this scene. Its paths are absolute."""
    return dict(_tidy(scene, Path.cwd()))


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` texts. A value is TOML, or else a bare string."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise SceneError(f'"{assignment}" should be key=value, like camera.focus=3')
        try:
            changes[key] = parse_toml(f"value = {text}")["value"]
        except SceneError:
            changes[key] = text
    return changes


def _given_keys(table: BaseModel) -> Document:
    """The keys of a table that were given. Its kind always is one, to tell it from its kin."""
    return {key: value for key, value in table if key in table.model_fields_set or key == "kind"}


def _tidy(node: Any, folder: Path, key: str = "") -> Any:
    """A copy in one spelling: keys and kinds in lower case, short forms and paths written out."""
    if isinstance(node, BaseModel):
        node = _given_keys(node)
    if key == "filter" and isinstance(node, str):
        node = {"kind": node}
    if key == "transform" and isinstance(node, dict):
        node = [node]
    match node:
        case str() if key in CHOICES:
            return node.lower()
        case str() if key == "file":
            return folder.absolute() / PureWindowsPath(node).as_posix()
        case Path():
            return folder.absolute() / node
        case list() | tuple():
            return [_tidy(item, folder) for item in node]
        case dict() if key == "materials":
            return {name: _tidy(material, folder) for name, material in node.items()}
        case dict():
            table = {name.lower(): _tidy(item, folder, name.lower()) for name, item in node.items()}
            if len(table) < len(node):
                raise SceneError(f"two keys differ only in letter case: {', '.join(node)}")
            return table
    return node


def _assign(document: Document, key: str, value: Any) -> None:
    """Set a dotted key, such as shapes[0].radius, in place of any other spelling of it."""
    parts = re.split(r"[.\[]", key.replace("]", ""))
    if len(parts) > MAX_DEPTH:
        raise SceneError(TOO_DEEP)
    node: Any = document
    for depth, part in enumerate(parts):
        place: Any = part if node is document.get("materials") else part.lower()
        parent = ".".join(parts[:depth])
        if isinstance(node, list):
            if not (re.fullmatch("[0-9]{1,18}", part) and int(part) < len(node)):
                raise SceneError(f"cannot set {key}: {parent} lists {len(node)}, counted from 0")
            place = int(part)
        elif not isinstance(node, dict):
            raise SceneError(f"cannot set {key}: {parent} is {node!r}, not a table")
        elif place not in node:
            node[place] = {}
        if depth < len(parts) - 1:
            node = node[place]

    if parent.lower() == "camera" and value is not None:
        groups = (*ThinLens.spellings, *LensSystem.spellings)
        for spelling in next((group for group in groups if place in group), ()):
            node.pop(spelling, None)
    if value is None:
        del node[place]
    else:
        node[place] = value


def describe_error(error: ErrorDetails, document: Document) -> str:
    """One line for a validation error: the key's place in the file, then the cause."""
    place = ""
    node: Any = document
    for part in error["loc"]:  # Among the keys stand the kinds that pydantic chose.
        if isinstance(node, dict) and part in node:
            place, node = f"{place}.{part}", node[part]
        elif isinstance(node, list) and isinstance(part, int) and part < len(node):
            place, node = f"{place}[{part}]", node[part]

    context = error.get("ctx", {})
    match error["type"]:
        case "value_error":
            cause = str(context["error"])
        case "missing" if isinstance(error["loc"][-1], str):
            cause = f'the key "{error["loc"][-1]}" is missing'
        case "missing" | "too_long":
            cause = f"{node!r} has the wrong number of values"
        case "union_tag_not_found":
            strays = [f' (is it "{key}"?)' for key in get_close_matches("kind", node, n=1)]
            cause = f'the key "kind" is missing{"".join(strays)}'
        case "union_tag_invalid":
            cause = f'unknown kind "{context["tag"]}"; the kinds are {context["expected_tags"]}'
        case "tuple_type" if isinstance(node, dict):
            cause = f"should be a list of tables: write [[{place[1:]}]]"
        case "model_type" | "model_attributes_type" | "dict_type":
            cause = f"should be a table, not {node!r}"
        case _:
            cause = f"{error['msg'].removeprefix('Input ')}, not {error['input']!r}"
    return f"{place[1:]}: {cause}" if place else cause
