import math

import numpy as np
import pytest

from twinlens.scene import SceneError, change, load_scene
from twinlens.scene.documents import parse_changes
from twinlens.scene.world import resolve

CAMERA = "[camera]\nposition = [0, 0, 4]\nlook_at = [0, 0, 0]\n"
BALL = '[[shapes]]\nkind = "sphere"\nradius = 1\n'
PAINT = '[materials.Paint]\nkind = "matte"\n'


@pytest.fixture
def load(tmp_path):
    def run(text, changes=None, encoding="utf-8"):
        (tmp_path / "scene.toml").write_bytes(text.encode(encoding))
        return load_scene(tmp_path / "scene.toml", changes)

    return run


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            CAMERA + "focsu = 3",
            'camera: unknown key "focsu" for kind "thin_lens"; the nearest is "focus"',
        ),
        (CAMERA + "[flim]", 'unknown key "flim"; the nearest is "film"'),
        (CAMERA + "aperture = 1", "aperture_radius or aperture_diameter"),
        (
            CAMERA + 'kind = "orthographic"\nview_height = 1\nfocus = 1',
            '"focus" for kind "orthographic"',
        ),
        (CAMERA + "aperture_radius = 1\nf_number = 2", "aperture_radius and f_number set the same"),
        (CAMERA + "fov = 30\nfocal_length_mm = 50", "fov and focal_length_mm set the same"),
        (CAMERA + "focal_length_mm = 50\nfocus = 0.04", "cannot focus at 0.04 m"),
        (CAMERA + "up = [0, 0, -2]", "camera: up = [0.0, 0.0, -2.0] lies along the view"),
        (CAMERA + "fov = nan", "camera.fov: should be a finite number, not nan"),
        (CAMERA + "focus = nan", "camera.focus: should be greater than 0, not nan"),
        (CAMERA + 'fov = "40"', "camera.fov: should be a valid number"),
        (CAMERA + "fov = 180", "camera.fov: should be less than 180"),
        (CAMERA + 'kind = "fisheye"', 'camera: unknown kind "fisheye"'),
        (CAMERA.replace("4", "0"), "look_at is the camera's own position"),
        (CAMERA.replace("0, 0, 4", "0, nan, 4"), "camera.position[1]: should be a finite number"),
        (CAMERA.replace("0, 0, 4", "0, 4"), "camera.position: needs three values"),
        (CAMERA[:-5], "is cut off or is not valid TOML"),
        ("", 'the key "camera" is missing'),
        ("format = 2\n" + CAMERA, "format: should be 1, not 2"),
        (CAMERA + "[film]\nwidth = 100000\nheight = 100000", "beyond the limit"),
        (CAMERA + BALL.replace("1", "-1"), "shapes[0].radius: should be greater than 0, not -1"),
        (CAMERA + BALL.replace("1", "1e30"), "shapes[0].radius: 1e+30 is beyond the limit"),
        (CAMERA + BALL.replace("radius = 1", ""), 'shapes[0]: the key "radius" is missing'),
        (CAMERA + BALL.replace("kind", "knid"), 'the key "kind" is missing (is it "knid"?)'),
        (CAMERA + BALL.replace("[[shapes]]", "[shapes]"), "write [[shapes]]"),
        (
            CAMERA + PAINT + BALL + 'material = "paint"',
            'no material "paint" in [materials]; the nearest is "Paint"',
        ),
        (
            CAMERA + PAINT + "color = [255, 0, 0]",
            "materials.Paint.color[0]: should be less than or equal to 1",
        ),
        (
            CAMERA + BALL + 'back_material = { kind = "glass" }',
            "glass must be the material of both",
        ),
        (CAMERA + BALL + "transform = { scale = [1, 2, 1] }", "must scale all axes alike"),
        (CAMERA + BALL + "transform = { scale = 0 }", "shapes[0].transform[0]: flattens space"),
        (CAMERA + '[[shapes]]\nkind = "quad"\nu = [1, 0, 0]\nv = [2, 0, 0]', "has no area"),
        (CAMERA + '[[shapes]]\nkind = "mesh"\nfile = "gone.obj"', "shapes[0].file: no such file"),
        (CAMERA + '[[lights]]\nkind = "sun"\ndirection = [0, 0, 0]', "gives no direction"),
    ],
)
def test_a_bad_scene_gives_one_line_with_file_and_cause(load, text, cause):
    with pytest.raises(SceneError) as caught:
        load(text)
    assert "scene.toml: " in str(caught.value)
    assert cause in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_file_as_windows_saves_it_is_the_same_scene(load):
    text = CAMERA + PAINT + BALL + 'material = "Paint"\n'
    untidy = (
        text.replace("[camera]", "[Camera]").replace("radius", "Radius").replace("sphere", "Sphere")
    )
    assert load(untidy.replace("\n", "\r\n\r\n"), encoding="utf-8-sig") == load(text)
    with pytest.raises(SceneError, match="save it as UTF-8"):
        load(text, encoding="utf-16")


