"""A scene resolved into the plain float64 tables that both tracers start from."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray, Rows
from .cameras import GaussianFilter, Orthographic, TentFilter, ThinLens
from .errors import SceneError
from .lights import Light, Point, Sky, Sun
from .materials import BLACK, Glass, Material
from .model import Render, Scene
from .primitives import FLAT_KINDS, Kind, Primitives, light_primitive, shape_primitives
from .shapes import Box
from .slots import UNIFORM_BITS
from .values import LARGEST_NUMBER

SKY_PRIMITIVE = 0
MAX_SURVIVAL = 0.95  # Roulette ends even a path that loses nothing.
FAINTEST = 2.0**-100  # A path ends below this throughput, before float32 underflows.

# Surfaces closer together than this share of a ray's length touch. Of flat ones that touch, the
# ray meets a lamp before anything else, and anything else before glass.
TOUCHING = 2.0**-20


class CameraKind(IntEnum):
    PINHOLE = 0
    THIN_LENS = 1
    ORTHOGRAPHIC = 2


class FilterKind(IntEnum):
    BOX = 0
    TENT = 1
    GAUSSIAN = 2


class MaterialKind(IntEnum):
    BLACK = 0
    MATTE = 1
    MIRROR = 2
    GLASS = 3


@dataclass(frozen=True)
class View:
    """Camera and film. The picture stands one unit in front of a perspective camera."""

    kind: CameraKind
    width: int
    height: int
    filter_kind: FilterKind
    filter_size: float  # The tent's radius or the Gaussian's standard deviation [pixels].
    sample_border: bool
    position: FloatArray
    right: FloatArray
    up: FloatArray
    forward: FloatArray
    pitch: float  # The side of a pixel on the picture.
    lens_radius: float  # [m]
    focus: float  # [m]
    near: float  # [m]
    far: float  # [m]


@dataclass
class Sides(Rows):
    """Row 2 i is the front of shape or light i, and row 2 i + 1 its back."""

    kind: IntArray
    reflectance: FloatArray  # (n, 3)
    transmittance: FloatArray  # (n, 3)
    ior: FloatArray  # The refractive index beyond the surface over that on this side.
    emission: FloatArray  # (n, 3): radiance; a point's intensity; the sun's irradiance.


@dataclass(frozen=True)
class World:
    origin: FloatArray  # The point of the scene that lies at (0, 0, 0) here.
    view: View
    settings: Render
    primitives: Primitives
    sides: Sides
    front_side: IntArray  # For each primitive, its front's row in `sides`.
    handicap: FloatArray  # For each primitive, a factor on its distance that settles touching.
    chance: FloatArray  # For each primitive, the probability that light sampling picks it.
    boxes: IntArray  # For each box, the first of its six quads.

    @property
    def lamps(self) -> IntArray:
        """The primitives that light sampling can pick."""
        return np.flatnonzero(self.chance)


def resolve(scene: Scene) -> World:
    """Load a scene's meshes, apply its transforms and centre it."""
    sky = sum((np.array(one.radiance) for one in scene.lights if isinstance(one, Sky)), np.zeros(3))
    lights: list[Light] = [Sky.model_construct(radiance=tuple(sky))]
    lights += [light for light in scene.lights if not isinstance(light, Sky)]
    parts = [*map(light_primitive, lights), *map(shape_primitives, scene.shapes)]
    sides = Sides.concatenate(
        [_sides(BLACK, BLACK, _strength(light)) for light in lights]
        + [_sides(*scene.sides(shape), shape.emission) for shape in scene.shapes]
    )

    counts = [len(part) for part in parts]
    owner = np.repeat(np.arange(len(parts)), counts)
    firsts = np.cumsum(counts)[len(lights) - 1 : -1]
    emits = np.count_nonzero(sides.emission, axis=1)[2 * owner] > 0
    rank = np.select([emits, sides.kind[2 * owner] == MaterialKind.GLASS], [-1, 1])

    primitives = Primitives.concatenate(parts)
    origin = _middle(scene, parts[len(lights) :])
    primitives.points -= origin
    if not abs(primitives.points).max() + abs(primitives.radius).max() <= LARGEST_NUMBER:
        raise SceneError(f"the scene reaches beyond the limit of {LARGEST_NUMBER:g} m")
    return World(
        origin=origin,
        view=_view(scene, origin),
        settings=scene.render,
        primitives=primitives,
        sides=sides,
        front_side=2 * owner,
        handicap=1 + TOUCHING * rank * np.isin(primitives.kind, FLAT_KINDS),
        chance=_chances(primitives, owner, emits),
        boxes=firsts[np.array([isinstance(shape, Box) for shape in scene.shapes], dtype=bool)],
    )


