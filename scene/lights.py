"""Lights without a surface, as a scene file states them. A shape with `emission` is a lamp too."""

from typing import Annotated, Literal

from pydantic import Field

from .values import Color, Direction, Table, Vector


class Point(Table):
    kind: Literal["point"] = "point"
    position: Vector
    intensity: Color = (1.0, 1.0, 1.0)  # [W/sr]


class Sun(Table):
    kind: Literal["sun"] = "sun"
    direction: Direction  # Of travel.
    irradiance: Color = (1.0, 1.0, 1.0)  # On a surface that faces the beam [W/m^2].


class Sky(Table):
    kind: Literal["sky"] = "sky"
    radiance: Color = (1.0, 1.0, 1.0)  # [W/(m^2 sr)]


Light = Annotated[Point | Sun | Sky, Field(discriminator="kind")]
