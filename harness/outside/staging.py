"""One of our scenes, as the files that a renderer reads."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from ...images.files import Content
from ...scene import Scene
from ...scene.documents import as_document
from ...scene.export import SUFFIXES, Exporter, SideFile
from ...scene.gltf import self_contained
from .renderer import Renderer

SCENE_SUFFIXES = {format: suffix for suffix, format in SUFFIXES.items()} | {"twinlens": ".toml"}
# A seed in these files would overrule the command's. In the others the command's overrules it.
SEEDED_FORMATS = ("pbrt",)


def as_toml(scene: Scene, **render: int) -> tuple[bytes, list[SideFile]]:
    """With its meshes and rays beside it, named by their content."""
    import tomli_w

    document = as_document(scene)
    document["render"] = document.get("render", {}) | render
    side_files: list[SideFile] = []

    def plain(node: Any) -> Any:
        match node:
            case Path():
                content = self_contained(node)
                side_files.append(SideFile(node.suffix, lambda: [content]))
                return side_files[-1].name
            case dict():
                return {key: plain(one) for key, one in node.items() if one is not None}
            case list():
                return [plain(one) for one in node]
        return node

    return tomli_w.dumps(plain(document)).encode(), side_files


def content_key(scene: Scene) -> str:
    return hashlib.sha256(as_toml(scene)[0]).hexdigest()


class Staged:
    """A scene that the renderer should show `gain` times as bright as we do."""

    def __init__(self, renderer: Renderer, scene: Scene, gain: float = 1.0) -> None:
        self.renderer, self.scene = renderer, renderer.conventions.scene_for(scene, gain)
        template = renderer.template
        self.suffix = template.suffix if template else SCENE_SUFFIXES[renderer.scene_format]
        self._translated: dict[tuple[int, int], tuple[bytes, Iterable[SideFile]]] = {}
        self.notes: tuple[str, ...] = ()  # Where its files, once made, mean another picture.

    @cached_property
    def _exporter(self) -> Exporter:
        return Exporter(self.scene, triangles=self.renderer.settings.triangles)

    def files(self, spp: int, seed: int, output: str) -> tuple[bytes, Iterable[SideFile]]:
        """The scene file's content, and what goes beside it.

        Raises:
            Inexpressible: If the renderer's format cannot say some of the scene.
        """
        if template := self.renderer.template:
            text = template.fill(self._exporter.document(spp=spp, seed=seed), output)
            return text.encode(), self._translate(spp, 0)[1]
        return self._translate(spp, seed if self.renderer.scene_format in SEEDED_FORMATS else 0)

    def _translate(self, spp: int, seed: int) -> tuple[bytes, Iterable[SideFile]]:
        if (spp, seed) not in self._translated:
            if (format := self.renderer.scene_format) == "twinlens":
                self._translated[spp, seed] = as_toml(self.scene, spp=spp, seed=seed)
            else:
                made = self._exporter.translate(format, spp=spp, seed=seed)
                self._translated[spp, seed] = made.content, made.side_files
                self.notes = made.notes
        return self._translated[spp, seed]


def beside(folder: Path, side_files: Iterable[SideFile]) -> dict[Path, Content]:
    return {folder / file.name: file.chunks() for file in side_files}