def _middle(scene: Scene, shapes: list[Primitives]) -> FloatArray:
    """Where float32 should be finest: the median of the shapes' centres.

    A huge floor or a distant lamp does not move a median. The camera makes an even count odd.
    """
    centres = [shape.anchor.mean(axis=0) for shape in shapes if len(shape)]
    if len(centres) % 2 == 0:
        centres.append(scene.camera.position)
    return np.asarray(np.median(centres, axis=0))


def _chances(primitives: Primitives, owner: IntArray, emits: BoolArray) -> FloatArray:
    """Each lamp is as likely as any other, and its primitives share that by area.

    Chances are whole multiples of a uniform's step, so that they are exactly what a uniform gives.
    """
    chance = np.zeros(len(primitives))
    if emits.any():
        lamps, owner = primitives[emits], owner[emits]
        size = np.where(np.isin(lamps.kind, (Kind.SPHERE, *FLAT_KINDS)), lamps.area, 1.0)
        running = np.cumsum(size / np.bincount(owner, size)[owner])
        steps = np.round(running / running[-1] * 2**UNIFORM_BITS)
        chance[emits] = np.diff(steps, prepend=0) / 2**UNIFORM_BITS
    return chance


def _strength(light: Light) -> tuple[float, float, float]:
    match light:
        case Point():
            return light.intensity
        case Sun():
            return light.irradiance
        case Sky():
            return light.radiance


def _sides(front: Material, back: Material, emission: tuple[float, float, float]) -> Sides:
    emitted = np.array([emission, (0, 0, 0)], dtype=float)
    if isinstance(front, Glass) or isinstance(back, Glass):
        assert isinstance(front, Glass)
        return Sides(
            np.full(2, MaterialKind.GLASS.value),
            np.array([front.reflectance] * 2),
            np.array([front.transmittance] * 2),
            np.array([front.ior, 1 / front.ior]),
            emitted,
        )
    kinds = [MaterialKind[one.kind.upper() if any(one.color) else "BLACK"] for one in (front, back)]
    colors = np.array([front.color, back.color])
    return Sides(np.array(kinds), colors, np.zeros((2, 3)), np.ones(2), emitted)


def _view(scene: Scene, origin: FloatArray) -> View:
    camera, film = scene.camera, scene.film
    forward = np.subtract(camera.look_at, camera.position)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, camera.up)
    right /= np.linalg.norm(right)

    focus = camera.focus_distance if isinstance(camera, ThinLens) else np.inf
    if isinstance(camera, Orthographic):
        picture_height = camera.view_height
    else:
        picture_height = camera.sensor_height(film) / camera.image_distance(film, focus)

    match film.filter:
        case TentFilter(radius=filter_size) | GaussianFilter(stddev=filter_size):
            pass
        case _:
            filter_size = 1.0

    return View(
        kind=CameraKind[camera.kind.upper()],
        width=film.width,
        height=film.height,
        filter_kind=FilterKind[film.filter.kind.upper()],
        filter_size=filter_size,
        sample_border=film.sample_border,
        position=camera.position - origin,
        right=-right if camera.mirrored else right,
        up=np.cross(right, forward),
        forward=forward,
        pitch=picture_height / film.height,
        lens_radius=camera.lens_radius(film) if isinstance(camera, ThinLens) else 0.0,
        focus=focus,
        near=camera.near_clip,
        far=camera.far_clip,
    )
