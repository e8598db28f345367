"""The benchmarks' scenes, as Mitsuba XML. Each function writes its meshes and returns its text."""

from collections.abc import Callable
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import trimesh

from twinlens.harness import export

DATA = Path(__file__).parents[2] / "shared/data"  # Holds cornell-box/ and spot/.
SKY = '<emitter type="constant"><rgb name="radiance" value="0.5 0.6 0.8"/></emitter>'
GLASS = '<bsdf type="dielectric"/>'
FACETED = '<boolean name="face_normals" value="true"/>'


def matte(colour: str) -> str:
    inner = f'<bsdf type="diffuse"><rgb name="reflectance" value="{colour}"/></bsdf>'
    return f'<bsdf type="twosided">{inner}</bsdf>'


def glowing(radiance: str) -> str:
    return f'<emitter type="area"><rgb name="radiance" value="{radiance}"/></emitter>'


def shape(kind: str, inside: str, at: str = "0 0 0", size: float = 1, turn: str = "") -> str:
    steps = f'<scale value="{size}"/>{turn and f"<rotate {turn}/>"}<translate value="{at}"/>'
    return f'<shape type="{kind}"><transform name="to_world">{steps}</transform>{inside}</shape>\n'


def mesh(file: Path, triangles: trimesh.Trimesh, bsdf: str) -> str:
    triangles.export(file, vertex_normal=False)
    return shape(file.suffix[1:], f'<string name="filename" value="{file.name}"/>{FACETED}{bsdf}')


def scene(*things: str, eye: str = "0 0 3.9", aperture: float = 0) -> str:
    lens = f"""<float name="aperture_radius" value="{aperture}"/>
        <float name="focus_distance" value="3.6"/>"""
    return f"""<scene version="3.0.0">
    <default name="resx" value="256"/><default name="resy" value="256"/>
    <integrator type="path"><integer name="max_depth" value="65"/></integrator>
    <sensor type="{"thinlens" if aperture else "perspective"}">
        <float name="fov" value="39"/>{lens if aperture else ""}
        <transform name="to_world"><lookat origin="{eye}" target="0 0 0" up="0 1 0"/></transform>
        <film type="hdrfilm">
            <integer name="width" value="$resx"/><integer name="height" value="$resy"/>
            <rfilter type="box"/>
        </film>
    </sensor>
    {"".join(things)}</scene>"""


UP, DOWN = 'x="1" angle="-90"', 'x="1" angle="90"'
WHITE = matte("0.73")
GROUND = shape("rectangle", matte("0.5"), "0 -1 0", 8, UP)
ROOM = (
    shape("rectangle", WHITE, "0 -1 0", 1, UP)
    + shape("rectangle", WHITE, "0 1 0", 1, DOWN)
    + shape("rectangle", WHITE, "0 0 -1")
    + shape("rectangle", matte("0.63 0.065 0.05"), "-1 0 0", 1, 'y="1" angle="90"')
    + shape("rectangle", matte("0.14 0.45 0.091"), "1 0 0", 1, 'y="1" angle="-90"')
    + shape("rectangle", glowing("17 12 4"), "0 0.99 0", 0.25, DOWN)
)


def pebble(subdivisions: int, radius: float, centre: np.typing.ArrayLike) -> trimesh.Trimesh:
    """A lumpy ball of 20 x 4^subdivisions triangles."""
    ball = trimesh.creation.icosphere(subdivisions)
    lumps = np.sin(7 * ball.vertices + 3 * np.roll(ball.vertices, 1, axis=1)).prod(axis=1)
    ball.vertices = centre + radius * ball.vertices * (1 + 0.15 * lumps[:, None])
    return ball


def cornell_box(folder: Path, data: Path) -> str:
    return (data / "cornell-box/scene.xml").read_text(encoding="utf-8")


def glass(folder: Path, data: Path) -> str:
    """Two balls and a block of glass in the room, through a thin lens."""
    balls = shape("sphere", GLASS, "0.45 -0.65 0.35", 0.35) + shape("sphere", GLASS, "0 0.2 0", 0.2)
    block = shape("cube", GLASS, "-0.4 -0.69 -0.2", 0.3, 'y="1" angle="25"')
    return scene(ROOM, balls, block, aperture=0.08)


def rough_metal(folder: Path, data: Path) -> str:
    """Three balls and a floor of rough metal in the room, under four lamps of unlike sizes."""

    def metal(name: str, distribution: str, alpha: float) -> str:
        return f"""<bsdf type="roughconductor"><string name="material" value="{name}"/>
        <string name="distribution" value="{distribution}"/><float name="alpha" value="{alpha}"/>
        </bsdf>"""

    return scene(
        ROOM,
        shape("rectangle", metal("Al", "ggx", 0.3), "0 -0.99 0", 0.9, UP),
        shape("sphere", metal("Au", "ggx", 0.1), "-0.55 -0.68 0", 0.3),
        shape("sphere", metal("Cu", "beckmann", 0.2), "0.55 -0.68 0", 0.3),
        shape("sphere", metal("Ag", "ggx", 0.4), "0 -0.73 0.45", 0.25),
        shape("sphere", glowing("100 40 40"), "-0.6 0.4 0.4", 0.04),
        shape("sphere", glowing("10 25 10"), "0 0.3 -0.5", 0.08),
        shape("sphere", glowing("3 3 8"), "0.6 0.4 0.2", 0.16),
    )


