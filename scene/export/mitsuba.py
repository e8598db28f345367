"""A resolved scene as Mitsuba 3 XML."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from ..mitsuba.sensors import CROP_KEYS, is_box_radius
from ..model import MAX_BOUNCES
from . import document as doc
from .outputs import FARTHEST, NEAREST, Inexpressible, SideFile, Translation, numbers

SEEDS = 2**32


def to_mitsuba(scene: doc.Resolved, meshes: dict[int, SideFile]) -> Translation:
    """`meshes` has a PLY file for each shape that `needs_ply`, by its number."""
    if scene.render.seed >= SEEDS:
        raise Inexpressible("a seed of 2^32 or more")
    root = Element("scene", version="3.0.0")
    _add_settings(root, scene.render)
    _add_sensor(root, scene.camera, scene.film)
    ids = [_add_shared_bsdf(root, material) for material in scene.materials]
    for index, shape in enumerate(scene.shapes):
        if primitives := doc.primitives_of(scene, shape):
            if shape.kind in ("sphere", "disc") and _is_textured(primitives[0]):
                raise Inexpressible(f"a texture on a {shape.kind}, as in shapes[{index}]")
            element = _add_geometry(root, primitives, meshes.get(index))
            _add_surface(element, primitives[0], scene.materials, ids)
    _add_lights(root, scene)
    indent(root)
    text = tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"
    return Translation(text, tuple(meshes.values()), tuple(_notes(scene)))


def needs_ply(scene: doc.Resolved, shape: doc.Shape) -> bool:
    """A box that faces inward does too: Mitsuba fails to merge a flipped cube with other shapes."""
    match doc.primitives_of(scene, shape):
        case [doc.Quad() as face, *_] if _is_textured(face):
            return True
        case [doc.Quad() as face, _, _, doc.Quad() as opposite, _, _]:
            return bool(np.subtract(opposite.center, face.center) @ face.normal > 0)
        case [*_, doc.Triangle()]:
            return True
    return False


def _is_textured(primitive: doc.Primitive) -> bool:
    return bool(primitive.axes if isinstance(primitive, doc.Sphere) else primitive.uv)


def _notes(scene: doc.Resolved) -> Iterator[str]:
    if scene.film.filter.radius > 0.5 and not scene.film.sample_border:
        yield (
            "Mitsuba drops the part of a filter that lies beyond the frame, where twinlens folds "
            "it in, so the outermost pixels differ; with film.sample_border = true they agree"
        )
    if scene.render.method == "light" and (any(scene.sky) or _environments(scene)):
        yield "Mitsuba 3.9's ptracer shows surfaces under a sky too dark; its path tracer does not"
    if any(isinstance(one, doc.Triangle) and one.normals for one in scene.primitives):
        yield (
            "Mitsuba follows light that a smooth normal sends through its face, and lets a lamp "
            "emit by such normals, so a coarse mesh differs; with smooth = false they agree"
        )


def _plugin(parent: Element, tag: str, kind: str, **properties: object) -> Element:
    """A tuple among the properties is a colour."""
    plugin = SubElement(parent, tag, type=kind)
    for name, value in properties.items():
        match value:
            case bool():
                _property(plugin, "boolean", name, str(value).lower())
            case doc.Checker() | doc.Image():
                _add_texture(plugin, value).set("name", name)
            case tuple():
                _property(plugin, "rgb", name, numbers(value))
            case float():
                _property(plugin, "float", name, numbers(value))
            case _:
                _property(plugin, "integer" if isinstance(value, int) else "string", name, value)
    return plugin


def _add_texture(parent: Element, texture: doc.Texture) -> Element:
    (scale_u, scale_v), (offset_u, offset_v) = texture.scale, texture.offset
    if isinstance(texture, doc.Checker):
        colors = {"color0": texture.color0, "color1": texture.color1}
        plugin = _plugin(parent, "texture", "checkerboard", **colors)
    else:
        lookup = {"filename": texture.file, "filter_type": texture.interpolation}
        plugin = _plugin(parent, "texture", "bitmap", **lookup)
        scale_v, offset_v = -scale_v, 1 - offset_v  # Its v runs down the picture.
    _place(plugin, np.diag([scale_u, scale_v, 1]), [offset_u, offset_v, 0], "to_uv")
    return plugin


def _property(plugin: Element, tag: str, name: str, value: object) -> None:
    SubElement(plugin, tag, name=name, value=str(value))


def _place(plugin: Element, axes: ArrayLike, origin: ArrayLike, name: str = "to_world") -> None:
    """`axes` has a row for each of the plugin's own x, y and z."""
    matrix = np.eye(4)
    matrix[:3] = np.vstack([axes, origin]).T
    SubElement(SubElement(plugin, "transform", name=name), "matrix", value=numbers(matrix))


