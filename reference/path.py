"""Path tracing.

The radiance that leaves a point is what it emits, plus the integral over arriving directions of
scattering function x arriving radiance x cosine. A path estimates that integral with one random
direction, whose radiance is again such a sum, and so on. The weights met on the way multiply into
the path's throughput.

At a matte surface, light that comes straight from a lamp is estimated twice: by aiming at a lamp,
and by the scattered ray happening to hit one. The power heuristic shares it between the two.
"""

import numpy as np

from ..scene.arrays import BoolArray, FloatArray
from ..scene.records import EVENT_BITS, HASH_PRIME, Event, PathIds, PathResults, Paths
from ..scene.slots import BounceSlot
from ..scene.world import FAINTEST, MAX_SURVIVAL, MaterialKind, World
from .camera import start_paths
from .geometry import Geometry, Lift, Vertices, lift_off
from .lights import lamp_pdf, pick_lamp, sample_lamp
from .materials import matte_pdf, scatter
from .sampling import power_heuristic
from .streams import stage_uniforms
from .vectors import dot, largest, scale


def emitted_light(world: World, paths: Paths, vertices: Vertices) -> FloatArray:
    """What each surface emits along the ray, less the share that aiming at it has counted."""
    radiance = world.sides.emission[vertices.side]
    rows = np.flatnonzero((largest(radiance) > 0) & (world.chance[vertices.primitive] > 0))
    primitive = vertices.primitive[rows]
    cos_lamp = -dot(vertices.normal[rows], paths.direction[rows])
    pdf = lamp_pdf(
        world.primitives[primitive], paths.origin[rows], vertices.distance[rows], cos_lamp
    )
    weight = power_heuristic(paths.pdf_solid_angle[rows], pdf * world.chance[primitive])
    radiance[rows] = scale(radiance[rows], weight)
    return radiance


def direct_light(
    geometry: Geometry, origin: FloatArray, normal: FloatArray, u: FloatArray, lift: Lift
) -> tuple[FloatArray, BoolArray]:
    """The radiance that white matte surfaces reflect from one aimed ray each, and if it arrived."""
    world = geometry.world
    primitive = pick_lamp(world, u[BounceSlot.LAMP_PICK])
    lamp = sample_lamp(world, primitive, origin, u, lift)
    pdf = matte_pdf(normal, lamp.direction)
    lit = (lamp.weight > 0) & (pdf > 0)
    lit[lit] = ~geometry.occluded(origin[lit], lamp.direction[lit], lamp.distance[lit])
    weight = pdf * lamp.weight * power_heuristic(lamp.pdf_solid_angle, pdf)
    emission = world.sides.emission[world.front_side[primitive]]
    return scale(emission, np.where(lit, weight, 0)), lit


def survival_chance(world: World, paths: Paths) -> FloatArray:
    """Russian roulette. Survivors are divided by their chance, which leaves the mean as it was.

    Any chance would do. This one keeps the throughput near 1, not counting the index^2 that the
    path gets back when it leaves the glass it is in.
    """
    chance = np.minimum(largest(paths.throughput) * paths.index_ratio**2, MAX_SURVIVAL)
    return np.where(paths.bounces >= world.settings.roulette_after, chance, 1.0)


def advance(
    geometry: Geometry, paths: Paths, vertices: Vertices, u: FloatArray, lift: Lift = lift_off
) -> Paths:
    """One step: from rays and the surfaces they met to the next rays."""
    world = geometry.world
    light = emitted_light(world, paths, vertices)

    sides = world.sides[vertices.side]
    sides.kind[paths.bounces >= world.settings.max_bounces] = MaterialKind.BLACK
    scatters = scatter(sides, paths.direction, vertices.normal, u)
    leaving_side = np.where(scatters.transmitted[:, None], -vertices.normal, vertices.normal)
    origin = lift(vertices.position, leaving_side, vertices.magnitude)

    lit = np.zeros(len(paths), dtype=bool)
    if world.lamps.size:
        rows = np.flatnonzero(sides.kind == MaterialKind.MATTE)
        direct, lit[rows] = direct_light(
            geometry, origin[rows], vertices.normal[rows], u[:, rows], lift
        )
        light[rows] += sides.reflectance[rows] * direct

    after = Paths(
        origin=origin,
        direction=scatters.direction,
        reach=np.full(len(paths), np.inf),
        throughput=paths.throughput * scatters.weight,
        pdf_solid_angle=scatters.pdf_solid_angle,
        index_ratio=paths.index_ratio * np.where(scatters.transmitted, sides.ior, 1),
        radiance=paths.radiance + paths.throughput * light,
        bounces=paths.bounces + 1,
        event=vertices.primitive << EVENT_BITS,
    )
    chance = survival_chance(world, after)
    survived = (u[BounceSlot.ROULETTE] < chance) & (largest(after.throughput) > FAINTEST)
    after.throughput = scale(after.throughput, np.where(survived, 1 / chance, 0))
    after.event += Event.LIT * lit + Event.TRANSMITTED * scatters.transmitted + survived
    return after


def trace_paths(geometry: Geometry, seed: int, ids: PathIds) -> PathResults:
    """Follow camera paths to their ends, all in step."""
    n = len(ids)
    results = PathResults(np.zeros((n, 3)), np.zeros(n, np.uint32), np.zeros(n, np.int64))
    paths = start_paths(geometry.world.view, ids.pixel, stage_uniforms(seed, ids, 0))
    alive = np.arange(n)
    while alive.size:
        hits = geometry.intersect(paths.origin, paths.direction, paths.reach)
        vertices = geometry.vertex_at(hits, paths.origin, paths.direction)
        paths = advance(
            geometry, paths, vertices, stage_uniforms(seed, ids[alive], 1 + paths.bounces)
        )
        event_hash = (results.event_hash[alive] ^ paths.event.astype(np.uint32)) * HASH_PRIME
        results[alive] = PathResults(paths.radiance, event_hash, paths.bounces)
        survivors = np.flatnonzero(paths.event & Event.SURVIVED)
        paths, alive = paths[survivors], alive[survivors]
    return results
