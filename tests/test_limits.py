"""docs/limits.md states the limits, and input past one is refused before its memory is taken."""

import importlib
import json
import os
import re
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest

from twinlens.harness import ERRORS, Exporter, load_scene
from twinlens.harness.baseline_files import read_baseline
from twinlens.images import write_image
from twinlens.scene.documents import parse_changes
from twinlens.scene.meshes import read_triangles
from twinlens.scene.world import resolve

CONSTANTS = {  # By how its row begins.
    "Pixels of a film": "scene.cameras.MAX_PIXELS",
    "Pixels of a picture": "images.image.MOST_PIXELS",
    "A filter": "scene.cameras.MAX_FILTER_REACH",
    "Samples": "scene.model.MAX_SPP",
    "Bounces": "scene.model.MAX_BOUNCES",
    "Photons": "scene.model.MAX_PHOTONS",
    "Triangles": "scene.records.MAX_PRIMITIVES",
    "Rays": "scene.rays.layout.MOST_RAYS",
    "Turns": "scene.bodies.MAX_TURNS",
    "A texture": "scene.textures.MAX_REPEATS",
    "The size": "scene.values.LARGEST_NUMBER",
    "The least": "scene.values.SMALLEST_NUMBER",
    "The nearest": "scene.cameras.NEAREST_FOCUS",
    "Surfaces": "scene.lenses.prescription.MAX_SURFACES",
    "Bytes of a lens": "scene.lenses.files.LARGEST_FILE",
    "TOML": "scene.toml.MAX_DEPTH",
    "XML: depth": "scene.mitsuba.parser.MAX_NESTING",
    "XML: includes": "scene.mitsuba.parser.MAX_INCLUDES",
    "XML: bytes": "scene.mitsuba.parser.MAX_REREAD",
    "XML: characters": "scene.mitsuba.parser.MAX_EXPANSION",
    "XML: shapes": "scene.mitsuba.shapes.MAX_COPIES",
    "Bytes of a baseline": "harness.baseline_files.MOST_BYTES",
    "`jobs`": "harness.outside.renderer.MOST_JOBS",
    "Shards": "harness.shards.MOST_SHARDS",
    "Bytes of one scene": "harness.luggage.MOST_BYTES",
}
CAMERA = "[camera]\nposition = [0, 0, 4]\nlook_at = [0, 0, 0]\n"
SECONDS = 2  # Of CPU time, which a busy machine does not stretch.
MEMORY = 200 * 2**20  # [bytes] Each refusal below stands in for gigabytes.


def test_the_table_states_the_constants():
    text = (Path(__file__).parents[1] / "docs/limits.md").read_text()
    rows = re.findall(r"^\| (.*) \| ([\d,e+-]+) \|$", text, re.MULTILINE)
    for (what, stated), (start, place) in zip(rows, CONSTANTS.items(), strict=True):
        module, _, name = f"twinlens.{place}".rpartition(".")
        assert what.startswith(start)
        assert float(stated.replace(",", "")) == getattr(importlib.import_module(module), name)


def xml(body="", film=""):
    return f'<scene version="3.0.0"><sensor type="perspective">{film}</sensor>{body}</scene>'


SIDES = '<integer name="width" value="100000"/><integer name="height" value="100000"/>'
HUGE = ["--set", "film.width=100000", "--set", "film.height=100000"]


@pytest.mark.parametrize(
    ("name", "text", "options", "cause"),
    [
        ("a.toml", CAMERA + "[film]\nwidth = 100000\nheight = 100000", [], "100000 x 100000"),
        ("a.xml", xml(film=f'<film type="hdrfilm">{SIDES}</film>'), [], "100000 x 100000"),
        ("a.toml", CAMERA, HUGE, "100000 x 100000"),
        ("a.xml", xml('<include filename="a.xml"/>'), [], "includes itself"),
    ],
    ids=["TOML", "XML", "--set", "include"],
)
def test_the_command_refuses_at_once(twinlens, tmp_path, name, text, options, cause):
    (tmp_path / name).write_text(text)
    start = sum(os.times()[2:4])
    done = twinlens("render", name, "-o", "a.exr", *options)
    assert sum(os.times()[2:4]) - start < SECONDS
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr


