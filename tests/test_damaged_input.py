"""Each parser reads back what was written, and uses a damaged file or refuses it in one line.

The samples and the damage are those of benchmarks/fuzz.py, which runs far more of them.
"""

import importlib
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from twinlens.harness import ERRORS, export, load_scene
from twinlens.harness.baseline_files import read_baseline, write_baseline
from twinlens.harness.outside.renderer import load_renderer
from twinlens.images import read_image
from twinlens.scene.lenses.files import read_lens
from twinlens.scene.meshes import read_surface
from twinlens.scene.rays import read_rays

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    damage, samples = map(importlib.import_module, ("damage", "samples"))

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
FEW, MANY = settings(SEEDED, max_examples=10), settings(SEEDED, max_examples=80)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = damage.furnish(tmp_path_factory.mktemp("damage"))
    return lambda name, data: damage.write(folder / name, data)


@pytest.mark.parametrize("name", damage.PARSERS)
def test_the_samples_are_sound(save, name):
    parser = damage.PARSERS[name]
    for sample in parser.samples:
        assert damage.outcome(parser, save(sample.name, sample.whole)) == damage.USED


@pytest.mark.parametrize("name", damage.PARSERS)
@MANY
@given(index=st.integers(0, 9999))
def test_a_damaged_file_is_used_or_refused_in_one_line(save, name, index):
    path = save(*damage.nth_input(name, 0, index))
    assert damage.outcome(damage.PARSERS[name], path) in (damage.USED, damage.REFUSED)


@pytest.mark.parametrize(
    ("use", "finding"),
    [
        (lambda path: [][0], "IndexError"),
        (lambda path: np.zeros(1) / 0, "RuntimeWarning"),
        (lambda path: (np.full(1, np.nan),), "a NaN"),
        (lambda path: (_ for _ in ()).throw(ERRORS[0]("two\nlines")), "not one line"),
    ],
)
def test_a_finding_is_seen(use, finding):
    assert damage.outcome(damage.Parser([], use), None).startswith(finding)


def eighths(shape, least=-800, most=800):
    """Numbers that text and float32 both hold exactly."""
    return arrays(np.int64, shape, elements=st.integers(least, most)).map(lambda whole: whole / 8)


@st.composite
def ray_rows(draw):
    count = draw(st.integers(1, 5))
    axes = draw(arrays(np.int64, count, elements=st.integers(0, 2)))
    flux = draw(eighths(count, least=1))
    return np.column_stack([draw(eighths((count, 3))), np.eye(3)[axes], flux])


RAY_WRITERS = [
    *(samples.tm25_file, samples.zemax_file, samples.lighttools_file, samples.speos_file),
    *(samples.zemax_text, samples.lighttools_text, samples.tracepro_text, samples.ray_table),
    samples.npy,
]


@pytest.mark.parametrize("writer", RAY_WRITERS)
@FEW
@given(rows=ray_rows())
def test_rays_come_back(save, writer, rows):
    file = read_rays(save("a.ray", writer(rows)), "m")
    rays = file.take(np.arange(file.count))
    flux = file.flux_of(file.layout.records)
    np.testing.assert_allclose(np.column_stack([rays.origin, rays.direction, flux]), rows, 1e-12)


def serialized(**form):
    def write(vertices, faces):
        version, other = form.get("version", 4), (samples.VERTICES, samples.FACES)
        meshes = (samples.serialized_mesh(*one, **form) for one in (other, (vertices, faces)))
        return samples.serialized_file(*meshes, version=version)

    return write


MESH_WRITERS = {
    "a.obj": samples.obj_file,
    "text.ply": samples.ply_file,
    "binary.ply": lambda *mesh: samples.ply_file(*mesh, "binary_little_endian"),
    "a.gltf": samples.gltf_file,
    "a.glb": lambda *mesh: samples.glb_file(samples.gltf_file(*mesh)),
    "4.serialized": serialized(),
    "3.serialized": serialized(version=3, flags=0x200B),  # In doubles, with colours.
}


@pytest.mark.parametrize("name", MESH_WRITERS)
@FEW
@given(vertices=eighths((5, 3)), faces=arrays(np.int64, (4, 3), elements=st.integers(0, 4)))
def test_a_mesh_comes_back(save, name, vertices, faces):
    path = save(name, MESH_WRITERS[name](vertices, faces))
    surface = read_surface(path, int("serialized" in name), with_normals=True, with_uv=True)
    uv = vertices[:, :2] * [1, -1] + [0, 1] if "gl" in name else vertices[:, :2]
    np.testing.assert_array_equal(surface.triangles, vertices[faces])
    np.testing.assert_array_equal(surface.uv, uv[faces])
    assert (surface.normals == [0, 0, 1]).all()


