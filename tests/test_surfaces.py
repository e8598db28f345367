"""Rough, smooth-shaded and textured surfaces by every method; glTF, instances, lamps and crops."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import trimesh

from twinlens.compare.twin import compare_twins
from twinlens.harness.outside.staging import as_toml, content_key
from twinlens.methods import Schedule
from twinlens.reference import ReferenceTracer
from twinlens.scene import SceneError
from twinlens.scene.documents import validate
from twinlens.scene.meshes import read_surface
from twinlens.scene.world import resolve

SHEET = Path(__file__).parents[1] / "cases/suite/textures/sheet.obj"
FLOOR = {"kind": "quad", "center": [0, -0.6, 0], "u": [0, 0, 2], "v": [2, 0, 0]}
LAMP = {"kind": "sphere", "center": [0, 2.5, 0], "radius": 0.25, "emission": 30}
CHECKER = {"kind": "checker", "color0": 0.8, "scale": 3}
VIEW = {"position": [0, 1.5, 3], "look_at": [0, -0.5, 0]}
FILM = {"width": 12, "height": 8}
MATTE = {"kind": "matte"}
MATERIALS = {
    "matte": {"kind": "matte", "texture": CHECKER},
    "metal": {
        "kind": "metal",
        "roughness": 0.5,
        "eta": [0.2, 0.9, 1.1],
        "k": 3,
        "distribution": "beckmann",
    },
    "rough_glass": {"kind": "rough_glass", "roughness": 0.9},
    "plastic": {"kind": "plastic", "texture": CHECKER},
}


def write_obj(path, vertices, faces):
    lines = [f"v {x} {y} {z}\nvt {x} {y + z}" for x, y, z in vertices]
    lines += ["f " + " ".join(f"{i + 1}/{i + 1}" for i in face) for face in faces]
    path.write_text("\n".join(lines))
    return {"kind": "mesh", "file": path, "smooth": True}


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    """So coarse that its shading normals are far from its faces'."""
    mesh = trimesh.creation.icosphere(0, 0.6)
    return write_obj(tmp_path_factory.mktemp("ball") / "ball.obj", mesh.vertices, mesh.faces)


@pytest.fixture(scope="module")
def stage(make_world, ball):
    def world(material, method, *more, spp=1024):
        shapes = [ball | {"material": material}, FLOOR | {"material": material}, LAMP, *more]
        render = {"method": method, "spp": spp, "max_bounces": 4, "photons": 4096}
        return make_world(camera=VIEW, film=FILM, render=render, shapes=shapes)

    return world


def assert_agree(device, *worlds):
    """To five standard errors, and those small enough to mean something."""
    plans = [Schedule(device.load(world)) for world in worlds]
    a, b = (np.array([plan.picture(seed).mean() for seed in range(16)]) for plan in plans)
    error = np.hypot(a.std(ddof=1), b.std(ddof=1)) / 4
    assert abs(a.mean() - b.mean()) < 5 * error < 0.08 * a.mean()


@pytest.mark.parametrize("name", ["matte", "metal", "rough_glass"])
def test_light_paths_give_the_picture_of_camera_paths(device, stage, name):
    assert_agree(device, *(stage(MATERIALS[name], method) for method in ("path", "light")))


@pytest.mark.parametrize("name", ["matte", "metal", "plastic"])
def test_photons_give_what_light_sampling_does(device, make_world, ball, name):
    """A pane of index 1 leaves all of the lamp's light to photons, and changes nothing else."""
    pane = FLOOR | {"center": [0, 2, 0], "u": [0, 0, 0.9], "v": [0.9, 0, 0]}
    pane["material"] = {"kind": "glass", "ior": 1.0}
    shapes = [one | {"material": MATERIALS[name]} for one in (ball, FLOOR)]
    tables = {"camera": VIEW | {"fov": 25}, "film": {"width": 48, "height": 32}}
    tables["lights"] = [{"kind": "point", "position": [0, 2.5, 0]}]
    bare = make_world(shapes=shapes, render={"spp": 4, "photons": 2**16}, **tables)
    behind = make_world(shapes=[*shapes, pane], render={"spp": 4, "photons": 2**16}, **tables)
    assert_agree(device, bare, behind)


@pytest.mark.parametrize("is_flipped", [False, True])
def test_rough_glass_shows_the_photons_of_its_far_side(device, make_world, is_flipped):
    sheet = FLOOR | {"material": MATERIALS["rough_glass"], "flip_normals": is_flipped}
    pane = FLOOR | {"center": [0, 0, 0], "material": {"kind": "glass", "ior": 1.0}}
    tables = {"camera": {"position": [0, -2, 1], "look_at": [0, -0.6, 0]}}
    tables |= {"film": {"width": 32, "height": 32}, "render": {"spp": 4, "photons": 2**17}}
    tables["lights"] = [{"kind": "sun", "direction": [0, -1, 0]}]
    assert_agree(device, *(make_world(shapes=one, **tables) for one in ([sheet], [sheet, pane])))


