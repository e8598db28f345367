"""Uniform variates, warped to other densities. Each u and v has shape (n,) and lies in [0, 1)."""

import numpy as np

from ..scene.arrays import FloatArray, IntArray
from ..scene.cameras import GAUSSIAN_REACH
from .vectors import vector

Pair = tuple[FloatArray, FloatArray]


def pick(chances: FloatArray, u: FloatArray) -> IntArray:
    """Lay the chances end to end along [0, 1), and take the one on which u falls."""
    possible = np.flatnonzero(chances)
    return possible[np.searchsorted(np.cumsum(chances[possible]), u, side="right")]


def polar(radius: FloatArray, turns: FloatArray) -> Pair:
    return radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)


def sample_disc(u: FloatArray, v: FloatArray) -> Pair:
    """Uniform on the unit disc. The share of its area within radius r is r^2, so r = sqrt(u)."""
    return polar(np.sqrt(u), v)


def sample_triangle(u: FloatArray, v: FloatArray) -> Pair:
    """Uniform on a, b >= 0, a + b <= 1. The share with a + b < s is s^2, and v splits that s."""
    return np.sqrt(u) * (1 - v), np.sqrt(u) * v


def sample_cosine(u: FloatArray, v: FloatArray) -> FloatArray:
    """Directions around +z with the density cos(theta) / pi [1/sr], shape (n, 3).

    A solid angle dw casts the area cos(theta) dw on the unit disc below it. So a uniform point of
    the disc, raised to the hemisphere, has that density.
    """
    return vector(*sample_disc(u, v), np.sqrt(1 - u))


def sample_cone(u: FloatArray, v: FloatArray, cap_height: FloatArray | float) -> FloatArray:
    """Directions around +z with the density 1 / (2 pi cap_height) [1/sr], shape (n, 3).

    A spherical cap of height h = 1 - cos(half angle) subtends 2 pi h steradians. That is linear in
    h, so a uniform depth below the pole gives a uniform direction. h = 2 is the whole sphere.
    """
    depth = u * cap_height
    return vector(*polar(np.sqrt(depth * (2 - depth)), v), 1 - depth)


def sample_tent(u: FloatArray) -> FloatArray:
    """The density 1 - |x| on [-1, 1]. The share left of x < 0 is (1 + x)^2 / 2."""
    return np.where(u < 0.5, np.sqrt(2 * u) - 1, 1 - np.sqrt(2 - 2 * u))


def sample_gaussian(u: FloatArray, v: FloatArray) -> Pair:
    """The standard normal density in the plane, cut off at the radius GAUSSIAN_REACH.

    The share within radius r is 1 - exp(-r^2 / 2), and u is scaled to the share that is kept.
    """
    kept = -np.expm1(-(GAUSSIAN_REACH**2) / 2)
    return polar(np.sqrt(-2 * np.log1p(-u * kept)), v)


def power_heuristic(pdf: FloatArray, other_pdf: FloatArray) -> FloatArray:
    """The weight pdf^2 / (pdf^2 + other^2) of a sample that two strategies could have drawn.

    The two weights of any one direction sum to 1, so its light is counted once (Veach 1997,
    section 9.2). An infinite pdf marks a direction that only its own strategy can draw.
    """
    return np.where(np.isinf(pdf), 1.0, 1 / (1 + (other_pdf / pdf) ** 2))
