"""The kernel's tree over triangles: binary splits by surface area, merged into nodes of eight.

Both stages work on a whole level at a time, so that numpy does the looping. A box is six numbers,
(-low, high), so that the box around several is their maximum.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..scene.arrays import FloatArray, IntArray, Rows
from ..scene.errors import SceneError
from . import layout
from .cache import Arrays, cached
from .layout import Table, table

WIDTH = 8  # Children in a node, and triangles in a leaf.
WORTH_KEEPING = 2**15  # A tree over fewer triangles is built in a twentieth of a second.

OCTANTS = 1 - 2 * (np.arange(8)[:, None] >> np.arange(3) & 1)  # The signs of a direction.

Boxes = NDArray[np.floating]  # (6, ...)


@dataclass
class BinaryNodes(Rows):
    box: Boxes  # (n, 6)
    left: IntArray  # The right child follows the left. For a leaf, ~(its index).


def build_tree(corners: FloatArray, primitive: IntArray) -> tuple[Table, Table]:
    """Nodes and leaves over triangles with these corners, shape (n, 3, 3), and indices."""
    if not len(corners):
        return table(layout.NODE, 0), table(layout.LEAF, 0)
    rounded = corners.astype(np.float32).transpose(1, 2, 0).copy()  # (corner, axis, triangle)
    boxes = np.concatenate([-rounded.min(axis=0), rounded.max(axis=0)])
    is_large = len(corners) >= WORTH_KEEPING
    tree = cached(_digest(boxes), lambda: _arrange(boxes), "trees") if is_large else _arrange(boxes)
    in_leaf = tree["order"].reshape(-1, WIDTH)
    leaf_corners = rounded[..., in_leaf].transpose(2, 0, 1, 3).reshape(-1, 3, 3 * WIDTH)
    leaves = table(layout.LEAF, len(in_leaf), corners=leaf_corners, primitive=primitive[in_leaf])
    return tree["nodes"], leaves


def kept_first() -> IntArray:
    """For each set of eight bits, the order that puts those places first. See `push` in tree.cl."""
    is_dropped = ~np.arange(2**WIDTH)[:, None] >> np.arange(WIDTH) & 1
    return _words(np.argsort(is_dropped, kind="stable"))


def _words(orders: IntArray) -> IntArray:
    """Each order of eight places in one word, as `in_order` in lanes.cl reads it."""
    return np.asarray((orders << 3 * np.arange(WIDTH)).sum(axis=-1))


def _digest(boxes: Boxes) -> str:
    """Of the boxes, and of the code that arranges them. A patched copy has another name."""
    code = __name__.encode() + Path(__file__).read_bytes() + Path(layout.__file__).read_bytes()
    return hashlib.sha256(code + boxes.tobytes()).hexdigest()


def _arrange(boxes: Boxes) -> Arrays:
    """The nodes, and the triangles of leaf after leaf. The last triangle repeats to fill one."""
    count = boxes.shape[1]
    order = np.minimum(np.arange(-(-count // WIDTH) * WIDTH), count - 1)
    nodes = _merge(_split(boxes, order))
    return {"nodes": nodes, "order": order.astype(np.int32)}


def _area(boxes: Boxes) -> FloatArray:
    x, y, z = (boxes[:3] + boxes[3:]).astype(np.float64)
    return np.asarray(x * y + y * z + z * x)


def _split(boxes: Boxes, order: IntArray) -> BinaryNodes:
    """Split until each node is one leaf. Sorts `order`, so that each node is one run of it."""
    levels: list[BinaryNodes] = []
    first, count = np.array([0]), np.array([len(order) // WIDTH])  # In leaves.
    made = 0
    while len(first):
        starts = np.cumsum(count) - count
        node = np.repeat(np.arange(len(first)), count)
        leaves = (first - starts)[node] + np.arange(len(node))
        places = (WIDTH * leaves[:, None] + np.arange(WIDTH)).ravel()
        members = boxes.take(order[places], axis=1)
        ranks = _sort_across_longest_axis(members, WIDTH * starts, WIDTH * count)
        order[places] = order[places][ranks]
        leaf_boxes = members.take(ranks.reshape(-1, WIDTH).T, axis=1).max(axis=1)

        inner = count > 1
        made += len(first)
        left = np.where(inner, made + 2 * (np.cumsum(inner) - 1), ~first)
        levels.append(BinaryNodes(np.maximum.reduceat(leaf_boxes, starts, axis=1).T, left))
        cut = _cheapest_cut(leaf_boxes, node, starts, count)[inner]
        first = np.column_stack([first[inner], first[inner] + cut]).ravel()
        count = np.column_stack([cut, count[inner] - cut]).ravel()
    return BinaryNodes.concatenate(levels)


def _sort_across_longest_axis(boxes: Boxes, starts: IntArray, sizes: IntArray) -> IntArray:
    """The order that sorts each run of boxes by centre, on the axis where those spread most."""
    centres = boxes[3:] - boxes[:3]
    low = np.minimum.reduceat(centres, starts, axis=1)
    spread = np.maximum.reduceat(centres, starts, axis=1) - low
    axis, runs = spread.argmax(axis=0), np.arange(len(starts))
    along = np.take_along_axis(centres, np.repeat(axis, sizes)[None], axis=0)[0]
    factor = 0.5 / np.maximum(spread[axis, runs].astype(np.float64), 1e-300)
    share = (along - np.repeat(low[axis, runs], sizes)) * np.repeat(factor, sizes)
    return np.argsort(np.repeat(runs, sizes) + share)


def _cheapest_cut(boxes: Boxes, node: IntArray, starts: IntArray, count: IntArray) -> IntArray:
    """How many of each node's leaves go left, for the least sum of area x leaves on both sides.

    A ray crosses a box about as often as its area says. Raising each node's boxes above those of
    all before it lets one running maximum serve every node.
    """
    raised = 4.0 * float(abs(boxes).max()) * node
    before = np.maximum.accumulate(boxes + raised, axis=1) - raised
    after = np.maximum.accumulate((boxes - raised)[:, ::-1], axis=1)[:, ::-1] + raised
    on_left = np.arange(len(node)) - starts[node]
    on_right = count[node] - on_left
    cost = np.roll(_area(before), 1) * on_left + _area(after) * on_right
    cost = (abs(cost) + 1e-200) * (1 + 1e-3 * abs(on_left - on_right) / count[node])  # Ties halve.
    cost[starts] = np.inf
    is_least = cost == np.minimum.reduceat(cost, starts)[node]
    return np.maximum.reduceat(on_left * is_least, starts)


def _best_shares(binary: BinaryNodes) -> IntArray:
    """If a binary node may fill k places of a wide one, how many go to its left child.

    That is row k of the result. 0 means that it does better as one child, with a wide node of its
    own. These shares give the wide nodes the least area in all (Ylitie, Karras and Laine 2017,
    "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs", section 3.4).
    """
    levels = [np.flatnonzero(binary.left[:1] >= 0)]
    while len(levels[-1]):
        below = (binary.left[levels[-1], None] + np.arange(2)).ravel()
        levels.append(below[binary.left[below] >= 0])
    cost = np.zeros((WIDTH + 1, len(binary)))
    shares = np.zeros((WIDTH + 1, len(binary)), dtype=np.int64)
    for nodes in reversed(levels[:-1]):
        left, right = (cost[:, binary.left[nodes] + side] for side in (0, 1))
        for places in range(WIDTH, 1, -1):
            sums = left[1:places] + right[places - 1 : 0 : -1]
            if places == WIDTH:
                alone = cost[1, nodes] = _area(binary.box[nodes].T) + sums.min(axis=0)
            cost[places, nodes] = np.minimum(sums.min(axis=0), alone)
            shares[places, nodes] = (1 + sums.argmin(axis=0)) * (sums.min(axis=0) <= alone)
    return shares


def _children(binary: BinaryNodes, shares: IntArray, roots: IntArray) -> IntArray:
    """The binary nodes that fill each root's wide node, shape (n, WIDTH). -1 is none."""
    children, places = np.full((len(roots), WIDTH), -1), np.zeros((len(roots), WIDTH), np.int64)
    children[:, 0], places[:, 0] = roots, WIDTH
    while (to_left := shares[places, children]).any():
        row, slot = np.nonzero(to_left)
        left, share = binary.left[children[row, slot]], to_left[row, slot]
        children[row, slot + share], places[row, slot + share] = left + 1, places[row, slot] - share
        children[row, slot], places[row, slot] = left, share
    return children


def _merge(binary: BinaryNodes) -> Table:
    """The wide nodes, level after level. The first has one box, around them all."""
    shares, levels, made = _best_shares(binary), [], 0
    roots, children = np.array([0]), np.array([[0] + [-1] * (WIDTH - 1)])
    while len(roots):
        made += len(roots)
        inner = (children >= 0) & (binary.left[children] >= 0)
        child = binary.left[children]
        child[inner] = made + np.arange(inner.sum())
        box = binary.box[children].transpose(0, 2, 1)
        bounds = np.concatenate([-box[:, :3], box[:, 3:]], axis=-1)
        bounds = np.where(np.tile(children, 2)[:, None] < 0, np.inf, bounds)  # No ray gets there.
        order = _words(np.argsort(-OCTANTS @ (box[:, 3:] - box[:, :3])))
        levels.append(table(layout.NODE, len(roots), bounds=bounds, child=child, order=order))
        roots = children[inner]
        children = _children(binary, shares, roots)
    if len(levels) > layout.TREE_LEVELS:
        raise SceneError(f"the meshes need a tree of {len(levels)} levels, beyond the limit")
    return np.concatenate(levels)
