"""Whether rounding accounts for a path of the device, one step at a time.

Two tracers drift apart along a path, so its end says little. Here each step is redone in float64
from the device's own state before it, several times over, with every input shaken by as much as
float32 rounds it. The outcomes show all that rounding can do to this one step: next to nothing
for most, and another surface altogether for a ray that grazes an edge. The device's outcome has to
lie among them.
"""

from dataclasses import dataclass

import numpy as np

from ..reference.streams import stage_uniforms
from ..reference.tracing import Walker
from ..scene.arrays import BoolArray, FloatArray, IntArray, Rows
from ..scene.records import EVENT_BITS, Event, PathIds, Paths
from ..scene.slots import BounceSlot, EmissionSlot, PathKind
from .shaking import ROUNDING, Shaker, redo_start, redo_step

# Copies of each step, and how hard they are shaken. Only what one round leaves unexplained goes on.
# The gentle round is for targets so small that most copies of the others miss them.
ROUNDS = ((6, 1.0), (48, 1.0), (96, 1 / 32), (384, 2.0), (3072, 2.0))
COPIES_AT_ONCE = 2**15

CAMERA_STAGES = ("camera ray", "hit", "light sample", "gather", "scatter", "roulette")
LIGHT_STAGES = ("emission", "hit", "splat or photon", "lens crossing", "scatter", "roulette")
START, AGREES = 0, len(CAMERA_STAGES)

# Float32 makes these picks exactly, so their numbers are not shaken.
EXACT_AT_START = [EmissionSlot.EMITTER_PICK, EmissionSlot.AIM_PICK]
EXACT_AT_BOUNCE = [BounceSlot.LAMP_PICK, BounceSlot.PHOTON_PICK]


@dataclass
class Steps(Rows):
    """Rows of a log of states. Each state comes of the one before it, or starts a path."""

    row: IntArray
    path: IntArray
    depth: IntArray


@dataclass(frozen=True)
class Fault:
    """A step that rounding does not account for."""

    pixel: int
    sample: int
    bounce: int
    stage: str


class Replay:
    """The logged states of some of the device's paths, path after path."""

    def __init__(
        self, walker: Walker, ids: PathIds, steps: IntArray, log: Paths, faint: float
    ) -> None:
        """`steps` counts each path's steps. Radiance below `faint` counts as none."""
        self.walker, self.world, self.flight = walker, walker.geometry.world, walker.flight
        self.ids, self.log, self.faint = ids, log, faint
        self.from_camera = self.flight.kind == PathKind.CAMERA
        row, path = np.arange(len(log)), np.repeat(np.arange(len(ids)), steps + 1)
        self.steps = Steps(row, path, row - (np.cumsum(steps + 1) - steps - 1)[path])
        self.rng = np.random.default_rng(self.flight.seed)

        # A ball's cone is only as exact as its radius allows, and an edge as its farthest corner.
        primitives = self.world.primitives
        self.lamp_radius = float(abs(primitives.radius[self.world.lamps]).max(initial=0))
        self.coarsest = float(abs(primitives.points).max() + abs(primitives.radius).max())

    def first_fault(self) -> Fault | None:
        """The earliest step that no round explains, among the first that are found."""
        return self._search(self.steps[np.argsort(self.steps.depth, kind="stable")], ROUNDS)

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
        path, names = self.ids[step.path], CAMERA_STAGES if self.from_camera else LIGHT_STAGES
        return Fault(int(path.pixel), int(path.sample), max(int(step.depth) - 1, 0), names[stage])

    def _judge(self, steps: Steps, copies: int, shaker: Shaker) -> tuple[IntArray, BoolArray]:
        """For each step, the first stage that disagrees, and whether a copy decided as it did."""
        redone = self._redo(steps[np.repeat(np.arange(len(steps)), copies)], shaker)
        grouped = redone[np.arange(len(redone)).reshape(len(steps), copies)]
        device = self.log[steps.row]
        stage = np.argmin([*self._agreements(device, grouped), np.zeros(len(steps), bool)], axis=0)
        stage[(stage != AGREES) & (steps.depth == 0)] = START
        return stage, (grouped.event == device.event[:, None]).any(axis=1)

    def _redo(self, steps: Steps, shaker: Shaker) -> Paths:
        ids, redone = self.ids[steps.path], self.log[steps.row]
        exact = stage_uniforms(self.flight.seed, self.flight.kind, ids, steps.depth)
        if (rows := np.flatnonzero(steps.depth == 0)).size:
            u = shaker.uniforms(exact[:, rows], [] if self.from_camera else EXACT_AT_START)
            redone[rows] = redo_start(self.walker, ids[rows], u, shaker)
        if (rows := np.flatnonzero(steps.depth > 0)).size:
            u = shaker.uniforms(exact[:, rows], EXACT_AT_BOUNCE)
            before, claimed = self.log[steps.row[rows] - 1], redone.event[rows] >> EVENT_BITS
            redone[rows] = redo_step(self.walker, before, claimed, u, shaker)
        return redone

    def _agreements(self, device: Paths, copies: Paths) -> list[BoolArray]:
        """For each stage, which states, shape (n,), lie among their copies, shape (n, k)."""
        differing = copies.event ^ device.event[:, None]
        same_hit = differing >> EVENT_BITS == 0

        def alike(event: Event) -> BoolArray:
            return np.asarray(same_hit & (differing & event.value == 0))

        def within(name: str, among: BoolArray, floor: float = 0.0) -> BoolArray:
            return _within(getattr(device, name), getattr(copies, name), among, floor)

        def lands(name: str, event: Event) -> BoolArray:
            size = max(self.world.view.width, self.world.view.height)
            return (
                self.from_camera | ~device.have(event) | within(name, alike(event), ROUNDING * size)
            )

        same_way = alike(Event.TRANSMITTED | Event.DIFFUSED)
        same_fate = same_way & alike(Event.SURVIVED)
        ended = ~device.have(Event.SURVIVED)
        is_stored = device.have(Event.PHOTON) & (not self.from_camera)
        goes_on_alike = within("direction", same_way, floor=ROUNDING)
        for name in ("pdf_solid_angle", "roulette_scale", "reach", "bounces"):
            goes_on_alike &= ended | within(name, same_way)
        tiny = float(np.finfo(np.float32).tiny)
        weighs_alike = ended | ~same_fate.any(axis=1) | within("throughput", same_fate, tiny)
        gambles = device.bounces >= self.world.settings.roulette_after
        return [
            np.ones(len(device), dtype=bool),
            same_hit.any(axis=1) & (ended & ~is_stored | within("origin", same_hit)),
            within("radiance", same_hit, self.faint) & lands("landing", Event.LIT),
            within("extra", same_hit, self.faint) & lands("crossing", Event.CROSSED),
            same_way.any(axis=1) & (ended & ~is_stored | goes_on_alike) & (gambles | weighs_alike),
            same_fate.any(axis=1) & weighs_alike,
        ]


def _within(value: FloatArray, copies: FloatArray, among: BoolArray, floor: float) -> BoolArray:
    """Whether each value lies in the range of its chosen copies, doubled about its middle."""
    value, copies = value.reshape(len(value), -1), copies.reshape(*among.shape, -1)
    low = np.where(among[..., None], copies, np.inf).min(axis=1)
    high = np.where(among[..., None], copies, -np.inf).max(axis=1)
    margin = (high - low) / 2 + 2 * ROUNDING * abs(high) + floor
    inside = np.isfinite(value) & (low - margin <= value) & (value <= high + margin)
    return np.asarray((inside | (value == high)).all(axis=1))
