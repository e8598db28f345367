"""Finishes, textures, smooth meshes and shaped lights, to Mitsuba and back."""

import json

import numpy as np
import OpenImageIO
import pytest

from twinlens.harness import (
    Exporter,
    Inexpressible,
    Verdict,
    compare,
    export,
    export_schema,
    load_scene,
)
from twinlens.images import read_image, write_image
from twinlens.methods import Schedule
from twinlens.reference.shading import look_up
from twinlens.scene import SceneError
from twinlens.scene.documents import validate
from twinlens.scene.mitsuba.metals import NAMED_METALS
from twinlens.scene.textures import read_texels
from twinlens.scene.world import resolve

SEEDS = range(8)
FLOOR = {"kind": "quad", "u": [0, 0, 3], "v": [3, 0, 0], "material": {"kind": "matte"}}
BALL = {"kind": "sphere", "center": [0.5, 0.8, 0], "radius": 0.8}
CHECKER = {"kind": "checker", "color0": [0.9, 0.2, 0.1], "scale": [1.5, 2], "offset": [0.1, 0.3]}
IMAGE = {"kind": "image", "file": "paint.png", "scale": [1, -2], "offset": [0.2, 0.1]}
GOLD = {"kind": "metal", "roughness": 0.3, "eta": [0.14, 0.38, 1.44], "k": [3.98, 2.39, 1.6]}
SPOT = {"kind": "spot", "position": [-1, 3, 1], "direction": [1, -3, -1], "intensity": [9, 6, 3]}
MAP = {"kind": "environment", "file": "sky.exr", "up": [1, 3, 0], "forward": [1, 0, 1], "scale": 2}
HILL = {"kind": "mesh", "file": "hill.obj", "transform": {"scale": [-1, 1, 1]}}