@pytest.mark.parametrize("method", ["auto", "light"])
@pytest.mark.parametrize("name", MATERIALS)
def test_the_tracers_are_twins(device, stage, name, method):
    mirror = {"kind": "box", "center": [1.2, 0, 0], "size": 0.8, "material": {"kind": "mirror"}}
    globe = {"kind": "sphere", "center": [-1.2, 0, 0], "radius": 0.5, "material": MATERIALS[name]}
    world = stage(MATERIALS[name], method, mirror, globe, spp=4)
    twins = compare_twins(device, ReferenceTracer(threads=1), world, 0, 2048)
    assert [twin.explanation for twin in twins if twin.faults] == []


def test_triangles_without_area_change_nothing(device, make_world, tmp_path):
    corners = [(-1, -1, 0), (1, -1, 0), (0, 1, 0), (0, -1, 0), (1e-90, 0, 1), (0, 1e-90, 1)]
    corners += [(0, 0, 1), (0.1, 0.2, 0.3), (0.2, 0.4, 0.6), (0.3, 0.6, 0.9)]
    flawed = [(0, 0, 1), (2, 2, 2), (0, 3, 1), (4, 5, 6), (7, 8, 9)]
    pictures = []
    for name, faces in (("clean", []), ("flawed", flawed)):
        mesh = write_obj(tmp_path / f"{name}.obj", corners, [(0, 1, 2), *faces])
        mesh |= {"material": MATERIALS["matte"], "emission": 1}
        world = make_world(film=FILM, shapes=[mesh], lights=[{"kind": "sky"}])
        pictures.append(Schedule(device.load(world)).picture(0))
    np.testing.assert_allclose(*pictures, rtol=1e-4)


def test_instances_are_copies_placed_after_the_transform(make_world, ball):
    own, places = {"scale": [1, 2, 1]}, [{"scale": [-1, 1, 1]}, {"translate": [0, 3, 0]}]
    one = make_world(shapes=[ball | {"transform": own, "instances": places}])
    two = make_world(shapes=[ball | {"transform": [own, place]} for place in places])
    points = [world.primitives.points[1:] + world.origin for world in (one, two)]
    np.testing.assert_allclose(*points, atol=1e-12)
    np.testing.assert_allclose(one.primitives.normal, two.primitives.normal)
    np.testing.assert_allclose(one.corners.normal, two.corners.normal)


def test_the_normals_of_a_regular_solid_point_away_from_its_centre(make_world, ball):
    world = make_world(shapes=[ball])
    points = world.primitives.points[1:] + world.origin
    np.testing.assert_allclose(world.corners.normal[1:], points / 0.6, atol=1e-12)


def test_obj_and_ply_give_texture_coordinates(tmp_path):
    header = "".join(f"property float {name}\n" for name in "xyzst")
    (tmp_path / "a.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 4\n{header}element face 1\n"
        "property list uchar int vertex_indices\nend_header\n"
        "-1 -1 0 0 0\n1 -1 0 1 0\n1 1 0 1 1\n-1 1 0 0 1\n4 0 1 2 3\n"
    )
    for path in (SHEET, tmp_path / "a.ply"):
        surface = read_surface(path, with_uv=True)
        np.testing.assert_array_equal(surface.uv, (surface.triangles[..., :2] + 1) / 2)


def write_gltf(folder, suffix, **more):
    """One triangle under two nodes, of which the second is a mirrored child of the first."""
    data = np.array([0, 0, 0, 1, 0, 0, 0, 1, 0, *[0, 0, 1] * 3, 0, 1, 1, 1, 0, 0], "<f4").tobytes()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3}
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"mesh": 0, "translation": [0, 0, 2], "children": [1]},
            {"mesh": 0, "scale": [-1, 1, 1]},
            {"mesh": 0, "name": "in no scene"},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}}]}],
        "accessors": [
            accessor | {"byteOffset": offset, "type": kind}
            for offset, kind in ((0, "VEC3"), (36, "VEC3"), (72, "VEC2"))
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 96}],
        "buffers": [{"byteLength": 96} | ({"uri": "a%20b.bin"} if suffix == ".gltf" else {})],
    }
    content = json.dumps(header | more).encode()
    if suffix == ".glb":
        content += b" " * (-len(content) % 4)
        sizes = np.array([2, 124 + len(content), len(content), 96], "<u4").tobytes()
        content = b"glTF" + sizes[:12] + b"JSON" + content + sizes[12:] + b"BIN\0" + data
    (folder / "a b.bin").write_bytes(data)
    (folder / f"a{suffix}").write_bytes(content)
    return folder / f"a{suffix}"


@pytest.mark.parametrize("suffix", [".gltf", ".glb"])
def test_gltf_nodes_place_meshes_and_keep_their_fronts(tmp_path, suffix):
    triangles, _, normals, uv = read_surface(
        write_gltf(tmp_path, suffix), with_normals=True, with_uv=True
    )
    assert sorted(triangles[..., 0].sum(axis=1)) == [-1, 1]
    assert (triangles[..., 2] == 2).all()
    fronts = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    np.testing.assert_array_equal(fronts, [[0, 0, 1]] * 2)
    np.testing.assert_array_equal(normals, np.broadcast_to([0, 0, 1], (2, 3, 3)))
    np.testing.assert_array_equal(uv, abs(triangles[..., :2]))


