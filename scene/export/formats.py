"""One scene, resolved once, in any format and under any seed."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from ..arrays import FloatArray
from ..documents import change
from ..model import Scene
from ..primitives import Primitives
from . import document as doc
from .details import Pictures, details_of
from .mitsuba import needs_ply, to_mitsuba
from .outputs import Inexpressible, SideFile, Translation
from .overlaps import clipping_plane, flush_shapes
from .pbrt import needs_mesh, to_pbrt
from .ply import ply_file
from .resolving import as_triangles, ray_files, resolve_document, resolve_parts
from .tessellation import DISC_ERROR, SPHERE_ERROR, SPHERE_NORMAL_ERROR, triangulate

SUFFIXES = {".json": "json", ".xml": "mitsuba", ".pbrt": "pbrt"}
TITLES = {"mitsuba": "Mitsuba XML", "pbrt": "pbrt-v4"}


class Exporter:
    """Holds all that does not depend on the seed or the sample count."""

    def __init__(self, scene: Scene, *, triangles: bool = False) -> None:
        self.scene, self.triangles = scene, triangles
        self._parts = resolve_parts(scene, triangles)
        rays = ray_files(scene)
        pictures = Pictures(scene)
        self._resolved = resolve_document(scene, self._parts, rays, pictures)
        self._files = (*(file for file, _ in rays), *pictures.files.values())

    def document(self, *, spp: int | None = None, seed: int | None = None) -> dict[str, Any]:
        """What the JSON file holds, as new dicts, lists and numbers."""
        return dict(msgspec.json.decode(msgspec.json.encode(self._with(spp, seed))))

    def translate(
        self, format: str, *, spp: int | None = None, seed: int | None = None
    ) -> Translation:
        """The scene as "json", "mitsuba" or "pbrt". Nothing is written.

        Raises:
            Inexpressible: With one line that names what the format cannot say.
        """
        scene = self._with(spp, seed)
        if format == "json":
            return Translation(doc.to_json(scene), self._files, tuple(self._faceting()))
        title = TITLES[format]
        try:
            self._refuse(format)
            if format == "mitsuba":
                result = to_mitsuba(scene, self._ply_files)
            else:
                result = to_pbrt(scene, self._pbrt_meshes())
        except Inexpressible as error:
            raise Inexpressible(f"{title} cannot express {error}") from None
        notes = (*self._faceting(), *self._caustics(), *result.notes)
        return Translation(result.content, (*result.side_files, *self._files), notes)

    def _with(self, spp: int | None, seed: int | None) -> doc.Resolved:
        given = {"render.spp": spp, "render.seed": seed}
        settings = self.scene.model_copy(update={"shapes": (), "lights": ()})  # Quick to validate.
        render = change(settings, {k: v for k, v in given.items() if v is not None}).render
        return msgspec.structs.replace(self._resolved, render=doc.Render(**dict(render)))

    def _refuse(self, format: str) -> None:
        """What neither Mitsuba nor pbrt has, and what takes a look at the geometry."""
        camera, motion = self._resolved.camera, self._resolved.motion
        if camera.kind not in ("perspective", "orthographic"):
            raise Inexpressible(f'a camera of kind "{camera.kind}"')
        if self._resolved.sensor:
            raise Inexpressible("the [sensor] table")
        if motion and motion.readout:
            raise Inexpressible("a rolling shutter, as camera.readout gives")
        if motion and format == "mitsuba":
            raise Inexpressible("motion; camera.shutter = 0 gives the scene at time 0")
        for index, light in enumerate(self.scene.lights):
            if light.kind == "ray_file":
                raise Inexpressible(f"a ray file, as in lights[{index}]")
        if format == "pbrt" and (detail := next(details_of(self.scene), None)):
            raise Inexpressible(detail)
        if self.scene.render.method == "light" and camera.kind == "orthographic":
            raise Inexpressible('method = "light" with an orthographic camera')
        if self._flush:
            first, second = self._flush
            raise Inexpressible(
                f"which of two surfaces in one plane a ray meets, as with shapes[{first}] and "
                f"shapes[{second}]; move them apart"
            )
        if format == "pbrt" and self._parts:
            primitives = Primitives.concatenate([part.primitives for part in self._parts])
            if plane := clipping_plane(primitives, camera):
                raise Inexpressible(f"a {plane} that may hide a surface")

    @cached_property
    def _flush(self) -> tuple[int, int] | None:
        return flush_shapes(self._parts, self._resolved.camera)

    def _pbrt_meshes(self) -> dict[int, FloatArray]:
        return {
            index: triangulate(self._parts[index].primitives)
            for index, shape in enumerate(self._resolved.shapes)
            if needs_mesh(self._resolved, shape)
        }

    @cached_property
    def _ply_files(self) -> dict[int, SideFile]:
        files = {}
        for index, shape in enumerate(self._resolved.shapes):
            if needs_ply(self._resolved, shape):
                part = as_triangles(self._parts[index])
                files[index] = ply_file(part.primitives.points, part.normals, part.uv)
        return files

    def _faceting(self) -> Iterator[str]:
        kinds = {shape.kind for shape in self.scene.shapes} if self.triangles else set()
        if "sphere" in kinds:
            yield (
                f"as triangles, a sphere is off by up to {SPHERE_ERROR:.2%} of its radius, and "
                f"its normals by {SPHERE_NORMAL_ERROR} degrees, which mirrors and glass show"
            )
        if "disc" in kinds:
            yield f"as triangles, a disc's rim is off by up to {DISC_ERROR:.3%} of its radius"

    def _caustics(self) -> Iterator[str]:
        scene = self._resolved
        kinds = {type(material) for material in scene.materials}
        is_lit = any(isinstance(one, doc.Matte) and any(one.color) for one in scene.materials)
        is_lit |= bool(kinds & {doc.Metal, doc.RoughGlass, doc.Plastic})
        has_points = any(not isinstance(one, doc.Environment) for one in scene.lights)
        is_wanted = scene.render.method == "auto" and scene.render.max_bounces > 1
        if is_wanted and has_points and is_lit and kinds & {doc.Mirror, doc.Glass, doc.Plastic}:
            yield "the file asks for path tracing, which misses the caustics of points and suns"
