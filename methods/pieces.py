"""Cutting a render into pieces that can be traced anywhere.

A render is one sequence of steps, and a piece is a run of them. The film takes the pieces in their
order, so it makes the same additions wherever the cuts fall. That lets them go by the clock.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from .film import Deposit

# A piece takes a share of the time so far, within these bounds [s]. An interruption loses one.
SHORTEST, LONGEST, SHARE = 0.25, 4.0, 0.25
GROWTH = 8  # From one piece to the next: a short one says little about the pace.


class Work(StrEnum):
    LIGHT = "light"  # A row is a sample of the light tracer, and a step one of its paths.
    CAMERA = "camera"  # A row is a pixel, and a step a block of its samples that need no photons.
    SHOTS = "shots"  # A step is one moment of a pass: its photons, and the paths that gather them.


@dataclass(frozen=True)
class Stage:
    """A piece is some whole rows of steps, or a part of one."""

    work: Work
    rows: int
    columns: int
    paths: int
    most_steps: int  # In a piece, which bounds the memory of its deposits.
    least_seconds: float = 0.0  # That a piece must take to pay for handing them in.

    @property
    def steps(self) -> int:
        return self.rows * self.columns


@dataclass(frozen=True)
class Piece:
    stage: Stage
    start: int
    steps: int

    @property
    def rows(self) -> range:
        last = self.start + self.steps - 1
        return range(self.start // self.stage.columns, last // self.stage.columns + 1)

    @property
    def columns(self) -> range:
        return range(self.stage.columns)[self.start % self.stage.columns :][: self.steps]


@dataclass(frozen=True)
class Traced:
    piece: Piece
    deposits: list[Deposit]
    seconds: float


@dataclass(frozen=True)
class Course:
    """All the steps of a render."""

    stages: Sequence[Stage]
    pace: float  # A guess, for the first piece [paths / s].

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    def paths_in(self, steps: int) -> int:
        """About how many the first steps trace."""
        paths = 0
        for stage in self.stages:
            paths += stage.paths * min(max(steps, 0), stage.steps) // stage.steps
            steps -= stage.steps
        return paths

    def run(
        self,
        trace: Callable[[Iterator[Piece]], Iterator[Traced]],
        done: int = 0,
        workers: Callable[[], int] = lambda: 1,
    ) -> Iterator[Traced]:
        """The steps after the first `done`. `trace` may read ahead, but answers in order."""
        cutter = _Cutter(self, workers)
        for traced in trace(cutter.pieces(done)):
            cutter.last[traced.piece.stage.work] = traced.piece.steps, traced.seconds
            yield traced


class _Cutter:
    def __init__(self, course: Course, workers: Callable[[], int]) -> None:
        self.course, self.workers, self.began = course, workers, time.perf_counter()
        self.last: dict[Work, tuple[int, float]] = {}  # The steps of a piece, and its seconds.

    def pieces(self, done: int) -> Iterator[Piece]:
        for stage in self.course.stages:
            start, done = max(done, 0), done - stage.steps
            while start < stage.steps:
                steps = self._steps(stage, stage.steps - start)
                if start % stage.columns or steps < stage.columns:
                    steps = min(steps, stage.columns - start % stage.columns)
                else:
                    steps -= steps % stage.columns
                yield Piece(stage, start, steps)
                start += steps

    def _steps(self, stage: Stage, left: int) -> int:
        seconds = min(max(SHARE * (time.perf_counter() - self.began), SHORTEST), LONGEST)
        seconds = max(seconds, stage.least_seconds)
        if stage.work in self.last:
            steps, took = self.last[stage.work]
            pace = steps / max(took, seconds / GROWTH)
        else:
            pace = self.course.pace * stage.steps / stage.paths
        wanted = pace * seconds
        if (workers := self.workers()) > 1:  # Pieces shrink towards the end, so all end together.
            wanted = min(wanted, max(left / (2 * workers), pace * SHORTEST))
        return max(min(int(wanted), stage.most_steps, left), 1)