def test_a_mesh_is_found_beside_the_scene_by_either_separator(load, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/one.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    for name in ("parts/one.obj", "parts\\one.obj"):
        scene = load(CAMERA + f"[[shapes]]\nkind = 'mesh'\nfile = '{name}'")
        assert resolve(scene).primitives.area.sum() == 0.5


def test_set_reaches_lists_short_forms_and_other_spellings(load):
    assignments = [
        "camera.aperture_radius=0.5",
        "shapes[0].radius = 2",
        "shapes.0.center=[1, 2, 3]",
        "materials.Paint.color=0.25",
        "film.filter=tent",
        "film.filter.radius=3",
    ]
    scene = load(CAMERA + "f_number = 2\n" + PAINT + BALL, parse_changes(assignments))
    assert scene.camera.lens_radius(scene.film) == 0.5
    assert (scene.shapes[0].radius, scene.shapes[0].center) == (2, (1, 2, 3))
    assert scene.materials["Paint"].color == (0.25, 0.25, 0.25)
    assert scene.film.filter.radius == 3
    assert change(scene, {}) == scene


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [("shapes.1.radius=1", "lists 1"), ("camera.position.x=1", "lists 3"), ("focus", "key=value")],
)
def test_a_bad_set_names_its_cause(load, assignment, cause):
    with pytest.raises(SceneError, match=cause):
        load(CAMERA + BALL, parse_changes([assignment]))


def test_a_change_leaves_the_callers_tables_alone(load):
    ball = {"kind": "sphere", "radius": 1}
    load(CAMERA + BALL, {"shapes.0": ball, "shapes.0.emission": 1})
    assert ball == {"kind": "sphere", "radius": 1}


def test_the_sensor_sits_where_the_lens_equation_puts_it(load):
    """50 mm focused at 3 m has its image at 50.8475 mm."""
    view = resolve(load(CAMERA + "focal_length_mm = 50\nfocus = 3\nf_number = 2")).view
    assert view.pitch * view.height == pytest.approx(24 / 50.8475, rel=1e-6)
    assert view.lens_radius == pytest.approx(0.0125)


def test_transform_steps_act_in_order_and_turn_counter_clockwise(make_world):
    steps = [{"translate": [1, 0, 0]}, {"scale": 2, "rotate": {"axis": [0, 0, 5], "angle": 90}}]
    world = make_world(shapes=[{"kind": "sphere", "radius": 1, "transform": steps}])
    assert world.primitives.anchor[1] + world.origin == pytest.approx([0, 2, 0])
    assert world.primitives.area[1] == pytest.approx(16 * math.pi)


@pytest.mark.parametrize("scale", [[1, 2, 3], [-1, 2, 3]])
@pytest.mark.parametrize("extrude", [1, -1])
def test_solids_face_outwards_however_they_are_given(make_world, scale, extrude):
    base = [[-1, -1, -extrude / 2], [2, -1, -extrude / 2], [-1, 2, -extrude / 2]]
    for solid in (
        {"kind": "box", "size": 1},
        {"kind": "prism", "base": base, "extrude": [0, 0, extrude]},
    ):
        world = make_world(shapes=[solid | {"transform": {"scale": scale}}])
        faces = world.primitives[1:]
        assert (np.vecdot(faces.normal, faces.anchor + world.origin) > 0).all()