def assert_refused(cause, action):
    importlib.import_module("trimesh")  # An import is slow while memory is traced.
    tracemalloc.start()
    try:
        with pytest.raises(ERRORS, match=cause):
            action()
        assert tracemalloc.get_traced_memory()[1] < MEMORY
    finally:
        tracemalloc.stop()


MESH = '<shape type="obj"><string name="filename" value="fan.obj"/></shape>'
GROUP = '<shape type="shapegroup" id="a">%s</shape>'
INSTANCE = '<shape type="instance"><ref id="a"/></shape>'
FANS = CAMERA + '[[shapes]]\nkind = "mesh"\nfile = "fan.obj"\n'
TEXTURED = """[[shapes]]
kind = "box"
size = 1
material = { kind = "matte", texture = { kind = "image", file = "a.pfm", %s } }
"""
SCENES = {
    "instances.toml": (FANS + f"instances = [{'{}, ' * 2000}]", "40,000,000 triangles"),
    "shapes.toml": (FANS + FANS.removeprefix(CAMERA) * 2000, "triangles are beyond"),
    "instances.xml": (xml(GROUP % MESH + INSTANCE * 2000), "40,000,000 triangles"),
    "shapes.xml": (xml(MESH * 2000), "40,000,000 triangles"),
    "copies.xml": (xml(GROUP % ('<shape type="cube"/>' * 400) + INSTANCE * 400), "100,000 shapes"),
    "again.xml": (xml('<include filename="long.xml"/>' * 5000), "included again"),
    "parameters.xml": (
        xml(f'<default name="a" value="{"x" * 10**5}"/><default name="b" value="{"$a" * 10**5}"/>'),
        "characters",
    ),
    "lists.toml": (f"a = {'[' * 5000}{']' * 5000}", "32 deep"),
    "keys.toml": (f"[{'a.' * 2000}a]", "32 deep"),
    "clamp.toml": (CAMERA + TEXTURED % 'wrap = "clamp", scale = 60000', "texels"),
}


@pytest.mark.parametrize("name", SCENES)
@pytest.mark.parametrize("use", [resolve, Exporter])
def test_a_small_scene_that_asks_for_too_much(name, use, tmp_path):
    text, cause = SCENES[name]
    (tmp_path / name).write_text(text)
    (tmp_path / "fan.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\n" + "f 1 2 3\n" * 20_000)
    (tmp_path / "long.xml").write_text(f'<scene version="3.0.0"><!--{"x" * 10**6}--></scene>')
    write_image(tmp_path / "a.pfm", np.zeros((2, 2, 3)))
    assert_refused(cause, lambda: use(load_scene(tmp_path / name)))


def test_a_setting_can_bring_a_huge_film_within_the_limit(tmp_path):
    (path := tmp_path / "a.xml").write_text(xml(film=f'<film type="hdrfilm">{SIDES}</film>'))
    assert resolve(load_scene(path, {"film.width": 8, "film.height": 4})).view.pixels == 32


@pytest.mark.parametrize("tiny", [1e-18, 1e-45, 1e-320])
def test_a_direction_may_have_any_length(tmp_path, tiny):
    way = f"[0, {tiny}, 0]"
    (path := tmp_path / "a.toml").write_text(
        f'{CAMERA}up = {way}\n[[lights]]\nkind = "sun"\ndirection = {way}\n'
        f'[[shapes]]\nkind = "disc"\nradius = 1\nnormal = [0, 0, {tiny}]\n'
        f"transform = {{ rotate = {{ axis = {way}, angle = 90 }} }}"
    )
    world = resolve(load_scene(path))
    np.testing.assert_allclose(world.view.up, [0, 1, 0], atol=1e-15)
    np.testing.assert_allclose(world.primitives.normal[1:], [[0, 1, 0], [1, 0, 0]], atol=1e-15)