def _add_settings(root: Element, render: doc.Render) -> None:
    _property(root, "default", "spp", render.spp)
    _property(root, "default", "seed", render.seed)
    if render.method == "auto":  # Mitsuba has no use for these two, but our own reader has.
        _property(root, "default", "twinlens_method", render.method)
    if render.photons:
        _property(root, "default", "twinlens_photons", render.photons)
    _plugin(
        root,
        "integrator",
        "ptracer" if render.method == "light" else "path",
        max_depth=render.max_bounces + 1,  # Segments.
        rr_depth=min(render.roulette_after, MAX_BOUNCES + 1),
    )


def _add_sensor(root: Element, camera: doc.Camera, film: doc.Film) -> None:
    axes = np.array([np.negative(camera.right), camera.up, camera.forward])  # Its +x is the left.
    clip = {"near_clip": camera.near_clip or NEAREST, "far_clip": camera.far_clip or FARTHEST}
    view = {"fov": 2 * math.degrees(math.atan(camera.picture_height / 2)), "fov_axis": "y"}
    if camera.kind == "orthographic":
        sensor = _plugin(root, "sensor", "orthographic", **clip)
        axes[:2] *= camera.picture_width / 2
    elif camera.lens_radius > 0:
        lens = {"aperture_radius": camera.lens_radius, "focus_distance": camera.focus or FARTHEST}
        sensor = _plugin(root, "sensor", "thinlens", **view, **lens, **clip)
    else:
        sensor = _plugin(root, "sensor", "perspective", **view, **clip)
    _place(sensor, axes, camera.position)

    sampler = _plugin(sensor, "sampler", "independent")
    _property(sampler, "integer", "sample_count", "$spp")
    _property(sampler, "integer", "seed", "$seed")
    size = {"width": film.width, "height": film.height, "sample_border": film.sample_border}
    if film.crop:
        size |= dict(zip(CROP_KEYS, film.crop, strict=True))
    hdrfilm = _plugin(sensor, "film", "hdrfilm", **size, component_format="float32")
    # Mitsuba takes any filter of radius 0.5 for a box. The next float32 it takes as it is.
    gain = 1 + 2.0**-23 if is_box_radius(film.filter.radius) else 1.0
    match film.filter:
        case doc.BoxFilter():
            _plugin(hdrfilm, "rfilter", "box")
        case doc.TentFilter(radius):
            _plugin(hdrfilm, "rfilter", "tent", radius=gain * radius)
        case doc.GaussianFilter(_, stddev):
            _plugin(hdrfilm, "rfilter", "gaussian", stddev=gain * stddev)


def _add_bsdf(parent: Element, material: doc.Material) -> Element:
    match material:
        case doc.Matte():
            return _plugin(
                parent, "bsdf", "diffuse", reflectance=material.texture or material.color
            )
        case doc.Mirror():
            return _plugin(
                parent, "bsdf", "conductor", material="none", specular_reflectance=material.color
            )
        case doc.Metal():
            index = {"eta": material.eta, "k": material.k, "specular_reflectance": material.color}
            return _plugin(parent, "bsdf", "roughconductor", **_facets(material), **index)
    coat = {"int_ior": material.ior, "ext_ior": 1.0, "specular_reflectance": material.reflectance}
    if isinstance(material, doc.Plastic):
        base = {"diffuse_reflectance": material.texture or material.color}
        return _plugin(parent, "bsdf", "plastic", **coat, **base, nonlinear=material.nonlinear)
    coat["specular_transmittance"] = material.transmittance
    if isinstance(material, doc.RoughGlass):
        return _plugin(parent, "bsdf", "roughdielectric", **coat, **_facets(material))
    return _plugin(parent, "bsdf", "dielectric", **coat)


