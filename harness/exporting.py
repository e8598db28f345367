"""Writing a scene for another renderer."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..images.files import check_writable, write_whole
from ..scene import Scene, SceneError, change, load_scene
from ..scene.documents import Changes
from ..scene.errors import naming
from ..scene.export import SUFFIXES, Exporter, SideFile, json_schema
from ..scene.files import source_files


@dataclass(frozen=True)
class Exported:
    output: Path
    format: str  # json, mitsuba or pbrt.
    side_files: tuple[Path, ...]  # Meshes and rays, beside the output.
    notes: tuple[str, ...]  # Where another renderer's picture of the file will differ from ours.


def export(
    scene: Exporter | Scene | str | Path,
    output: str | Path,
    *,
    triangles: bool = False,
    spp: int | None = None,
    seed: int | None = None,
    changes: Changes | None = None,
    defines: Mapping[str, str] | None = None,
) -> Exported:
    """Write a scene as resolved JSON, Mitsuba 3 XML or pbrt-v4, whole or not at all.

    Args:
        scene: A Scene, or the path of a .toml or Mitsuba .xml scene. To write one scene many
            times, give an Exporter of it, which resolves it once.
        output: A path that ends in .json, .xml or .pbrt.
        triangles: Whether to make every shape into triangles.
        spp, seed: In place of the scene's.
        changes: New values by dotted key, such as {"camera.focus": 3}.
        defines: Values for the $parameters of an XML scene.

    Raises:
        Inexpressible: A SceneError that names what the format cannot say.
    """
    output = Path(output)
    check_writable(output, SUFFIXES, "an exported scene")
    exporter = _exporter(scene, triangles, changes, defines)
    for source in _inputs(scene, exporter.scene, defines) if output.exists() else ():
        if output.samefile(source):
            raise SceneError(f"{output}: the scene is read from this file; give another name")

    format = SUFFIXES[output.suffix.lower()]
    translation = exporter.translate(format, spp=spp, seed=seed)
    beside = {output.with_name(file.name): file for file in translation.side_files}
    missing = {path: file.chunks() for path, file in beside.items() if not _is_there(path, file)}
    write_whole(missing | {output: translation.content})
    return Exported(output, format, tuple(beside), translation.notes)


def export_schema(output: str | Path) -> None:
    """Write the JSON Schema of the resolved JSON format."""
    output = Path(output)
    check_writable(output, (".json",), "the schema")
    write_whole({output: json.dumps(json_schema(), indent=2).encode() + b"\n"})


def _exporter(
    scene: Exporter | Scene | str | Path,
    triangles: bool,
    changes: Changes | None,
    defines: Mapping[str, str] | None,
) -> Exporter:
    if isinstance(scene, Exporter):
        if not changes and triangles <= scene.triangles:
            return scene
        triangles, scene = triangles or scene.triangles, scene.scene
    if isinstance(scene, Scene):
        return Exporter(change(scene, changes) if changes else scene, triangles=triangles)
    loaded = load_scene(scene, changes, defines)
    with naming(scene):
        return Exporter(loaded, triangles=triangles)


def _inputs(given: object, scene: Scene, defines: Mapping[str, str] | None) -> Iterator[Path]:
    if isinstance(given, str | Path):
        yield from source_files(Path(given), defines or {})
    yield from (shape.file for shape in scene.shapes if shape.kind == "mesh")
    yield from (light.file for light in scene.lights if light.kind == "ray_file")


def _is_there(path: Path, file: SideFile) -> bool:
    """Whether an earlier export wrote it. Anything else of that name is somebody's own."""
    if not (path.exists() or path.is_symlink()):
        return False
    with naming(path), path.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != file.digest:
            raise SceneError("is in the way, and is not what an export wrote; move it")
    return True
