"""Writing any file whole or not at all, and finding out early that it cannot be written."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .curves import SRGB

SUFFIXES = (".exr", ".pfm", ".npy", ".png")
DRAFT_PREFIX = ".twinlens-"  # Of the folders that hold unfinished files.

Picture = NDArray[np.floating]
Content = bytes | Iterable[bytes]


class ImageError(Exception):
    """A file cannot be read or written. The message is one line that names file and cause."""


def check_place(path: Path, room: int = 0) -> None:
    """Refuse now what could not be written after a long run, or lacks so many bytes of room."""
    with _naming(path):
        with tempfile.TemporaryFile(dir=(folder := _nearest(_target(path)))) as trial:
            trial.write(b"?")
        if room and shutil.disk_usage(folder).free < room:
            raise OSError(os.strerror(errno.ENOSPC))


def check_writable(
    path: Path, suffixes: Collection[str] = SUFFIXES, what: str = "a picture"
) -> None:
    if path.suffix.lower() not in suffixes:
        raise ImageError(f"{path}: {what}'s name ends in one of {', '.join(suffixes)}")
    check_place(path)


def check_picture_path(path: Path, has_layers: bool) -> None:
    if has_layers:
        check_writable(path, (".exr",), "a layered picture")
    check_writable(path)


class Drafts:
    """Files that all take their places as the block ends, or none of them."""

    def __enter__(self) -> Self:
        self._finished: list[tuple[Path, Path, Path]] = []
        self._cleanup = ExitStack()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._cleanup:
            for path, draft, target in () if failure else self._finished:
                with _naming(path):
                    draft.replace(target)

    @contextmanager
    def of(self, path: Path) -> Iterator[Path]:
        """Where to write what will become `path`. Its suffix is that one's, in lower case."""
        with _naming(path):
            target = _target(path)
            missing = takewhile(lambda parent: not parent.exists(), target.parents)
            for folder in reversed(list(missing)):
                folder.mkdir(exist_ok=True)
                self._cleanup.callback(_remove_if_empty, folder)
            scratch = tempfile.TemporaryDirectory(
                prefix=DRAFT_PREFIX, dir=target.parent, ignore_cleanup_errors=True
            )
            draft = Path(self._cleanup.enter_context(scratch), f"draft{path.suffix.lower()}")
            yield draft
            with draft.open("rb+") as stream:  # Some file systems tell of a full disk only now.
                os.fsync(stream.fileno())
            _keep_permissions(target, draft)
        self._finished.append((path, draft, target))

    def write(self, contents: Mapping[Path, Content]) -> None:
        for path, content in contents.items():
            with self.of(path) as draft:
                write_content(draft, content)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, with the suffix in lower case. It becomes `path` if all goes well."""
    with Drafts() as drafts, drafts.of(path) as draft:
        yield draft


def write_whole(contents: Mapping[Path, Content]) -> None:
    """All of these files or none, in this order."""
    with Drafts() as drafts:
        drafts.write(contents)


def write_content(path: Path, content: Content) -> None:
    """Plainly, as suits a draft or a scratch file."""
    with path.open("wb") as stream:
        stream.writelines([content] if isinstance(content, bytes) else content)


def srgb_from_linear(picture: Picture) -> Picture:
    """The encoding of IEC 61966-2-1, of values clipped to [0, 1]."""
    return SRGB.encode(np.clip(picture, 0, 1))


def library_name(path: Path) -> str:
    """The path for OpenImageIO, which takes only UTF-8."""
    if (name := str(path)).encode(errors="replace").decode() != name:
        raise OSError("its path is not valid UTF-8")
    return name


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImageError(f"{path}: {error.strerror or error}") from None


def _target(path: Path) -> Path:
    """The file that a plain write would change. A rename would heed neither links nor modes."""
    target = Path(os.path.realpath(path))
    # A link on the way that leads nowhere, as to a disk that is not mounted, is no folder.
    given, real = _nearest(path.absolute()), _nearest(target)
    if not (given.is_dir() and real.is_dir() and os.access(real, os.W_OK | os.X_OK)):
        raise OSError(f"{real if given.is_dir() else given} is not a folder that can be written to")
    with suppress(FileNotFoundError):
        mode = target.stat().st_mode
        if not stat.S_ISREG(mode):
            raise OSError("is a folder" if stat.S_ISDIR(mode) else "is not a regular file")
        if not os.access(target, os.W_OK):
            raise OSError("is read-only")
    return target


def _nearest(path: Path) -> Path:
    """The first thing above it that is there."""
    return next((parent for parent in path.parents if os.path.lexists(parent)), path)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _keep_permissions(target: Path, draft: Path) -> None:
    """Those of the file that it replaces, as far as this user and this file system can."""
    with suppress(OSError):
        earlier = target.stat()
        draft.chmod(stat.S_IMODE(earlier.st_mode))
        if sys.platform != "win32":
            os.chown(draft, -1, earlier.st_gid)
            os.chown(draft, earlier.st_uid, -1)
