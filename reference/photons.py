"""Irradiance from photons.

Irradiance is power per area. So it is about the power of the photons within a radius r, over
pi r^2. Their density already holds the cosine of the arriving light.

A photon must lie on the same piece of surface, and in sight: not beyond a wall that stands on it.
One ray tests that for one photon, picked evenly from the n that are near. Counting it n times has
the same mean as testing and adding them all.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..scene.arrays import BoolArray, FloatArray, IntArray, Rows
from ..scene.flights import FLATNESS, MAX_BEND, MAX_MAPS, PICK_PRIME, PhotonMap
from ..scene.slots import UNIFORM_BITS
from .geometry import Geometry
from .vectors import dot, length, normalize, scale

PAIRS_AT_ONCE = 2**20


class SearchableMap:
    def __init__(self, photon_map: PhotonMap) -> None:
        from scipy.spatial import KDTree

        self.map = photon_map
        self.tree = KDTree(photon_map.photons.position, balanced_tree=False, compact_nodes=False)

    def pairs(self, points: FloatArray) -> Iterator[tuple[IntArray, IntArray]]:
        """Each point with each photon within the radius of it, some points at a time."""
        counts = self.tree.query_ball_point(points, self.map.radius, return_length=True)
        share = np.cumsum(counts) // PAIRS_AT_ONCE
        for some in np.unique(share[counts > 0]):
            rows = np.flatnonzero((share == some) & (counts > 0))
            near = type(self.tree)(points[rows]).sparse_distance_matrix(
                self.tree, self.map.radius, output_type="ndarray"
            )
            yield rows[near["i"]], near["j"].astype(np.int64)


@dataclass
class Picks(Rows):
    """For each point, how many photons count, and the one of them with the least key."""

    count: IntArray
    key: IntArray
    position: FloatArray
    irradiance: FloatArray


def on_same_surface(
    offset: FloatArray, normal: FloatArray, other_normal: FloatArray, slack: FloatArray
) -> BoolArray:
    """A surface leaves its tangent plane no faster than its normal turns.

    That rules out a parallel surface just above or below. The bound on the turn rules out the
    back of a sheet, and what lies round a corner.
    """
    bend_squared = dot(normal - other_normal, normal - other_normal)
    highest_squared = dot(offset, offset) * bend_squared + slack**2
    return (bend_squared < MAX_BEND**2) & (dot(offset, normal) ** 2 <= highest_squared)


def pick_photons(
    maps: list[SearchableMap],
    origin: FloatArray,
    normal: FloatArray,
    is_later: BoolArray,
    spare_bounces: IntArray,
    u: FloatArray,
) -> Picks:
    """A key is a photon's number, shuffled by u, so the pick does not depend on the search."""
    n = len(origin)
    picks = Picks(np.zeros(n, np.int64), np.full(n, 2**32), origin.copy(), np.zeros((n, 3)))
    salt = (u * 2**UNIFORM_BITS).astype(np.int64)
    for index, searchable in enumerate(maps):
        photons, radius = searchable.map.photons, searchable.map.radius
        served = np.where(is_later, searchable.map.serves_later, searchable.map.serves_first)
        rows, slack = np.flatnonzero(served), FLATNESS * (length(origin) + radius)
        for place, photon in searchable.pairs(origin[rows]):
            point = rows[place]
            offset = photons.position.take(photon, axis=0) - origin.take(point, axis=0)
            normals = normal.take(point, axis=0), photons.normal.take(photon, axis=0)
            counts = on_same_surface(offset, *normals, slack[point])
            counts &= photons.bounces[photon] <= spare_bounces[point]
            point, photon = point[counts], photon[counts]

            key = ((photons.number[photon] * MAX_MAPS + index) ^ salt[point]) * PICK_PRIME % 2**32
            picks.count += np.bincount(point, minlength=n)
            np.minimum.at(picks.key, point, key)
            point, photon = point[key == picks.key[point]], photon[key == picks.key[point]]
            picks.position[point] = photons.position[photon]
            picks.irradiance[point] = photons.power[photon] / (np.pi * radius**2)
    return picks


def gather_photons(
    geometry: Geometry,
    maps: list[SearchableMap],
    origin: FloatArray,
    normal: FloatArray,
    is_later: BoolArray,
    spare_bounces: IntArray,
    u: FloatArray,
) -> tuple[FloatArray, BoolArray]:
    """The irradiance at points just off matte surfaces [W/m^2], and whether any was found."""
    picks = pick_photons(maps, origin, normal, is_later, spare_bounces, u)

    # The ray stays above the tangent plane, or a convex surface would hide its own photons.
    offset = picks.position - origin
    rise = np.maximum(FLATNESS * length(offset) - dot(offset, normal), 0)
    offset += scale(normal, rise)
    found = picks.count > 0
    found[found] = ~geometry.occluded(
        origin[found], normalize(offset[found]), length(offset[found])
    )
    return scale(picks.irradiance, np.where(found, picks.count, 0.0)), found
