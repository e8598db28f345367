"""A scene resolved into the plain float64 tables that both tracers start from."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, partial
from itertools import chain

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray, Rows
from .beams import Cones, Environment, cones_of, load_environment
from .bodies import Motion, find_bodies
from .corners import Corners, plain_corners, shape_corners, uv_span
from .errors import SceneError
from .finishes import Finishes, Plastic, finishes_of
from .lights import EnvironmentMap, Point, RayLight, Sky, Spot, Sun
from .materials import BLACK, Clear, Material
from .model import Render, Scene
from .primitives import (
    FLAT_KINDS,
    Kind,
    Primitives,
    light_primitive,
    primitives_of_each,
    refuse_lost_faces,
)
from .ray_sources import RaySource, place_rays
from .records import check_triangles
from .sensor import Sensor
from .shapes import Box, Mesh, Prism, Shape
from .slots import exact_chances
from .textures import Grid, Painted, Texture, grid_of
from .values import LARGEST_NUMBER
from .view import View, resolve_view

SKY_PRIMITIVE = 0
NO_TEXTURE = -1
SMALL_LAMP = 0.1  # The largest angular radius of a lamp whose caustics photons carry [rad].
CLEARANCE = 2.0**-10  # A share of a size by which a bound on it is let out, well past any rounding.
SHORTEST_NORMAL = 2.0**-10  # Where corners' normals cancel to less, the face's own is taken.
FEW_LAMPS, EVEN_SHARE = 4, 0.25  # See `_lamp_shares`.
MAX_SURVIVAL = 0.95  # Roulette ends even a path that loses nothing.
FAINTEST = 2.0**-100  # A path ends below this throughput, before float32 underflows.

# Surfaces closer together than this share of a ray's length touch. Of flat ones that touch, the
# ray meets a lamp before anything else, and anything else before glass.
TOUCHING = 2.0**-20


class MaterialKind(IntEnum):
    BLACK = 0
    MATTE = 1
    MIRROR = 2
    GLASS = 3
    METAL = 4
    ROUGH_GLASS = 5
    PLASTIC = 6


FINISHES = (MaterialKind.METAL, MaterialKind.ROUGH_GLASS, MaterialKind.PLASTIC)
DIFFUSE = (MaterialKind.MATTE, *FINISHES)  # Plastic's base spreads light, and its coat does not.
SPECULAR = (MaterialKind.MIRROR, MaterialKind.GLASS, MaterialKind.PLASTIC)
CLEAR = (MaterialKind.GLASS, MaterialKind.ROUGH_GLASS)


@dataclass
class Sides(Rows):
    """Row 2 i is the front of shape or light i, and row 2 i + 1 its back."""

    kind: IntArray
    reflectance: FloatArray  # (n, 3)
    transmittance: FloatArray  # (n, 3)
    ior: FloatArray  # The refractive index beyond the surface over that on this side.
    emission: FloatArray  # (n, 3): radiance; a point's intensity; the sun's irradiance.
    by_photons: BoolArray  # Whether photons carry what mirrors and glass pass on of its emission.
    texture: IntArray  # Which of `World.grids` gives the reflectance, or NO_TEXTURE.


@dataclass(frozen=True)
class World:
    origin: FloatArray  # The point of the scene that lies at (0, 0, 0) here.
    view: View
    sensor: Sensor | None
    settings: Render
    primitives: Primitives
    sides: Sides
    finishes: Finishes  # For each side.
    front_side: IntArray  # For each primitive, its front's row in `sides`.
    handicap: FloatArray  # For each primitive, a factor on its distance that settles touching.
    chance: FloatArray  # For each primitive, the probability that light sampling picks it.
    emit_chance: FloatArray  # The same, for the start of a light path.
    boxes: IntArray  # For each box, the first of its six quads.
    ray_sources: tuple[RaySource, ...]
    motion: Motion
    cones: Cones | None  # For each light, which is one of the first primitives.
    environment: Environment | None  # It multiplies the sky's emission.
    grids: tuple[Grid, ...]
    corners: Corners | None  # For each primitive, if any is smooth or has a texture.

    @cached_property
    def is_detailed(self) -> bool:
        """Whether it has more than plain matte, mirrors and glass, under plain lamps."""
        extras = self.cones, self.environment, self.corners
        return self.has(*FINISHES) or any(one is not None for one in extras)

    @cached_property
    def extent(self) -> FloatArray:
        """The corners of a box that holds every surface at all times, shape (2, 3)."""
        return self.motion.swept_bounds(self.primitives, self.motion.of_primitive)

    @cached_property
    def bounds(self) -> FloatArray:
        """That box, let out until it clears them."""
        return np.asarray(self.extent + CLEARANCE * abs(self.extent).max() * np.array([[-1], [1]]))

    def has(self, *kinds: MaterialKind) -> bool:
        return bool(np.isin(self.sides.kind, kinds).any())

    @cached_property
    def lamps(self) -> IntArray:
        """The primitives that light sampling can pick."""
        return np.flatnonzero(self.chance)


def resolve(scene: Scene) -> World:
    """Load a scene's meshes, apply its transforms and centre it."""
    sky = sum((np.array(one.radiance) for one in scene.lights if isinstance(one, Sky)), np.zeros(3))
    maps = [load_environment(one, sky) for one in scene.lights if isinstance(one, EnvironmentMap)]
    lights: list[Point | Sun | Sky] = [Sky() if maps else Sky.model_construct(radiance=tuple(sky))]
    lights += [light for light in scene.lights if isinstance(light, Point | Sun)]
    parts = [*map(light_primitive, lights), *primitives_of_each(scene.shapes)]
    textures: dict[Texture, int] = {}
    sides = Sides.concatenate(
        [_sides(BLACK, BLACK, _strength(light), textures) for light in lights]
        + [_sides(*scene.sides(shape), shape.emission, textures) for shape in scene.shapes]
    )

    counts = [len(part) for part in parts]
    owner = np.repeat(np.arange(len(parts)), counts)
    firsts = np.cumsum(counts)[len(lights) - 1 : -1]
    emits = np.count_nonzero(sides.emission, axis=1)[2 * owner] > 0
    rank = np.select([emits, np.isin(sides.kind, CLEAR)[2 * owner]], [-1, 1])

    primitives = Primitives.concatenate(parts)
    origin = _middle(scene, parts[len(lights) :])
    refuse_lost_faces(parts[len(lights) :], origin)
    motion, ray_sources = _set_in_motion(scene, lights, parts, origin)
    primitives.points -= origin
    reach = abs(primitives.points).max() + abs(primitives.radius).max()
    if not reach + abs(motion.bodies.velocity).max() * motion.duration <= LARGEST_NUMBER:
        raise SceneError(f"the scene reaches beyond the limit of {LARGEST_NUMBER:g} m")
    check_triangles(len(primitives))

    view = resolve_view(scene, origin)
    has_caustics = np.isin(sides.kind, SPECULAR).any() and np.isin(sides.kind, DIFFUSE).any()
    if scene.render.method == "auto" and has_caustics and scene.render.max_bounces > 1:
        for lamp in np.unique(owner[emits]):
            sides.by_photons[2 * lamp] = _is_small(primitives[owner == lamp], view)
    starts_paths = emits if scene.render.method == "light" else sides.by_photons[2 * owner]
    strength = _power_per_size(sides, lights)
    return World(
        origin=origin,
        view=view,
        sensor=scene.sensor,
        settings=scene.render,
        primitives=primitives,
        sides=sides,
        finishes=finishes_of(chain([BLACK] * 2 * len(lights), *map(scene.sides, scene.shapes))),
        front_side=2 * owner,
        handicap=1 + TOUCHING * rank * np.isin(primitives.kind, FLAT_KINDS),
        chance=_chances(primitives, owner, emits, strength),
        emit_chance=_chances(primitives, owner, starts_paths, strength),
        ray_sources=ray_sources,
        motion=motion,
        cones=cones_of(lights),
        environment=maps[0] if maps else None,
        grids=tuple(grid_of(one, partial(uv_span, scene, one)) for one in textures),
        corners=_corners(scene, parts, sides),
        boxes=firsts[np.array([isinstance(shape, Box) for shape in scene.shapes], dtype=bool)],
    )


