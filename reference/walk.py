"""What camera paths and light paths have in common: scattering, and roulette."""

from dataclasses import replace

import numpy as np

from ..scene.arrays import FloatArray
from ..scene.flights import Flight
from ..scene.records import EVENT_BITS, Event, Paths
from ..scene.slots import BounceSlot, PathKind
from ..scene.world import FAINTEST, MAX_SURVIVAL, MaterialKind, Sides, World
from .geometry import Lift, Vertices
from .materials import scatter
from .vectors import largest, scale

LASTING = (Event.DIFFUSED | Event.CROSSED).value


def sides_at(world: World, flight: Flight, paths: Paths, vertices: Vertices) -> Sides:
    """The side that each path met. To a path that has no bounce left, it is black."""
    sides = world.sides[vertices.side]
    sides.kind[paths.bounces >= flight.max_bounces] = MaterialKind.BLACK
    return sides


def survival_chance(world: World, paths: Paths) -> FloatArray:
    """Russian roulette. Survivors are divided by their chance, which leaves the mean as it was.

    Any chance would do. This one keeps a path about as strong as it began.
    """
    chance = np.minimum(largest(paths.throughput) * paths.roulette_scale, MAX_SURVIVAL)
    return np.where(paths.bounces >= world.settings.roulette_after, chance, 1.0)


def go_on(
    world: World,
    flight: Flight,
    paths: Paths,
    vertices: Vertices,
    sides: Sides,
    u: FloatArray,
    lift: Lift,
) -> Paths:
    """The paths after they have scattered, with no light added yet.

    Refraction divides a direction's part along the surface by the index ratio n, in both of its
    dimensions. So a beam's projected solid angle is n^2 times smaller beyond the surface, and the
    same power is n^2 times the radiance there. A camera path carries radiance back and divides by
    that, which roulette overlooks since leaving undoes it. A light path carries power instead.
    """
    scatters = scatter(sides, paths.direction, vertices.normal, u)
    leaving_side = np.where(scatters.transmitted[:, None], -vertices.normal, vertices.normal)
    squeeze = np.where(scatters.transmitted & (flight.kind == PathKind.CAMERA), sides.ior**2, 1)
    after = replace(
        paths,
        origin=lift(vertices.position, leaving_side, vertices.magnitude),
        direction=scatters.direction,
        reach=np.full(len(paths), np.inf),
        throughput=scale(paths.throughput * scatters.weight, 1 / squeeze),
        pdf_solid_angle=scatters.pdf_solid_angle,
        roulette_scale=paths.roulette_scale * squeeze,
        bounces=paths.bounces + 1,
        event=vertices.primitive << EVENT_BITS | paths.event & LASTING,
    )
    chance = survival_chance(world, after)
    survived = (u[BounceSlot.ROULETTE] < chance) & (largest(after.throughput) > FAINTEST)
    after.throughput = scale(after.throughput, np.where(survived, 1 / chance, 0))
    after.mark(Event.SURVIVED, survived)
    after.mark(Event.TRANSMITTED, scatters.transmitted)
    after.mark(Event.DIFFUSED, sides.kind == MaterialKind.MATTE)
    return after
