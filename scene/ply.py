"""The vertices and faces of a PLY file, ASCII or binary, once it is all as its header says."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import FloatArray, IntArray
from .errors import SceneError
from .obj import OUT_OF_RANGE
from .records import check_triangles

_DECLARATION = r"format \w+ \S+|element \S+ \d{1,18}|property (list \w+ )?\w+ \S+"
_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_TYPES |= {np.dtype(code).name: code for code in (*_TYPES.values(), "i8", "u8", "f2")}
_SPELLINGS = {"s": "u", "texture_u": "u", "t": "v", "texture_v": "v"}
_SPELLINGS |= {"vertex_index": "vertex_indices"}
_CUT_OFF = "is cut off: it is shorter than its header says"


class _Property(NamedTuple):
    name: str
    type: np.dtype[Any]
    length_type: np.dtype[Any] | None  # Only a list has one.


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


class _Column(NamedTuple):
    """Where one property of every row lies among a body's numbers."""

    numbers: NDArray[Any]
    step: int  # From one value of a list to the next.
    starts: IntArray
    sizes: IntArray


class PlyFile:
    def __init__(self, data: bytes) -> None:
        order, elements, body = _split(data)
        columns = _binary_columns(elements, body) if order else _ascii_columns(elements, body)
        names = ((element.name, one.name) for element in elements for one in element.properties)
        self._columns = dict(zip(names, columns, strict=True))

    def at_vertices(self, *names: str) -> FloatArray | None:
        """These properties side by side, if the vertices have them all."""
        columns = [
            self._columns[key] for name in names if (key := ("vertex", name)) in self._columns
        ]
        if len(columns) < len(names) or any((one.sizes != 1).any() for one in columns):
            return None
        return np.column_stack([one.numbers[one.starts] for one in columns]).astype(np.float64)

    def faces(self, vertex_count: int) -> tuple[IntArray, IntArray]:
        """The vertex at each corner, and how many corners each face has."""
        numbers, step, starts, sizes = self._columns["face", "vertex_indices"]
        if sizes.min() < 3:
            raise SceneError("a face needs three or more corners")
        check_triangles(int((sizes - 2).sum()))
        places = np.repeat(starts - step * (np.cumsum(sizes) - sizes), sizes)
        indices = numbers[places + step * np.arange(len(places))]
        if not (indices.min() >= 0 and indices.max() < vertex_count) or (indices % 1).any():
            raise SceneError(OUT_OF_RANGE)
        return indices.astype(np.int64), sizes


def _split(data: bytes) -> tuple[str, list[_Element], bytes]:
    """The byte order (none for ASCII), what the header declares, and the body."""
    end = re.search(rb"\n[ \t]*end_header[ \t]*\r?\n", data)
    if not (end and data[:3].lower() == b"ply"):
        raise SceneError('is cut off or is not PLY: no header from "ply" to "end_header"')
    header = []
    for number, line in enumerate(data[: end.start()].splitlines()[1:], start=2):
        words = [word.decode("latin-1") for word in line.split()]
        if words and words[0] in ("format", "element", "property"):
            if not re.fullmatch(_DECLARATION, " ".join(words), re.ASCII):
                raise SceneError(f"line {number} of the header is malformed")
            header.append(words)
    if not header or header[0][0] != "format" or header[0][1] not in _ORDERS:
        raise SceneError("the header states no known format")
    order = _ORDERS[header[0][1]]
    return order, _elements(header, order), data[end.end() :]


def _elements(header: list[list[str]], order: str) -> list[_Element]:
    elements: list[_Element] = []
    for keyword, *words in header:
        if keyword == "element":
            elements.append(_Element(words[0], int(words[1]), []))
        elif keyword == "property" and elements:
            length_type = _type(words[1], order) if len(words) > 2 else None
            name = _SPELLINGS.get(words[-1], words[-1])
            elements[-1].properties.append(_Property(name, _type(words[-2], order), length_type))
    faces = [element for element in elements if element.name == "face"]
    if len(faces) > 1 or sum(element.name == "vertex" for element in elements) > 1:
        raise SceneError("the header declares its vertices or its faces twice")
    check_triangles(count := sum(element.rows for element in faces))
    if not (count and any(one.name == "vertex_indices" for one in faces[0].properties)):
        raise SceneError("has no faces")
    return elements


