"""Cutting a mesh's faces into triangles."""

import numpy as np

from .arrays import FloatArray, IntArray
from .records import check_triangles

ROUNDING = 1e-5  # The share of a face's area that rounded corners in a line can fold over.


def triangulate(
    vertices: FloatArray, indices: IntArray, sizes: IntArray, *, fans: bool
) -> IntArray:
    """The corners of each triangle, as places in `indices`, shape (n, 3).

    Args:
        indices: The vertex at each corner, of face after face.
        sizes: How many corners each face has.
        fans: Keep each face's fan even where that reaches past its outline.
    """
    check_triangles(int((counts := sizes - 2).sum()))
    first_corner, first_triangle = np.cumsum(sizes) - sizes, np.cumsum(counts) - counts
    first = np.repeat(first_corner, counts)
    place = np.arange(len(first)) - np.repeat(first_triangle, counts)
    triangles = np.column_stack([first, first + place + 1, first + place + 2])
    if fans or len(triangles) == len(sizes):
        return triangles

    a, b, c = (vertices.take(indices[corner], axis=0) for corner in triangles.T)
    areas = np.cross(b - a, c - a)
    normals = np.add.reduceat(areas, first_triangle)
    least = np.minimum.reduceat(np.vecdot(areas, normals.repeat(counts, axis=0)), first_triangle)
    for face in np.flatnonzero(least < -ROUNDING * np.vecdot(normals, normals)):
        start, row = first_corner[face], first_triangle[face]
        ears = _clip_ears(vertices[indices[start : start + sizes[face]]], normals[face])
        if len(ears):
            triangles[row : row + counts[face]] = start  # Any that are left over have no area.
            triangles[row : row + len(ears)] = start + ears
    return triangles


def _clip_ears(outline: FloatArray, normal: FloatArray) -> IntArray:
    """Triangles that fill an outline and wind as it does. None if it crosses itself."""
    from mapbox_earcut import triangulate_float64

    axis = abs(normal).argmax()
    flat = (outline - outline[0]).take([axis - 2, axis - 1], axis=1)
    ears = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    u, v = (flat[ears[:, corner]] - flat[ears[:, 0]] for corner in (1, 2))
    shares = (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / normal[axis]
    wound = np.where(shares[:, None] < 0, ears[:, ::-1], ears).astype(np.int64)
    return wound if abs(abs(shares).sum() - 1) < ROUNDING else wound[:0]
