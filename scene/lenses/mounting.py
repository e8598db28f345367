"""A lens in front of a sensor, resolved into the numbers that both tracers start from."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import FloatArray
from ..errors import SceneError
from .prescription import Prescription
from .pupils import MARGIN, exit_rings, marginal_slope, survey
from .snell import STEEPEST

MM = 1e-3  # [m]
LEAST_FIELD = 0.2  # Too few rays of the survey would find a sensor that sees less [rad].


@dataclass(frozen=True)
class Lens:
    """Lengths are in metres. A depth counts from the front principal point towards the scene.

    A row of a table of surfaces holds, in the order that a ray meets them and with z along its way:
    the curvature, the gap from the last vertex, the index before over the index after, and the
    squared radius of the rim.
    """

    outward: FloatArray  # (surfaces, 4). The first gap is from the sensor.
    inward: FloatArray  # (surfaces, 4). The first gap is from depth 0.
    front_depth: float  # Of the front vertex.
    sensor_distance: float  # From the last vertex.
    image_distance: float  # From the rear principal point: the sensor over the picture.

    # Light reaches the point p of the sensor along the slopes within a radius of lean * p.
    # Each row holds lean [1/m] and radius at a ring's inner edge, then their rise to its outer one.
    rings: FloatArray  # (PUPIL_RINGS, 4)
    rings_per_metre: float
    exit_limit: float  # The radius beyond which there can be none.

    # The lines that reach the sensor cut this disc, and none can pass beyond the limit.
    entrance_depth: float
    entrance_radius: float
    entrance_limit: float

    solid_angle: float  # Projected, of the light that reaches the sensor's centre [sr].

    @property
    def radius(self) -> float:
        """No line that reaches the sensor is farther from the axis at depth 0."""
        return self.entrance_limit + abs(self.entrance_depth) * STEEPEST


def surface_tables(table: Prescription, sensor_distance: float) -> tuple[FloatArray, FloatArray]:
    """`Lens.outward` and `Lens.inward`, for a sensor so many mm behind the last vertex."""
    curvature, thickness, after, diameter = np.transpose(
        [(one.curvature, one.thickness, one.medium, one.diameter) for one in table.surfaces]
    )
    before, rim_squared = np.append(1, after[:-1]), (MM * diameter / 2) ** 2
    gaps = MM * np.array([-table.front_principal_point, *thickness[:-1], sensor_distance])
    outward = np.column_stack([-curvature / MM, gaps[1:], after / before, rim_squared])[::-1]
    return outward, np.column_stack([curvature / MM, gaps[:-1], before / after, rim_squared])


def clearance(table: Prescription, sensor_distance: float) -> float:
    """The least distance from the last surface to the sensor [mm], which must be above 0."""
    last = table.surfaces[-1]
    least = sensor_distance - max(float(last.sag(last.diameter / 2)), 0)
    if least <= 0:
        raise ValueError(
            f"the sensor would lie {-least:.3g} mm inside the lens, so no light is focused on it"
        )
    return least


@lru_cache(maxsize=64)
def mount(table: Prescription, sensor_distance: float, reach: float) -> Lens:
    """For a sensor so many mm behind the last vertex, all within `reach` mm of the axis."""
    outward, inward = surface_tables(table, sensor_distance)
    if not (slope := marginal_slope(outward)):
        raise SceneError("the lens passes no light to the sensor")
    image_distance = table.focal_length + sensor_distance - table.back_focal_length
    reach = max(reach, LEAST_FIELD * image_distance)

    # The disc stays within the camera, since light from right beside it would come in specks.
    entrance = min(max(table.entrance_pupil, 0), table.vertices[-1] + table.focal_length)
    rear = inward[table.stop :].copy()
    rear[0, 1] = 0
    rays = survey(outward[len(rear) :], rear, MM * entrance, MM * sensor_distance, MM * reach)
    if not np.square(rays.sensor).any():
        raise SceneError("the lens is so long and narrow that it passes light only along its axis")
    rings = exit_rings(rays, MM * reach)
    first, last = table.surfaces[0], table.surfaces[-1]

    # A ray that passes meets the first surface and the last within their rims.
    steepest = min((reach + last.diameter / 2) / clearance(table, sensor_distance), STEEPEST)
    lean, radius = abs(np.vstack([rings[:, :2], rings[:, :2] + rings[:, 2:]])).max(axis=0)
    way_in = entrance + abs(first.sag(first.diameter / 2))
    entrance_radius = MARGIN * np.hypot(*rays.entrance.T).max()
    return Lens(
        outward,
        inward,
        front_depth=MM * table.front_principal_point,
        sensor_distance=MM * sensor_distance,
        image_distance=MM * image_distance,
        rings=rings,
        rings_per_metre=len(rings) / (MM * reach),
        exit_limit=MARGIN * max(steepest + lean * MM * reach, radius),
        entrance_depth=MM * (table.front_principal_point - entrance),
        entrance_radius=entrance_radius,
        entrance_limit=MARGIN * MM * (first.diameter / 2 + way_in * STEEPEST),
        solid_angle=math.pi * slope**2 / (1 + slope**2),
    )
