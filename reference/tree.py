"""A bounding volume hierarchy over triangles, built and searched one whole level at a time."""

import numpy as np

from ..scene.arrays import BoolArray, FloatArray, IntArray
from .vectors import largest

LEAF_SIZE = 4
PADDING = 1e-12  # Boxes grow by this share of the mesh's reach, to cover their test's rounding.


class Tree:
    """A complete binary tree: node i of one level has the nodes 2 i and 2 i + 1 of the next."""

    def __init__(self, corners: FloatArray) -> None:
        """Halve each node's triangles across its longest axis. `corners` has shape (n, 3, 3)."""
        depth = ((len(corners) - 1) // LEAF_SIZE).bit_length()
        leaf_size = -(-len(corners) // 2**depth)
        order = np.resize(np.arange(len(corners)), leaf_size << depth)  # Repeats fill the leaves.
        centres = np.ascontiguousarray(corners.mean(axis=1).T)
        for level in range(depth):
            nodes = order.reshape(2**level, -1)
            coordinates = centres[:, nodes]
            along = coordinates[np.ptp(coordinates, axis=2).argmax(axis=0), np.arange(len(nodes))]
            order = np.take_along_axis(nodes, np.argpartition(along, nodes.shape[1] // 2), axis=1)
        self.leaves = order.reshape(2**depth, leaf_size)

        padding = PADDING * abs(corners).max()
        low = corners.min(axis=1)[self.leaves].min(axis=1) - padding
        high = corners.max(axis=1)[self.leaves].max(axis=1) + padding
        self.levels = [(low, high)]
        for _ in range(depth):
            low, high = np.minimum(low[::2], low[1::2]), np.maximum(high[::2], high[1::2])
            self.levels.insert(0, (low, high))

    def candidates(
        self, origin: FloatArray, direction: FloatArray, reach: FloatArray
    ) -> tuple[IntArray, IntArray]:
        """Each leaf whose box a ray crosses: the ray, shape (m,), and its triangles, (m, k)."""
        inverse = 1 / direction
        ray, node = np.arange(len(origin)), np.zeros(len(origin), dtype=np.int64)
        for level, (low, high) in enumerate(self.levels):
            if level > 0:
                ray, node = np.repeat(ray, 2), np.column_stack([2 * node, 2 * node + 1]).ravel()
            box = low.take(node, axis=0), high.take(node, axis=0)
            keep = crosses_box(
                *box, origin.take(ray, axis=0), inverse.take(ray, axis=0), reach[ray]
            )
            ray, node = ray[keep], node[keep]
        return ray, self.leaves[node]


def crosses_box(
    low: FloatArray, high: FloatArray, origin: FloatArray, inverse: FloatArray, reach: FloatArray
) -> BoolArray:
    """A box is three slabs. A ray is in it from its last entry into one to its first exit."""
    t_low, t_high = (low - origin) * inverse, (high - origin) * inverse
    enters = largest(np.fmin(t_low, t_high))
    leaves = -largest(-np.fmax(t_low, t_high))
    return np.asarray(np.maximum(enters, 0) <= np.minimum(leaves, reach))
