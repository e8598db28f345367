"""Taking a job to a machine that has none of its files, and the result back.

A world holds its meshes and textures already. Its ray files, and the folders of a user's cases and
bugs, are packed here. Shipped folders are found in the other machine's own twinlens.
"""

import io
import os
import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..gpu import DeviceError
from ..scene.rays import RayFile

MOST_BYTES = 2 * 10**9  # Of one scene, or of one job's folders. Dask sends them as one message.
MARKS = ("case.py", "bug.toml")  # Of the folders that travel.
TEXTS = (".py", ".toml", ".xml")  # These may name files beyond their folder, as "../ball.obj".
BEYOND = re.compile(rb"""["'](\.\./[^"'\0\r\n]+)["']""")

Place = tuple[str, ...]  # An absolute path, without its root.


@dataclass(frozen=True)
class Bundle:
    pickled: bytes
    files: dict[Place, bytes]
    shipped: str  # The sender's folder of shipped cases and bugs.


def pack(value: object) -> Bundle:
    shipped, files, stream = _shipped(), dict[Path, int](), io.BytesIO()

    class Packer(pickle.Pickler):
        def persistent_id(self, one: object) -> tuple[str | None, Place] | None:
            if not isinstance(one, Path):
                return None
            if one.is_relative_to(shipped):
                return None, one.relative_to(shipped).parts
            if not any(os.path.isfile(one / mark) for mark in MARKS):  # noqa: PTH113
                return None
            for file in _files_of(one.resolve()):
                files[file] = file.stat().st_size
                _refuse_beyond(sum(files.values()), f"{one}: its files")
            return str(one), one.resolve().parts[1:]

        def reducer_override(self, one: object) -> Any:
            if not isinstance(one, RayFile):
                return NotImplemented
            _refuse_beyond(one.layout.records.nbytes, f"{one.path}: its rays")
            return RayFile, tuple(getattr(one, field.name) for field in fields(one))

    Packer(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    _refuse_beyond(stream.tell(), "the scene's tables")
    contents = {file.parts[1:]: file.read_bytes() for file in files}
    return Bundle(stream.getvalue(), contents, str(shipped))


class Lodging:
    """A folder on a worker, in which the sender's files lie as they did under its root."""

    def __init__(self, root: Path) -> None:
        self.root, self.names = root, {str(root): ""}  # What the sender calls each path.

    def unpack(self, bundle: Bundle) -> Any:
        root, names, shipped = self.root, self.names, _shipped()
        names[str(shipped)] = bundle.shipped
        for place, content in bundle.files.items():
            root.joinpath(*place).parent.mkdir(parents=True, exist_ok=True)
            root.joinpath(*place).write_bytes(content)

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, label: tuple[str | None, Place]) -> Path:
                typed, place = label
                if typed is None:
                    return shipped.joinpath(*place)
                names[str(root.joinpath(*place))] = typed
                return root.joinpath(*place)

        return Unpacker(io.BytesIO(bundle.pickled)).load()

    def send_home(self, value: object) -> bytes:
        """With the sender's own paths in its commands and messages. See `receive`."""
        names, stream = self.names, io.BytesIO()
        ours = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

        class Packer(pickle.Pickler):
            def persistent_id(self, one: object) -> tuple[bool, bytes] | None:
                if not (isinstance(one, str | Path) and ours.search(str(one))):
                    return None
                text = ours.sub(lambda found: names[found[0]], str(one))
                return isinstance(one, Path), text.encode(errors="surrogatepass")

        Packer(stream, pickle.HIGHEST_PROTOCOL).dump(value)
        return stream.getvalue()


def receive(sent_home: bytes) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, label: tuple[bool, bytes]) -> str | Path:
            is_path, text = label[0], label[1].decode(errors="surrogatepass")
            return Path(text) if is_path else text

    return Unpacker(io.BytesIO(sent_home)).load()


def _shipped() -> Path:
    from ..cases.catalogue import SUITE

    return SUITE.parent


def _files_of(folder: Path) -> Iterator[Path]:
    """All but the hidden ones and Python's own, and those that they name beyond it."""
    left: list[Path] = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [one for one in folders if not one.startswith((".", "__pycache__"))]
        left += [Path(parent, name) for name in names if not name.startswith(".")]
    seen = set()
    while left:
        if (file := left.pop()) not in seen and os.path.isfile(file):  # noqa: PTH113
            seen.add(file)
            yield file
            for name in BEYOND.findall(file.read_bytes() if file.suffix.lower() in TEXTS else b""):
                left.append(Path(os.path.normpath(file.parent / os.fsdecode(name))))


def _refuse_beyond(size: int, what: str) -> None:
    if size > MOST_BYTES:
        raise DeviceError(f"{what} are beyond the {MOST_BYTES / 1e9:g} GB that a cluster is sent")
