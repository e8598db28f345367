"""The error that any bad scene raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SceneError(Exception):
    """A scene cannot be used. The message is one line that names the cause."""

    def __str__(self) -> str:
        """A name or a value that it quotes may hold a line break."""
        return " ".join(super().__str__().splitlines())


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Put a file's name before whatever goes wrong in reading it."""
    try:
        yield
    except OSError as error:
        raise SceneError(f"{path}: {error.strerror}") from None
    except SceneError as error:
        raise SceneError(f"{path}: {error}") from None