@pytest.mark.parametrize("tiny", [1e-18, 1e-45])
def test_a_tiny_number_may_stand_in_for_0(tmp_path, tiny):
    (path := tmp_path / "a.toml").write_text(
        f'{CAMERA}[film]\nfilter = {{ kind = "tent", radius = {tiny} }}\n'
        f'[[shapes]]\nkind = "sphere"\nradius = {tiny}\n'
        '[[shapes]]\nkind = "quad"\nu = [1, 0, 0]\nv = [0, 1, 1]\n'
        f"transform = {{ scale = [1, 1, {tiny}] }}"
    )
    world = resolve(load_scene(path))
    assert world.view.filter_reach == tiny
    np.testing.assert_allclose(world.primitives.area[1:], [4 * np.pi * tiny**2, 4])


BOX = '[[shapes]]\nkind = "box"\n'
LOST = {
    "size": BOX + "size = [1, 1e-15, 1]\ncenter = [0, 100, 0]",
    "scale": BOX + "size = 1\ntransform = { scale = [1, 1e-18, 1], translate = [0, 1, 0] }",
    "edge": '[[shapes]]\nkind = "quad"\nu = [1e-15, 0, 0]\nv = [0, 1, 0]\ncenter = [100, 0, 0]',
    "centring": BOX + "size = [1, 1, 1e-18]\n" + BOX + "size = 1\ncenter = [0, 0, 2]",
}


@pytest.mark.parametrize("name", LOST)
def test_a_face_that_rounding_leaves_no_area(tmp_path, name):
    (path := tmp_path / "a.toml").write_text(CAMERA + LOST[name])
    assert_refused(r"shapes\[0\] is so thin", lambda: resolve(load_scene(path)))


def test_a_focus_too_near_for_float32(tmp_path):
    (path := tmp_path / "a.toml").write_text(CAMERA + "focus = 1e-30")
    assert_refused("focus at 1e-30 m is below the limit", lambda: load_scene(path))


def test_a_setting_that_is_nested_too_deep(tmp_path):
    (path := tmp_path / "a.toml").write_text(CAMERA)
    assert_refused("32 deep", lambda: load_scene(path, parse_changes(["a." * 2000 + "a=1"])))


def packed(start, zeros=2**28):
    packer = zlib.compressobj(1)
    blocks = (packer.compress(bytes(2**20)) for _ in range(zeros >> 20))
    return packer.compress(start) + b"".join(blocks) + packer.flush()


def serialized(vertices, faces, zeros=0):
    return b"\x1c\4\3\0" + packed(struct.pack("<IQQ", 0x1000, vertices, faces), zeros)


NODES = {
    "nodes": [{"mesh": 0}] * 1000,
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"count": 300_000, "componentType": 5126, "type": "VEC3"}],
}
PLY = b"ply\nformat binary_little_endian 1.0\nelement face 40000000\nend_header\n"
MESHES = {
    "faces.serialized": (lambda: serialized(3, 10**9), "1,000,000,000 triangles"),
    "vertices.serialized": (lambda: serialized(10**9, 1), "1,000,000,000 vertices"),
    "zeros.serialized": (lambda: serialized(3, 1, zeros=2**28), "more than its header"),
    "nodes.gltf": (json.dumps(NODES).encode, "100,000,000 triangles"),
    "faces.ply": (lambda: PLY, "40,000,000 triangles"),
}


@pytest.mark.parametrize("name", MESHES)
def test_a_small_mesh_that_asks_for_too_much(name, tmp_path):
    content, cause = MESHES[name]
    (tmp_path / name).write_bytes(content())
    assert_refused(cause, lambda: read_triangles(tmp_path / name))


def test_a_baseline_is_unpacked_only_so_far(tmp_path):
    (path := tmp_path / "a.baseline").write_bytes(b"twinlens baseline 1\n\0" + packed(b""))
    assert_refused("damaged", lambda: read_baseline(path))