LONG = {"spp": 2048, "method": "path"}
SCENES = {
    "metal": {"shapes": [FLOOR | {"material": GOLD}, BALL | {"material": GOLD | {"color": 0.8}}]},
    "rough_glass": {
        "shapes": [FLOOR, BALL | {"material": {"kind": "rough_glass", "distribution": "beckmann"}}]
    },
    "plastic": {"shapes": [FLOOR, BALL | {"material": {"kind": "plastic", "nonlinear": True}}]},
    "spot": {"lights": [SPOT | {"cutoff_angle": 50, "beam_angle": 10}], "render": LONG},
    "crop": {"film": {"width": 20, "height": 12, "crop": [7, 3, 12, 8]}},
    "environment": {"lights": [MAP]},
    "texture": {
        "shapes": [
            FLOOR | {"material": {"kind": "matte", "texture": CHECKER}, "flip_normals": True},
            HILL | {"material": {"kind": "plastic", "texture": IMAGE}},
        ]
    },
    "smooth": {
        "shapes": [HILL | {"smooth": True, "material": {"kind": "matte"}}],
        "lights": [{"kind": "sun", "direction": [1, -2, 0]}],
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With two pictures, and a gentle hill that has texture coordinates and no normals."""
    folder, rng = tmp_path_factory.mktemp("real"), np.random.default_rng(seed=1)
    write_image(folder / "paint.png", rng.random((3, 4, 3)))
    write_image(folder / "sky.exr", rng.random((5, 8, 3)) ** 3)
    (folder / "hill.obj").write_text(
        "v 0 0.7 0\nv -2 0.1 -2\nv -2 0.2 2\nv 2 0.1 2\nv 2 0.3 -2\n"
        "vt 0.4 0.6\nvt 0 1\nvt 0 0\nvt 1 0\nvt 1 1\n"
        "f 1/1 2/2 3/3\nf 1/1 3/3 4/4\nf 1/1 4/4 5/5\nf 1/1 5/5 2/2\n"
    )
    return folder


@pytest.fixture(scope="module")
def stage(folder):
    plain = {
        "film": {"width": 12, "height": 8},
        "camera": {"position": [0.4, 3, 4], "look_at": [0, 0.4, 0]},
        "render": {"spp": 512, "method": "path"},
        "shapes": [FLOOR, BALL | {"material": {"kind": "matte"}}],
        "lights": [{"kind": "sky", "radiance": [0.5, 0.6, 0.7]}],
    }
    return lambda **tables: validate(plain | tables, {}, folder)


@pytest.fixture(scope="module")
def assert_like_mitsuba(mi, device):
    def check(path, *scenes):
        loaded = mi.load_file(str(path))
        theirs = [np.array(mi.render(loaded, seed=seed))[..., :3] for seed in SEEDS]
        for scene in (load_scene(path), *scenes):
            schedule = Schedule(device.load(resolve(scene)))
            result = compare([schedule.picture(seed) for seed in SEEDS], theirs, metrics=False)
            assert result.verdict == Verdict.PASS, (result.summary, result.notes)

    return check


@pytest.mark.parametrize("name", SCENES)
def test_mitsuba_renders_our_picture_and_so_do_we_from_its_xml(
    name, stage, assert_like_mitsuba, tmp_path
):
    scene = stage(**SCENES[name])
    assert_like_mitsuba(export(scene, tmp_path / "a.xml").output, scene)


@pytest.mark.parametrize("name", SCENES)
def test_json_says_it_in_version_3_and_pbrt_refuses_it_by_name(name, stage, tmp_path):
    exporter = Exporter(stage(**SCENES[name]))
    text = exporter.translate("json").content.decode()
    assert json.loads(text)["version"] == 3
    assert f'"{"normals" if name == "smooth" else name}"' in text
    export_schema(tmp_path / "schema.json")
    schema = json.loads((tmp_path / "schema.json").read_text())
    pytest.importorskip("jsonschema").validate(json.loads(text), schema)
    with pytest.raises(Inexpressible, match=f"pbrt-v4 cannot express .*{name}"):
        exporter.translate("pbrt")


@pytest.mark.parametrize("wrap", ["mirror", "clamp"])
def test_an_export_shows_a_wrapped_texture_as_the_tracers_do(wrap, stage, tmp_path):
    texture = IMAGE | {"wrap": wrap}
    scene = stage(shapes=[HILL | {"material": {"kind": "matte", "texture": texture}}])
    worlds = resolve(scene), resolve(load_scene(export(scene, tmp_path / "a.xml").output))
    ours, exported = (look_up(one.grids[0], one.corners.uv[1:].mean(axis=1)) for one in worlds)
    np.testing.assert_allclose(exported, ours, atol=1e-6)  # The export is in float32.


def test_a_picture_goes_beside_the_json_in_linear_values(stage, folder, tmp_path):
    output = export(stage(**SCENES["texture"]), tmp_path / "a.json").output
    file = json.loads(output.read_text())["materials"][1]["texture"]["file"]
    assert np.array_equal(
        read_image(tmp_path / file).values, read_image(folder / "paint.png").values
    )


@pytest.mark.parametrize("triangles", [False, True])
def test_texture_coordinates_stay_with_their_points(stage, triangles):
    """The floor is flipped, so its u and v change places in the file."""
    exporter = Exporter(stage(**SCENES["texture"]), triangles=triangles)
    first = exporter.document()["primitives"][0]
    x, _, z = np.transpose(first.get("corners") or [first["center"], first["u"], first["v"]])
    assert first["uv"] == pytest.approx(np.column_stack([z, x]) / 6 + 0.5)


def test_what_mitsuba_cannot_say_is_refused_by_name(stage):
    ball = {"shapes": [BALL | {"material": {"kind": "matte", "texture": CHECKER}}]}
    with pytest.raises(Inexpressible, match="texture on a sphere"):
        Exporter(stage(**ball)).translate("mitsuba")
    with pytest.raises(Inexpressible, match="triangles cannot keep the texture"):
        Exporter(stage(**ball), triangles=True)
    with pytest.raises(Inexpressible, match="sky together with an environment"):
        Exporter(stage(lights=[MAP, {"kind": "sky"}])).translate("mitsuba")


XML = """<scene version="3.0.0">
    {integrator}
    <sensor type="perspective">
        <float name="fov" value="60"/>
        <transform name="to_world"><lookat origin="0.4 4 4" target="0 0 0" up="0 1 0"/></transform>
        <sampler type="independent"><integer name="sample_count" value="512"/></sampler>
        <film type="hdrfilm">
            <integer name="width" value="12"/><integer name="height" value="8"/>
            <rfilter type="box"/>
        </film>
    </sensor>
    <emitter type="constant"/>
    {body}
</scene>"""
PATH = '<integrator type="path"><integer name="max_depth" value="3"/></integrator>'
TO_UV = '<transform name="to_uv"><scale x="1.5" y="0.7"/><translate x="0.1" y="0.2"/></transform>'
BITMAP = '<string name="filename" value="paint.png"/>' + TO_UV
OBJ = '<string name="filename" value="hill.obj"/><boolean name="face_normals" value="true"/>'


def placed(kind, x, z, body, more=""):
    steps = f'{more}<rotate x="1" angle="-70"/><translate x="{x}" z="{z}"/>'
    return f'<shape type="{kind}"><transform name="to_world">{steps}</transform>{body}</shape>'


def painted(texture):
    """One texture, shared by shapes on which Mitsuba's v runs either way."""
    paint, small = '<ref id="paint"/>', '<scale value="0.5"/><rotate x="1" angle="70"/>'
    unflipped = '<boolean name="flip_tex_coords" value="false"/>'
    return (
        f'{texture}<bsdf type="diffuse" id="paint"><ref name="reflectance" id="dye"/></bsdf>'
        + placed("sphere", -1.2, -1.5, paint)
        + placed("rectangle", 1.2, -1.5, paint)
        + placed("obj", -1.2, 1, OBJ + paint, small)
        + placed("obj", 1.2, 1, OBJ + unflipped + paint, small)
    )


GROUP = (
    '<shape type="shapegroup" id="group">'
    + placed("rectangle", 1, 0, "")
    + placed("obj", -1, 0, OBJ, '<scale value="0.5"/><rotate x="1" angle="70"/>')
    + "</shape>"
    + placed("instance", 0, 1, '<ref id="group"/>', '<rotate x="1" angle="70"/>')
    + placed("instance", 0, -2, '<ref id="group"/>', '<scale x="-1"/><rotate x="1" angle="90"/>')
)
NEAREST = '<string name="filter_type" value="nearest"/><boolean name="raw" value="true"/>'


def wrapped(mode):
    """Each shape's coordinates reach past the picture on all sides."""
    to_uv = '<transform name="to_uv"><scale x="2.5" y="-3"/><translate x="-0.8" y="2"/></transform>'
    names = f'<string name="filename" value="paint.png"/><string name="wrap_mode" value="{mode}"/>'
    return painted(f'<texture type="bitmap" id="dye">{names}{to_uv}</texture>')


FILES = {
    "mirror": {"body": wrapped("mirror")},
    "clamp": {"body": wrapped("clamp")},
    "volpath": {"body": GROUP, "integrator": PATH.replace("path", "volpath")},
    "bitmap": {"body": painted(f'<texture type="bitmap" id="dye">{BITMAP}</texture>')},
    "raw, nearest": {
        "body": painted(f'<texture type="bitmap" id="dye">{BITMAP}{NEAREST}</texture>')
    },
    "checkerboard": {"body": painted(f'<texture type="checkerboard" id="dye">{TO_UV}</texture>')},
    "instances, moment": {
        "body": GROUP,
        "integrator": f'<integrator type="moment">{PATH}</integrator>',
    },
    "aov": {
        "body": placed("sphere", 0, 0, ""),
        "integrator": f'<integrator type="aov"><string name="aovs" value="d:depth"/>{PATH}'
        "</integrator>",
    },
}


@pytest.mark.parametrize("name", FILES)
def test_a_mitsuba_file_gives_mitsubas_picture(name, folder, assert_like_mitsuba):
    path = folder / "scene.xml"
    path.write_text(XML.format(**{"integrator": PATH} | FILES[name]))
    assert_like_mitsuba(path)


def test_a_jpeg_texture_is_read_as_mitsuba_reads_it_and_only_whole(mi, tmp_path):
    path, pixels = tmp_path / "a.JPG", np.random.default_rng(seed=1).integers(256, size=(32, 24, 3))
    OpenImageIO.ImageBuf(pixels.astype(np.uint8)).write(str(path))
    theirs = mi.Bitmap(str(path)).convert(mi.Bitmap.PixelFormat.RGB, mi.Struct.Type.Float32, False)
    np.testing.assert_allclose(read_texels(path), theirs, atol=1e-6)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(SceneError, match=r"a\.JPG"):
        read_texels(path)


@pytest.mark.parametrize("name", NAMED_METALS)
def test_named_metals_are_mitsubas(mi, name):
    """The table has four decimals."""
    theirs = mi.traverse(mi.load_dict({"type": "roughconductor", "material": name}))
    for ours, key in zip(NAMED_METALS[name], ("eta.value", "k.value"), strict=True):
        np.testing.assert_allclose(ours, np.array(theirs[key]), atol=5.1e-5)