@pytest.mark.parametrize("form", [{}, {"version": 3, "flags": 0x200B}, {"flags": 0x1012}])
def test_mitsuba_reads_a_serialized_mesh_alike(save, mi, form):
    """The last is flagged to have face normals, which Mitsuba overlooks."""
    vertices = np.random.default_rng(seed=1).random((4, 3)) * 0.2 + samples.VERTICES
    mesh = save("b.serialized", serialized(**form)(vertices, samples.FACES))
    named = f'<string name="filename" value="{mesh}"/><integer name="shape_index" value="1"/>'
    body = f'<sensor type="perspective"/><shape type="serialized">{named}</shape>'
    path = save("b.xml", f'<scene version="3.0.0">{body}</scene>'.encode())
    (ours,), (theirs,) = load_scene(path).shapes, mi.load_file(str(path)).shapes()
    surface, read = read_surface(ours.file, ours.part, with_uv=True), mi.traverse(theirs)
    faces = np.reshape(read["faces"], (-1, 3))
    for values, key in ((surface.triangles, "vertex_positions"), (surface.uv, "vertex_texcoords")):
        np.testing.assert_allclose(values, np.reshape(read[key], (4, -1))[faces], atol=1e-7)
    assert ours.smooth == theirs.has_vertex_normals()


def radiance(levels):
    """A level is read as the middle of its step, and the exponent 128 makes 256 levels 1."""
    pixels = np.dstack([levels, np.full(levels.shape[:2], 128)]).astype("u1").tobytes()
    return b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n" % levels.shape[:2] + pixels


PICTURE_WRITERS = {  # And the value that a level stands for.
    "a.pfm": (samples.pfm_file, lambda levels: levels),
    "a.npy": (lambda levels: samples.npy(levels / 1), lambda levels: levels),
    "bytes.ppm": (samples.ppm_file, lambda levels: levels / 255),
    "words.ppm": (lambda levels: samples.ppm_file(levels, 1000), lambda levels: levels / 1000),
    "text.ppm": (lambda levels: samples.ppm_file(levels, 255, True), lambda levels: levels / 255),
    "a.hdr": (radiance, lambda levels: (levels + 0.5) / 256),
}
SIDE = st.integers(1, 4)
LEVEL = st.integers(128, 255)  # Radiance requires a pixel's largest level to be one of these.


@pytest.mark.parametrize("name", PICTURE_WRITERS)
@FEW
@given(levels=arrays(np.int64, st.tuples(SIDE, SIDE, st.just(3)), elements=LEVEL))
def test_a_picture_comes_back(save, name, levels):
    write, value = PICTURE_WRITERS[name]
    image = read_image(save(name, write(levels)), encoding="linear")
    np.testing.assert_allclose(image.values, value(levels), rtol=1e-7)


@pytest.mark.parametrize("between", [" ", ",", ";", "\t", "|"])
@FEW
@given(front=eighths((), 240), back=eighths((), 240), gap=eighths((), 1, 80))
def test_a_lens_comes_back(save, between, front, back, gap):
    table = [[front, gap, 1.5, 20], [-back, 0, 1, 20]]
    lens = read_lens(save("a.csv", samples.rows(table, between).encode()))
    assert [[one.radius, one.thickness, one.index, one.diameter] for one in lens.surfaces] == table


def test_a_comment_that_names_the_columns_may_say_more(save):
    text = b"# My lens: thickness radius index and diameter, at 20 C\n6 60 1.5 24\n0 -80 1 24\n"
    assert [one.radius for one in read_lens(save("a.dat", text)).surfaces] == [60, -80]


@FEW
@given(center=eighths(3), radius=eighths((), least=1), color=eighths(3, 0, 8))
def test_a_scene_comes_back_from_toml_and_from_xml(save, center, radius, color):
    text = (
        f'camera = {{ position = [0, 0, 4], look_at = [0, 0, 0] }}\n[[shapes]]\nkind = "sphere"\n'
        f"center = {center.tolist()}\nradius = {radius}\n"
        f'material = {{ kind = "mirror", color = {color.tolist()} }}'
    )
    first = load_scene(path := save("b.toml", text.encode()))
    for scene in (first, load_scene(export(first, path.with_suffix(".xml")).output)):
        (ball,) = scene.shapes
        found = (*ball.center, ball.radius, *scene.sides(ball)[0].color)
        assert found == (*center, radius, *color)