def spot(folder: Path, data: Path) -> str:
    """Keenan Crane's cow in the room, smooth and textured.

    Mitsuba would not smooth across the texture's seams, so both get an export with the normals.
    """
    obj, png = (
        quoteattr(str((data / "spot" / name).resolve(strict=True)))
        for name in ("spot_triangulated.obj", "spot_texture.png")
    )
    hide = f"""<string name="filename" value={obj}/><bsdf type="diffuse">
    <texture type="bitmap" name="reflectance"><string name="filename" value={png}/></texture>
    </bsdf>"""
    draft, exported = folder / "draft.xml", folder / "exported.xml"
    cow = shape("obj", hide, "0 -0.4 0", 0.8, 'y="1" angle="140"')
    draft.write_text(scene(ROOM, cow), encoding="utf-8")
    export(draft, exported)
    return exported.read_text(encoding="utf-8")


def one_mesh(folder: Path, data: Path) -> str:
    """81,920 triangles in the room."""
    return scene(ROOM, mesh(folder / "pebble.ply", pebble(6, 0.55, (0, -0.4, 0)), WHITE))


def clutter(folder: Path, data: Path) -> str:
    """60 meshes that fill the room, with 307,200 triangles in all."""
    rng = np.random.default_rng(seed=1)
    pebbles = (pebble(4, rng.uniform(0.08, 0.2), rng.uniform(-0.8, 0.7, 3)) for _ in range(60))
    return scene(ROOM, *(mesh(folder / f"{k}.ply", one, WHITE) for k, one in enumerate(pebbles)))


def hills(side: int) -> trimesh.Trimesh:
    """Of 2 x side^2 triangles."""
    x, z = np.meshgrid(*[np.linspace(-4, 4, side + 1)] * 2)
    y = sum(np.sin(k * x + z * k / 3) * np.cos(k * z - k) / (2 * k) for k in (2, 5, 11, 23))
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, side + 1, 1, 1, side + 1, side + 2])).reshape(-1, 3)
    return trimesh.Trimesh(np.stack([x, y, z], axis=-1).reshape(-1, 3), faces, process=False)


def landscape(folder: Path, data: Path, side: int = 256) -> str:
    """Hills under sun and sky."""
    sun = '<emitter type="directional"><vector name="direction" value="-2 -1 -1"/></emitter>'
    ground = mesh(folder / "hills.ply", hills(side), matte("0.5 0.6 0.3"))
    return scene(SKY, sun, ground, eye="0 2 4")


def chain(folder: Path, data: Path) -> str:
    """Five linked rings of glass, with 40,960 triangles, under a lamp and the sky."""
    rings = [trimesh.creation.torus(0.36, 0.09, 128, 32) for _ in range(5)]
    for k, ring in enumerate(rings):
        ring.apply_transform(trimesh.transformations.rotation_matrix(k * np.pi / 2 + 1, (1, 0, 0)))
        ring.apply_translation((0.5 * k - 1, -0.3, 0))
    links = mesh(folder / "chain.ply", trimesh.util.concatenate(rings), GLASS)
    return scene(SKY, GROUND, shape("rectangle", glowing("6"), "0 2 0", 0.8, DOWN), links)


def scrub(folder: Path, data: Path) -> str:
    """A bush of 120,000 loose, thin leaves on the ground, under a lamp and the sky."""
    rng = np.random.default_rng(seed=2)
    stalks = rng.normal((0, -0.2, 0), 0.4, (120_000, 1, 3))
    corners = stalks + rng.normal(0, 1, (len(stalks), 3, 3)) * [[0.02], [0.005], [0.005]]
    faces = np.arange(corners.size // 3).reshape(-1, 3)
    leaves = trimesh.Trimesh(corners.reshape(-1, 3), faces, process=False)
    bush = mesh(folder / "bush.ply", leaves, matte("0.3 0.6 0.2"))
    return scene(SKY, GROUND, shape("rectangle", glowing("20"), "1 3 1", 0.5, DOWN), bush)


def colonnade(folder: Path, data: Path) -> str:
    """A hall of 36 round columns and its own walls, 18,444 triangles, seen from within."""
    places = [(x, -0.001, z) for x in np.linspace(-3, 3, 6) for z in np.linspace(-5, 2.5, 6)]
    ends = [[np.add(at, (0, -1, 0)), np.add(at, (0, 1, 0))] for at in places]
    columns = [trimesh.creation.cylinder(0.15, sections=128, segment=one) for one in ends]
    hall = trimesh.util.concatenate([*columns, trimesh.creation.box((8, 2.1, 12))])
    lamp = shape("sphere", glowing("150"), "0 0.6 0.3", 0.1)
    return scene(lamp, mesh(folder / "hall.ply", hall, WHITE))


# No tuning looks at the last two, so they show whether it carries over.
STAGES: dict[str, Callable[[Path, Path], str]] = {
    one.__name__.replace("_", "-"): one
    for one in (
        *(cornell_box, glass, rough_metal, spot, one_mesh, clutter, landscape, chain),
        *(scrub, colonnade),
    )
}


def write_stage(name: str, folder: Path, data: Path = DATA) -> Path:
    """Raises FileNotFoundError if the scene needs a file that `data` lacks."""
    file = folder / f"{name}.xml"
    file.write_text(STAGES[name](folder, data), encoding="utf-8")
    return file
