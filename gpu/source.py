"""The kernel's whole source: shared constants and structs, then the .cl files."""

from importlib.resources import files

from ..scene import beams, bodies, cameras, finishes, flights, lenses, records, slots, view, world
from ..scene.primitives import Kind
from . import layout
from .tree import kept_first

KERNEL_FILES = (
    "lanes",
    "vectors",
    "world",
    "streams",
    "sampling",
    "motion",
    "lens",
    "camera",
    "shapes",
    "tree",
    "shading",
    "geometry",
    "materials",
    "microfacets",
    "finishes",
    "beams",
    "lights",
    "walk",
    "photons",
    "path",
    "emission",
    "splats",
    "light_path",
    "film",
    "packs",
)
ENUMS = (
    ("PATH", slots.PathKind),
    ("SLOT", slots.CameraSlot),
    ("SLOT", slots.EmissionSlot),
    ("SLOT", slots.BounceSlot),
    ("EVENT", records.Event),
    ("PHOTON", layout.PhotonColumn),
    ("KIND", Kind),
    ("CAMERA", view.CameraKind),
    ("FILTER", view.FilterKind),
    ("MATERIAL", world.MaterialKind),
)
CONSTANTS = (
    (slots, ("SLOTS_PER_BLOCK", "SLOTS_PER_STAGE", "UNIFORM_BITS")),
    (records, ("EVENT_BITS", "HASH_PRIME")),
    (bodies, ("STILL_BODY", "LEVEL")),
    (beams, ("ALL_ROUND", "LEAST_SINE", "HALF_STEP")),
    (layout, ("SKY_HEADER",)),
    (cameras, ("GAUSSIAN_REACH",)),
    (lenses, ("BEYOND_PUPIL", "LEAST_COSINE", "PUPIL_RINGS")),
    (world, ("SKY_PRIMITIVE", "MAX_SURVIVAL", "FAINTEST", "TOUCHING")),
    (world, ("NO_TEXTURE", "SHORTEST_NORMAL")),
    (finishes, ("STEEPEST_FACET",)),
    (flights, ("MIX_SALT", "MIX_FIRST", "MIX_SECOND", "MAX_BEND", "FLATNESS")),
    (layout, ("TREE_LEVELS", "SPLAT_LIMBS", "SPLAT_POINT", "SPLAT_WORDS")),
    (layout, ("CELL_STRIDE_Y", "CELL_STRIDE_Z")),
)


def _literal(value: float) -> str:
    if isinstance(value, float):
        return f"{value!r}f"
    return f"{value}u" if value >= 2**31 else f"{value}"


def kernel_source() -> str:
    """OpenCL C 1.2 for any lane width. The build defines LANES, and any flags of world.cl."""
    values = {name: getattr(module, name) for module, names in CONSTANTS for name in names}
    values |= {f"{prefix}_{one.name}": one.value for prefix, enum in ENUMS for one in enum}
    parts = [f"#define {name} {_literal(value)}" for name, value in values.items()]
    parts.append(layout.declarations())
    parts.append(f"__constant uint KEPT_FIRST[] = {{{', '.join(map(str, kept_first()))}}};")
    for name in KERNEL_FILES:
        text = files(__package__).joinpath("kernels", f"{name}.cl").read_text(encoding="utf-8")
        parts.append(f'#line 1 "{name}.cl"\n{text}')
    return "\n".join(parts)
