"""A picture of a ray file's beam: where its light goes, and where its rays start."""

from typing import TYPE_CHECKING, cast

import numpy as np

from ..scene.arrays import FloatArray
from ..scene.rays import LENGTH_UNITS, RayFile
from ..scene.rays.beam import Beam
from .figures import figure_bytes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.projections.polar import PolarAxes

SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
INTENSITY_UNITS = {"W": "W/sr", "lm": "cd"}
FEW_RAYS = 2000  # Up to here each ray is drawn by itself.


def draw_beam(file: RayFile, beam: Beam, suffix: str) -> bytes:
    """The picture, in the format that the suffix names."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 9.5))
    figure.subplots_adjust(0.08, 0.06, 0.9, 0.88, wspace=0.45, hspace=0.3)
    title = f"{file.path.name}: {file.count:,} rays, {file.flux:.4g} {file.flux_unit}"
    figure.suptitle(title, parse_math=False)
    _draw_intensity(cast("PolarAxes", figure.add_subplot(2, 2, 1, projection="polar")), file, beam)
    _draw_directions(figure.add_subplot(2, 2, 2), file, beam)
    _draw_starts(figure.add_subplot(2, 2, 3), file, beam, upward=1)
    _draw_starts(figure.add_subplot(2, 2, 4), file, beam, upward=2)
    return figure_bytes(figure, suffix)


def _draw_intensity(axes: "PolarAxes", file: RayFile, beam: Beam) -> None:
    axes.set_theta_zero_location("N")
    axes.set_thetagrids(range(0, 360, 30), [f"{min(a, 360 - a)}°" for a in range(0, 360, 30)])
    axes.set_rlabel_position(165)
    around = "({:.2f}, {:.2f}, {:.2f})".format(*beam.axis.round(2) + 0)
    if beam.profile is None:
        axes.set_title(f"Angles from {around}: too few for an intensity")
        axes.vlines(beam.angle[:: len(beam.angle) // FEW_RAYS + 1], 0, 1)
        axes.set_yticks([])
        return
    edges, intensity = beam.profile
    angle = np.array([edges[0], *(edges[:-1] + edges[1:]) / 2, edges[-1]])
    for side in (1, -1):
        axes.plot(side * angle, np.pad(intensity, 1, "edge"), color="C0")
        axes.fill_between(side * angle, np.pad(intensity, 1, "edge"), color="C0", alpha=0.2, lw=0)
    axes.set_ylim(0)
    axes.set_title(f"Intensity [{INTENSITY_UNITS[file.flux_unit]}], mean around {around}", pad=12)


def _draw_directions(axes: "Axes", file: RayFile, beam: Beam) -> None:
    """In Lambert's azimuthal projection around +z, where area is solid angle."""
    x, y, z = beam.rays.direction.T
    radius, azimuth = np.sqrt(2 * (1 - z).clip(0)), np.arctan2(y, x)
    points = (radius * [np.cos(azimuth), np.sin(azimuth)]).T
    _draw_density(axes, points, beam.flux, INTENSITY_UNITS[file.flux_unit])
    axes.set(title="Directions, equal-area, with +z at the origin")
    axes.set(xlabel="2 sin(θ/2) cos φ", ylabel="2 sin(θ/2) sin φ")


def _draw_starts(axes: "Axes", file: RayFile, beam: Beam, upward: int) -> None:
    """Seen along z or y: x runs to the right, and the coordinate `upward` up."""
    unit = file.length_unit
    points = beam.rays.origin[:, [0, upward]] / LENGTH_UNITS[unit]
    _draw_density(axes, points, beam.flux, f"{file.flux_unit}/{unit}²")
    axes.set(title=f"Where rays start, seen along {'z' if upward == 1 else 'y'}")
    axes.set(xlabel=f"x [{unit}]", ylabel=f"{'xyz'[upward]} [{unit}]")


def _draw_density(axes: "Axes", points: FloatArray, flux: FloatArray, unit: str) -> None:
    """Flux by area over a square that holds the points, of shape (n, 2)."""
    low, high = points.min(axis=0), points.max(axis=0)
    is_spread = (high - low).max() > 1e-9 * abs(points).max()
    reach = 0.55 * (high - low).max() if is_spread else 1.0
    limits = [(middle - reach, middle + reach) for middle in (low + high) / 2]
    if is_spread and len(points) > FEW_RAYS:
        bins = min(int(np.sqrt(len(points)) / 3), 96)
        sums, across, up = np.histogram2d(points[:, 0], points[:, 1], bins, limits, weights=flux)
        density = sums.T / (2 * reach / bins) ** 2
        mesh = axes.pcolormesh(across, up, density, cmap="inferno", vmin=0, rasterized=True)
        axes.figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=unit)
    else:
        axes.plot(*points[:FEW_RAYS].T, ".")
    axes.set(xlim=limits[0], ylim=limits[1], aspect="equal")
    axes.locator_params(nbins=5)
