"""Arrays of vectors, shape (..., 3).

Sums are written out, since a matrix product may round a row differently in a batch of another size.
"""

import numpy as np

from ..scene.arrays import FloatArray


def vector(x: FloatArray, y: FloatArray, z: FloatArray) -> FloatArray:
    return np.stack([x, y, z], axis=-1)


def dot(a: FloatArray, b: FloatArray) -> FloatArray:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def length(a: FloatArray) -> FloatArray:
    return np.sqrt(dot(a, a))


def largest(a: FloatArray) -> FloatArray:
    return np.maximum(np.maximum(a[..., 0], a[..., 1]), a[..., 2])


def scale(a: FloatArray, factor: FloatArray) -> FloatArray:
    return a * factor[..., None]


def normalize(a: FloatArray) -> FloatArray:
    return a / length(a)[..., None]


def world_from_local(axis: FloatArray, local: FloatArray) -> FloatArray:
    """Carry vectors from a frame around +z to one around a unit axis.

    The other two axes are where +x and +y go when the nearer pole is turned onto the axis by the
    shortest way, so 1 + |z| is the only divisor (Duff et al. 2017, "Building an Orthonormal
    Basis, Revisited").
    """
    x, y, z = axis[..., 0], axis[..., 1], axis[..., 2]
    sign = np.where(z >= 0, 1.0, -1.0)
    a = -1 / (sign + z)
    tangent = vector(1 + sign * x * x * a, sign * x * y * a, -sign * x)
    bitangent = vector(x * y * a, sign + y * y * a, -y)
    return tangent * local[..., :1] + bitangent * local[..., 1:2] + axis * local[..., 2:]
