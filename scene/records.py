"""What either tracer reports of its paths, so that the two can be compared."""

from dataclasses import dataclass
from enum import IntFlag
from typing import Self

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray, Rows, WordArray
from .errors import SceneError

EVENT_BITS = 6
MAX_PRIMITIVES = 2 ** (31 - EVENT_BITS)  # What a step's record has room to tell apart.
HASH_PRIME = 16777619


def check_triangles(count: int) -> None:
    if count > MAX_PRIMITIVES:
        raise SceneError(f"{count:,} triangles are beyond the limit of {MAX_PRIMITIVES:,}")


class Event(IntFlag):
    """The decisions of one step. The index of the primitive hit stands above these bits."""

    SURVIVED = 1
    TRANSMITTED = 2
    LIT = 4  # A ray aimed at a lamp, or at the camera, arrived.
    PHOTON = 8  # A camera path gathered one, or a light path was stored as one.
    DIFFUSED = 16  # The path has met a matte surface, in this step or before.
    CROSSED = 32  # The path has passed through the lens, in this step or before.


def hash_step(event_hash: WordArray, event: IntArray) -> WordArray:
    """A path's hash after one more step, as in FNV-1a."""
    return (event_hash ^ event.astype(np.uint32)) * np.uint32(HASH_PRIME)


@dataclass
class PathIds(Rows):
    """Names paths of a flight, which is all it takes to trace one again."""

    pixel: IntArray  # y * width + x, or the number of a light path.
    sample: IntArray  # Or the pass.


@dataclass
class PathResults(Rows):
    radiance: FloatArray  # (n, 3), as in `Paths`.
    extra: FloatArray
    event_hash: WordArray
    steps: IntArray  # How many rays the path followed, shadow rays aside.


@dataclass
class Paths(Rows):
    """Paths between two steps: everything that the next step depends on."""

    origin: FloatArray  # (n, 3), in the world's centred frame [m]
    direction: FloatArray  # (n, 3), unit
    reach: FloatArray  # How far the ray goes [m].
    throughput: FloatArray  # (n, 3): what arriving radiance is worth; a light path's power.
    pdf_solid_angle: FloatArray  # Of the direction [1/sr]; inf where nothing else could choose it.
    roulette_scale: FloatArray  # Times the throughput, this is 1 for a path that has lost nothing.
    radiance: FloatArray  # (n, 3), gathered so far. A light path's last splat, or stored power.
    extra: FloatArray  # (n, 3): kept apart from that, what came of photons or of a lens crossing.
    landing: FloatArray  # (n, 2): where a light path last reached the film from a surface [pixels].
    crossing: FloatArray  # (n, 2): where it reached the film through the lens.
    time: FloatArray  # [s]
    shut_rows: IntArray  # (n, 2): how many at the film's top and bottom a light path cannot feed.
    bounces: IntArray  # Steps so far.
    event: IntArray  # Of the last step.

    @classmethod
    def starting(
        cls, origin: FloatArray, direction: FloatArray, reach: FloatArray, throughput: FloatArray
    ) -> Self:
        n = len(origin)
        return cls(
            origin=origin,
            direction=direction,
            reach=reach,
            throughput=throughput,
            pdf_solid_angle=np.full(n, np.inf),
            roulette_scale=np.ones(n),
            radiance=np.zeros((n, 3)),
            extra=np.zeros((n, 3)),
            landing=np.zeros((n, 2)),
            crossing=np.zeros((n, 2)),
            time=np.zeros(n),
            shut_rows=np.zeros((n, 2), dtype=np.int64),
            bounces=np.zeros(n, dtype=np.int64),
            event=np.full(n, Event.SURVIVED.value),
        )

    def have(self, event: Event) -> BoolArray:
        return np.asarray(self.event & event.value != 0)

    def mark(self, event: Event, rows: BoolArray | IntArray) -> None:
        self.event[rows] |= event.value
