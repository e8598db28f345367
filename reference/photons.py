"""Irradiance from photons.

Irradiance is power per area. So each photon spreads its power over a disc of radius r, with the
density 2 (1 - d^2 / r^2) / (pi r^2) at the distance d, and a point adds up what falls on it. How
thickly photons lie already holds the cosine of the arriving light.

A photon must lie on the same piece of surface, and in sight: not beyond a wall that stands on it.
One ray tests that for one photon, picked in proportion to what it gives. Letting it stand for all
has the same mean as testing each, and in the open it differs only in colour and direction.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..scene.arrays import BoolArray, FloatArray, IntArray, Rows
from ..scene.flights import FLATNESS, MAX_BEND, MAX_MAPS, MIX_FIRST, MIX_SALT, MIX_SECOND, PhotonMap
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
            pairs = np.sort(rows[near["i"]] << 32 | near["j"])  # So that sums have one order.
            yield pairs >> 32, pairs & 0xFFFFFFFF


@dataclass
class Picks(Rows):
    """For each point, what all its photons give, and the one of them that was picked."""

    total: FloatArray  # Summed over the channels [W/m^2].
    time: FloatArray
    position: FloatArray
    colour: FloatArray  # Each channel's share.
    arrival: FloatArray


def waiting_time(number: IntArray, u: FloatArray) -> FloatArray:
    """An exponential variate for each pair of a photon and a gather's uniform.

    Of exponential times with the rates w, each is the least with the chance w / sum(w). So the
    pick does not depend on the order in which a search finds the photons.
    """
    word = number.astype(np.uint32) ^ (u * 2**UNIFORM_BITS).astype(np.uint32) * np.uint32(MIX_SALT)
    word = (word ^ word >> 16) * np.uint32(MIX_FIRST)
    word = (word ^ word >> 13) * np.uint32(MIX_SECOND)
    return np.asarray(-np.log((word >> 8 | 1) * 2.0**-UNIFORM_BITS))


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
    n = len(origin)
    picks = Picks(np.zeros(n), np.full(n, np.inf), origin.copy(), np.zeros((n, 3)), -normal)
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
            power = dot(photons.power.take(photon, axis=0), np.ones(3))
            weight = power * 2 * (1 - dot(offset, offset) / radius**2) / (np.pi * radius**2)
            counts &= weight > 0
            point, photon, weight = point[counts], photon[counts], weight[counts]

            time = waiting_time(photons.number[photon] * MAX_MAPS + index, u[point]) / weight
            picks.total += np.bincount(point, weight, minlength=n)
            np.minimum.at(picks.time, point, time)
            point, photon = point[time == picks.time[point]], photon[time == picks.time[point]]
            picks.position[point] = photons.position[photon]
            picks.arrival[point] = photons.arrival[photon]
            picks.colour[point] = photons.power[photon] / photons.power[photon].sum(axis=1)[:, None]
    return picks


def gather_photons(
    geometry: Geometry,
    maps: list[SearchableMap],
    origin: FloatArray,
    normal: FloatArray,
    is_later: BoolArray,
    spare_bounces: IntArray,
    u: FloatArray,
    time: FloatArray,
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Just off surfaces: the irradiance [W/m^2], the way that it comes, and if any was found."""
    picks = pick_photons(maps, origin, normal, is_later, spare_bounces, u)

    # The ray stays above the tangent plane, or a convex surface would hide its own photons.
    offset = picks.position - origin
    rise = np.maximum(FLATNESS * length(offset) - dot(offset, normal), 0)
    offset += scale(normal, rise)
    found = picks.total > 0
    found[found] = ~geometry.occluded(
        origin[found], normalize(offset[found]), length(offset[found]), time[found]
    )
    # The device's photons arrive along vectors that are of length 1 only to float32. Near the
    # critical angle of rough glass, Snell's law would make percents of that.
    return scale(picks.colour, picks.total * found), normalize(picks.arrival), found
