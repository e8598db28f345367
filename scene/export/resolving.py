"""From a scene to its resolved document, by way of the tables that the tracers start from."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from .. import lights, materials
from ..arrays import FloatArray
from ..bodies import STILL_BODY
from ..corners import shape_corners
from ..model import Scene
from ..primitives import Kind, Primitives, primitives_of_each
from ..ray_sources import RaySource, place_rays
from ..view import CameraKind, View, resolve_view
from . import document
from .camera import resolve_lens, resolve_motion, resolve_sensor
from .details import Pictures, details_of, texture_of
from .document import vector
from .outputs import Inexpressible, SideFile
from .tessellation import triangulate

RAYS_AT_ONCE = 2**18
CAMERA_KINDS: dict[CameraKind, document.CameraKind] = {
    CameraKind.PINHOLE: "perspective",
    CameraKind.THIN_LENS: "perspective",
    CameraKind.ORTHOGRAPHIC: "orthographic",
    CameraKind.BARE_SENSOR: "bare_sensor",
    CameraKind.LENS_SYSTEM: "lens_system",
}


@dataclass(frozen=True)
class Part:
    """One shape. The u x v of each flat primitive points out of its front."""

    primitives: Primitives
    priority: int  # Of its flat primitives, where they lie in one plane with others.
    normals: FloatArray | None  # As in `Corners`, for a smooth mesh or a sphere with a texture.
    uv: FloatArray | None  # Likewise, for anything else with a texture.


def resolve_parts(scene: Scene, triangles: bool) -> list[Part]:
    parts = []
    for index, primitives in enumerate(primitives_of_each(scene.shapes)):
        shape = scene.shapes[index]
        sides = scene.sides(shape)
        is_textured, is_round = any(map(texture_of, sides)), shape.kind == "sphere"
        if triangles and is_textured and shape.kind in ("sphere", "disc"):
            raise Inexpressible(f"triangles cannot keep the texture of shapes[{index}]")
        corners = shape_corners(shape, primitives, is_textured)
        turned = (np.cross(primitives.u, primitives.v) * primitives.normal).sum(axis=1) < 0
        for values in (primitives.points, corners.normal, corners.uv):
            values[turned] = values[turned][:, [0, 2, 1]]
        is_glass = isinstance(sides[0], materials.Glass)
        part = Part(
            primitives,
            priority=0 if is_round else 1 if any(shape.emission) else -int(is_glass),
            normals=corners.normal if is_round and is_textured else None,
            uv=corners.uv if is_textured and not is_round else None,
        )
        if shape.kind == "mesh" and shape.smooth:
            part = replace(part, normals=_to_the_front(corners.normal, primitives.normal))
        parts.append(as_triangles(part) if triangles else part)
    return parts


def _to_the_front(normals: FloatArray, front: FloatArray) -> FloatArray:
    """A face whose corners have no normal at all gets its own."""
    side = np.sign(np.vecdot(normals.sum(axis=1), front))[:, None, None]
    return np.where(side == 0, front[:, None], side * normals)


def as_triangles(part: Part) -> Part:
    primitives, uv = part.primitives, part.uv
    if (primitives.kind == Kind.TRIANGLE).all():
        return part
    corners = triangulate(primitives)
    if uv is not None:  # They are linear across a flat, as its points are.
        uv = triangulate(replace(primitives, points=np.pad(uv, [(0, 0), (0, 0), (0, 1)])))[..., :2]
    normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    length = np.linalg.norm(normal, axis=1)
    kept = length > 0  # Far from the origin, rounding can flatten a small one.
    count = int(kept.sum())
    normal = normal[kept] / length[kept, None]
    faces = Primitives(np.full(count, Kind.TRIANGLE.value), corners[kept], normal, np.zeros(count))
    return Part(faces, part.priority, None, None if uv is None else uv[kept])


def ray_files(scene: Scene) -> list[tuple[SideFile, int]]:
    """Each ray file in world space, and how many rays it has."""
    placed = [
        place_rays(one, np.zeros(3), STILL_BODY) for one in scene.lights if one.kind == "ray_file"
    ]
    return [(SideFile(".rays", partial(_ray_chunks, one)), one.file.count) for one in placed]


def _ray_chunks(source: RaySource) -> Iterator[bytes]:
    for first in range(0, source.file.count, RAYS_AT_ONCE):
        index = np.arange(first, min(first + RAYS_AT_ONCE, source.file.count))
        rays = source.take(index, 1.0)
        yield np.hstack([rays.origin, rays.direction, rays.power]).astype("<f8").tobytes()


def resolve_document(
    scene: Scene, parts: list[Part], rays: list[tuple[SideFile, int]], pictures: Pictures
) -> document.Resolved:
    places: dict[document.Material, int] = {}
    shapes: list[document.Shape] = []
    primitives: list[document.Primitive] = []
    for shape, part in zip(scene.shapes, parts, strict=True):
        back_name = shape.material if shape.back_material is None else shape.back_material
        front, back = (
            places.setdefault(_material(side, name, pictures), len(places))
            for side, name in zip(scene.sides(shape), (shape.material, back_name), strict=True)
        )
        shapes.append(document.Shape(shape.kind, len(primitives), len(part.primitives)))
        primitives += _primitives(part, (front, back, shape.emission, part.priority))

    view = resolve_view(scene, np.zeros(3))
    skies = [one.radiance for one in scene.lights if isinstance(one, lights.Sky)]
    resolved = document.Resolved(
        format=document.FORMAT,
        version=1,
        film=_film(scene, view),
        camera=_camera(view),
        render=document.Render(**dict(scene.render)),
        sky=vector(np.reshape(skies, (-1, 3)).sum(axis=0)),
        lights=list(_lights(scene, iter(rays), pictures)),
        materials=list(places),
        shapes=shapes,
        primitives=primitives,
    )
    motion, sensor, lens = (
        resolve_motion(scene),
        resolve_sensor(scene, view),
        resolve_lens(view.lens),
    )
    is_detailed = any(details_of(scene))
    if not (is_detailed or motion or sensor or lens or view.kind == CameraKind.BARE_SENSOR):
        return resolved
    return msgspec.structs.replace(
        resolved, version=3 if is_detailed else 2, motion=motion, sensor=sensor, lens=lens
    )


def _finite(distance: float) -> float | None:
    return None if math.isinf(distance) else distance


def _film(scene: Scene, view: View) -> document.Film:
    table = {**dict(scene.film.filter), "radius": view.filter_reach}
    given = {key: value for key, value in scene.film if value is not None}
    return msgspec.convert(given | {"filter": table}, document.Film)


def _camera(view: View) -> document.Camera:
    return document.Camera(
        kind=CAMERA_KINDS[view.kind],
        position=vector(view.position),
        right=vector(view.right),
        up=vector(view.up),
        forward=vector(view.forward),
        picture_width=view.pitch * view.width,
        picture_height=view.pitch * view.height,
        lens_radius=view.lens_radius if view.kind == CameraKind.THIN_LENS else 0.0,
        focus=_finite(view.focus),
        near_clip=view.near,
        far_clip=_finite(view.far),
    )


def _material(material: materials.Material, given: object, pictures: Pictures) -> document.Material:
    table = {key: value for key, value in material if key != "texture"}
    table["name"] = given if isinstance(given, str) else None
    if texture := texture_of(material):
        table["texture"] = pictures.texture(texture)
    resolved: document.Material = msgspec.convert(table, document.Material)
    return resolved


def _primitives(part: Part, surface: Any) -> Iterator[document.Primitive]:
    primitives = part.primitives
    columns = primitives.points, primitives.u, primitives.v, primitives.normal, primitives.radius
    rows = zip(primitives.kind.tolist(), *((one + 0.0).tolist() for one in columns), strict=True)
    material, back, emission, priority = surface
    details: list[Any] = [
        repeat(msgspec.UNSET) if one is None else (one + 0.0).tolist()
        for one in (part.uv, part.normals)
    ]
    for (kind, (a, b, c), u, v, normal, radius), uv, normals in zip(rows, *details, strict=False):
        if kind == Kind.TRIANGLE:
            yield document.Triangle(
                material, back, emission, priority, (a, b, c), normal, uv, normals
            )
        elif kind == Kind.SPHERE:
            yield document.Sphere(
                material, back, emission, priority, a, abs(radius), radius < 0, normals
            )
        else:
            patch = document.Quad if kind == Kind.QUAD else document.Disc
            yield patch(material, back, emission, priority, a, u, v, normal, uv)


def _unit(direction: document.Vector) -> document.Vector:
    return vector(np.divide(direction, np.linalg.norm(direction)))


def _lights(
    scene: Scene, rays: Iterator[tuple[SideFile, int]], pictures: Pictures
) -> Iterator[document.Light]:
    for light in scene.lights:
        match light:
            case lights.Spot():
                way = _unit(light.direction)
                yield document.Spot(light.position, way, light.intensity, *light.angles)
            case lights.Point():
                yield document.Point(light.position, light.intensity)
            case lights.Sun():
                yield document.Sun(_unit(light.direction), light.irradiance)
            case lights.EnvironmentMap():
                _, up, forward = map(vector, light.axes)
                yield document.Environment(pictures.name(light.file), light.scale, up, forward)
            case lights.RayLight():
                file, count = next(rays)
                yield document.RayFile(file.name, count)
