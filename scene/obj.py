"""The vertices, normals and texture coordinates of a Wavefront OBJ file, corner by corner.

Patterns check each statement, and numpy then reads the numbers of all at once.
"""

import re

import numpy as np

from .arrays import FloatArray, IntArray
from .errors import SceneError
from .polygons import triangulate
from .records import check_triangles
from .values import LARGEST_NUMBER

OUT_OF_RANGE = "a face has an index that is out of range"

_NUMBER = rb"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
_VECTOR = rb" ++(%s ++%s ++%s)(?= |\n)" % (_NUMBER, _NUMBER, _NUMBER)
_PAIR = rb" ++(%s(?: ++%s(?= |\n)|(?= *\n)))" % (_NUMBER, _NUMBER)  # The second is optional.
# All corners of a face have one form, which shows most faces that end inside a corner.
_FORMS = b"|".join(
    b"(?: ++%s){3,}+" % form.replace(b"i", rb"-?+\d{1,18}+")
    for form in (b"i/i/i", b"i//i", b"i/i/", b"i/i", b"i//", b"i")
)
_FACE = rb"((?:%s)) *+(?=\n)" % _FORMS
_ABSENT = 10**18  # Beyond every index that fits those.
_KEYWORDS = (b"v", b"vt", b"vn")  # In the order of a corner's indices.


class ObjFile:
    def __init__(self, data: bytes, *, fans: bool) -> None:
        text = b"\n%s\n" % data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\t", b" ")
        text = re.sub(rb"#.*", b"", text).replace(b"\\\n", b" ")
        self.text = re.sub(rb"\n +", b"\n", text)
        faces = self._statements(b"f", _FACE, "a face is cut off or malformed")
        if not faces:
            raise SceneError("has no faces")
        check_triangles(len(faces))
        self.corners, self.sizes = _read_corners(b"\n".join(faces) + b"\n")
        self.vertices, indices = self._indexed(b"v")
        self._triangles = triangulate(self.vertices, indices, self.sizes, fans=fans)
        self.vertex_indices = indices[self._triangles]

    def uv(self) -> FloatArray | None:
        """At each triangle's corners. None unless every corner has them."""
        return self._at_corners(b"vt")

    def normals(self) -> FloatArray | None:
        """Likewise, but all 0 if only some corners have them."""
        if b"\nvn " not in self.text:
            return None
        normals = self._at_corners(b"vn")
        return np.zeros((len(self._triangles), 3, 3)) if normals is None else normals

    def _at_corners(self, keyword: bytes) -> FloatArray | None:
        if (self.corners[_KEYWORDS.index(keyword)] == _ABSENT).any():
            return None
        vectors, indices = self._indexed(keyword)
        return vectors[indices[self._triangles]]

    def _indexed(self, keyword: bytes) -> tuple[FloatArray, IntArray]:
        vectors, indices = self._vectors(keyword), self.corners[_KEYWORDS.index(keyword)]
        if (indices < 0).any():  # Those count back from the last vector before their face.
            is_face = np.array(re.findall(rb"\n(f|%s) " % keyword, self.text)) == b"f"
            before = np.repeat(np.cumsum(~is_face)[is_face], self.sizes)
            indices = np.where(indices < 0, indices + before + 1, indices)
        if indices.min() < 1 or indices.max() > len(vectors):
            raise SceneError(f"{OUT_OF_RANGE} (the first vertex is 1)")
        return vectors, indices - 1

    def _vectors(self, keyword: bytes) -> FloatArray:
        complaint, width = "a vertex is not three finite numbers", 2 if keyword == b"vt" else 3
        rows = self._statements(keyword, _PAIR if width == 2 else _VECTOR, complaint)
        numbers = np.fromstring(b" ".join(r if b" " in r else r + b" 0" for r in rows), sep=" ")
        check_vertices(numbers)
        return numbers.reshape(-1, width)

    def _statements(self, keyword: bytes, pattern: bytes, complaint: str) -> list[bytes]:
        """What follows the keyword on each line that starts with it. All must fit the pattern."""
        start = rb"\n%s(?=[ \n])" % keyword
        found: list[bytes] = re.findall(rb"%s(?:%s)?" % (start, pattern), self.text)
        if b"" in found:
            line = re.findall(start + b".*", self.text)[found.index(b"")]
            raise SceneError(f"{complaint}: {line.strip()[:60].decode('latin-1')!r}")
        return found


def check_vertices(numbers: FloatArray) -> None:
    if not np.isfinite(numbers).all():
        raise SceneError("a vertex is not three finite numbers")
    if np.abs(numbers).max(initial=0) > LARGEST_NUMBER:
        raise SceneError(f"a vertex is beyond the limit of {LARGEST_NUMBER:g}")


def _read_corners(faces: bytes) -> tuple[IntArray, IntArray]:
    """The three indices of every corner, shape (3, corners), and how many corners each face has."""
    for following in (b"/", b" ", b"\n"):
        faces = faces.replace(b"/" + following, b"/%d%s" % (_ABSENT, following))
    numbers = np.fromstring(faces.replace(b"/", b" "), np.int64, sep=" ")
    text = np.frombuffer(faces, np.uint8)
    opens_corner = (text[:-1] == ord(" ")) & (text[1:] != ord(" "))
    marks = np.flatnonzero(opens_corner | (text[:-1] == ord("/")))  # One before each number.
    first = np.flatnonzero(opens_corner[marks])
    parts, part = np.diff(first, append=len(numbers)), np.arange(3)[:, None]
    corners = np.where(part < parts, numbers.take(first + part, mode="clip"), _ABSENT)
    ends = np.searchsorted(marks[first], np.flatnonzero(text == ord("\n")))
    return corners, np.diff(ends, prepend=0)