def _type(name: str, order: str) -> np.dtype[Any]:
    if order and name not in _TYPES:
        raise SceneError(f'is not valid PLY: "{name}" is no type of number')
    return np.dtype(order + _TYPES[name] if order else "f8")  # Text needs no narrower type.


def _binary_columns(elements: list[_Element], body: bytes) -> Iterator[_Column]:
    end = 0
    for element in (one for one in elements if one.properties):
        places, end = _even_rows(element, body, end) or _uneven_rows(element, body, end)
        for one, (starts, sizes) in zip(element.properties, places, strict=True):
            yield _Column(_at_every_byte(body, one.type), one.type.itemsize, starts, sizes)
    if end < len(body):
        raise SceneError("is too long: it goes on past what its header says")


def _at_every_byte(body: bytes, kind: np.dtype[Any]) -> NDArray[Any]:
    return np.ndarray(max(len(body) - kind.itemsize + 1, 0), kind, body, strides=(1,))


_Rows = tuple[list[tuple[IntArray, IntArray]], int]  # Each property's starts and sizes; the end.


def _even_rows(element: _Element, body: bytes, start: int) -> _Rows | None:
    """Without a loop, if all rows are laid out as the first is."""
    first, end = _uneven_rows(element._replace(rows=min(element.rows, 1)), body, start)
    if not element.rows or start + (end - start) * element.rows > len(body):
        return None
    shifts, places = (end - start) * np.arange(element.rows), []
    for (_, _, length_type), (place, size) in zip(element.properties, first, strict=True):
        starts = place + shifts
        if length_type is not None:
            lengths = _at_every_byte(body, length_type)[starts - length_type.itemsize]
            if (lengths != size).any():
                return None
        places.append((starts, np.broadcast_to(size, element.rows)))
    return places, start + (end - start) * element.rows


def _uneven_rows(element: _Element, body: bytes, end: int) -> _Rows:
    steps = [
        (kind.itemsize, None if length_type is None else _at_every_byte(body, length_type))
        for _, kind, length_type in element.properties
    ]
    places = []
    for _ in range(element.rows):
        for width, lengths in steps:
            size = 1
            if lengths is not None:
                if not (end < len(lengths) and 0 <= (size := lengths.item(end)) <= len(body)):
                    raise SceneError(_CUT_OFF)
                end += lengths.itemsize
            places += [end, size]
            end += width * int(size)
        if end > len(body):
            raise SceneError(_CUT_OFF)
    return _by_property(places, element), end


def _by_property(places: list[int], element: _Element) -> list[tuple[IntArray, IntArray]]:
    """`places` has a start and a size for each property of row after row."""
    table = np.array(places, np.int64).reshape(element.rows, len(element.properties), 2)
    return [(starts, sizes) for starts, sizes in table.transpose(1, 2, 0)]


def _ascii_columns(elements: list[_Element], body: bytes) -> Iterator[_Column]:
    lines = [line for line in body.splitlines() if line.strip()]
    promised = sum(element.rows for element in elements)
    if len(lines) != promised:
        fault = "is cut off" if len(lines) < promised else "is too long"
        raise SceneError(f"{fault}: its header promises {promised} rows, and it has {len(lines)}")
    first = 0
    for element in elements:
        numbers: list[float] = []
        places: list[int] = []
        for line in lines[first : first + element.rows]:
            if fault := _add_row(line.split(), element.properties, numbers, places):
                raise SceneError(f"{fault}: {line[:60].decode('latin-1')!r}")
        first += element.rows
        values = np.array(numbers)
        yield from (_Column(values, 1, *one) for one in _by_property(places, element))


def _add_row(
    words: list[bytes], properties: list[_Property], numbers: list[float], places: list[int]
) -> str:
    """Append a row's numbers, and where each property lies. Returns what is wrong, if anything."""
    end = 0
    for one in properties:
        size = 1
        if one.length_type is not None and end < len(words):
            if not (words[end].isdigit() and len(words[end]) < 10):
                return "a list has no length"
            size, end = int(words[end]), end + 1
        places += [len(numbers) + end, size]
        end += size
    if end != len(words):
        return "a row is cut off or is not as the header says"
    try:
        numbers += map(float, words)
    except ValueError:
        return "is not valid PLY: a value is no number"
    return ""
