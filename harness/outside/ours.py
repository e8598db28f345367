"""Our own tracer's pictures of the scenes that an outside renderer is given, kept between runs."""

import hashlib
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ... import gpu, methods, reference
from ... import scene as scene_package
from ...compare.pictures.grids import Grid
from ...gpu import DeviceError
from ...gpu.cache import Arrays, cached
from ...gpu.devices import choose_device
from ...images.files import Picture
from ...methods import Schedule, Tracer
from ...methods.tracers import LoadedWorld
from ...scene import Scene, change
from ...scene.world import World, resolve
from ..hardware import Hardware
from ..proving import proven_tracer
from .staging import content_key

SEEDS = 16
FIRST_SEED = 2**63  # No renderer is given these, so our own shares no noise with itself.
MOST_CELLS = 2**12
DEVICE_PATHS, REFERENCE_PATHS = 2**17, 2**13  # The most in one picture of a case's scene.


def binned(picture: Picture) -> Picture:
    """In few enough cells to store and to compare by the hundred."""
    height, width, _ = picture.shape
    return Grid(height, width, MOST_CELLS).binned(picture)


@dataclass(frozen=True)
class OurPictures:
    cells: Picture  # Shape (seeds, rows, columns, 3), as `binned` makes them.
    peak: float  # The highest value of any whole picture.
    is_unbiased: bool  # A photon map blurs.


@dataclass(frozen=True)
class ProvenDevice:
    """A tracer that gives each world to a build that is proven for it."""

    hardware: Hardware
    notes: list[str]  # Those of the proofs are added to it.
    precision: float = gpu.DeviceTracer.precision

    def load(self, world: World) -> LoadedWorld:
        tracer, notes = proven_tracer(self.hardware, world)
        assert tracer
        self.notes.extend(notes)
        return tracer.load(world)


class Ours:
    """From the device, or from the reference where there is none. Any thread may call it."""

    def __init__(self, hardware: Hardware) -> None:
        self.hardware, self.lock = hardware, threading.RLock()
        self._notes: list[str] = []
        self._told: set[str] = set()
        self._tracer: Tracer | None = None

    @property
    def tracer(self) -> Tracer:
        """Hold `lock` while it works."""
        with self.lock:
            if self._tracer is None:
                self._tracer = (
                    ProvenDevice(self.hardware, self._notes)
                    if _has_device(self.hardware)
                    else self.hardware.reference_tracer()
                )
            return self._tracer

    def news(self) -> list[str]:
        """What there is to say of builds that failed their proof, each thing once."""
        notes = [note for note in dict.fromkeys(self._notes) if note not in self._told]
        self._told.update(notes)
        return notes

    def of_case(self, scene: Scene) -> OurPictures:
        """With no more samples than a whole suite can afford."""
        paths = DEVICE_PATHS if isinstance(self.tracer, ProvenDevice) else REFERENCE_PATHS
        spp = min(scene.render.spp, max(paths // (scene.film.width * scene.film.height), 1))
        return self.pictures(change(scene, {"render.spp": spp}))

    def pictures(self, scene: Scene, seeds: int = SEEDS) -> OurPictures:
        def make() -> Arrays:
            return {name: np.asarray(one) for name, one in vars(self._render(scene, seeds)).items()}

        key = f"{_code_digest()} {type(self.tracer).__name__} {content_key(scene)} {seeds}"
        kept = cached(key, make, "pictures")
        return OurPictures(kept["cells"], float(kept["peak"]), bool(kept["is_unbiased"]))

    def _render(self, scene: Scene, seeds: int) -> OurPictures:
        world, cells, peak = resolve(scene), [], 0.0
        with self.lock:
            schedule = Schedule(self.tracer.load(world))
            for index in range(seeds):
                picture = schedule.picture(FIRST_SEED + index)
                cells.append(binned(picture))
                peak = max(peak, float(picture.max()))
        has_photons = bool(world.sides.by_photons.any() or world.ray_sources)
        return OurPictures(np.array(cells, dtype=np.float32), peak, not has_photons)


def _has_device(hardware: Hardware) -> bool:
    """One that was asked for by name must be there."""
    try:
        return hardware.tracer == "gpu" and bool(choose_device(hardware.device))
    except DeviceError:
        if hardware.device:
            raise
        return False


@cache
def _code_digest() -> str:
    """Of all the code that a picture depends on."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for package in (scene_package, methods, reference, gpu):
        for file in sorted(Path(package.__path__[0]).rglob("*")):
            if file.suffix in (".py", ".cl", ".toml"):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
