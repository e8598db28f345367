"""Where rays first meet a whole world, and how they leave it again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..scene.arrays import BoolArray, FloatArray, IntArray, Rows
from ..scene.primitives import Kind
from ..scene.world import SKY_PRIMITIVE, TOUCHING, World
from .shapes import Flats, flat_distance, project, sphere_distance
from .tree import Tree
from .vectors import dot, length, scale

OFFSET = 2.0**-44  # 512 roundings of float64.
TESTS_AT_ONCE = 2**15  # Ray-primitive tests in one array, so that it stays in the cache.
RAYS_IN_TREE = 2**11

# Takes points of surfaces, unit normals, and the size of the numbers that went into each point.
Lift = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]


def lift_off(position: FloatArray, normal: FloatArray, magnitude: FloatArray) -> FloatArray:
    """Move points just off their surface, so that rounding cannot put them behind it."""
    return position + scale(normal, OFFSET * magnitude)


@dataclass
class Hits(Rows):
    primitive: IntArray
    distance: FloatArray  # inf for the sky.


@dataclass
class Vertices(Hits):
    position: FloatArray  # (n, 3)
    normal: FloatArray  # (n, 3): unit, on the side that the ray came from.
    side: IntArray  # That side's row in `World.sides`.
    magnitude: FloatArray  # The size of the numbers behind the position [m].


class Geometry:
    def __init__(self, world: World) -> None:
        self.world = world
        self.flats = Flats.of(world.primitives)
        self.triangles = self._of_kind(Kind.TRIANGLE)
        self.tree = Tree(world.primitives.points[self.triangles]) if self.triangles.size else None
        self.others = {kind: self._of_kind(kind) for kind in (Kind.SPHERE, Kind.QUAD, Kind.DISC)}

    def _of_kind(self, kind: Kind) -> IntArray:
        return np.flatnonzero(self.world.primitives.kind == kind)

    def distance_to(
        self, kind: Kind, primitive: IntArray, origin: FloatArray, direction: FloatArray
    ) -> FloatArray:
        if kind == Kind.SPHERE:
            return sphere_distance(self.world.primitives[primitive], origin, direction)
        return flat_distance(kind, self.flats[primitive], origin, direction)

    def intersect(self, origin: FloatArray, direction: FloatArray, reach: FloatArray) -> Hits:
        """The first primitive along each ray, or the sky if there is none within reach."""
        handicap = self.world.handicap
        hits = Hits(np.full(len(origin), SKY_PRIMITIVE), reach.copy())

        def offer(ray: IntArray, primitive: IntArray, distance: FloatArray) -> None:
            """Keep the nearest of each ray. Of equals, the one offered first stays."""
            distance = distance * handicap[primitive]
            nearer = distance < hits.distance[ray]
            np.minimum.at(hits.distance, ray, distance)
            won = np.flatnonzero(nearer & (distance == hits.distance[ray]))[::-1]
            hits.primitive[ray[won]] = primitive[won]

        columns = np.asfortranarray(origin), np.asfortranarray(direction)
        step = -(-TESTS_AT_ONCE // max(len(origin), 1))
        for kind, primitives in self.others.items():
            for some in np.split(primitives, range(step, len(primitives), step)):
                distance = self.distance_to(kind, some[:, None], *columns)
                which, ray = np.divmod(np.flatnonzero(distance < np.inf), len(origin))
                offer(ray, some[which], distance[which, ray])

        for first in range(0, len(origin), RAYS_IN_TREE):
            if self.tree is None:
                break
            rays = slice(first, first + RAYS_IN_TREE)
            limit = hits.distance[rays] / handicap.min()
            ray, leaf = self.tree.candidates(origin[rays], direction[rays], limit)
            ray, triangle = np.repeat(first + ray, leaf.shape[1]), self.triangles[leaf.ravel()]
            offer(
                ray,
                triangle,
                self.distance_to(Kind.TRIANGLE, triangle, origin[ray], direction[ray]),
            )

        missed = hits.primitive == SKY_PRIMITIVE
        hits.distance = np.where(missed, np.inf, hits.distance / handicap[hits.primitive])
        return hits

    def occluded(
        self, origin: FloatArray, direction: FloatArray, distance: FloatArray
    ) -> BoolArray:
        """Whether anything lies between. What touches the far end does not."""
        hits = self.intersect(origin, direction, distance * (1 - 2 * TOUCHING))
        return np.asarray(hits.primitive != SKY_PRIMITIVE)

    def vertex_at(self, hits: Hits, origin: FloatArray, direction: FloatArray) -> Vertices:
        """The surface at each hit. The sky has a front side, but no position or normal."""
        primitives = self.world.primitives[hits.primitive]
        travelled = np.where(hits.primitive == SKY_PRIMITIVE, 0, hits.distance)
        position, normal = project(primitives, origin + scale(direction, travelled))
        from_behind = dot(normal, direction) > 0
        return Vertices(
            primitive=hits.primitive,
            distance=hits.distance,
            position=position,
            normal=np.where(from_behind[:, None], -normal, normal),
            side=self.world.front_side[hits.primitive] + from_behind,
            magnitude=length(position) + length(primitives.anchor) + abs(primitives.radius),
        )
