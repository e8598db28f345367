"""Colours that change over a surface: as a scene file states them, and as grids of texels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from .arrays import FloatArray, IntArray
from .errors import SceneError
from .values import Albedo, File, Table

MAX_REPEATS = 2**16  # Float32 then still tells 256 places apart within one.


def _one_or_two(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


Repeats = Annotated[float, Field(strict=True, ge=-MAX_REPEATS, le=MAX_REPEATS)]
Pair = Annotated[tuple[Repeats, Repeats], BeforeValidator(_one_or_two)]


class _Texture(Table):
    """It fills the unit square. A point shows what lies at uv x scale + offset."""

    scale: Pair = (1.0, 1.0)
    offset: Pair = (0.0, 0.0)


class Checker(_Texture):
    kind: Literal["checker"] = "checker"
    color0: Albedo = (0.4, 0.4, 0.4)  # Of the lower left and the upper right quarter.
    color1: Albedo = (0.2, 0.2, 0.2)


class ImageTexture(_Texture):
    kind: Literal["image"] = "image"
    file: File
    interpolation: Literal["bilinear", "nearest"] = "bilinear"
    wrap: Literal["repeat", "mirror", "clamp"] = "repeat"  # What lies beyond the unit square.
    encoding: Literal["srgb", "linear"] | None = None  # Of whole numbers, in place of the file's.


Texture = Annotated[Checker | ImageTexture, Field(discriminator="kind")]


class Painted(Table):
    """A material whose colour a texture can give."""

    color: Albedo = (0.5, 0.5, 0.5)
    texture: Texture | None = None

    @model_validator(mode="after")
    def _refuse_two_colours(self) -> Self:
        if self.texture and "color" in self.model_fields_set:
            raise ValueError("color and texture set the same thing; give only one")
        return self


@dataclass(frozen=True)
class Grid:
    texels: FloatArray  # (height, width, 3), row 0 at the bottom.
    blends: bool  # Between the four nearest texels' centres.
    scale: tuple[float, float]
    offset: tuple[float, float]


def read_texels(file: Path, encoding: str | None = None) -> FloatArray:
    """A picture's linear values, row 0 on top. Those below 0 are 0."""
    from ..images.files import ImageError
    from ..images.jpeg import JPEG_SUFFIXES, read_jpeg
    from ..images.reading import read_image

    read = read_jpeg if file.suffix.lower() in JPEG_SUFFIXES else read_image
    try:
        texels = read(file, encoding=encoding).values
    except ImageError as error:
        raise SceneError(str(error)) from None
    if not np.isfinite(texels).all():
        raise SceneError(f"{file}: a pixel is NaN or infinite")
    return np.maximum(texels, 0, dtype=np.float64)


def grid_of(texture: Checker | ImageTexture, uv_span: Callable[[], FloatArray]) -> Grid:
    """A grid always repeats, so any other `wrap` is drawn into a larger picture.

    Args:
        uv_span: Gives the least and greatest coordinates that use the texture, shape (2, 2).
    """
    if isinstance(texture, Checker):
        row = [texture.color0, texture.color1]
        return Grid(np.array([row, row[::-1]]), False, texture.scale, texture.offset)
    texels = read_texels(texture.file, texture.encoding)[::-1]
    if (peak := texels.max()) > 1:
        raise SceneError(f"{texture.file}: a surface reflects at most 1, and a pixel is {peak:g}")
    grid = Grid(texels, texture.interpolation == "bilinear", texture.scale, texture.offset)
    size = np.array(texels.shape[1::-1])
    if texture.wrap == "mirror":
        return _padded(texture, grid, 0 * size, size, "symmetric")
    if texture.wrap == "clamp":  # As far as it is looked up, and a texel more to blend with.
        places = uv_span() * texture.scale + texture.offset
        beyond = np.maximum([-places.min(axis=0), places.max(axis=0) - 1], 0)
        before, after = np.ceil(beyond * size).astype(np.int64) + 1
        return _padded(texture, grid, before, after, "edge")
    return grid


def _padded(
    texture: ImageTexture,
    grid: Grid,
    before: IntArray,
    after: IntArray,
    mode: Literal["symmetric", "edge"],
) -> Grid:
    """With more columns and rows on each side, and its old texels at their old coordinates."""
    from ..images.image import MOST_PIXELS

    size = np.array(grid.texels.shape[1::-1])
    whole = before + size + after
    if math.prod(whole.tolist()) > MOST_PIXELS:
        raise SceneError(
            f'{texture.file}: with wrap = "{texture.wrap}" it takes {whole[0]} x {whole[1]} '
            f"texels, beyond the limit of {MOST_PIXELS:,}"
        )
    texels = np.pad(grid.texels, [(before[1], after[1]), (before[0], after[0]), (0, 0)], mode)
    scale, offset = size * grid.scale / whole, (size * grid.offset + before) / whole
    return Grid(texels, grid.blends, tuple(scale.tolist()), tuple(offset.tolist()))
