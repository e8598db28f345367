"""Rendering one scene."""

import platform
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from ..images import write_image
from ..images.files import Picture, check_picture_path
from ..methods import Progress, Schedule
from ..methods.film import Film
from ..methods.pieces import Course, Piece, Traced
from ..methods.schedule import develop, picture_of
from ..scene import Scene, change, load_scene
from ..scene.documents import Changes
from ..scene.errors import naming
from ..scene.flights import Layer
from ..scene.world import World, resolve
from .checkpoints import Checkpointed
from .digests import digest_of, source_digest
from .hardware import Hardware, describe
from .notes import missing_light
from .proving import proven_tracer
from .workers import Workers, hire

if TYPE_CHECKING:
    from ..cases.known_bugs import Injection


@dataclass(frozen=True)
class Rendering:
    picture: Picture  # (height, width, 3): float32 from the device, float64 from the reference.
    layers: dict[str, Picture]  # If asked for: the picture by kind of path.
    rendered_by: str
    spp: int
    seed: int
    seconds: float  # Of this call alone, if it resumed.
    notes: tuple[str, ...]  # Light that the picture lacks, a safer build, a checkpoint.
    resumed: float = 0.0  # The share of the paths that came from a checkpoint.


@dataclass(frozen=True)
class Plan:
    course: Course
    rendered_by: str
    identity: str  # Of all on that machine that the bits depend on.
    notes: tuple[str, ...]
    seconds: float  # That it took, once the kernel was built.


class Studio:
    """A world, and in each process that works on it, its schedule there."""

    def __init__(self, world: World, bugs: list[Path]) -> None:
        self.world, self.bugs = world, bugs
        self.progress: Progress = int
        self._ready: tuple[Schedule, Plan] | None = None

    def plan(self, hardware: Hardware) -> Plan:
        return self._set_up(hardware)[1]

    def identity(self, hardware: Hardware) -> str:
        return self.plan(hardware).identity

    def trace(self, hardware: Hardware, piece: Piece) -> Traced:
        return self._set_up(hardware)[0].trace(self.world.settings.seed, piece, self.progress)

    def key(self, plan: Plan) -> str:
        patches = [digest_of(np.fromfile(bug / "patch.diff", np.uint8)) for bug in self.bugs]
        return digest_of(self.world, patches, plan.identity, plan.course, source_digest())

    def _set_up(self, hardware: Hardware) -> tuple[Schedule, Plan]:
        if not self._ready:
            device, notes = proven_tracer(hardware, self.world, self.bugs or None)
            began = time.perf_counter()
            schedule = Schedule((device or hardware.reference_tracer()).load(self.world))
            simd = " ".join(np.show_config("dicts")["SIMD Extensions"].get("found", ()))
            host = f"numpy {np.__version__} on {platform.system()} {platform.machine()} {simd}"
            who, notes = describe(device), (*notes, *missing_light(schedule))
            seconds = time.perf_counter() - began
            self._ready = schedule, Plan(schedule.course, who, f"{who}, {host}", notes, seconds)
        return self._ready


def load_world(
    scene: Scene | str | Path, changes: Changes | None, defines: Mapping[str, str] | None
) -> World:
    if isinstance(scene, Scene):
        return resolve(change(scene, changes) if changes else scene)
    loaded = load_scene(scene, changes, defines)
    with naming(scene):
        return resolve(loaded)


def render(
    scene: Scene | str | Path,
    output: str | Path | None = None,
    *,
    changes: Changes | None = None,
    defines: Mapping[str, str] | None = None,
    layers: bool = False,
    hardware: Hardware = Hardware(),
    inject: "Injection" = None,
    progress: bool = False,
) -> Rendering:
    """Render a scene, and write the picture if `output` is given.

    A long render keeps a checkpoint beside its output, from which the same call resumes.

    Args:
        scene: A Scene, or the path of a .toml or Mitsuba .xml scene.
        output: A path that ends in .exr, .pfm, .npy or .png.
        changes: New values by dotted key, such as {"render.spp": 512}.
        defines: Values for the $parameters of an XML scene.
        layers: Whether to keep each kind of path apart too. Only .exr can hold them.
        hardware: Which tracer runs, and on what.
        inject: Bugs to switch on, by name or folder.
        progress: Whether to draw a bar on stderr, if that is a terminal.
    """
    if output is not None:
        check_picture_path(Path(output), layers)
    world = load_world(scene, changes, defines)
    studio, settings = Studio(world, _folders(inject)), world.settings
    with hire(hardware, studio, identify=Studio.identity) as workers:
        plan = workers.ask(Studio.plan)
        began, path = time.perf_counter() - plan.seconds, None if output is None else Path(output)
        with Checkpointed(world.view.pixels, plan.course, path, lambda: studio.key(plan)) as kept:
            resumed = kept.share(kept.done)
            _finish(kept, studio, workers, progress)
            seconds = time.perf_counter() - began
            picture, by_name = _pictures(kept.film, world, hardware, layers)
            if output is not None:
                write_image(output, picture, by_name)
    who, notes = plan.rendered_by, (*plan.notes, *kept.notes)
    if hardware.scheduler:
        who += f", on the cluster at {hardware.scheduler}"
    return Rendering(picture, by_name, who, settings.spp, settings.seed, seconds, notes, resumed)


def _folders(inject: "Injection") -> list[Path]:
    if inject is None:
        return []
    from ..cases.known_bugs import find_bugs

    return [bug.folder for bug in find_bugs(inject)]


def _finish(kept: Checkpointed, studio: Studio, workers: Workers, progress: bool) -> None:
    course, hidden = kept.course, None if progress else True
    total, initial = course.paths_in(course.steps), course.paths_in(kept.done)
    with tqdm(
        total=total, initial=initial, unit=" paths", unit_scale=True, leave=False, disable=hidden
    ) as bar:
        studio.progress = bar.update  # Other processes have their copies already.
        for traced in course.run(
            lambda pieces: workers.run(partial(Studio.trace, piece=one) for one in pieces),
            kept.done,
            lambda: workers.slots,
        ):
            kept.add(traced)
            bar.update(course.paths_in(kept.done) - bar.n)


def _pictures(
    film: Film, world: World, hardware: Hardware, with_layers: bool
) -> tuple[Picture, dict[str, Picture]]:
    precision: type[np.floating] = np.float32 if hardware.tracer == "gpu" else np.float64
    parts = develop(film, world)
    picture = picture_of(parts, world, world.settings.seed).astype(precision)
    names = [layer for layer in Layer if with_layers and (layer != Layer.LIGHT or layer in parts)]
    return picture, {
        str(name): parts.get(name, np.zeros_like(picture)).astype(precision) for name in names
    }
