"""Rendering one scene."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..images import check_writable, write_image
from ..images.files import Picture
from ..scene import Scene, SceneError, change, load_scene
from ..scene.documents import Changes
from ..scene.primitives import Kind
from ..scene.world import MaterialKind, World, resolve
from .hardware import Hardware, describe


@dataclass(frozen=True)
class Rendering:
    picture: Picture  # (height, width, 3): float32 from the device, float64 from the reference.
    rendered_by: str
    spp: int
    seed: int
    seconds: float
    notes: tuple[str, ...]  # Light in the scene that the picture lacks.


def load_world(
    scene: Scene | str | Path, changes: Changes | None, defines: Mapping[str, str] | None
) -> World:
    if isinstance(scene, Scene):
        return resolve(change(scene, changes) if changes else scene)
    loaded = load_scene(scene, changes, defines)
    try:
        return resolve(loaded)
    except SceneError as error:
        raise SceneError(f"{scene}: {error}") from None


def render(
    scene: Scene | str | Path,
    output: str | Path | None = None,
    *,
    changes: Changes | None = None,
    defines: Mapping[str, str] | None = None,
    hardware: Hardware = Hardware(),
    progress: bool = False,
) -> Rendering:
    """Render a scene, and write the picture if `output` is given.

    Args:
        scene: A Scene, or the path of a .toml or Mitsuba .xml scene.
        output: A path that ends in .exr, .pfm, .npy or .png.
        changes: New values by dotted key, such as {"render.spp": 512}.
        defines: Values for the $parameters of an XML scene.
        hardware: Which tracer runs, and on what.
        progress: Whether to draw a bar on stderr, if that is a terminal.
    """
    if output is not None:
        check_writable(Path(output))
    world = load_world(scene, changes, defines)
    device, settings = hardware.device_tracer(), world.settings
    paths = world.view.width * world.view.height * settings.spp

    began = time.perf_counter()
    hidden = None if progress else True
    with tqdm(total=paths, unit=" paths", unit_scale=True, leave=False, disable=hidden) as bar:
        tracer = device or hardware.reference_tracer()
        (means,) = tracer.render(world, [settings.seed], bar.update)
    seconds = time.perf_counter() - began

    picture = means.astype(np.float32) if device else means
    if output is not None:
        write_image(output, picture)
    return Rendering(picture, describe(device), settings.spp, settings.seed, seconds, _notes(world))


def _notes(world: World) -> tuple[str, ...]:
    has_delta_lamp = np.isin(world.primitives.kind[world.lamps], (Kind.POINT, Kind.SUN)).any()
    if (
        has_delta_lamp
        and np.isin(world.sides.kind, (MaterialKind.MIRROR, MaterialKind.GLASS)).any()
    ):
        return (
            "path tracing misses the light of point lamps and suns that mirrors or glass pass on",
        )
    return ()
