"""One picture under any number of seeds, in a fixed amount of memory.

Each picture is averaged into cells, and the seeds are dealt in turn to a few batches. The batches'
means then stand for the seeds: they are independent and alike, and they pair up as the seeds do.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..compare.pictures import Source
from ..compare.pictures.grids import Grid, ring_mean, roughness
from ..compare.pictures.seeds import FEWEST_CELLS, GRAINY, repeated_seeds
from ..compare.pictures.sides import Frame, Side, UnfitError
from ..images import Image, Storage
from ..images.files import Picture
from ..images.storage import FLOAT24
from ..scene.arrays import BoolArray

BATCHES = 16
CELLS = 2**12  # In each batch. A lone picture has as many as all batches together.
LARGEST = 1e38  # Float32 holds it, even when rounded up.
MOSTLY = 0.85
CLIPS = 1e-3  # A smaller share of clipped values moves no mean by much.

Renders = Callable[[Sequence[int]], Iterable[Image]]  # A picture for each seed, in order.


@dataclass(frozen=True, eq=False)
class Batches:
    means: Picture  # Shape (batches, rows, columns, 3 or 4), in float32 with the low byte 0.
    clips: BoolArray  # Shape (rows, columns): the cells in which pixels reach the format's ceiling.
    size: tuple[int, int]  # The width and height of the whole picture.
    cell: int  # The width of a cell [pixels].
    storage: Storage  # That of the pictures.
    seeds: tuple[int, ...]
    spp: int | None = None

    def sources(self, name: str) -> list[Source]:
        storage = self.storage if self.storage.is_coarse else FLOAT24
        return [
            Source.of(f"{name}[{index}]", _as_image(mean, storage))
            for index, mean in enumerate(self.means)
        ]


class Gatherer:
    """Renders ever more of some seeds. What can be no side of a comparison is an UnfitError.

    Args:
        like: What these pictures will be held to, whose size and cells they then have.
    """

    def __init__(
        self,
        renders: Renders,
        seeds: Sequence[int],
        spp: int | None = None,
        like: Batches | None = None,
        cells: int = CELLS,
    ) -> None:
        self.renders, self.seeds, self.spp, self.like, self.cells = renders, seeds, spp, like, cells
        self.batches, self.count = min(len(seeds), BATCHES), 0
        self.sums: list[Picture] = []
        self.clipped: Picture | float = 0.0  # The sum of each cell's shares of clipped values.
        self.usual: Picture  # The median of the first seed of each batch.
        self.first_with: dict[int, int] = {}  # The first seed that gave each checksum.

    def up_to(self, count: int) -> Batches:
        """Of the first `count` seeds, a multiple of the number of batches, or of all there are."""
        count = self.count if self._is_lone() else min(count, len(self.seeds))
        seeds = self.seeds[self.count : count]
        for seed, image in zip(seeds, self.renders(seeds), strict=True):
            self._add(seed, image)
        height, width, _ = self.frame.shape
        means, cell = np.array(self.sums) / (count // self.batches), self.frame.grid.size
        clips = np.broadcast_to(self.clipped > CLIPS * count, means.shape[1:3])
        if self._is_lone():
            cell = self._cell(self.first, self.cells * BATCHES)
            means = Grid(height, width, size=cell).binned(self.frame.values("", self.first))[None]
            clips = means[0, ..., :3].max(axis=-1) >= self.frame.ceiling
        used, storage = tuple(self.seeds[:count]), self.first.storage
        return Batches(_rounded(means), clips, (width, height), cell, storage, used, self.spp)

    def _is_lone(self) -> bool:
        """Equal pictures count as one. Against noisy ones they stay apart, to show shared grain."""
        return len(self.first_with) == 1 and not (self.like and len(self.like.means) > 1)

    def _add(self, seed: int, image: Image) -> None:
        if not self.count:
            self.first, self.frame = image, self._frame(image)
        name = f"the picture of seed {seed}" if len(self.seeds) > 1 else "the picture"
        grid, values = self.frame.grid, self.frame.values(name, image)
        cells = grid.binned(values)
        if self.frame.ceiling < np.inf:
            is_clipped = values[..., :3] >= self.frame.ceiling
            self.clipped += grid.cells(is_clipped.astype(np.float32)).max(axis=0)
        earlier = self.first_with.setdefault(zlib.crc32(cells.tobytes()), seed)
        if self.count < self.batches:
            self.sums.append(cells)
        else:
            self.sums[self.count % self.batches] += cells
            if earlier != seed and (cells != self.usual).any(axis=-1).sum() >= FEWEST_CELLS:
                self._refuse([f"seed {seed} repeats the picture of seed {earlier}"])
        self.count += 1
        if self.count == self.batches:
            self.usual = np.median(self.sums, axis=0)
            self._refuse(self._repeats() if self.count > 1 else [])

    def _frame(self, image: Image) -> Frame:
        height, width, _ = image.values.shape
        name, ceiling = "the first", image.storage.ceiling
        if like := self.like:
            (width, height), name = like.size, "what it is held to"
            ceiling = min(ceiling, like.storage.ceiling)
        grid = Grid(height, width, size=self._cell(image, self.cells))
        return Frame(name, (height, width, 3), grid, ceiling, image.alpha is not None)

    def _cell(self, image: Image, cells: int) -> int:
        if self.like:
            return self.like.cell
        height, width, _ = image.values.shape
        return max(Grid(height, width, cells).size, -(-max(height, width) // cells))

    def _repeats(self) -> list[str]:
        """Of the first seed of each batch. Cells would hide grain, and make detail look like it."""
        if len(self.first_with) == 1:
            line = "every seed gives the same noisy picture, so the seed has no effect"
            return [f"{line}; if it is meant to have none, set seeds = 1"] * _has_grain(self.first)
        images = [_as_image(cells, self.first.storage) for cells in self.sums]
        sources = [*map(Source.of, (f"seed {seed}" for seed in self.seeds), images)]
        return [*repeated_seeds(Side(sources, Frame.of("", *images)))]

    def _refuse(self, lines: list[str]) -> None:
        if lines:
            raise UnfitError("seeds that repeat or correlate", len(lines), self.first, lines[0])


def _has_grain(image: Image) -> bool:
    """Over much of the picture, or all over some part of it that is wider than any edge."""
    side = Side([Source.of("", image)] * 2, Frame.of("", image))
    least = (GRAINY * abs(side.mean) + side.step / 2).sum(axis=0)
    is_rough = abs(roughness(side.mean)).sum(axis=0) > least
    inside = np.count_nonzero(ring_mean(1.0 * is_rough, 3) > MOSTLY)
    return any(repeated_seeds(side)) or bool(inside >= FEWEST_CELLS)


def _as_image(cells: Picture, storage: Storage) -> Image:
    return Image(cells[..., :3], cells[..., 3] if cells.shape[2] > 3 else None, storage)


def _rounded(values: Picture) -> Picture:
    """To 24 bits. Both sides are rounded so, which keeps equal pictures equal."""
    bits = values.clip(-LARGEST, LARGEST).astype(np.float32).view(np.uint32)
    return ((bits + 0x80) & np.uint32(0xFFFFFF00)).view(np.float32)
