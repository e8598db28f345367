"""The shape of a lamp's beam."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import FloatArray
from .files import RayFile, Rays
from .layout import LENGTH_UNITS
from .scan import geometry, squared_length

SAMPLE = 1 << 18  # Rays from which angles are found.
MOST_RINGS = 48
FEWEST_RINGS = 5
SHORTEST_MEAN = 0.05  # A shorter mean direction is that of a lamp that shines all around.


class Extent(NamedTuple):
    """Of all rays. Means are weighted by flux."""

    bounds: FloatArray  # The least and greatest x y z of the start points, shape (2, 3) [m].
    centroid: FloatArray  # [m]
    mean_direction: FloatArray  # Of length 1 if the rays are parallel, and less otherwise.


def measure_extent(file: RayFile) -> Extent:
    low, high, moments = np.full(3, np.inf), np.full(3, -np.inf), np.zeros(6)
    for records in file.layout.chunks():
        rows, flux = geometry(records).astype(np.float64), file.flux_of(records)
        low, high = np.minimum(low, rows[:3].min(axis=1)), np.maximum(high, rows[:3].max(axis=1))
        rows[3:] /= np.sqrt(squared_length(rows[3:]))
        moments += np.einsum("ij,j->i", rows, flux)
    means, metres = moments / file.flux, LENGTH_UNITS[file.length_unit]
    return Extent(metres * np.array([low, high]), metres * means[:3], means[3:])


@dataclass(frozen=True)
class Beam:
    """A random sample of a file's rays, in rising order of their angle from the beam's axis."""

    axis: FloatArray  # The mean direction, or +z if there is hardly one. Unit.
    rays: Rays
    flux: FloatArray  # Of each ray, such that the sample has the file's.
    angle: FloatArray  # From the axis [rad].

    def cone_angle(self, share: float) -> float:
        """The full angle [deg] of the cone around the axis that holds this share of the flux."""
        within = np.cumsum(self.flux)
        return 2 * float(np.degrees(self.angle[np.searchsorted(within, share * within[-1])]))

    @cached_property
    def profile(self) -> tuple[FloatArray, FloatArray] | None:
        """The edges [rad] of rings around the axis, and the mean intensity [flux/sr] in each.

        Rings hold equally many rays, so that those at the axis are no noisier than the others.
        There is no profile if the rays, or their different angles, are too few.
        """
        rings = min(MOST_RINGS, int(np.sqrt(len(self.angle)) / 8))
        if rings < FEWEST_RINGS:
            return None
        edges = np.quantile(self.angle, np.linspace(0, 1, rings + 1))
        edges = np.unique(edges.round(6))  # Directions in float32 resolve no less.
        if len(edges) <= FEWEST_RINGS:
            return None
        flux, _ = np.histogram(self.angle.clip(edges[0], edges[-1]), edges, weights=self.flux)
        return edges, flux / np.diff(4 * np.pi * np.sin(edges / 2) ** 2)

    @property
    def beam_angle(self) -> float | None:
        """The full angle [deg] beyond which the intensity stays under half of its peak."""
        if self.profile is None:
            return None
        edges, intensity = self.profile
        half, middles = intensity.max() / 2, (edges[:-1] + edges[1:]) / 2
        last = int(np.flatnonzero(intensity >= half)[-1])
        if last == len(intensity) - 1:
            return 2 * float(np.degrees(edges[-1]))
        rising = [last + 1, last]
        return 2 * float(np.degrees(np.interp(half, intensity[rising], middles[rising])))


def sample_beam(file: RayFile, mean_direction: FloatArray) -> Beam:
    length = np.linalg.norm(mean_direction)
    axis = mean_direction / length if length > SHORTEST_MEAN else np.array([0.0, 0.0, 1.0])
    index = np.arange(min(file.count, SAMPLE))
    if file.count > SAMPLE:  # One ray from each of equal stretches, since files may be ordered.
        index = index * file.count + np.random.default_rng(0).integers(file.count, size=SAMPLE)
        index //= SAMPLE
    records = file.layout.records[index]
    chord = np.linalg.norm(file.direction_of(records) - axis, axis=1)
    angle = 2 * np.arcsin(np.minimum(chord / 2, 1))
    order = np.argsort(angle)
    flux = file.flux_of(records)[order] * (file.count / len(index))
    return Beam(axis, file.take(index[order]), flux, angle[order])