def test_a_changed_buffer_changes_the_mesh_and_all_that_is_kept_of_it(tmp_path):
    def scene_of(file):
        camera = {"position": [0, 0, 4], "look_at": [0, 0, 0]}
        return validate(
            {"camera": camera, "shapes": [{"kind": "mesh", "file": file}]}, {}, tmp_path
        )

    path, buffer = write_gltf(tmp_path, ".gltf"), tmp_path / "a b.bin"
    before, key = read_surface(path).triangles, content_key(scene_of(path))
    buffer.write_bytes((2 * np.fromfile(buffer, "<f4")).tobytes())
    os.utime(buffer, (1, 1))
    after = read_surface(path).triangles
    np.testing.assert_array_equal(after[..., :2], 2 * before[..., :2])
    assert content_key(scene_of(path)) != key

    (side_file,) = as_toml(scene_of(path))[1]
    (alone := tmp_path / "elsewhere").mkdir()
    (alone / side_file.name).write_bytes(b"".join(side_file.chunks()))
    np.testing.assert_array_equal(read_surface(alone / side_file.name).triangles, after)


def test_only_a_sparse_accessor_that_is_read_is_refused(tmp_path):
    """Blender writes its shape keys as sparse morph targets."""
    accessors = json.loads(write_gltf(tmp_path, ".gltf").read_text())["accessors"]
    accessors.append({"componentType": 5126, "count": 3, "type": "VEC3", "sparse": {"count": 1}})
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 3}]}]}]
    path = write_gltf(tmp_path, ".glb", accessors=accessors, meshes=meshes)
    assert sorted(read_surface(path).triangles[..., 0].sum(axis=1)) == [-1, 1]
    meshes = [{"primitives": [{"attributes": {"POSITION": 3}}]}]
    with pytest.raises(SceneError, match="sparse accessors"):
        read_surface(write_gltf(tmp_path, ".gltf", accessors=accessors, meshes=meshes))


def test_a_gltf_file_that_is_cut_off_or_compressed_is_refused(tmp_path):
    whole = write_gltf(tmp_path, ".glb").read_bytes()
    for length in range(1, len(whole), 7):
        (tmp_path / f"{length}.glb").write_bytes(whole[:length])
        with pytest.raises(SceneError, match="cut off"):
            read_surface(tmp_path / f"{length}.glb")
    packed = write_gltf(tmp_path, ".gltf", extensionsRequired=["KHR_draco_mesh_compression"])
    with pytest.raises(SceneError, match="KHR_draco"):
        read_surface(packed)


def test_what_a_texture_cannot_do_is_refused(make_world, tmp_path):
    np.save(tmp_path / "bright.npy", np.full((2, 2, 3), 2.0))
    (tmp_path / "empty.png").touch()
    bare = {"kind": "mesh", "file": SHEET.parents[2] / "octahedron.obj"}
    for shape, keys, cause in [
        (FLOOR, {"texture": CHECKER, "color": 0.5}, "only one"),
        (FLOOR, {"texture": {"kind": "image", "file": tmp_path / "bright.npy"}}, "at most 1"),
        (FLOOR, {"texture": {"kind": "image", "file": tmp_path / "empty.png"}}, "empty.png"),
        (bare, {"texture": CHECKER}, "needs texture coordinates"),
    ]:
        with pytest.raises(SceneError, match=cause):
            make_world(shapes=[shape | {"material": MATTE | keys}])


def test_many_lamps_are_picked_by_power_and_none_is_starved(make_world):
    lights = [{"kind": "point", "position": [i, 1, 0], "intensity": 1e-9} for i in range(99)]
    lights += [{"kind": "point", "position": [0, 2, 0]}, {"kind": "sun", "direction": [0, -1, 0]}]
    chance = make_world(lights=lights).chance[1:]
    np.testing.assert_allclose(chance, [0.002] * 99 + [0.602, 0.2], atol=2**-22)


@pytest.mark.parametrize("method", ["auto", "path", "light"])
def test_a_crop_has_the_bits_of_the_whole_picture(device, room, method):
    changes = {"film": FILM | {"filter": "tent"}, "render.method": method, "render.spp": 4}
    whole, part = (
        Schedule(device.load(resolve(room(changes | {"render.photons": 4096} | crop)))).picture(0)
        for crop in ({}, {"film.crop": [3, 1, 9, 4]})
    )
    np.testing.assert_array_equal(part, whole[1:5, 3:])


def test_a_crop_past_the_film_is_refused(make_world):
    with pytest.raises(SceneError, match="reaches past the film of 12 x 8"):
        make_world(film=FILM | {"crop": [4, 0, 9, 1]})
