"""A Mitsuba sensor, with its film and sampler."""

import math

import numpy as np

from ..arrays import FloatArray
from ..cameras import GAUSSIAN_REACH
from ..documents import Document
from ..errors import SceneError
from .plugins import Plugin
from .properties import parse_number

RIGIDITY = 1e-3  # Mitsuba lets the dot products of a camera's axes stray this far from 0 and 1.
FILM_DIAGONAL_MM = math.hypot(36, 24)
CROP_KEYS = ("crop_offset_x", "crop_offset_y", "crop_width", "crop_height")
SAMPLERS = ("independent", "stratified", "multijitter", "orthogonal", "ldsampler")


def translate_sensor(sensor: Plugin) -> Document:
    """The tables `camera` and `film`, and the sampler's keys of `render`."""
    sensor.require_type("perspective", "thinlens", "orthographic")
    film = _film(sensor.only("film") or Plugin("film", "hdrfilm"))
    render = _sampler(sensor.only("sampler") or Plugin("sampler", "independent"))
    aspect = film["width"] / film["height"]
    near, far = sensor.positive("near_clip", 0.01), sensor.positive("far_clip", 1e4)
    camera = {**_pose(sensor.world_from_object()), "near_clip": near, "far_clip": far}

    if sensor.type == "orthographic":
        camera |= _orthographic(sensor, aspect, near, far)
    else:
        camera |= _perspective(sensor, aspect)
    if sensor.type == "thinlens":
        camera["kind"] = "thin_lens"
        camera["aperture_radius"] = sensor.number("aperture_radius")
        camera["focus"] = sensor.positive("focus_distance", far)
    sensor.ignore("focus_distance", "shutter_open", "shutter_close")  # Nothing in the scene moves.
    sensor.refuse_unread()
    return {"film": film, "camera": camera, "render": render}


def _pose(world_from_camera: FloatArray) -> Document:
    """Mitsuba's local +x is the picture's left, so a rotation makes its right forward x up."""
    _, up, forward, position = world_from_camera[:3].T
    return {
        "position": position.tolist(),
        "look_at": (position + forward / np.linalg.norm(forward)).tolist(),
        "up": up.tolist(),
        "mirrored": bool(np.linalg.det(world_from_camera) < 0),
    }


def _is_rigid(axes: FloatArray) -> bool:
    return bool(np.abs(axes.T @ axes - np.eye(3)).max() <= RIGIDITY)


def _orthographic(sensor: Plugin, aspect: float, near: float, far: float) -> Document:
    axes = sensor.world_from_object()[:3, :3]
    half_width, _, depth_scale = np.linalg.norm(axes, axis=0).tolist()
    if not _is_rigid(axes / [half_width, half_width, depth_scale]):
        sensor.refuse("to_world must scale x and y alike, and must not shear")
    # The scale moves the plane on which rays start, but leaves their length.
    start = near * depth_scale
    return {
        "kind": "orthographic",
        "view_height": 2 * half_width / aspect,
        "near_clip": start,
        "far_clip": start + (far - near),
    }


def _perspective(sensor: Plugin, aspect: float) -> Document:
    if not _is_rigid(sensor.world_from_object()[:3, :3]):
        sensor.refuse("to_world must not scale or shear")
    if sensor.type == "perspective":
        for name in ("principal_point_offset_x", "principal_point_offset_y"):
            if sensor.number(name, 0.0) != 0:
                sensor.refuse(f'a "{name}" other than 0 is not supported')
    axis, half_tangent = _field_of_view(sensor)
    length_over_height = {
        "x": aspect,
        "y": 1.0,
        "diagonal": math.hypot(aspect, 1.0),
        "smaller": min(aspect, 1.0),
        "larger": max(aspect, 1.0),
    }[axis]
    return {
        "kind": "pinhole",
        "fov": 2 * math.degrees(math.atan(half_tangent / length_over_height)),
    }


def _field_of_view(sensor: Plugin) -> tuple[str, float]:
    """The line across the picture that it is given for, and the tangent of half the angle."""
    sensor.refuse_both("fov", "focal_length")
    if "fov" in sensor:
        fov = sensor.positive("fov")
        if fov >= 180:
            sensor.refuse(f'"fov" must be below 180, not {fov:g}')
        axis = sensor.choice("fov_axis", "x", "y", "diagonal", "smaller", "larger")
        return axis, math.tan(math.radians(fov) / 2)
    text = sensor.string("focal_length", "50mm")
    try:
        focal_length_mm = parse_number(text.removesuffix("mm"))
    except SceneError:
        focal_length_mm = 0.0
    if focal_length_mm <= 0:
        sensor.refuse(f'"focal_length" should be like "50mm", not "{text}"')
    return "diagonal", FILM_DIAGONAL_MM / 2 / focal_length_mm


def _film(film: Plugin) -> Document:
    film.require_type("hdrfilm")
    width, height = film.integer("width", 768, least=1), film.integer("height", 576, least=1)
    whole = [0, 0, width, height]
    crop = [film.integer(*key, least=0) for key in zip(CROP_KEYS, whole, strict=True)]
    film.choice("pixel_format", "rgb", "rgba")
    film.ignore("file_format", "component_format", "banner", "compensate")
    pixel_filter = _filter(film.only("rfilter") or Plugin("rfilter", "gaussian"))
    border = film.boolean("sample_border", False)
    film.refuse_unread()
    table = {"width": width, "height": height, "filter": pixel_filter, "sample_border": border}
    return table if crop == whole else table | {"crop": crop}


def is_box_radius(radius: float) -> bool:
    """Mitsuba tells a box filter by its radius alone."""
    return bool(np.float32(radius) == 0.5)


def _filter(rfilter: Plugin) -> Document:
    rfilter.require_type("box", "tent", "gaussian")
    table: Document = {"kind": rfilter.type}
    if rfilter.type == "tent":
        table["radius"] = rfilter.positive("radius", 1.0)
    if rfilter.type == "gaussian":
        table["stddev"] = rfilter.positive("stddev", 0.5)
    rfilter.refuse_unread()
    radius = table.get("radius", GAUSSIAN_REACH * table.get("stddev", 0))
    return {"kind": "box"} if is_box_radius(radius) else table


def _sampler(sampler: Plugin) -> Document:
    """Every sampler estimates the same picture, provided that it jitters."""
    sampler.require_type(*SAMPLERS)
    can_be_regular = sampler.type in ("stratified", "multijitter", "orthogonal")
    if can_be_regular and not sampler.boolean("jitter", True):
        sampler.refuse('"jitter" = false is not supported')
    if sampler.type == "orthogonal":
        sampler.ignore("strength")
    spp, seed = sampler.integer("sample_count", 4, least=1), sampler.integer("seed", 0, least=0)
    sampler.refuse_unread()
    return {"spp": spp, "seed": seed}
