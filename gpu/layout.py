"""The structs that host and kernel share, each defined once.

Every field is made of 4-byte words, so no compiler pads them. The kernel gathers four words at a
time, which is why some fields must stay neighbours.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from ..scene.lenses import MAX_SURFACES, PUPIL_RINGS

TREE_LEVELS = 40  # The most that one ray can go down.

# Splats are summed as whole numbers of five words, in units of 2^-80. A pixel is one cache line.
SPLAT_LIMBS, SPLAT_POINT, SPLAT_WORDS = 5, 80, 16


class PhotonColumn(IntEnum):
    X = 0
    NORMAL_X = 3
    BOUNCES = 6
    NUMBER = 7  # That the pick goes by; a uint.
    PEAK = 8  # The irradiance that it gives right where it lies, summed over the channels.
    RED = 9  # Each channel's share of that.
    ARRIVAL_X = 12  # Only a directed map has these three.
    COUNT = 15


# Modulo 64 these are 3 and 9, so the nine runs of three cells round a point never overlap.
CELL_STRIDE_Y, CELL_STRIDE_Z = 0x9E3779C3, 0x85EBCA49

FLOAT, INT, UINT = np.float32, np.int32, np.uint32
VECTOR = (FLOAT, (3,))
C_NAMES = {"f": "float", "i": "int", "u": "uint"}

STRUCTS: dict[str, np.dtype[np.void]] = {}


def _struct(name: str, /, **fields: Any) -> np.dtype[np.void]:
    STRUCTS[name] = np.dtype(list(fields.items()))
    return STRUCTS[name]


SETTINGS = _struct(
    "Settings",
    bounds=(FLOAT, (2, 3)),
    roulette_after=INT,
    lamp_count=INT,
    emitter_count=INT,
    sphere_count=INT,
    body_count=INT,
    lamp_body=INT,  # That of all the lamps, or -1 if they differ.
    camera_body=INT,
    has_corners=INT,
    shutter=FLOAT,
    row_delay=FLOAT,  # From the opening of one row to that of the next [s].
)
BODY = _struct(  # A row of `Bodies`, and where its primitives lie in the other tables.
    "Body",
    pivot=VECTOR,
    rate=FLOAT,
    velocity=VECTOR,
    is_solid=INT,  # Whether rays can meet any of it.
    axis=VECTOR,
    root=INT,  # Of its tree; -1 for none.
    first_sphere=INT,
    sphere_count=INT,
    first_flat=INT,
    quad_count=INT,
    wall_count=INT,  # The first quads are walls: no shadow ray can cross them.
    disc_count=INT,
    first_box=INT,
    box_count=INT,
)
VIEW = _struct(
    "View",
    kind=INT,
    width=INT,
    height=INT,
    filter_kind=INT,
    filter_size=FLOAT,
    filter_reach=FLOAT,
    filter_taps=INT,  # Pixels along one axis whose filters can reach a point.
    sample_border=INT,
    position=VECTOR,
    right=VECTOR,
    up=VECTOR,
    forward=VECTOR,
    pitch=FLOAT,
    lens_radius=FLOAT,
    focus=FLOAT,
    near=FLOAT,
    far=FLOAT,
)
LENS = _struct(  # The fields of `Lens`, and its count of surfaces.
    "Lens",
    rings=(FLOAT, (PUPIL_RINGS, 4)),
    outward=(FLOAT, (MAX_SURFACES, 4)),
    inward=(FLOAT, (MAX_SURFACES, 4)),
    count=INT,
    front_depth=FLOAT,
    sensor_distance=FLOAT,
    image_distance=FLOAT,
    rings_per_metre=FLOAT,
    exit_limit=FLOAT,
    entrance_depth=FLOAT,
    entrance_radius=FLOAT,
    entrance_limit=FLOAT,
    solid_angle=FLOAT,
)

# A surface is a plane's normal and level, or a sphere's centre and signed radius. For a point light
# it is the position, and for the sun the direction of travel.
SURFACE = (FLOAT, (4,))

# A density is the chance that light sampling picks the primitive: over its area [1/m^2] where a
# point of it is then chosen by area.
PRIMITIVE = _struct(
    "Primitive",
    surface=SURFACE,
    kind=INT,
    front_side=INT,
    handicap=FLOAT,
    density=FLOAT,
    pole=VECTOR,  # A sphere's point nearest the origin.
    body=INT,
)
SIDE = _struct(
    "Side",
    reflectance=VECTOR,
    kind=INT,
    transmittance=VECTOR,
    ior=FLOAT,
    emission=VECTOR,
    by_photons=INT,
    eta=VECTOR,  # From here on, the fields of `Finishes` and the texture.
    roughness=FLOAT,
    k=VECTOR,
    is_beckmann=INT,
    texture=INT,
    trapped=FLOAT,
    nonlinear=INT,
    unused=INT,
)
CORNER = _struct(  # At a point, a = to_a . (point - anchor), and b likewise.
    "Corner",
    anchor=VECTOR,
    u=FLOAT,
    to_a=VECTOR,
    u_per_a=FLOAT,
    to_b=VECTOR,
    u_per_b=FLOAT,
    normal=VECTOR,  # With the next two vectors, a sphere's own axes.
    v=FLOAT,
    normal_per_a=VECTOR,
    v_per_a=FLOAT,
    normal_per_b=VECTOR,
    v_per_b=FLOAT,
)
GRID = _struct(
    "Grid",
    scale=(FLOAT, (2,)),
    offset=(FLOAT, (2,)),
    first_texel=INT,
    width=INT,
    height=INT,
    blends=INT,
)
TEXEL = _struct("Texel", colour=VECTOR, unused=FLOAT)
LAMP = _struct(
    "Lamp",
    anchor=VECTOR,
    density=FLOAT,
    u=VECTOR,
    chance_before=FLOAT,
    v=VECTOR,
    primitive=INT,
    surface=SURFACE,
    emission=VECTOR,
    kind=INT,
    axis=(FLOAT, (4,)),  # Of a spot. The fourth word is unused.
    angles=(FLOAT, (4,)),  # Its beam and its cutoff [rad].
)
SKY_HEADER = 3  # Rows of the environment's table that hold its axes and its size.
SKY_ROW = _struct("SkyRow", value=(FLOAT, (4,)), edges=(FLOAT, (4,)))
SPHERE = _struct("Sphere", centre=VECTOR, radius=FLOAT, pole=VECTOR, primitive=INT)
FLAT = (
    _struct(  # A point p of the plane has the coordinate a = to_a . p - anchor_a, and b likewise.
        "Flat",
        normal=VECTOR,
        level=FLOAT,
        to_a=VECTOR,
        anchor_a=FLOAT,
        to_b=VECTOR,
        anchor_b=FLOAT,
        primitive=INT,
        handicap=FLOAT,
    )
)
BOX = _struct("Box", normal=(FLOAT, (3, 3)), low=VECTOR, high=VECTOR, primitive=INT, handicap=FLOAT)
NODE = _struct(
    "Node",
    bounds=(FLOAT, (3, 16)),  # For each axis, eight low bounds and then eight high ones.
    child=(INT, (8,)),
    order=(UINT, (8,)),  # For each octant of directions, the children from far to near.
)
LEAF = _struct(
    "Leaf",
    corners=(FLOAT, (3, 24)),  # For each corner, eight x, eight y and eight z.
    planes=(FLOAT, (32,)),  # Likewise, the four numbers of each triangle's surface.
    handicap=(FLOAT, (8,)),
    primitive=(INT, (8,)),
    unused=(INT, (8,)),
)

ORDERS = _struct(  # The plain fields of a `Flight`.
    "Orders",
    seed=(UINT, (2,)),
    kind=UINT,
    count=FLOAT,
    max_bounces=INT,
    stores=INT,
    weight=FLOAT,
    aim_count=INT,
    map_count=INT,
    photon_rows=INT,
    has_arrivals=INT,
    has_moment=INT,
    time=FLOAT,
    shut_rows=(INT, (2,)),
)
AIM = _struct("Aim", sphere=SURFACE, chance=FLOAT, chance_before=FLOAT, unused=(FLOAT, (2,)))
FILE_RAY = _struct(
    "FileRay",
    origin=VECTOR,
    body=INT,
    direction=VECTOR,
    gap=FLOAT,
    power=VECTOR,
    unused=FLOAT,
)
MAP = _struct(
    "Map",
    radius=FLOAT,
    cells_per_metre=FLOAT,
    first_cell=INT,
    cell_mask=UINT,
    serves_first=INT,
    serves_later=INT,
)

LAUNCH = _struct("Launch", task_count=INT, tasks_per_claim=INT, claimed=UINT, logging=INT)
TASK = _struct("Task", pixel=UINT, first_sample=UINT, samples=UINT, first_state=INT, states=INT)
RESULT = _struct("Result", radiance=VECTOR, extra=VECTOR, event_hash=UINT, steps=INT)
SPOT = _struct("Spot", position=VECTOR, normal=VECTOR, arrival=VECTOR)
STATE = _struct(  # The fields of `Paths`.
    "State",
    origin=VECTOR,
    direction=VECTOR,
    reach=FLOAT,
    throughput=VECTOR,
    pdf_solid_angle=FLOAT,
    roulette_scale=FLOAT,
    radiance=VECTOR,
    extra=VECTOR,
    landing=(FLOAT, (2,)),
    crossing=(FLOAT, (2,)),
    time=FLOAT,
    shut_rows=(INT, (2,)),
    bounces=INT,
    event=INT,
)

Table = np.ndarray[Any, np.dtype[np.void]]


def table(struct: np.dtype[np.void], rows: int, /, **columns: Any) -> Table:
    """Rows of a struct from its columns. This is where float64 is rounded. The rest is 0."""
    filled = np.zeros(rows, struct)
    for name, column in columns.items():
        filled[name] = column
    return filled


def declarations() -> str:
    """The structs in OpenCL C."""
    lines = []
    for name, struct in STRUCTS.items():
        lines.append("typedef struct {")
        for field in struct.names or ():
            shape = "".join(f"[{size}]" for size in struct[field].shape)
            lines.append(f"    {C_NAMES[struct[field].base.kind]} {field}{shape};")
        lines.append(f"}} {name};")
    return "\n".join(lines)
