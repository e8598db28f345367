"""Whether rounding accounts for a path of the device, one step at a time.

Two tracers drift apart along a path, so its end says little. Here each step is redone in float64
from the device's own state before it, several times over, with every input shaken by as much as
float32 rounds it. The outcomes show all that rounding can do to this one step: next to nothing
for most, and another surface altogether for a ray that grazes an edge. The device's outcome has to
lie among them.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..reference.camera import start_paths
from ..reference.geometry import Geometry, Hits, Vertices
from ..reference.path import advance
from ..reference.shapes import project
from ..reference.streams import stage_uniforms
from ..reference.vectors import dot, length, normalize, scale
from ..scene.arrays import BoolArray, FloatArray, IntArray, Rows
from ..scene.primitives import FLAT_KINDS, Kind
from ..scene.records import EVENT_BITS, Event, PathIds, Paths
from ..scene.slots import UNIFORM_BITS, BounceSlot
from ..scene.world import SKY_PRIMITIVE, View

ROUNDING = 2.0**-20  # Sixteen roundings of float32: a generous count for any one quantity.

# Copies of each step, and how hard they are shaken. Only what one round leaves unexplained goes on.
ROUNDS = ((6, 1.0), (48, 1.0), (384, 2.0), (3072, 2.0))
COPIES_AT_ONCE = 2**15

STAGES = ("camera ray", "hit", "light sample", "scatter", "roulette")
CAMERA_RAY, AGREES = 0, len(STAGES)


@dataclass
class Steps(Rows):
    """Rows of a log of states. Each state comes of the one before it, or of the camera."""

    row: IntArray
    path: IntArray


@dataclass(frozen=True)
class Fault:
    """A step that rounding does not account for."""

    x: int
    y: int
    sample: int
    bounce: int
    stage: str


class Shaker:
    """Random errors of the size that float32 makes."""

    def __init__(self, rng: np.random.Generator, strength: float, coarseness: float) -> None:
        """`coarseness` [m] adds to the size that each position is rounded in proportion to."""
        self.rng, self.size, self.coarseness = rng, strength * ROUNDING, coarseness

    def noise(self, like: FloatArray) -> FloatArray:
        return self.rng.uniform(-self.size, self.size, like.shape)

    def uniforms(self, u: FloatArray) -> FloatArray:
        return np.clip(u + self.noise(u), 0, 1 - 2.0**-UNIFORM_BITS)

    def unit(self, vectors: FloatArray) -> FloatArray:
        """Exact zeros stay, since a frame around a normal turns on the sign of one."""
        return normalize(
            vectors + self.noise(vectors) * np.minimum(abs(vectors) / self.size / 2, 1)
        )

    def lift(self, position: FloatArray, normal: FloatArray, magnitude: FloatArray) -> FloatArray:
        """Along the surface or off it, but never into it: a surface must not shadow itself."""
        shift = scale(self.noise(position), magnitude + self.coarseness)
        height = dot(shift, normal)
        return position + shift + scale(normal, abs(height) - height)


class Replay:
    """The logged states of some of the device's paths, path after path."""

    def __init__(
        self, geometry: Geometry, seed: int, ids: PathIds, steps: IntArray, log: Paths, faint: float
    ) -> None:
        """`steps` counts each path's steps. Radiance below `faint` counts as none."""
        self.geometry, self.seed, self.ids, self.log, self.faint = geometry, seed, ids, log, faint
        self.steps = Steps(np.arange(len(log)), np.repeat(np.arange(len(ids)), steps + 1))
        self.depth = self.steps.row - (np.cumsum(steps + 1) - steps - 1)[self.steps.path]
        self.rng = np.random.default_rng(seed)

        # A ball's cone is only as exact as its radius allows, and an edge as its farthest corner.
        primitives = geometry.world.primitives
        self.lamp_radius = float(abs(primitives.radius[geometry.world.lamps]).max(initial=0))
        self.coarsest = float(abs(primitives.points).max() + abs(primitives.radius).max())

    def first_fault(self) -> Fault | None:
        """The earliest step that no round explains, among the first that are found."""
        steps = self.steps[np.argsort(self.depth, kind="stable")]
        return self._search(steps, ROUNDS)

    def _search(self, steps: Steps, rounds: tuple[tuple[int, float], ...]) -> Fault | None:
        copies, strength = rounds[0]
        for start in range(0, len(steps), COPIES_AT_ONCE // copies):
            some = steps[start : start + COPIES_AT_ONCE // copies]
            stage, decided_alike = self._judge(
                some, copies, Shaker(self.rng, strength, self.lamp_radius)
            )
            if len(rounds) > 1:
                if fault := self._search(some[stage != AGREES], rounds[1:]):
                    return fault
                continue
            # What a ray meets may hang on the rounding of any primitive that it passes.
            if (rows := np.flatnonzero(~decided_alike)).size:
                coarse = Shaker(self.rng, 1.0, self.coarsest)
                excused = self._judge(some[rows], copies, coarse)[0] == AGREES
                stage[rows[excused]] = AGREES
            for index in np.flatnonzero(stage != AGREES)[:1]:
                return self._fault(some[index], int(stage[index]))
        return None

    def _fault(self, step: Steps, stage: int) -> Fault:
        path = self.ids[step.path]
        y, x = divmod(int(path.pixel), self.geometry.world.view.width)
        return Fault(x, y, int(path.sample), max(int(self.depth[step.row]) - 1, 0), STAGES[stage])

    def _judge(self, steps: Steps, copies: int, shaker: Shaker) -> tuple[IntArray, BoolArray]:
        """For each step, the first stage that disagrees, and whether a copy decided as it did."""
        many = steps[np.repeat(np.arange(len(steps)), copies)]
        ids, depth = self.ids[many.path], self.depth[many.row]
        exact = stage_uniforms(self.seed, ids, depth)
        u = shaker.uniforms(exact)
        redone = self.log[many.row]
        if (rows := np.flatnonzero(depth == 0)).size:
            redone[rows] = redo_start(self.geometry.world.view, ids.pixel[rows], u[:, rows], shaker)
        if (rows := np.flatnonzero(depth > 0)).size:
            u[BounceSlot.LAMP_PICK] = exact[BounceSlot.LAMP_PICK]  # Chances are exact in float32.
            before, claimed = self.log[many.row[rows] - 1], redone.event[rows] >> EVENT_BITS
            redone[rows] = redo_step(self.geometry, before, claimed, u[:, rows], shaker)
        grouped = redone[np.arange(len(many)).reshape(len(steps), copies)]
        depth = self.depth[steps.row]
        gambles = depth >= self.geometry.world.settings.roulette_after
        stage, decided_alike = first_disagreement(self.log[steps.row], grouped, gambles, self.faint)
        stage[(stage != AGREES) & (depth == 0)] = CAMERA_RAY
        return stage, decided_alike


def redo_start(view: View, pixel: IntArray, u: FloatArray, shaker: Shaker) -> Paths:
    paths = start_paths(view, pixel, u)
    magnitude = length(view.position) + length(paths.origin - view.position)
    paths.origin += scale(shaker.noise(paths.origin), magnitude)
    return paths


def redo_step(
    geometry: Geometry, before: Paths, claimed: IntArray, u: FloatArray, shaker: Shaker
) -> Paths:
    """One shaken step of the reference. `claimed` is the primitive that the device says it hit."""
    primitives = geometry.world.primitives
    claimed = np.clip(claimed, 0, len(primitives) - 1)
    direction = shaker.unit(before.direction)
    left = primitives[np.clip(before.event >> EVENT_BITS, 0, len(primitives) - 1)]
    origin, normal = project(left, before.origin)
    normal = scale(normal, np.sign(dot(normal, direction)))  # Zero at the camera.
    paths = replace(
        before,
        origin=shaker.lift(origin, normal, 2 * length(origin)),
        direction=direction,
        reach=before.reach * (1 + shaker.noise(before.reach)),
    )
    vertices = hit_or_tie(geometry, paths, claimed, shaker)
    vertices.normal = np.nan_to_num(shaker.unit(vertices.normal))
    vertices.magnitude = 2 * length(vertices.position)
    return advance(geometry, paths, vertices, u, shaker.lift)


def hit_or_tie(geometry: Geometry, paths: Paths, claimed: IntArray, shaker: Shaker) -> Vertices:
    """What each ray meets first, or the claimed primitive if only rounding puts that farther."""
    origin, direction = paths.origin, paths.direction
    first = geometry.vertex_at(
        geometry.intersect(origin, direction, paths.reach), origin, direction
    )
    distance = np.full(len(paths), np.inf)
    kinds = np.where(claimed != first.primitive, geometry.world.primitives.kind[claimed], -1)
    for kind in (Kind.SPHERE, *FLAT_KINDS):
        if (rows := np.flatnonzero(kinds == kind)).size:
            distance[rows] = geometry.distance_to(
                kind, claimed[rows], origin[rows], direction[rows]
            )

    rows = np.flatnonzero(np.isfinite(distance) & (first.primitive != SKY_PRIMITIVE))
    other = geometry.vertex_at(Hits(claimed[rows], distance[rows]), origin[rows], direction[rows])
    gap = (other.distance - first.distance[rows]) * abs(dot(other.normal, direction[rows]))
    sizes = 2 * length(other.position) + 2 * length(origin[rows]) + shaker.coarseness
    tied = gap <= shaker.size * sizes
    first[rows[tied]] = other[tied]
    return first


def first_disagreement(
    device: Paths, copies: Paths, gambles: BoolArray, faint: float
) -> tuple[IntArray, BoolArray]:
    """Hold states, shape (n,), against their redone copies, shape (n, k).

    Where `gambles`, roulette has had its share in the throughput.

    Returns:
        The index in STAGES of the first to disagree, or AGREES; and whether any copy made all the
        decisions that the device made.
    """
    differing = copies.event ^ device.event[:, None]
    same_hit = differing >> EVENT_BITS == 0
    same_way = same_hit & (differing & Event.TRANSMITTED == 0)
    same_fate = same_way & (differing & Event.SURVIVED == 0)
    ended = device.event & Event.SURVIVED == 0

    def within(name: str, among: BoolArray, floor: float = 0.0) -> BoolArray:
        return _within(getattr(device, name), getattr(copies, name), among, floor)

    goes_on_alike = (
        within("direction", same_way, floor=ROUNDING)
        & within("pdf_solid_angle", same_way)
        & within("index_ratio", same_way)
        & within("reach", same_way)
        & within("bounces", same_way)
    )
    faintest_normal = float(np.finfo(np.float32).tiny)
    weighs_alike = ended | ~same_fate.any(axis=1) | within("throughput", same_fate, faintest_normal)
    agreements = [
        np.ones(len(device), dtype=bool),
        same_hit.any(axis=1) & (ended | within("origin", same_hit)),
        within("radiance", same_hit, floor=faint),
        same_way.any(axis=1) & (ended | goes_on_alike) & (gambles | weighs_alike),
        same_fate.any(axis=1) & weighs_alike,
        np.zeros(len(device), dtype=bool),
    ]
    return np.argmin(agreements, axis=0), (differing == 0).any(axis=1)


def _within(value: FloatArray, copies: FloatArray, among: BoolArray, floor: float) -> BoolArray:
    """Whether each value lies in the range of its chosen copies, doubled about its middle."""
    value, copies = value.reshape(len(value), -1), copies.reshape(*among.shape, -1)
    low = np.where(among[..., None], copies, np.inf).min(axis=1)
    high = np.where(among[..., None], copies, -np.inf).max(axis=1)
    margin = (high - low) / 2 + 2 * ROUNDING * abs(high) + floor
    inside = np.isfinite(value) & (low - margin <= value) & (value <= high + margin)
    return np.asarray((inside | (value == high)).all(axis=1))
