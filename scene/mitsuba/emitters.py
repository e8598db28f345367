"""Mitsuba's emitters."""

import math

from ..documents import Document
from ..shapes import ROUNDNESS
from .plugins import Plugin


def translate_emission(emitter: Plugin) -> list[float]:
    """The radiance of an emitter that is nested in a shape."""
    emitter.require_type("area")
    radiance = emitter.color("radiance", 1.0)
    _finish(emitter)
    return radiance


def translate_light(emitter: Plugin) -> Document:
    """An emitter that stands by itself in the scene."""
    emitter.require_type("point", "constant", "directional")
    light: Document
    if emitter.type == "point":
        position = _vector_or_column(emitter, "position", column=3)
        light = {"kind": "point", "position": position, "intensity": emitter.color("intensity", 1)}
    elif emitter.type == "constant":
        emitter.ignore("to_world")
        light = {"kind": "sky", "radiance": emitter.color("radiance", 1)}
    else:
        travel = _vector_or_column(emitter, "direction", column=2)
        if "to_world" in emitter and abs(math.hypot(*travel) - 1) > ROUNDNESS:
            emitter.refuse("to_world must not scale, since Mitsuba does not normalise its +z")
        light = {"kind": "sun", "direction": travel, "irradiance": emitter.color("irradiance", 1)}
    _finish(emitter)
    return light


def _vector_or_column(emitter: Plugin, name: str, column: int) -> list[float]:
    """A vector that is given by name, or else as a column of to_world."""
    emitter.refuse_both(name, "to_world")
    if name in emitter:
        return emitter.vector(name)
    return list(emitter.world_from_object()[:3, column].tolist())


def _finish(emitter: Plugin) -> None:
    emitter.positive("sampling_weight", 1.0)  # Above 0 it changes only the noise.
    emitter.refuse_unread()
