"""From the XML element of a property to its value."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from pydantic import ValidationError

from ..arrays import FloatArray
from ..errors import SceneError, naming
from ..shapes import ROUNDNESS
from ..transforms import Rotation, Transform, compose
from ..values import LARGEST_NUMBER, are_parallel
from .plugins import Property

PROPERTY_TAGS = (
    *("boolean", "integer", "float", "string"),
    *("point", "vector", "rgb", "spectrum", "transform"),
)
_XYZ = ("x", "y", "z")


def attributes(element: Element, *required: str, optional: tuple[str, ...] = ()) -> list[str]:
    """The values of an element's required attributes. Any that is not listed is refused."""
    for name in element.attrib:
        if name not in required + optional:
            raise SceneError(f'<{element.tag}> has no attribute "{name}"')
    for name in required:
        if name not in element.attrib:
            raise SceneError(f'<{element.tag}> needs the attribute "{name}"')
    return [element.attrib[name] for name in required]


def parse_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if "_" in text or not math.isfinite(number):
        raise SceneError(f'"{text}" is not a finite number')
    if abs(number) > LARGEST_NUMBER:
        raise SceneError(f"{text} is beyond the limit of {LARGEST_NUMBER:g}")
    return number


def parse_property(element: Element, find: Callable[[str], Path]) -> Property:
    """The value of an element whose tag is one of PROPERTY_TAGS. `find` gives a named file."""
    tag = element.tag
    if tag == "transform":
        attributes(element, "name")
        return Property(tag, _transform(element))
    if tag in ("point", "vector"):
        attributes(element, "name", *(("value",) if "value" in element.attrib else _XYZ))
        return Property(tag, _xyz(element, 0.0))
    if tag == "spectrum" and "filename" in element.attrib:
        return Property(tag, _spectrum_file(find(attributes(element, "name", "filename")[1])))

    _, text = attributes(element, "name", "value")
    match tag:
        case "boolean":
            if text.lower() not in ("true", "false"):
                raise SceneError(f'"{text}" is neither true nor false')
            return Property(tag, text.lower() == "true")
        case "integer":
            if not re.fullmatch(r"\s*-?[0-9]{1,19}\s*", text):
                raise SceneError(f'"{text}" is not an integer')
            return Property(tag, int(text))
        case "spectrum" if ":" in text:
            return Property(
                tag, _spectrum(one.split(":") for one in text.replace(",", " ").split())
            )
        case "float" | "spectrum":
            return Property(tag, parse_number(text))
        case "rgb":
            return Property(tag, _one_or_three(text))
    return Property(tag, text)


def _spectrum_file(path: Path) -> FloatArray:
    with naming(path.name):
        if path.suffix.lower() != ".spd":
            raise SceneError("a spectrum's file ends in .spd")
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        return _spectrum(words for line in lines if (words := line.partition("#")[0].split()))


def _spectrum(pairs: Iterable[list[str]]) -> FloatArray:
    """Rows of wavelength [nm] and value."""
    rows = [[*map(parse_number, pair)] for pair in pairs]
    if len(rows) < 2 or any(len(row) != 2 for row in rows):
        raise SceneError("a spectrum is two or more pairs of a wavelength and a value")
    if any(later < earlier for (earlier, _), (later, _) in pairwise(rows)):
        raise SceneError("the wavelengths of a spectrum must rise")
    return np.array(rows)


def _numbers(text: str, *counts: int) -> list[float]:
    numbers = [parse_number(word) for word in text.replace(",", " ").split()]
    if len(numbers) not in counts:
        raise SceneError(f'"{text}" should be {" or ".join(map(str, counts))} numbers')
    return numbers


def _one_or_three(text: str) -> list[float]:
    return (_numbers(text, 1, 3) * 3)[:3]


def _xyz(element: Element, default: float) -> list[float]:
    """A vector given as `value`, or as `x`, `y` and `z`."""
    given = element.attrib
    if "value" not in given:
        return [parse_number(given[axis]) if axis in given else default for axis in _XYZ]
    if any(axis in given for axis in _XYZ):
        raise SceneError(f"<{element.tag}> takes value or x, y and z, not both")
    return _one_or_three(given["value"])


def _transform(element: Element) -> FloatArray:
    """The product of the steps, shape (4, 4). The first listed acts first."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):  # Validation refuses inf and NaN.
            matrix = compose(Transform.model_validate(_step(child)) for child in element)
        Transform.model_validate({"matrix": matrix.tolist()})
    except ValidationError as error:
        raise SceneError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    return matrix


def _step(element: Element) -> dict[str, object]:
    """One child of a <transform>, as the keys of a Transform."""
    match element.tag:
        case "translate" | "scale":
            attributes(element, optional=("value", *_XYZ))
            return {element.tag: _xyz(element, 1.0 if element.tag == "scale" else 0.0)}
        case "rotate":
            return {"rotate": _rotation(element)}
        case "lookat":
            return {"matrix": _look_at(element).tolist()}
        case "matrix":
            numbers = _numbers(attributes(element, "value")[0], 9, 16)
            size, matrix = math.isqrt(len(numbers)), np.eye(4)
            matrix[:size, :size] = np.reshape(numbers, (size, size))
            return {"matrix": matrix.tolist()}
    raise SceneError(f"<{element.tag}> is not one of translate, scale, rotate, lookat, matrix")


def _rotation(element: Element) -> Rotation:
    (angle,) = attributes(element, "angle", optional=("value", *_XYZ))
    axis = _xyz(element, 0.0)
    if abs(math.hypot(*axis) - 1) > ROUNDNESS:
        raise SceneError(
            f"the axis of <rotate> has length {math.hypot(*axis):g}; "
            "Mitsuba distorts the object unless it is 1"
        )
    return Rotation.model_validate({"axis": axis, "angle": parse_number(angle)})


def _look_at(element: Element) -> FloatArray:
    """The matrix whose columns are left, up, forward and the origin."""
    origin, target = (
        np.array(_numbers(text, 3))
        for text in attributes(element, "origin", "target", optional=("up",))
    )
    distance = np.linalg.norm(target - origin)
    if not distance > 0:
        raise SceneError("the target of <lookat> is its origin")
    forward = (target - origin) / distance
    up = np.array(_numbers(element.get("up") or "0 0 0", 3))
    if not up.any():
        up = _perpendicular(forward)
    if are_parallel(up, forward):
        raise SceneError("the up of <lookat> lies along the view")
    left = np.cross(up, forward)
    left /= np.linalg.norm(left)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([left, np.cross(forward, left), forward, origin])
    return matrix


def _perpendicular(unit: FloatArray) -> FloatArray:
    """The one that Mitsuba picks: +x, carried by the shortest turn from the nearer z pole."""
    pole = np.array([0.0, 0.0, math.copysign(1.0, unit[2])])
    return np.asarray(np.eye(3)[0] - unit[0] * (unit + pole) / (1 + abs(unit[2])))