@FEW
@given(words=st.lists(st.text(st.characters(categories=["L", "Zs"])), max_size=4))
def test_a_command_comes_back(save, words):
    command = ["./a", "{scene}", "{output}", *words]
    text = f'[renderer]\nname = "a"\ncommand = {json.dumps(command, ensure_ascii=False)}'
    assert list(load_renderer(save("b.toml", text.encode())).settings.command) == command


@FEW
@given(means=eighths((2, 2, 2, 3)), sample=st.sampled_from(samples.BASELINES))
def test_a_baseline_comes_back(save, means, sample):
    path = save(sample.name, sample.whole)
    write_baseline(path, written := replace(read_baseline(path), means=means))
    read = read_baseline(path)
    np.testing.assert_array_equal(read.means, means)
    assert (read.storage, read.seeds, read.size) == (written.storage, (0, 1), (4, 4))


# What fuzzing has found: the parser, which of its samples, a text in that, its stand-in, the cause.
FINDINGS = [
    ("TOML scene", 0, b"length_mm = 50", b"length_mm = 1e-320", "below the limit"),
    ("TOML scene", 1, b"[1, -2, 1]", b"[1e-160, -2, 1]", "a scale is beyond"),
    ("TOML scene", 1, b"smooth = true", b"transform = [%s]" % (b"{ scale = 1e9 }," * 40), "scale"),
    ("TOML scene", 1, b'"sun"', b'"a\\nb"', 'unknown kind "a b"'),
    ("TOML scene", 1, b"200", b"9" * 5000, "not valid TOML"),
    ("TOML scene", 1, b"radius = 2", "radius =\xa02".encode(), "retype the NO-BREAK SPACE"),
    ("Mitsuba XML", 1, b"0 2 0", b"0 1e-320 0", "a scale is beyond"),
    ("lens TOML", 0, b"20, stop = true },\n[60, 6,", b"1e9, stop = true },\n[inf, 1e9,", "narrow"),
    ("settings", 0, b"shapes[1]", b"shapes[%s]" % (b"9" * 5000), "cannot set"),
    ("settings", 0, b"paint.pfm", b"x" * 300, "no such file"),
    ("NumPy rays", 0, b"'<f8'", b"'\\<8'", "damaged"),
    ("NumPy picture", 0, b"'descr'", b"['des']", "damaged"),
    ("PLY", 0, b"3 0 1 2", b"9" * 5000 + b" 0 1 2", "no length"),
    ("PLY", 0, b"3 0 1 2", b"3 0 1 " + b"9" * 400, "out of range"),
    ("glTF", 0, b'4,\n"type": "VEC2"', b'2,\n"type": "VEC2"', "differ in length"),
    ("PNG", 0, (45455).to_bytes(4), (2**31 - 1).to_bytes(4), "give an encoding"),
    ("OpenEXR", 0, b"\0\0\0\x3f", b"\1\0\x80\x7f", "NaN"),
    ("renderer file", 1, b"scene.txt.j2", b"\\u0000", "control character"),
    ("renderer file", 0, b"./tracer", b"\\u0000", "NUL"),
    ("baseline", 0, b'"digits": 11', b'"digits": 99999999999', "damaged"),
    ("baseline", 2, b"[1, 1, 1]", b"[1, 0, 1]", "damaged"),
    ("baseline", 0, b"\x3f" * 24, b"\x7f" * 24, "damaged"),
]


def changed(save, name, index, old, new):
    sample = damage.PARSERS[name].samples[index]
    assert old in sample.content
    return save(sample.name, sample.pack(sample.content.replace(old, new, 1)))


@pytest.mark.parametrize(
    ("name", "index", "old", "new", "cause"), FINDINGS, ids=[f"{x[0]}: {x[4]}" for x in FINDINGS]
)
def test_a_finding_is_now_refused_by_its_cause(save, name, index, old, new, cause):
    parser, path = damage.PARSERS[name], changed(save, name, index, old, new)
    assert damage.outcome(parser, path) == damage.REFUSED
    with pytest.raises(ERRORS, match=cause):
        parser.use(path)


def test_a_normal_that_is_not_finite_counts_as_none(save):
    path = changed(save, "PLY", 0, b"0 0 0 0 0 1", b"0 0 0 0 0 -inf")
    normals = read_surface(path, with_normals=True).normals
    assert normals[0].tolist() == [[0, 0, 0], [0, 0, 1], [0, 0, 1]]
