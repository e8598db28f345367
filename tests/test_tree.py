"""Both trees find what testing every triangle finds."""

import os
from pathlib import Path

import numpy as np
import pytest
import trimesh

from twinlens.gpu import cache, program, tree
from twinlens.harness import render
from twinlens.reference.geometry import Geometry
from twinlens.reference.tracing import quietly
from twinlens.scene.primitives import Kind

RAYS = 2**11
INTERSECT = """
    const Ray ray = make_ray(vector3(in(0), in(1), in(2)), vector3(in(3), in(4), in(5)), INFINITY);
    out(0) = intersect(world, &ray, false).distance;
"""


@pytest.fixture
def world_of(make_world, tmp_path):
    def build(corners):
        faces = np.arange(3 * len(corners)).reshape(-1, 3)
        trimesh.Trimesh(corners.reshape(-1, 3), faces, process=False).export(tmp_path / "mesh.ply")
        return make_world(shapes=[{"kind": "mesh", "file": tmp_path / "mesh.ply"}])

    return build


def soup(rng, count):
    sizes = 10 ** rng.uniform(-1.5, 0, (count, 1, 1))
    return rng.uniform(-1, 1, (count, 1, 3)) + sizes * rng.normal(size=(count, 3, 3))


MESHES = {
    **{f"{count} triangles": lambda rng, n=count: soup(rng, n) for count in (1, 7, 8, 9, 65, 1000)},
    "one triangle 500 times": lambda rng: np.repeat([np.eye(3)], 500, axis=0),
    "flat": lambda rng: soup(rng, 300) * [1, 0, 1],
    "half with no area": lambda rng: np.vstack([soup(rng, 50), soup(rng, 50)[:, [0, 1, 1]]]),
}


@pytest.mark.parametrize("name", MESHES)
@quietly
def test_trees_find_the_nearest_triangle(name, world_of, run_in_kernel):
    rng = np.random.default_rng(seed=1)
    world = world_of(MESHES[name](rng))
    geometry, triangles = Geometry(world), np.flatnonzero(world.primitives.kind == Kind.TRIANGLE)
    origin = rng.uniform(-2, 2, (RAYS, 3))
    aim = world.primitives.points[rng.choice(triangles, RAYS)].mean(axis=1)
    direction = aim - origin + 0.05 * rng.normal(size=(RAYS, 3))
    direction[:96] = np.tile(np.vstack([np.eye(3), -np.eye(3)]), (16, 1))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)

    right = geometry.distance_to(Kind.TRIANGLE, triangles[:, None], origin, direction).min(axis=0)
    assert np.isfinite(right).sum() > 50
    assert np.array_equal(
        geometry.intersect(origin, direction, np.full(RAYS, np.inf)).distance, right
    )
    rays = np.hstack([origin, direction]).T.astype(np.float32)
    # A grazing ray magnifies float32's rounding, here by at most a thousand.
    assert run_in_kernel(INTERSECT, rays, 1, world)[0] == pytest.approx(right, abs=1e-3)


def test_no_ray_slips_between_the_triangles_of_a_closed_mesh(world_of, run_in_kernel):
    world = world_of(trimesh.creation.icosphere(3).triangles)
    corners = world.primitives.points[1:]
    aims = np.vstack(
        [corners.reshape(-1, 3), ((corners + np.roll(corners, 1, 1)) / 2).reshape(-1, 3)]
    )
    origin = np.random.default_rng(seed=1).uniform(-0.3, 0.3, aims.shape)
    direction = (aims - origin) / np.linalg.norm(aims - origin, axis=1, keepdims=True)
    rays = np.hstack([origin, direction]).T.astype(np.float32)
    assert np.isfinite(run_in_kernel(INTERSECT, rays, 1, world)).all()


