"""The film and the cameras, as a scene file states them."""

import math
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from .lenses import LensKeys
from .lenses.mounting import MM
from .motion import Moving
from .sensor import Seconds, SensorSize
from .values import (
    SMALLEST_NUMBER,
    Direction,
    Flag,
    NonNegative,
    Positive,
    Reach,
    Table,
    Vector,
    are_parallel,
)

MAX_PIXELS = 2**27
MAX_FILTER_REACH = 64  # [pixels]
DEFAULT_FOV = 40.0  # [degrees]
GAUSSIAN_REACH = 4.0  # The Gaussian filter ends this many standard deviations out.
NEAREST_FOCUS = 1e-19  # [m] float32 cannot square a shorter way to it.

FilterWidth = Annotated[float, Field(strict=True, gt=0)]  # [pixels]


class BoxFilter(Table):
    kind: Literal["box"] = "box"


class TentFilter(Table):
    kind: Literal["tent"] = "tent"
    radius: FilterWidth = Field(default=1.0, le=MAX_FILTER_REACH)


class GaussianFilter(Table):
    kind: Literal["gaussian"] = "gaussian"
    stddev: FilterWidth = Field(default=0.5, le=MAX_FILTER_REACH / GAUSSIAN_REACH)


Filter = Annotated[BoxFilter | TentFilter | GaussianFilter, Field(discriminator="kind")]


Offset = Annotated[int, Field(strict=True, ge=0)]
Extent = Annotated[int, Field(strict=True, gt=0)]


class Film(Table):
    width: int = Field(default=256, strict=True, gt=0)
    height: int = Field(default=256, strict=True, gt=0)
    filter: Filter = BoxFilter()
    sample_border: Flag = False  # Whether a filter sees past the frame, or is folded back into it.
    crop: tuple[Offset, Offset, Extent, Extent] | None = None  # Left, top, width and height.

    @model_validator(mode="after")
    def _refuse_a_crop_outside(self) -> Self:
        left, top, width, height = self.crop or (0, 0, 0, 0)
        if left + width > self.width or top + height > self.height:
            raise ValueError(
                f"crop = {[left, top, width, height]} (left, top, width, height) reaches past "
                f"the film of {self.width} x {self.height}"
            )
        return self

    @model_validator(mode="after")
    def _refuse_huge(self) -> Self:
        if self.width * self.height > MAX_PIXELS:
            raise ValueError(
                f"{self.width} x {self.height} is beyond the limit of {MAX_PIXELS:,} pixels"
            )
        return self


class _Camera(Moving):
    position: Vector
    look_at: Vector
    up: Direction = (0.0, 1.0, 0.0)
    mirrored: Flag = False
    near_clip: NonNegative = 0.0
    far_clip: Reach = math.inf
    shutter: Seconds = 0.0  # How long each row is open [s].
    readout: Seconds = 0.0  # From the opening of the frame's top to that of its bottom [s].

    @model_validator(mode="after")
    def _refuse_no_view(self) -> Self:
        view = np.subtract(self.look_at, self.position)
        if not np.linalg.norm(view) >= SMALLEST_NUMBER:
            raise ValueError("look_at is the camera's own position, so there is no view")
        if are_parallel(view, self.up):
            raise ValueError(f"up = {list(self.up)} lies along the view; give an up across it")
        if self.far_clip <= self.near_clip:
            raise ValueError("far_clip must lie beyond near_clip")
        return self


class Orthographic(_Camera):
    kind: Literal["orthographic"] = "orthographic"
    view_height: Positive


class _WithSensor(_Camera):
    sensor_mm: SensorSize = (36.0, 24.0)

    def sensor_height(self, film: Film) -> float:
        """Height [m] of the largest part of the sensor that has the film's shape."""
        width, height = self.sensor_mm
        return MM * min(height, width * film.height / film.width)


class BareSensor(_WithSensor):
    kind: Literal["bare_sensor"] = "bare_sensor"


class LensSystem(_WithSensor, LensKeys):
    kind: Literal["lens_system"] = "lens_system"

    @property
    def focus_distance(self) -> float:
        return self.focus or math.dist(self.position, self.look_at)


class _Perspective(_WithSensor):
    fov: Annotated[Positive, Field(lt=180)] | None = None
    focal_length_mm: Positive | None = None

    def image_distance(self, film: Film, focus: float) -> float:
        """From lens to sensor [m], by 1/f = 1/z_image + 1/z_object or from the field of view."""
        if self.focal_length_mm is not None:
            return 1 / (1 / (MM * self.focal_length_mm) - 1 / focus)
        return self.sensor_height(film) / 2 / math.tan(math.radians(self.fov or DEFAULT_FOV) / 2)


class Pinhole(_Perspective):
    spellings = (("fov", "focal_length_mm"),)

    kind: Literal["pinhole"] = "pinhole"


class ThinLens(_Perspective):
    spellings = (*Pinhole.spellings, ("aperture_radius", "aperture_diameter", "f_number"))

    kind: Literal["thin_lens"] = "thin_lens"
    aperture_radius: NonNegative | None = None
    aperture_diameter: NonNegative | None = None
    f_number: Positive | None = None
    focus: Reach | None = None

    @property
    def focus_distance(self) -> float:
        """From the lens to the plane in focus, along the axis [m]."""
        return self.focus or math.dist(self.position, self.look_at)

    def lens_radius(self, film: Film) -> float:
        """The aperture's radius [m], however it was spelt."""
        if self.f_number is not None:
            focus = self.focus_distance
            focal_length = 1 / (1 / self.image_distance(film, focus) + 1 / focus)
            return focal_length / self.f_number / 2
        return self.aperture_radius or (self.aperture_diameter or 0.0) / 2

    @classmethod
    def _explain_unknown(cls, key: str) -> str:
        if key == "aperture":
            return '"aperture" is ambiguous; write aperture_radius or aperture_diameter'
        return super()._explain_unknown(key)

    @model_validator(mode="after")
    def _refuse_no_image(self) -> Self:
        if self.focus_distance < NEAREST_FOCUS:
            raise ValueError(
                f"a focus at {self.focus_distance:g} m is below the limit of {NEAREST_FOCUS:g}"
            )
        if self.focal_length_mm and self.focus_distance <= MM * self.focal_length_mm:
            raise ValueError(
                f"a {self.focal_length_mm:g} mm lens cannot focus at {self.focus_distance:g} m; "
                "focus must lie beyond the focal length"
            )
        return self


Camera = Annotated[
    ThinLens | Pinhole | Orthographic | BareSensor | LensSystem, Field(discriminator="kind")
]