def _corners(scene: Scene, parts: list[Primitives], sides: Sides) -> Corners | None:
    is_textured = (sides.texture != NO_TEXTURE).reshape(-1, 2).any(axis=1).tolist()
    if not (any(is_textured) or any(isinstance(one, Mesh) and one.smooth for one in scene.shapes)):
        return None
    first = len(parts) - len(scene.shapes)
    of_shapes = map(shape_corners, scene.shapes, parts[first:], is_textured[first:])
    return Corners.concatenate([*map(plain_corners, parts[:first]), *of_shapes])


def _set_in_motion(
    scene: Scene, lights: list[Point | Sun | Sky], parts: list[Primitives], origin: FloatArray
) -> tuple[Motion, tuple[RaySource, ...]]:
    """`parts` has the primitives of each of these lights, and then of each shape."""
    camera, files = scene.camera, [one for one in scene.lights if isinstance(one, RayLight)]
    owners: list[Point | Sun | Sky | Shape] = [*lights, *scene.shapes]
    things = [(one, _centre(one, part)) for one, part in zip(owners, parts, strict=True)]
    bodies, rows = find_bodies(
        [*things, (camera, camera.position), *((one, one.position) for one in files)],
        origin,
        camera.shutter + camera.readout,
    )
    of_primitive = np.repeat(rows[: len(parts)], [len(part) for part in parts])
    of_camera, *of_files = rows[len(parts) :].tolist()
    return Motion(camera.shutter, camera.readout, bodies, of_primitive, of_camera), tuple(
        place_rays(one, origin, body) for one, body in zip(files, of_files, strict=True)
    )


