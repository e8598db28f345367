"""Scene files: our TOML, and Mitsuba 3 XML."""

from collections.abc import Mapping
from pathlib import Path

from .documents import Changes, Document, validate
from .errors import SceneError, naming
from .model import Scene
from .toml import read_toml

SCENE_SUFFIXES = (".toml", ".xml")


def load_scene(
    path: str | Path, changes: Changes | None = None, defines: Mapping[str, str] | None = None
) -> Scene:
    """Read and validate a scene file.

    Args:
        path: A .toml scene, or a Mitsuba 3 .xml scene.
        changes: New values by dotted key, such as {"camera.focus": 3}.
        defines: Values for the $parameters of an XML scene.

    Raises:
        SceneError: With one line that names the file and the cause.
    """
    path = Path(path)
    with naming(path):
        return validate(_read(path, defines or {}), changes or {}, path.parent)


def source_files(path: Path, defines: Mapping[str, str]) -> list[Path]:
    """A scene file that loads, and those that it includes."""
    from .mitsuba.parser import parse

    return parse(path, defines).files if path.suffix.lower() == ".xml" else [path]


def _read(path: Path, defines: Mapping[str, str]) -> Document:
    if path.suffix.lower() not in SCENE_SUFFIXES:
        raise SceneError("a scene file ends in .toml or .xml")
    if path.suffix.lower() == ".xml":
        from .mitsuba import read_mitsuba

        return read_mitsuba(path, defines)
    if defines:
        raise SceneError("-D fills the parameters of Mitsuba XML; change a TOML scene with --set")
    return read_toml(path)
