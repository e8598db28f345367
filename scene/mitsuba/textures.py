"""Mitsuba's textures, and what its plugins share while a scene is translated."""

from dataclasses import dataclass, field
from pathlib import Path

from ..documents import Document
from ..errors import SceneError
from .parser import find
from .plugins import Plugin


@dataclass
class Library:
    folders: list[Path]
    materials: Document = field(default_factory=dict)  # Of the BSDFs that have an id.

    def file(self, plugin: Plugin) -> Path:
        name = plugin.string("filename")
        try:
            return find(name, self.folders)
        except SceneError as error:
            plugin.refuse(str(error))


def translate_texture(texture: Plugin, library: Library, flips_v: bool) -> Document:
    """`flips_v` is for a shape on which Mitsuba's v is 1 less ours."""
    texture.require_type("bitmap", "checkerboard")
    (scale_u, shear_u, _, offset_u), (shear_v, scale_v, _, offset_v), *_ = texture.matrix(
        "to_uv"
    ).tolist()
    if shear_u or shear_v:
        texture.refuse("to_uv may scale and translate, but not rotate or shear")
    if flips_v:
        scale_v, offset_v = -scale_v, offset_v + scale_v
    table: Document
    if texture.type == "checkerboard":
        colors = {"color0": texture.color("color0", 0.4), "color1": texture.color("color1", 0.2)}
        table = {"kind": "checker", **colors}
    else:
        scale_v, offset_v = -scale_v, 1 - offset_v  # Its v runs down the picture.
        table = {
            "kind": "image",
            "file": str(library.file(texture)),
            "interpolation": texture.choice("filter_type", "bilinear", "nearest"),
            "encoding": "linear" if texture.boolean("raw") else None,
            "wrap": texture.choice("wrap_mode", "repeat", "mirror", "clamp"),
        }
        texture.ignore("accel", "format")
    texture.refuse_unread()
    return table | {"scale": [scale_u, scale_v], "offset": [offset_u, offset_v]}