def _facets(material: doc.Metal | doc.RoughGlass) -> dict[str, object]:
    return {"distribution": material.distribution, "alpha": material.roughness}


def _add_shared_bsdf(root: Element, material: doc.Material) -> str | None:
    """Its id. A material whose name cannot be one is written out in each shape instead."""
    name = material.name
    if not (name and name.isprintable()):
        return None
    escaped = name.replace("$", r"\$")
    _add_bsdf(root, material).set("id", escaped)
    return escaped


def _add_surface(
    shape: Element, primitive: doc.Primitive, materials: list[doc.Material], ids: list[str | None]
) -> None:
    if isinstance(materials[primitive.material], doc.Glass | doc.RoughGlass):
        holder, sides = shape, [primitive.material]
    else:
        holder = _plugin(shape, "bsdf", "twosided")
        sides = list(dict.fromkeys([primitive.material, primitive.back_material]))
    for side in sides:
        if name := ids[side]:
            SubElement(holder, "ref", id=name)
        else:
            _add_bsdf(holder, materials[side])
    if any(primitive.emission):
        _plugin(shape, "emitter", "area", radiance=primitive.emission)


def _add_geometry(root: Element, primitives: list[doc.Primitive], mesh: SideFile | None) -> Element:
    """No matrix mirrors, since each of Mitsuba's shapes turns its front another way under one."""
    first = primitives[0]
    if mesh:
        is_smooth = isinstance(first, doc.Triangle) and first.normals
        return _plugin(root, "shape", "ply", filename=mesh.name, face_normals=not is_smooth)
    if isinstance(first, doc.Sphere):
        shape = _plugin(root, "shape", "sphere", radius=first.radius, flip_normals=first.inward)
        _property(shape, "point", "center", numbers(first.center))
        return shape
    assert not isinstance(first, doc.Triangle)
    if len(primitives) == 1:
        shape = _plugin(root, "shape", "disk" if isinstance(first, doc.Disc) else "rectangle")
        depth = np.sqrt(np.linalg.norm(np.cross(first.u, first.v)))
        _place(shape, [first.u, first.v, depth * np.array(first.normal)], first.center)
        return shape
    # A box. Its faces stand in the order -x, -y, -z, +x, +y, +z.
    centres = np.array([face.center for face in primitives if isinstance(face, doc.Quad)])
    axes = (centres[3:] - centres[:3]) / 2
    shape = _plugin(root, "shape", "cube")
    _place(shape, axes * np.sign(np.linalg.det(axes)), centres.mean(axis=0))
    return shape


def _environments(scene: doc.Resolved) -> list[doc.Environment]:
    return [light for light in scene.lights if isinstance(light, doc.Environment)]


def _add_lights(root: Element, scene: doc.Resolved) -> None:
    if any(scene.sky):
        if _environments(scene):
            raise Inexpressible("a sky together with an environment")
        _plugin(root, "emitter", "constant", radiance=scene.sky)
    for light in scene.lights:
        if isinstance(light, doc.Point):
            emitter = _plugin(root, "emitter", "point", intensity=light.intensity)
            _property(emitter, "point", "position", numbers(light.position))
        elif isinstance(light, doc.Sun):
            emitter = _plugin(root, "emitter", "directional", irradiance=light.irradiance)
            _property(emitter, "vector", "direction", numbers(light.direction))
        elif isinstance(light, doc.Spot):
            cone = {"beam_width": light.beam_angle, "cutoff_angle": light.cutoff_angle}
            emitter = _plugin(root, "emitter", "spot", intensity=light.intensity, **cone)
            side = np.linalg.svd([light.direction])[2][1]
            axes = [side, np.cross(light.direction, side), light.direction]
            _place(emitter, np.array(axes), light.position)
        elif isinstance(light, doc.Environment):
            emitter = _plugin(root, "emitter", "envmap", filename=light.file, scale=light.scale)
            axes = [np.cross(light.up, light.forward), light.up, light.forward]
            _place(emitter, np.array(axes), np.zeros(3))
