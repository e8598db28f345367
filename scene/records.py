"""What either tracer reports of its paths, so that the two can be compared."""

from dataclasses import dataclass
from enum import IntFlag

from .arrays import FloatArray, IntArray, Rows, WordArray

EVENT_BITS = 3
HASH_PRIME = 16777619  # After each step, hash = (hash ^ event) * HASH_PRIME mod 2^32, as in FNV-1a.


class Event(IntFlag):
    """The decisions of one step. The index of the primitive hit stands above these bits."""

    SURVIVED = 1
    TRANSMITTED = 2
    LIT = 4


@dataclass
class PathIds(Rows):
    """Names camera paths. With the seed, that is all it takes to trace one again."""

    pixel: IntArray  # y * width + x
    sample: IntArray


@dataclass
class PathResults(Rows):
    radiance: FloatArray  # (n, 3) [W/(m^2 sr)]
    event_hash: WordArray
    steps: IntArray  # How many rays the path followed, shadow rays aside.


@dataclass
class Paths(Rows):
    """Paths between two steps: everything that the next step depends on."""

    origin: FloatArray  # (n, 3), in the world's centred frame [m]
    direction: FloatArray  # (n, 3), unit
    reach: FloatArray  # How far the ray goes [m].
    throughput: FloatArray  # (n, 3): what radiance arriving along the ray is worth to the pixel.
    pdf_solid_angle: FloatArray  # Of the direction [1/sr]; inf where nothing else could choose it.
    index_ratio: FloatArray  # The refractive index here over that at the camera.
    radiance: FloatArray  # (n, 3), gathered so far.
    bounces: IntArray  # Steps so far.
    event: IntArray  # Of the last step.
