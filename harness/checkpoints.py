"""An unfinished film on disk, from which the same render goes on."""

import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..images import ImageError
from ..images.files import whole_file
from ..methods.film import Arrays, Film
from ..methods.pieces import Course, Traced
from .digests import digest_of

SUFFIX = ".checkpoint"
INTERVAL = 5.0  # Between two checkpoints, at the least [s].
COST = 0.02  # The most of a render's time that writing them takes.


class Checkpointed:
    """A film that is saved now and then, and if its block is left by an error or by Ctrl-C."""

    def __init__(
        self, pixels: int, course: Course, output: Path | None, key: Callable[[], str]
    ) -> None:
        """The key stands for all that the bits depend on. A short render never asks for it."""
        self.film, self.course, self._make_key = Film(pixels), course, key
        self.file = output and output.with_name(output.name + SUFFIX)
        self.done = self.saved = 0  # [steps]
        self.beginning = self.failure = ""  # For the user.
        self.due, self.is_whole, self.is_foreign = time.perf_counter() + INTERVAL, True, False

    def __enter__(self) -> Self:
        with suppress(OSError):  # Its name may be too long.
            if self.file and self.file.is_file():
                self._resume(self.file)
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        is_interrupt = isinstance(error, KeyboardInterrupt)
        if error is None:
            with suppress(OSError):
                if self.file and not self.is_foreign:
                    shutil.rmtree(_drafts_of(self.file), ignore_errors=True)
                    self.file.unlink()
        elif self.is_whole and (is_interrupt or self.saved or time.perf_counter() > self.due):
            self._save()
        if error and is_interrupt and self.failure:
            error.add_note(self.failure)
        if error and is_interrupt and self.saved:
            error.add_note(f"stopped at {self.share(self.saved):.0%}; the same command resumes")

    @property
    def notes(self) -> list[str]:
        return [note for note in (self.beginning, self.failure) if note]

    def add(self, traced: Traced) -> None:
        with _uninterrupted():
            self.is_whole = False
            self.film.add(traced.deposits)
            self.done, self.is_whole = self.done + traced.piece.steps, True
        if time.perf_counter() > self.due and self.done < self.course.steps:
            self._save()

    def share(self, steps: int) -> float:
        return self.course.paths_in(steps) / self.course.paths_in(self.course.steps)

    @cached_property
    def _key(self) -> str:
        return self._make_key()

    def _save(self) -> None:
        if not self.file or self.done == self.saved:
            return
        key, began = self._key, time.perf_counter()
        arrays: Arrays = {**self.film.arrays, "key": np.array(key), "done": np.array(self.done)}
        try:
            _write(self.file, {**arrays, "seal": np.array(digest_of(arrays))})
            self.saved, self.is_foreign = self.done, False
        except (ImageError, OSError) as error:  # The picture is smaller, and may still fit.
            self.failure = f"a checkpoint could not be written: {error}"
        now = time.perf_counter()
        self.due = now + max(INTERVAL, (now - began) / COST)

    def _resume(self, file: Path) -> None:
        key = self._key
        try:
            with file.open("rb") as stream:
                arrays = dict(np.load(stream, allow_pickle=False))
            is_whole = str(arrays.pop("seal")) == digest_of(arrays)
        except Exception:  # Damage has no error type of its own.
            is_whole = False
        if not is_whole:
            self.beginning = f"{file} is damaged, so the render started afresh"
        elif str(arrays.pop("key")) != key:
            self.is_foreign = True
            self.beginning = f"{file} is of another scene, device or version, and was not used"
        else:
            self.done = self.saved = int(arrays.pop("done"))
            self.film.arrays = arrays
            self.beginning = f"resumed at {self.share(self.done):.0%} from {file}"


def _drafts_of(file: Path) -> Path:
    return file.with_name(f".{file.name}")


def _write(file: Path, arrays: dict[str, Any]) -> None:
    """By way of a folder with a fixed name, so that what a kill leaves is cleared the next time."""
    finished = _drafts_of(file) / file.name
    try:
        with whole_file(finished) as draft, draft.open("wb") as stream:
            np.savez(stream, **arrays)
        finished.replace(file)
    finally:
        shutil.rmtree(finished.parent, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C waits for the end of the block. Only the main thread ever gets it."""
    handler, came = signal.getsignal(signal.SIGINT), []
    if not (callable(handler) and threading.current_thread() is threading.main_thread()):
        yield
        return
    signal.signal(signal.SIGINT, lambda *arguments: came.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if came:
        handler(*came[0])
