"""The kernel's whole source: shared constants and structs, then the .cl files."""

from importlib.resources import files

from ..scene import cameras, records, slots, world
from ..scene.primitives import Kind
from . import layout

KERNEL_FILES = (
    "lanes",
    "vectors",
    "streams",
    "sampling",
    "world",
    "camera",
    "shapes",
    "tree",
    "geometry",
    "materials",
    "lights",
    "path",
    "film",
)
ENUMS = (
    ("PATH", slots.PathKind),
    ("SLOT", slots.CameraSlot),
    ("SLOT", slots.BounceSlot),
    ("EVENT", records.Event),
    ("KIND", Kind),
    ("CAMERA", world.CameraKind),
    ("FILTER", world.FilterKind),
    ("MATERIAL", world.MaterialKind),
)
CONSTANTS = (
    (slots, ("SLOTS_PER_BLOCK", "SLOTS_PER_STAGE", "UNIFORM_BITS")),
    (records, ("EVENT_BITS", "HASH_PRIME")),
    (cameras, ("GAUSSIAN_REACH",)),
    (world, ("SKY_PRIMITIVE", "MAX_SURVIVAL", "FAINTEST", "TOUCHING")),
    (layout, ("STACK_SIZE",)),
)


def kernel_source() -> str:
    """OpenCL C 1.2 for any lane width. The build defines LANES."""
    values = {name: getattr(module, name) for module, names in CONSTANTS for name in names}
    values |= {f"{prefix}_{one.name}": one.value for prefix, enum in ENUMS for one in enum}
    parts = [
        f"#define {name} {value!r}{'f' if isinstance(value, float) else ''}"
        for name, value in values.items()
    ]
    parts.append(layout.declarations())
    for name in KERNEL_FILES:
        text = files(__package__).joinpath("kernels", f"{name}.cl").read_text(encoding="utf-8")
        parts.append(f'#line 1 "{name}.cl"\n{text}')
    return "\n".join(parts)
