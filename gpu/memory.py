"""Whether a world fits on a device."""

from ..scene.flights import splat_layers
from ..scene.primitives import Kind
from ..scene.world import World
from . import layout
from .devices import Device, DeviceError
from .tree import WIDTH


def refuse_beyond_memory(device: Device, world: World) -> None:
    """Go by the least that the large tables can take, since packing them takes long."""
    count, triangles = len(world.primitives), int((world.primitives.kind == Kind.TRIANGLE).sum())
    sky = world.environment.density.size if world.environment else 0
    sizes = {
        "film for splats": len(splat_layers(world)) * world.view.pixels * layout.SPLAT_WORDS * 4,
        "table of shapes": count * layout.PRIMITIVE.itemsize,
        "tree of triangles": triangles // WIDTH * layout.LEAF.itemsize,
        "table of normals": (world.corners is not None) * count * layout.CORNER.itemsize,
        "table of textures": sum(one.texels.size // 3 for one in world.grids)
        * layout.TEXEL.itemsize,
        "environment map": sky * layout.SKY_ROW.itemsize,
    }
    for name, size in sizes.items():
        refuse_beyond(device, device.handle.max_mem_alloc_size, size, f"the {name}")
    refuse_beyond(device, device.handle.global_mem_size, sum(sizes.values()), "the whole scene")


def refuse_beyond(device: Device, limit: int, size: int, what: str) -> None:
    if size > limit:
        raise DeviceError(
            f"{what} needs {-(-size // 2**20):,} MiB, and {device.name} allows it "
            f"{limit // 2**20:,} MiB; make it smaller, or try another --device"
        )
