"""Drawings of a lens. The scene is on the left, and lengths are in mm."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from ..images.files import write_whole
from ..scene.arrays import FloatArray
from ..scene.lenses import Prescription
from ..scene.lenses.mounting import MM, surface_tables
from ..scene.lenses.snell import onto_plane, trace_surfaces
from ..scene.photography import Focused
from .figures import figure_bytes

FARTHEST_DRAWN = 3.0  # [focal lengths] The image of anything farther is too small to make out.
FIELDS = (0.0, 0.7, 1.0)  # Shares of the way to the sensor's corner.
GLASS = "#cfe3f3"


def _save(figure: Figure, path: Path, title: str) -> None:
    figure.suptitle(title, parse_math=False)
    write_whole({path: figure_bytes(figure, path.suffix)})


def _title(focal_length: float, f_number: float, focus: float) -> str:
    where = "infinity" if math.isinf(focus) else f"{focus:g} m"
    return f"{focal_length:.4g} mm at f/{f_number:.3g}, focused at {where}"


def write_thin_lens(path: Path, optics: Focused, circle: float) -> None:
    """The three construction rays, and blur against distance."""
    figure = Figure(figsize=(9, 7.5), layout="constrained")
    _draw_construction(figure.add_subplot(2, 1, 1), optics.focal_length / MM, optics.focus / MM)
    _draw_blur(figure.add_subplot(2, 1, 2), optics, circle)
    _save(figure, path, _title(optics.focal_length / MM, optics.f_number, optics.focus))


def _draw_construction(axes: Axes, f: float, focus: float) -> None:
    z_object = min(focus, FARTHEST_DRAWN * f)
    z_image = 1 / (1 / f - 1 / z_object)
    top = 0.4 * f * min(z_object / z_image, 1)
    bottom = -top * z_image / z_object
    rays = {
        "parallel, then through the far focal point": top,
        "chief: straight through the centre": 0.0,
        "through the near focal point, then parallel": bottom,
    }
    for label, at_lens in rays.items():
        axes.plot([-z_object, 0, z_image], [top, at_lens, bottom], label=label)
    axes.axhline(0, color="0.6", lw=0.8)
    arrows = [
        (0.0, -0.5 * f, 0.5 * f, "<->"),
        (-z_object, 0, top, "-|>"),
        (z_image, 0, bottom, "-|>"),
    ]
    for z, start, end, style in arrows:
        shape = {"arrowstyle": style, "lw": 2, "shrinkA": 0, "shrinkB": 0}
        axes.annotate("", (z, end), (z, start), arrowprops=shape)
    axes.plot([-f, f], [0, 0], "ko", ms=4, label="focal points")
    moved = "" if z_object == focus else " (nearer than the focus, to be legible)"
    axes.set_title(
        f"An object at {z_object:.4g} mm{moved} has its image at {z_image:.4g} mm", size=11
    )
    axes.set(xlabel="from the lens [mm]", ylabel="height [mm]", ylim=(-0.75 * f, 0.55 * f))
    axes.legend(loc="lower left", fontsize="small")


def _draw_blur(axes: Axes, optics: Focused, circle: float) -> None:
    near, far = optics.depth_of_field(circle)
    start, end = near / 2, 2 * far if math.isfinite(far) else 30 * near
    distance = np.geomspace(start, end, 1001)
    axes.plot(distance, optics.blur(distance) / MM, label="circle of confusion")
    axes.axhline(circle / MM, color="C3", ls="--", label=f"tolerated: {circle / MM:g} mm")
    limits = f"{near:.4g} m to " + ("infinity" if math.isinf(far) else f"{far:.4g} m")
    axes.axvspan(near, min(far, end), color="C2", alpha=0.2, label=f"depth of field: {limits}")
    axes.set(xscale="log", xlim=(start, end), ylim=(0, None))
    axes.set(xlabel="distance [m]", ylabel="blur on the sensor [mm]")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "235" else "")
    axes.legend(loc="upper center", fontsize="small")


@dataclass(frozen=True)
class Bench:
    """A real lens and its sensor. z counts from the front vertex towards the sensor."""

    table: Prescription
    focus: float

    @property
    def sensor(self) -> float:
        return float(self.table.vertices[-1] + self.table.sensor_distance(self.focus))

    def trace(self, height: float, pupil: FloatArray) -> FloatArray:
        """Rays from the point in focus whose paraxial image lies at `height`.

        Args:
            height: On the sensor.
            pupil: Where each ray aims in the entrance pupil, in its radii, shape (n, 2).

        Returns:
            A point before the lens, on each surface and on the sensor, shape (points, n, 3).
            Those of a blocked ray are NaN.
        """
        table, f = self.table, self.table.focal_length
        entrance = float(np.clip(table.entrance_pupil, -10 * f, 10 * f))
        point = np.column_stack([pupil * f / table.f_number / 2, np.full(len(pupil), entrance)])
        chief = [0, height * (1 / f - 1 / self.focus), 1]  # The object lies at -focus times this.
        way = (point - [0, 0, table.front_principal_point]) / self.focus + chief
        way /= np.linalg.norm(way, axis=1, keepdims=True)
        points = [onto_plane(point, way, -0.2 * f)]
        point, passes = MM * (point - [0, 0, table.front_principal_point]), np.ones(len(way), bool)
        for row, vertex in zip(surface_tables(table, 0.0)[1], table.vertices, strict=True):
            point, way, gets_by = trace_surfaces(row[None], point, way)
            passes &= gets_by
            points.append(point / MM + [0, 0, vertex])
        points.append(onto_plane(points[-1], way, self.sensor))
        return np.where(passes[:, None], points, np.nan)


def write_real_lens(
    path: Path,
    name: str,
    table: Prescription,
    focus: float,
    sensor: tuple[float, float],
    circle: float,
) -> None:
    """Its section with rays, then a ray fan and a spot diagram for three points of the sensor."""
    bench, reach = Bench(table, focus / MM), math.hypot(*sensor) / 2
    figure = Figure(figsize=(10, 10.5), layout="constrained")
    grid = figure.add_gridspec(3, len(FIELDS), height_ratios=(1.5, 0.8, 1))
    section = figure.add_subplot(grid[0, :])
    _draw_glass(section, bench, reach)
    for column, share in enumerate(FIELDS):
        colour, height = f"C{column}", share * reach
        across = np.linspace(-1, 1, 401)
        fan = bench.trace(height, np.outer(1.5 * across, [0, 1]))
        passed = np.flatnonzero(np.isfinite(fan[-1, :, 0]))
        some = passed[np.linspace(0, len(passed) - 1, min(len(passed), 7)).astype(int)]
        section.plot(fan[:, some, 2], fan[:, some, 1], color=colour, lw=0.7)
        _draw_fan(figure.add_subplot(grid[1, column]), bench, height, colour)
        _draw_spot(figure.add_subplot(grid[2, column]), bench, height, colour, circle)
    _save(figure, path, f"{name}: {_title(table.focal_length, table.f_number, focus)}")


def _draw_glass(axes: Axes, bench: Bench, reach: float) -> None:
    table, curves = bench.table, []
    for surface, vertex in zip(table.surfaces, table.vertices, strict=True):
        y = np.linspace(-0.5, 0.5, 65) * surface.diameter
        curves.append(np.column_stack([vertex + surface.sag(y), y]))
    for surface, front, back in zip(table.surfaces, curves, curves[1:], strict=False):
        if surface.medium > 1:
            axes.fill(*np.vstack([front, back[::-1]]).T, fc=GLASS, ec="0.3", lw=0.8)
    (z, rim), edge = curves[table.stop][-1], 0.6 * max(one.diameter for one in table.surfaces)
    axes.vlines([z, z], [rim, -edge], [edge, -rim], color="k", lw=2)
    axes.vlines(bench.sensor, -reach, reach, color="k", lw=2)
    axes.set(aspect="equal", xlabel="from the front vertex [mm]", ylabel="height [mm]")


def _draw_fan(axes: Axes, bench: Bench, height: float, colour: str) -> None:
    """How far rays land from the paraxial image, in the plane of the drawing and across it."""
    across = np.linspace(-1.5, 1.5, 301)
    tangential = bench.trace(height, np.outer(across, [0, 1]))[-1, :, 1] - height
    axes.plot(across, tangential, color=colour, label="tangential")
    sagittal = bench.trace(height, np.outer(across, [1, 0]))[-1, :, 0]
    axes.plot(across, sagittal, color=colour, ls="--", label="sagittal")
    axes.set_title(f"Ray fan, {height:.3g} mm off the axis", size=11)
    axes.set(xlabel="entrance pupil [radii]", ylabel="from the paraxial image [mm]")
    axes.legend(fontsize="small")


def _draw_spot(axes: Axes, bench: Bench, height: float, colour: str, circle: float) -> None:
    turn = np.arange(3000) + 0.5  # A sunflower's spiral covers a disc evenly.
    pupil = 1.5 * np.sqrt(turn / len(turn)) * np.exp(1j * np.pi * (3 - math.sqrt(5)) * turn)
    spot = bench.trace(height, np.column_stack([pupil.real, pupil.imag]))[-1, :, :2]
    spot = spot[np.isfinite(spot[:, 0])]
    if not len(spot):
        axes.set(title="No light", xticks=[], yticks=[])
        return
    spot -= spot.mean(axis=0)
    axes.plot(*spot.T, ".", color=colour, ms=1.5)
    axes.add_patch(Circle((0, 0), circle / 2, fill=False, color="k", zorder=3))
    reach = 1.1 * max(abs(spot).max(), circle / 2)
    axes.set_title(f"Spot, rms radius {math.sqrt(spot.var(axis=0).sum()):.2g} mm", size=11)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set(xlabel=f"[mm]; the ring is {circle:g} across")