def _centre(thing: Point | Sun | Sky | Shape, primitives: Primitives) -> FloatArray:
    """What has no `center` turns about the middle of the box around it."""
    if isinstance(thing, Mesh | Prism):
        return np.asarray(primitives.bounds().mean(axis=0) if thing.moves else np.zeros(3))
    return np.asarray(primitives.anchor.mean(axis=0))


def _middle(scene: Scene, shapes: list[Primitives]) -> FloatArray:
    """Where float32 should be finest: the median of the shapes' centres.

    A huge floor or a distant lamp does not move a median. The camera makes an even count odd.
    """
    centres = [shape.anchor.mean(axis=0) for shape in shapes if len(shape)]
    if len(centres) % 2 == 0:
        centres.append(scene.camera.position)
    return np.asarray(np.median(centres, axis=0))


def _is_small(lamp: Primitives, view: View) -> bool:
    """Whether scattered rays would find a lamp too seldom. Point and sun they never find.

    A surface of area A shows A / 4 of itself on average. It is seen from about as far as the
    camera or the scene's middle.
    """
    centre = lamp.anchor.mean(axis=0)
    distance = max(np.linalg.norm(centre), np.linalg.norm(centre - view.position))
    seen = lamp.area.sum() / 4
    return bool(lamp.kind[0] != Kind.SKY and seen <= np.pi * (SMALL_LAMP * distance) ** 2)


def _chances(
    primitives: Primitives, owner: IntArray, emits: BoolArray, strength: FloatArray
) -> FloatArray:
    """A lamp's primitives share its chance by area. `strength` is that of each owner."""
    chance = np.zeros(len(primitives))
    if emits.any():
        lamps, owner = primitives[emits], owner[emits]
        size = np.where(np.isin(lamps.kind, (Kind.SPHERE, *FLAT_KINDS)), lamps.area, 1.0)
        _, first, lamp = np.unique(owner, return_index=True, return_inverse=True)
        kind, whole = lamps.kind[first], np.bincount(lamp, size)
        power = strength[owner[first]] * np.where(kind == Kind.POINT, 4, whole)
        shares = _lamp_shares(power, lamps[first].have_place())
        chance[emits] = exact_chances(size / whole[lamp] * shares[lamp])
    return chance


def _lamp_shares(power: FloatArray, is_near: BoolArray) -> FloatArray:
    """A few lamps count alike. Many that are near share the weight of a few, mostly by power.

    The rest is shared evenly, since a weak lamp may be all that lights its corner. A sun or a sky
    has no power to compare, and counts as one however many lamps there are.
    """
    shares = np.ones(len(power))
    if (count := is_near.sum()) > FEW_LAMPS:
        by_power = power[is_near] / power[is_near].sum()
        shares[is_near] = FEW_LAMPS * ((1 - EVEN_SHARE) * by_power + EVEN_SHARE / count)
    return shares


def _power_per_size(sides: Sides, lights: list[Point | Sun | Sky]) -> FloatArray:
    """For each owner: its emission, and for a spot times the share of all directions it lights."""
    strength = sides.emission[::2].sum(axis=1)
    for index, light in enumerate(lights):
        if isinstance(light, Spot):
            strength[index] *= np.sin(np.mean(light.angles) / 2) ** 2
    return np.asarray(np.maximum(strength, FAINTEST))


def _strength(light: Point | Sun | Sky) -> tuple[float, float, float]:
    match light:
        case Point():
            return light.intensity
        case Sun():
            return light.irradiance
        case Sky():
            return light.radiance


def _sides(
    front: Material,
    back: Material,
    emission: tuple[float, float, float],
    textures: dict[Texture, int],
) -> Sides:
    """`textures` numbers those met so far, and gains the new ones."""
    sides = Sides.concatenate([_side(front, textures), _side(back, textures)])
    sides.emission[0] = emission
    if isinstance(front, Clear):
        sides.ior[1] = 1 / front.ior
    return sides


def _side(material: Material, textures: dict[Texture, int]) -> Sides:
    side = Sides(
        kind=np.array([MaterialKind[material.kind.upper()].value]),
        reflectance=np.zeros((1, 3)),
        transmittance=np.zeros((1, 3)),
        ior=np.ones(1),
        emission=np.zeros((1, 3)),
        by_photons=np.zeros(1, dtype=bool),
        texture=np.array([NO_TEXTURE]),
    )
    if isinstance(material, Clear):
        side.reflectance[0], side.transmittance[0] = material.reflectance, material.transmittance
        side.ior[0] = material.ior
    elif isinstance(material, Plastic):
        side.reflectance[0], side.transmittance[0] = material.color, material.reflectance
        side.ior[0] = material.ior
    else:
        side.reflectance[0] = material.color
        if not any(material.color):
            side.kind[0] = MaterialKind.BLACK
    if isinstance(material, Painted) and material.texture:
        side.texture[0] = textures.setdefault(material.texture, len(textures))
    return side
