"""What version 3 of the resolved document adds: textures, smooth shading and more kinds."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from ..arrays import FloatArray
from ..corners import uv_span
from ..model import Scene
from ..textures import Checker, Texture, grid_of, read_texels
from .outputs import SideFile

FIRST_KINDS = ("matte", "mirror", "glass", "point", "sun", "sky", "ray_file")


def details_of(scene: Scene) -> Iterator[str]:
    """Each thing that versions 1 and 2 cannot hold, in words."""
    if scene.film.crop:
        yield "film.crop"
    for index, shape in enumerate(scene.shapes):
        if shape.kind == "mesh" and shape.smooth:
            yield f"smooth shading, as in shapes[{index}]"
        for side in scene.sides(shape):
            if side.kind not in FIRST_KINDS:
                yield f'a material of kind "{side.kind}", as in shapes[{index}]'
            if texture_of(side):
                yield f"a texture, as in shapes[{index}]"
    for index, light in enumerate(scene.lights):
        if light.kind not in FIRST_KINDS:
            yield f'a light of kind "{light.kind}", as in lights[{index}]'


def texture_of(material: object) -> Texture | None:
    return getattr(material, "texture", None)


class Pictures:
    """The pictures of one scene, each as a PFM file of linear values."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.files: dict[str, SideFile] = {}
        self.name, self.texture = cache(self._name), cache(self._texture)

    def _texture(self, texture: Texture) -> dict[str, object]:
        """As the tracers have it: a picture that repeats, whatever its `wrap`."""
        if isinstance(texture, Checker):
            return dict(texture)
        grid = grid_of(texture, partial(uv_span, self.scene, texture))
        laid = {"file": self._add(grid.texels[::-1]), "scale": grid.scale, "offset": grid.offset}
        return dict(texture) | laid

    def _name(self, file: Path) -> str:
        return self._add(read_texels(file))

    def _add(self, texels: FloatArray) -> str:
        header = b"PF\n%d %d\n-1.0\n" % texels.shape[1::-1]
        side_file = SideFile(
            ".pfm", partial(iter, [header, np.asarray(texels[::-1], "<f4").tobytes()])
        )
        self.files[side_file.name] = side_file
        return side_file.name
