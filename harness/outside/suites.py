"""A folder of scenes and jobs, for a renderer that twinlens cannot start."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

import msgspec

from ...cases import CaseError
from ...images import Image, ImageError
from ...images.files import check_place, write_whole
from ...scene.errors import naming
from ...scene.toml import read_toml
from ..targets import Named
from .jobs import Job, RenderFailure, read_picture
from .renderer import Renderer
from .staging import Staged, beside

FORMAT, VERSION = "twinlens-jobs", 1
LIST_FILE, RENDERER_FILE, SCENES, PICTURES = "jobs.json", "renderer.toml", "scenes", "pictures"
DEFAULT_RENDERER = {"renderer": {"name": "images", "image_format": "pfm"}}
NOT_CARRIED = ("command", "function", "python", "output", "env")


class Order(msgspec.Struct):
    """Its paths are relative to the folder."""

    scene: str
    output: str
    spp: int
    seed: int
    width: int
    height: int


class Listing(msgspec.Struct):
    format: str
    version: int
    batch: str  # In every picture's name, so that those of an earlier export are never judged.
    seed: int
    targets: list[str]
    jobs: list[Order]


class Suite:
    """It supplies the pictures of its jobs. Any other job that it is asked for joins the list."""

    is_seeded, is_prompt = True, False

    def __init__(self, folder: Path, renderer: Renderer, listing: Listing) -> None:
        self.folder, self.renderer, self.listing = folder, renderer, listing
        self._listed = {order.output for order in listing.jobs}
        self._added: dict[str, Order] = {}
        self._lock = threading.Lock()

    @classmethod
    def create(cls, folder: Path, renderer: Renderer, seed: int, targets: list[str]) -> Self:
        check_place(folder / LIST_FILE)
        if is_earlier := (folder / LIST_FILE).exists():
            _read_listing(folder)
        elif folder.is_dir() and any(folder.iterdir()):
            raise CaseError(f"{folder}: holds other files; give a suite a folder of its own")
        suite = cls(
            folder, renderer, Listing(FORMAT, VERSION, os.urandom(4).hex(), seed, targets, [])
        )
        if not is_earlier:  # So that the folder is known for a suite's, if the export is cut short.
            suite.save()
        with naming(folder):
            (folder / PICTURES).mkdir(exist_ok=True)
        return suite

    @classmethod
    def open(cls, folder: Path, renderer: Renderer | None) -> Self:
        listing, file = _read_listing(folder), folder / RENDERER_FILE
        with naming(file):
            return cls(folder, renderer or Renderer(read_toml(file), folder), listing)

    def asked(self, targets: Named, seed: int | None) -> tuple[Named, int]:
        """What to check, and under which seed. By default all that was exported."""
        if seed not in (None, self.listing.seed):
            raise CaseError(f"{self.folder}: was exported under seed {self.listing.seed}")
        return targets or self.listing.targets, self.listing.seed

    @property
    def added(self) -> int:
        return len(self._added)

    def render(self, jobs: Sequence[Job]) -> Iterator[Image | None]:
        for job in jobs:
            order = self._order(job)
            if order.output not in self._listed:
                yield None
                continue
            if not (self.folder / order.output).exists():
                raise RenderFailure(
                    job,
                    f"some pictures of {self.folder / LIST_FILE} are missing",
                    "",
                    [order.output],
                )
            try:
                yield read_picture(self.renderer, job, self.folder / order.output)
            except ImageError as error:
                raise RenderFailure(job, f"{error} (of {order.scene})") from None

    def save(self, with_renderer: bool = False) -> None:
        jobs = [*self.listing.jobs, *(self._added[name] for name in sorted(self._added))]
        text = msgspec.json.encode(msgspec.structs.replace(self.listing, jobs=jobs))
        text = text.replace(b'{"scene"', b'\n{"scene"') + b"\n"
        carries = with_renderer and self.renderer.folder != self.folder.absolute()
        write_whole((self._renderer_files() if carries else {}) | {self.folder / LIST_FILE: text})

    def _order(self, job: Job) -> Order:
        assert isinstance(job.scene, Staged)
        assert job.spp
        assert job.size
        name = _digest(job.scene.files(job.spp, job.seed, "")[0])
        output = f"{PICTURES}/{self.listing.batch}-{name}-{job.spp}-{job.seed}"
        output += f".{self.renderer.image_format}"
        content, side_files = job.scene.files(job.spp, job.seed, output)
        scene = f"{SCENES}/{_digest(content)}{job.scene.suffix}"
        order = Order(scene, output, job.spp, job.seed, *job.size)
        with self._lock, naming(self.folder):
            if output not in self._listed:
                self._added[output] = order
                files = beside(self.folder / SCENES, side_files) | {self.folder / scene: content}
                write_whole({path: one for path, one in files.items() if not path.exists()})
        return order

    def _renderer_files(self) -> dict[Path, bytes]:
        """So that the folder alone says how its pictures are to be read."""
        import tomli_w

        document = self.renderer.file.model_dump(exclude_unset=True, exclude_none=True)
        settings = {k: v for k, v in document["renderer"].items() if k not in NOT_CARRIED}
        settings["image_format"] = self.renderer.image_format
        files = {}
        if template := self.renderer.template:
            settings["scene_template"] = template.file.name
            files[self.folder / template.file.name] = template.file.read_bytes()
        text = tomli_w.dumps(document | {"renderer": settings})
        return files | {self.folder / RENDERER_FILE: text.encode()}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _read_listing(folder: Path) -> Listing:
    file = folder / LIST_FILE
    try:
        listing = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=Listing)
    except OSError as error:
        raise CaseError(f"{file}: {error.strerror}; `export --suite` writes it") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise CaseError(f"{file}: is not a list of jobs from twinlens: {error}") from None
    if (listing.format, listing.version) != (FORMAT, VERSION):
        raise CaseError(f"{file}: has version {listing.version}, and this twinlens reads {VERSION}")
    return listing
