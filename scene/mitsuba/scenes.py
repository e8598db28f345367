"""A whole Mitsuba scene, and its integrator."""

import re
from collections.abc import Mapping
from pathlib import Path

from ..documents import Document
from ..errors import SceneError
from ..model import MAX_BOUNCES
from .bsdfs import translate_bsdf
from .emitters import translate_light
from .parser import Parsed, parse
from .plugins import Plugin
from .sensors import translate_sensor
from .shapes import translate_shapes
from .textures import Library, translate_texture


def read_mitsuba(path: Path, defines: Mapping[str, str]) -> Document:
    """Translate a Mitsuba 3 XML file to the tables of our TOML format.

    Args:
        path: The scene file.
        defines: Values for its $parameters, in place of its defaults.

    Raises:
        SceneError: With one line that names what cannot be rendered as Mitsuba would.
    """
    return _translate(parse(path, defines))


def _translate(parsed: Parsed) -> Document:
    scene, library = parsed.scene, Library(parsed.folders)
    if len(set(scene.children)) < len(scene.children):
        scene.refuse("a <ref> adds a plugin that the scene already holds")
    integrator = scene.only("integrator")
    render = _integrator(integrator) if integrator else {}
    views = [translate_sensor(sensor) for sensor in scene.nested("sensor")]
    if not views:
        raise SceneError("the scene has no <sensor>")

    shapes = translate_shapes(scene.nested("shape"), library)
    for bsdf in scene.nested("bsdf"):
        translate_bsdf(bsdf, library)
    for texture in scene.nested("texture"):
        translate_texture(texture, library, flips_v=False)
    # An area emitter shines only from the shape that refers to it.
    lights = [
        translate_light(one, library) for one in scene.nested("emitter") if one.type != "area"
    ]
    if sum(light["kind"] in ("sky", "environment") for light in lights) > 1:
        scene.refuse('holds more than one emitter "constant" or "envmap"')
    for tag in ("film", "rfilter", "sampler"):  # These too act only where they are referred to.
        scene.nested(tag)
    scene.refuse_unread()

    view = views[0]  # The one that Mitsuba renders.
    view["render"] |= render | _own_settings(parsed.parameters, render)
    return {**view, "materials": library.materials, "shapes": shapes, "lights": lights}


def _own_settings(parameters: Mapping[str, str], render: Document) -> Document:
    """The keys of `render` that Mitsuba lacks, which an export keeps in parameters."""
    settings: Document = {}
    if parameters.get("twinlens_method") == "auto" and render.get("method") == "path":
        settings["method"] = "auto"
    if photons := parameters.get("twinlens_photons"):
        settings["photons"] = int(photons) if re.fullmatch("[0-9]{1,19}", photons) else photons
    return settings


def _integrator(integrator: Plugin) -> Document:
    """Its keys of `render`."""
    integrator = _unwrapped(integrator)
    integrator.require_type("path", "ptracer", "direct", "volpath")  # Any medium is refused.
    if integrator.boolean("hide_emitters"):
        integrator.refuse('"hide_emitters" = true is not supported')
    integrator.ignore("timeout", "samples_per_pass", "block_size")
    render = _direct(integrator) if integrator.type == "direct" else _path(integrator)
    integrator.refuse_unread()
    return render | {"method": "light" if integrator.type == "ptracer" else "path"}


def _unwrapped(integrator: Plugin) -> Plugin:
    """A wrapper adds channels to the picture of the first integrator that it holds."""
    seen = set()
    while integrator.type in ("moment", "aov") and integrator not in seen:
        seen.add(integrator)
        if not (nested := integrator.nested("integrator")):
            integrator.refuse("holds no integrator, so it has no picture")
        integrator.ignore("aovs", "timeout", "samples_per_pass", "block_size")
        integrator.refuse_unread()
        integrator = nested[0]
    return integrator


def _path(integrator: Plugin) -> Document:
    """Mitsuba's depth counts a path's segments, which are one more than its scatterings."""
    depth = integrator.integer("max_depth", -1, least=-1)
    if depth == 0:
        integrator.refuse('"max_depth" = 0 shows nothing; 1 shows the lamps, and -1 is no limit')
    return {
        "max_bounces": MAX_BOUNCES if depth == -1 else min(depth - 1, MAX_BOUNCES),
        "roulette_after": integrator.integer("rr_depth", 5, least=1),
    }


def _direct(integrator: Plugin) -> Document:
    for name in ("emitter_samples", "bsdf_samples"):
        integrator.refuse_both("shading_samples", name)
    # With no samples of one kind, Mitsuba misses point lights or what mirrors show.
    for name in ("shading_samples", "emitter_samples", "bsdf_samples"):
        integrator.integer(name, 1, least=1)
    return {"max_bounces": 1}
