"""What a picture lacks of its scene's light."""

from collections.abc import Iterator

import numpy as np

from ..scene.primitives import Kind
from ..scene.world import SPECULAR, MaterialKind, World

REMEDY = 'method = "auto" finds it'


def missing_light(world: World) -> Iterator[str]:
    method, is_specular = world.settings.method, world.has(*SPECULAR)
    has_delta_lamp = np.isin(world.primitives.kind[world.lamps], (Kind.POINT, Kind.SUN)).any()
    if method == "path" and has_delta_lamp and is_specular and world.has(MaterialKind.MATTE):
        yield f"path tracing misses the caustics of point lamps and suns; {REMEDY}"
    if method == "path" and world.ray_sources:
        yield f"path tracing misses the light of ray files; {REMEDY}"
    if method == "light" and is_specular:
        yield f"light tracing misses what is seen in mirrors or through glass; {REMEDY}"
    for source in world.ray_sources:
        yield from (f"{source.file.path}: {note}" for note in source.file.notes)
