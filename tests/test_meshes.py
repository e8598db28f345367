"""A mesh file gives the triangles that it states, or one line that says why it does not."""

import struct
from pathlib import Path

import numpy as np
import pytest

from twinlens.harness import Exporter, load_scene
from twinlens.scene import SceneError
from twinlens.scene.meshes import read_surface, read_triangles
from twinlens.scene.world import resolve

SPOT = Path(__file__).parents[2] / "shared/data/spot/spot_triangulated.obj"

# A convex hexagon, counter-clockwise seen from +z.
POINTS = np.array([[0, 0, 0], [2, 0, 0], [3, 1, 0], [2, 2, 0], [0, 2, 0], [-1, 1, 0]], float)
V = "".join(f"v {x:g} {y:g} {z:g}\n" for x, y, z in POINTS)
TWO = [(0, 1, 2), (3, 4, 5)]


def ply(faces, encoding="ascii", points=POINTS):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex {len(points)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()
    if encoding == "ascii":
        rows = [*points, *([len(face), *face] for face in faces)]
        return header + "".join(" ".join(f"{x:g}" for x in row) + "\n" for row in rows).encode()
    order = ">" if "big" in encoding else "<"
    rows = (struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces)
    return header + np.asarray(points, f"{order}f4").tobytes() + b"".join(rows)


def binary(faces, **more):
    return ply(faces, "binary_little_endian", **more)


def write(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def wound(triangles):
    """Triangles in no order and from no particular corner, but with their winding."""
    corners = np.asarray(triangles).tolist()
    return sorted(min(t[i:] + t[:i] for i in range(3)) for t in corners)


def fans(faces):
    return POINTS[[(f[0], f[i], f[i + 1]) for f in faces for i in range(1, len(f) - 1)]]


OBJ = V + "f 1 2 3\nf 4 5 6\n"
V_LINES = V.splitlines(keepends=True)
SPELLINGS = {
    "plain.obj": OBJ,
    "upper.OBJ": OBJ,
    "no-last-newline.obj": OBJ.strip(),
    "crlf.obj": OBJ.replace("\n", "\r\n"),
    "cr.obj": OBJ.replace("\n", "\r"),
    "bom.obj": "\ufeff" + OBJ,
    "tabs.obj": OBJ.replace(" ", "\t"),
    "indented.obj": OBJ.replace("\n", " \n  "),
    "comments.obj": b"# caf\xe9 \\\n" + OBJ.replace("\n", " # 1 2\n").encode(),
    "continued.obj": V + "f 1 2\\\n3\nf 4 5 6\n",
    "colours.obj": OBJ.replace("v 2 0 0", "v 2 0 0 1 0.5 0"),
    "materials.obj": f"mtllib no.mtl\n{V}o a\nusemtl x\nf 1 2 3\ng b\nusemtl y\ns 1\nf 4 5 6\n",
    "textured.obj": V + "vt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1\nf 4//1 5//1 6//1\n",
    "negative.obj": "".join([*V_LINES[:3], "f -3 -2 -1\n", *V_LINES[3:], "f -3 5 -1\n"]),
    "ascii.PLY": ply(TWO),
    "crlf.ply": ply(TWO).replace(b"\n", b"\r\n"),
    "bom.ply": b"\xef\xbb\xbf" + ply(TWO),
    "tabs.ply": ply(TWO).replace(b" ", b"\t"),
    "blank-lines.ply": ply(TWO).replace(b"\n", b"\n\n"),
    "comment.ply": ply(TWO).replace(b"ply\n", b"ply\ncomment caf\xe9 end_header\n"),
    "textured.ply": ply(TWO, points=np.column_stack([POINTS, POINTS[:, :2]])).replace(
        b"float z\n", b"float z\nproperty float s\nproperty float t\n"
    ),
    "little.ply": binary(TWO),
    "big.ply": ply(TWO, "binary_big_endian"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_triangles(tmp_path, name):
    triangles = read_triangles(write(tmp_path, name, SPELLINGS[name]))
    assert triangles.dtype == np.float64
    assert wound(triangles) == wound(fans(TWO))


@pytest.mark.parametrize(
    "faces",
    [
        [(2, 1, 0)],
        [(0, 1, 2, 3)],
        [(0, 1, 2, 3, 4), (5, 4, 3, 2, 1)],
        [(0, 1, 2), (2, 3, 4, 5), (5, 4, 3, 2, 1, 0)],
        [(0, 1, 2, 3), (3, 4, 5), (5, 4, 3, 2, 1)],  # As long as three quads.
    ],
)
def test_polygons_become_fans_with_their_winding(tmp_path, faces):
    files = {
        "a.obj": V + "".join(f"f {' '.join(str(i + 1) for i in face)}\n" for face in faces),
        "a.ply": ply(faces),
        "b.ply": binary(faces),
        "c.ply": ply(faces, "binary_big_endian"),
    }
    for name, content in files.items():
        assert wound(read_triangles(write(tmp_path, name, content))) == wound(fans(faces))


ELL = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]  # Its area is 3, and its first fan's is 4.
DART = [(0, 0), (2, 1), (4, 0), (2, 2.5)]  # 3 as well.


def polygon_obj(points):
    """Each corner's texture coordinates are its x and y."""
    corners = " ".join(f"{i + 1}/{i + 1}" for i in range(len(points)))
    return "".join(f"v {x} {y} {z}\nvt {x} {y}\n" for x, y, z in points) + f"f {corners}\n"


@pytest.mark.parametrize("outline", [ELL, DART, [*ELL[:3], *ELL[2:], (1, 0)]])
@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("axis", range(3))
def test_a_concave_face_is_filled_to_its_outline(tmp_path, outline, side, axis):
    for first in range(len(outline)):
        flat = [(x, y, 7) for x, y in np.roll(outline, first, axis=0)[::side]]
        points = np.roll(flat, axis + 1, axis=1)
        path = write(tmp_path, f"{first}.obj", polygon_obj(points))
        triangles, _, _, uv = read_surface(path, with_uv=True)
        fronts = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        assert side * fronts[:, axis].sum() == abs(fronts).sum() == 2 * 3
        np.testing.assert_array_equal(uv, triangles[..., :2])
        path = write(tmp_path, f"{first}.ply", binary([range(len(points))], points=points))
        np.testing.assert_array_equal(read_triangles(path), triangles)


def test_a_face_that_crosses_itself_stays_a_fan(tmp_path):
    path = write(tmp_path, "a.obj", V + "f 1 2 6 3\n")
    assert wound(read_triangles(path)) == wound(fans([(0, 1, 5, 2)]))


def test_a_mitsuba_scene_keeps_the_fan_of_a_concave_face(tmp_path):
    write(tmp_path, "a.obj", polygon_obj([(x, y, 0) for x, y in ELL]))
    mesh = '<shape type="obj"><string name="filename" value="a.obj"/></shape>'
    text = f'<scene version="3.0.0"><sensor type="perspective"/>{mesh}</scene>'
    path = write(tmp_path, "a.xml", text)
    assert resolve(load_scene(path)).primitives.area.sum() == 4
    assert resolve(load_scene(path, {"shapes[0].fans": False})).primitives.area.sum() == 3


def test_an_export_says_that_mitsuba_shades_a_smooth_mesh_otherwise(tmp_path):
    write(tmp_path, "a.obj", OBJ)
    camera = "[camera]\nposition = [0, 0, 4]\nlook_at = [0, 0, 0]\n"
    path = write(tmp_path, "a.toml", camera + '[[shapes]]\nkind = "mesh"\nfile = "a.obj"')
    assert not Exporter(load_scene(path)).translate("mitsuba").notes
    (note,) = Exporter(load_scene(path, {"shapes[0].smooth": True})).translate("mitsuba").notes
    assert "smooth = false" in note


def test_faces_with_equally_many_numbers_keep_their_own_forms(tmp_path):
    path = write(tmp_path, "a.obj", V + "vt 0 0\nf 1/1 2/1 3/1\nf 1 2 3 4 5 6\n")
    assert wound(read_triangles(path)) == wound(fans([(0, 1, 2), range(6)]))


def test_normals_stay_with_their_corners(tmp_path):
    normals = "".join(f"vn {x:g} {y:g} 1\n" for x, y, _ in POINTS[::-1])
    path = write(tmp_path, "a.obj", V + normals + "f 1//6 2//5 3//4\nf 3//4 4//3 5//-5 6//1\n")
    surface = read_surface(path, with_normals=True)
    np.testing.assert_array_equal(surface.normals, surface.triangles + np.array([0, 0, 1]))


FAULTS = {
    "a.stl": (OBJ, "ends in .obj, .ply, .gltf, .glb or .serialized"),
    "empty.obj": ("", "is empty"),
    "empty.ply": ("\n", "is empty"),
    "points.obj": (V, "no faces"),
    "points.ply": (ply([]), "no faces"),
    "points-binary.ply": (binary([]), "no faces"),
    "junk.obj": (bytes(range(256)), "no faces"),
    "junk.ply": (bytes(range(256)), "not PLY"),
    "nan.obj": (OBJ.replace("3 1 0", "3 nan 0"), "finite"),
    "inf.obj": (OBJ.replace("3 1 0", "3 1e999 0"), "finite"),
    "far.obj": (OBJ.replace("3 1 0", "3 1e200 0"), "beyond the limit"),
    "comma.obj": (OBJ.replace("3 1 0", "3 1 0,5"), "finite"),
    "short-vertex.obj": (OBJ.replace("3 1 0", "3 1"), "three finite"),
    "nan.ply": (ply(TWO, points=POINTS + np.nan), "finite"),
    "huge.ply": (ply(TWO).replace(b"3 1 0", b"3 1e999 0"), "finite"),
    "inf.ply": (binary(TWO, points=POINTS + np.inf), "finite"),
    "word.ply": (ply(TWO).replace(b"3 1 0", b"3 x 0"), "not valid PLY"),
    "zero.obj": (V + "f 0 1 2\n", "out of range"),
    "beyond.obj": (V + "f 1 2 7\n", "out of range"),
    "before.obj": ("v 0 0 0\nf -1 -2 -3\n" + V, "out of range"),
    "no-vertices.obj": ("f 1 2 3\n", "out of range"),
    "beyond.ply": (ply([(0, 1, 6)]), "out of range"),
    "wraps.ply": (ply([(0, 1, 258)]).replace(b"uchar int", b"uchar uchar"), "out of range"),
    "negative.ply": (ply([(0, 1, -1)]), "out of range"),
    "fraction.ply": (ply([(0, 1, 2.5)]), "out of range"),
    "negative-binary.ply": (binary([(0, 1, -1)]), "out of range"),
    "edge.ply": (ply([(0, 1, 2), (0, 1)]), "three or more"),
    "edge-binary.ply": (binary([(0, 1)]), "three or more"),
    "bare-f.obj": (OBJ + "f", "cut off"),
    "two-corners.obj": (OBJ + "f 1 2", "cut off"),
    "mid-corner.obj": (OBJ + "f 1//1 2//1 3/", "cut off"),
    "mid-quad.obj": (OBJ + "f 1/1 2/1 3/1 4", "cut off"),
    "long.ply": (ply(TWO) + b"3 0 1 2\n", "too long"),
    "long-binary.ply": (binary([(0, 1, 2), (0, 1, 2, 3)]) + b"\0", "too long"),
    "type-binary.ply": (binary(TWO).replace(b"float x", b"real x"), "no type"),
    "no-x.ply": (ply(TWO).replace(b"float x", b"float w"), "no vertices with x"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_file_is_refused_in_one_line(tmp_path, name):
    content, cause = FAULTS[name]
    with pytest.raises(SceneError, match=f"{name}: .*{cause}") as error:
        read_triangles(write(tmp_path, name, content))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "content",
    [ply(TWO).strip(), binary(TWO), binary([(0, 1, 2), (2, 3, 4, 5)])],
    ids=["ascii", "binary", "mixed"],
)
def test_a_ply_file_cut_anywhere_is_refused(tmp_path, content):
    for length in range(1, len(content)):
        with pytest.raises(SceneError, match="cut off"):
            read_triangles(write(tmp_path, f"{length}.ply", content[:length]))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SceneError, match=r"gone\.obj"):
        read_triangles(tmp_path / "gone.obj")


def test_a_file_is_read_again_only_when_it_changes(tmp_path):
    path = write(tmp_path, "a.obj", OBJ)
    first = read_triangles(path)
    assert read_triangles(path) is first
    assert not first.flags.writeable
    assert len(read_triangles(write(tmp_path, "a.obj", OBJ + "f 1 3 5\n"))) == 3


@pytest.mark.skipif(not SPOT.exists(), reason="the sample mesh is not beside the repository")
def test_a_real_mesh_has_the_triangles_that_mitsuba_finds():
    mi = pytest.importorskip("mitsuba")
    mi.set_variant("scalar_rgb")
    mesh = mi.load_dict({"type": "obj", "filename": str(SPOT)})
    vertices = np.reshape(mesh.vertex_positions_buffer(), (-1, 3))
    expected = vertices[np.reshape(mesh.faces_buffer(), (-1, 3))]
    np.testing.assert_allclose(read_triangles(SPOT), expected, rtol=2**-23)