@pytest.mark.parametrize("scale", [1e-3, 1.5], ids=["alike", "of all sizes"])
def test_every_leaf_and_node_has_one_parent(scale):
    corners = soup(np.random.default_rng(seed=1), 4000)
    corners *= np.exp(scale * np.linspace(-8, 8, len(corners)))[:, None, None]
    nodes, leaves = tree.build_tree(corners, np.arange(len(corners)))
    children = nodes["child"][np.isfinite(nodes["bounds"][:, 0, : tree.WIDTH])]
    assert sorted(children) == [*range(-len(leaves), 0), *range(1, len(nodes))]
    assert sorted(leaves["primitive"].ravel()) == list(range(len(corners)))


@pytest.fixture
def kept(monkeypatch, tmp_path):
    """Builds a tree by seed. Gives its bytes and whether it was made anew, and the cache."""
    monkeypatch.setattr(cache.platformdirs, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(tree, "WORTH_KEEPING", 1)
    made, arrange = [], tree._arrange
    monkeypatch.setattr(tree, "_arrange", lambda boxes: made.append(1) or arrange(boxes))

    def build(seed):
        made.clear()
        tables = tree.build_tree(soup(np.random.default_rng(seed), 100), np.arange(100))
        return b"".join(rows.tobytes() for rows in tables), bool(made)

    return build, tmp_path / "twinlens" / "trees"


def test_a_tree_is_built_once_for_each_mesh(kept):
    build, _ = kept
    first, again, other = build(1), build(1), build(2)
    assert (first[1], again[1], other[1]) == (True, False, True)
    assert first[0] == again[0] != other[0]


def test_no_damage_to_a_kept_tree_reaches_the_device(kept):
    build, folder = kept
    right, _ = build(1)
    (file,) = folder.iterdir()
    whole = file.read_bytes()
    build(2)
    (other,) = set(folder.iterdir()) - {file}
    flipped = (
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 19)
    )
    for damaged in (b"", whole[:-40], other.read_bytes(), *flipped):
        file.write_bytes(damaged)
        assert build(1)[0] == right
    file.write_bytes(b"")
    assert [build(1)[1], build(1)[1]] == [True, False]


def test_a_cache_that_cannot_be_written_does_no_harm(kept):
    build, folder = kept
    folder.parent.write_text("not a folder")
    assert build(1) == build(1)


def test_the_cache_drops_the_tree_that_was_used_longest_ago(kept, monkeypatch):
    build, folder = kept
    build(1), build(2)
    monkeypatch.setattr(cache, "MOST_BYTES", 1.2 * sum(map(os.path.getsize, folder.iterdir())))
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    build(1), build(3)
    assert [build(seed)[1] for seed in (1, 3, 2)] == [False, False, True]


def test_what_a_ray_meets_depends_on_no_other_lane(world_of, run_in_kernel, device_of_each_width):
    rng = np.random.default_rng(seed=1)
    world = world_of(soup(rng, 1000))
    direction = rng.normal(size=(3, RAYS))
    rays = np.vstack([rng.uniform(-2, 2, (3, RAYS)), direction / np.linalg.norm(direction, axis=0)])
    rays[:, ::13], rays[:3, ::17] = np.nan, np.inf  # These must end too.
    order, rays = rng.permutation(RAYS), rays.astype(np.float32)
    usual = run_in_kernel(INTERSECT, rays, 1, world)[0]
    assert np.isfinite(usual).sum() > RAYS / 4
    shuffled = run_in_kernel(INTERSECT, rays[:, order], 1, world, device_of_each_width)[0]
    assert np.array_equal(shuffled, usual[order])


@pytest.mark.parametrize("method", ["auto", "light"])
def test_tables_in_huge_pages_give_the_same_picture(method, monkeypatch):
    room = Path(__file__).parent / "scenes" / "room.toml"
    changes = {"render.method": method, "render.spp": 2, "render.photons": 2**12}
    usual = render(room, changes=changes).picture
    monkeypatch.setattr(program, "HUGE_PAGE", 128)
    assert usual.any()
    assert np.array_equal(render(room, changes=changes).picture, usual)
