"""Random numbers that depend only on the seed and on what they are for."""

import numpy as np
from numpy.typing import ArrayLike

from ..scene.arrays import FloatArray, IntArray, WordArray
from ..scene.records import PathIds
from ..scene.slots import SLOTS_PER_BLOCK, SLOTS_PER_STAGE, UNIFORM_BITS, PathKind

WORD, HALF = np.uint64(0xFFFFFFFF), np.uint64(32)
M0, M1 = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
W0, W1 = np.uint64(0x9E3779B9), np.uint64(0xBB67AE85)


def philox(counter: tuple[ArrayLike, ArrayLike, ArrayLike, ArrayLike], seed: int) -> WordArray:
    """Philox4x32-10 (Salmon et al. 2011, "Parallel Random Numbers: As Easy as 1, 2, 3").

    Each round multiplies two of the four words into 64 bits, and mixes the high halves into the
    other two with the key. The key grows by the golden ratio and by sqrt(3) - 1.

    Returns:
        Four words for each counter, shape (4, ...).
    """
    c0, c1, c2, c3 = (np.asarray(word, dtype=np.uint64) for word in counter)
    k0, k1 = np.uint64(seed) & WORD, np.uint64(seed) >> HALF
    for _ in range(10):
        p0, p1 = c0 * M0, c2 * M1
        c0, c1, c2, c3 = (p1 >> HALF) ^ c1 ^ k0, p1 & WORD, (p0 >> HALF) ^ c3 ^ k1, p0 & WORD
        k0, k1 = (k0 + W0) & WORD, (k1 + W1) & WORD
    return np.array([c0, c1, c2, c3], dtype=np.uint32)


def uniform(word: WordArray) -> FloatArray:
    """The top 24 bits as a number in [0, 1). Rounding all 32 to float32 could give 1."""
    return np.asarray((word >> (32 - UNIFORM_BITS)) * 2.0**-UNIFORM_BITS)


def stage_uniforms(seed: int, kind: PathKind, ids: PathIds, stage: int | IntArray) -> FloatArray:
    """The numbers of one stage: 0 is the start of a path, and 1 + k is bounce k's.

    Returns:
        Uniform variates, shape (SLOTS_PER_STAGE, n), to be indexed by slot.
    """
    blocks = SLOTS_PER_STAGE // SLOTS_PER_BLOCK
    counters = [(ids.pixel, ids.sample, stage * blocks + b, kind.value) for b in range(blocks)]
    return uniform(np.concatenate([philox(counter, seed) for counter in counters]))
