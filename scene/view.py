"""Camera and film, resolved into the numbers that both tracers start from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .arrays import FloatArray
from .cameras import GAUSSIAN_REACH, GaussianFilter, Orthographic, TentFilter, ThinLens
from .model import Scene


class CameraKind(IntEnum):
    PINHOLE = 0
    THIN_LENS = 1
    ORTHOGRAPHIC = 2


class FilterKind(IntEnum):
    BOX = 0
    TENT = 1
    GAUSSIAN = 2


@dataclass(frozen=True)
class View:
    """Camera and film. The picture stands one unit in front of a perspective camera."""

    kind: CameraKind
    width: int
    height: int
    filter_kind: FilterKind
    filter_size: float  # The tent's radius or the Gaussian's standard deviation [pixels].
    sample_border: bool
    position: FloatArray
    right: FloatArray
    up: FloatArray
    forward: FloatArray
    pitch: float  # The side of a pixel on the picture.
    lens_radius: float  # [m]
    focus: float  # [m]
    near: float  # [m]
    far: float  # [m]

    @property
    def pixels(self) -> int:
        return self.width * self.height

    @property
    def filter_reach(self) -> float:
        """How far the filter reaches from a pixel's centre, along either axis [pixels]."""
        return self.filter_size * (0.5, 1.0, GAUSSIAN_REACH)[self.filter_kind]


def resolve_view(scene: Scene, origin: FloatArray) -> View:
    camera, film = scene.camera, scene.film
    forward = np.subtract(camera.look_at, camera.position)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, camera.up)
    right /= np.linalg.norm(right)

    focus = camera.focus_distance if isinstance(camera, ThinLens) else np.inf
    if isinstance(camera, Orthographic):
        picture_height = camera.view_height
    else:
        picture_height = camera.sensor_height(film) / camera.image_distance(film, focus)

    match film.filter:
        case TentFilter(radius=filter_size) | GaussianFilter(stddev=filter_size):
            pass
        case _:
            filter_size = 1.0

    return View(
        kind=CameraKind[camera.kind.upper()],
        width=film.width,
        height=film.height,
        filter_kind=FilterKind[film.filter.kind.upper()],
        filter_size=filter_size,
        sample_border=film.sample_border,
        position=camera.position - origin,
        right=-right if camera.mirrored else right,
        up=np.cross(right, forward),
        forward=forward,
        pitch=picture_height / film.height,
        lens_radius=camera.lens_radius(film) if isinstance(camera, ThinLens) else 0.0,
        focus=focus,
        near=camera.near_clip,
        far=camera.far_clip,
    )
