"""A plugin of a Mitsuba scene, and typed access to its properties."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ..arrays import FloatArray
from ..errors import SceneError
from .spectra import rgb_of_spectrum

# Equal power at all wavelengths, in linear sRGB. It is not grey, because sRGB's white is D65.
EQUAL_ENERGY_WHITE = (1.204794, 0.948291, 0.908916)


class Property(NamedTuple):
    tag: str  # The XML element: float, rgb, transform, ...
    value: Any


@dataclass(eq=False)
class Plugin:
    """One object of the scene. It notes what is read, so that the rest can be refused."""

    tag: str  # The XML element: shape, bsdf, ...
    type: str
    id: str = ""
    properties: dict[str, Property] = field(default_factory=dict)
    children: list["Plugin"] = field(default_factory=list)
    roles: dict[str, int] = field(default_factory=dict)  # Places in `children`, by their names.
    _read_names: set[str] = field(default_factory=set)
    _read_tags: set[str] = field(default_factory=set)
    _read_places: set[int] = field(default_factory=set)

    def __str__(self) -> str:
        kind = f' "{self.type}"' if self.type else ""
        return self.tag + kind + (f' (id "{self.id}")' if self.id else "")

    def __contains__(self, name: str) -> bool:
        return name in self.properties

    def refuse(self, cause: str) -> NoReturn:
        raise SceneError(f"{self}: {cause}")

    def require_type(self, *types: str) -> None:
        if self.type not in types:
            raise SceneError(f"{self} is not supported; use {', '.join(types)}")

    def refuse_both(self, first: str, second: str) -> None:
        if first in self and second in self:
            self.refuse(f'give "{first}" or "{second}", not both')

    def refuse_unread(self) -> None:
        """Whatever was not read might have changed the picture."""
        for place, child in enumerate(self.children):
            if child.tag not in self._read_tags and place not in self._read_places:
                self.refuse(f"{child} is not supported here")
        for name in self.properties:
            if name not in self._read_names:
                self.refuse(f'the property "{name}" is unknown or not supported here')

    def ignore(self, *names: str) -> None:
        """Accept properties that leave the picture as it is."""
        self._read_names.update(names)

    def nested(self, tag: str) -> list["Plugin"]:
        self._read_tags.add(tag)
        return [child for child in self.children if child.tag == tag]

    def only(self, tag: str) -> "Plugin | None":
        """The nested plugin of a kind of which there may be one."""
        children = self.nested(tag)
        if len(children) > 1:
            self.refuse(f"holds more than one {tag}")
        return children[0] if children else None

    def texture(self, name: str) -> "Plugin | None":
        """The one that is nested in place of a property."""
        place = self.roles.get(name)
        if place is None or self.children[place].tag != "texture":
            return None
        self._read_places.add(place)
        return self.children[place]

    def number(self, name: str, default: float | None = None) -> float:
        return float(self._get(name, default, "float", "integer"))

    def positive(self, name: str, default: float | None = None) -> float:
        value = self.number(name, default)
        if value <= 0:
            self.refuse(f'"{name}" must be above 0, not {value:g}')
        return value

    def integer(self, name: str, default: int, least: int) -> int:
        value = int(self._get(name, default, "integer"))
        if value < least:
            self.refuse(f'"{name}" must be at least {least}, not {value}')
        return value

    def boolean(self, name: str, default: bool = False) -> bool:
        return bool(self._get(name, default, "boolean"))

    def string(self, name: str, default: str | None = None) -> str:
        return str(self._get(name, default, "string"))

    def choice(self, name: str, default: str, *others: str) -> str:
        """One of some words, in any letter case."""
        word, words = self.string(name, default), {one.lower(): one for one in (default, *others)}
        if word.lower() not in words:
            self.refuse(f'{name} "{word}" is not supported; use {", ".join(words.values())}')
        return words[word.lower()]

    def vector(self, name: str) -> list[float]:
        return list(self._get(name, (0.0, 0.0, 0.0), "point", "vector"))

    def color(self, name: str, default: float) -> list[float]:
        """Linear RGB. A constant spectrum is grey as a reflectance, but not as light."""
        value = self._get(name, default, "rgb", "float", "integer", "spectrum")
        if np.ndim(value) == 2:
            rgb = rgb_of_spectrum(value, is_light=self.tag == "emitter")
            is_share = self.tag != "emitter" and name not in ("eta", "k")
            return list((np.minimum(rgb, 1) if is_share else rgb).tolist())
        is_spectrum = name in self and self.properties[name].tag == "spectrum"
        white = EQUAL_ENERGY_WHITE if is_spectrum and self.tag == "emitter" else np.ones(3)
        return [float(channel) for channel in np.multiply(value, white)]

    def matrix(self, name: str) -> FloatArray:
        """Shape (4, 4)."""
        return np.asarray(self._get(name, np.eye(4), "transform"))

    def world_from_object(self) -> FloatArray:
        return self.matrix("to_world")

    def _get(self, name: str, default: Any, *tags: str) -> Any:
        """A property given as one of `tags`. With no default it is required."""
        self.ignore(name)
        if name not in self:
            if default is None:
                self.refuse(f'the property "{name}" is missing')
            return default
        tag, value = self.properties[name]
        if tag not in tags:
            self.refuse(f'"{name}" should be a <{tags[0]}>, not a <{tag}>')
        return value
