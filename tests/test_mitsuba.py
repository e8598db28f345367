"""A Mitsuba scene means to us what it means to Mitsuba, or is refused in one line."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

from twinlens.scene import SceneError, load_scene
from twinlens.scene.materials import Glass, Matte, Mirror
from twinlens.scene.meshes import read_triangles
from twinlens.scene.mitsuba.bsdfs import NAMED_IORS
from twinlens.scene.model import MAX_BOUNCES
from twinlens.scene.transforms import compose

CORNELL_BOX = Path(__file__).parents[2] / "shared/data/cornell-box/scene.xml"
FLOAT32 = 1e-5  # Mitsuba rounds some tens of times, by 6e-8 each, on numbers below 10.


def plugin(tag, kind, *body, **attributes):
    more = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f'<{tag} type="{kind}"{more}>{"".join(body)}</{tag}>'


def values(**named):
    tags = {bool: "boolean", int: "integer", float: "float", str: "string"}
    return "".join(element(tags[type(value)], name, value) for name, value in named.items())


def element(tag, name, value):
    return f'<{tag} name="{name}" value="{value}"/>'


def to_world(*steps):
    return f'<transform name="to_world">{"".join(steps)}</transform>'


def sensor(*body):
    return plugin("sensor", "perspective", *body)


def film(*body):
    return plugin("film", "hdrfilm", *body)


def cube(*body):
    return plugin("shape", "cube", *body)


def diffuse(color, **attributes):
    return plugin("bsdf", "diffuse", element("rgb", "reflectance", color), **attributes)


def checker(name="reflectance", *body):
    return plugin("texture", "checkerboard", *body, name=name)


def write(path, body, version="3.0.0"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'<scene version="{version}">{body}</scene>')
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "scene.xml"


@pytest.fixture
def load(path):
    """Load a scene's body, with a sensor if it has none. The file stays at `path`."""

    def load(body, version="3.0.0", **options):
        body += "" if "<sensor" in body else sensor()
        return load_scene(write(path, body, version), **options)

    return load


@pytest.fixture
def mi():
    mitsuba = pytest.importorskip("mitsuba")
    mitsuba.set_variant("scalar_rgb")
    return mitsuba


def unit(vector):
    return vector / np.linalg.norm(vector)


def camera_ray(scene, x, y, lens):
    """The ends of the ray that our tables describe, for a point of the film and of the lens."""
    camera = scene.camera
    forward = unit(np.subtract(camera.look_at, camera.position))
    right = unit(np.cross(forward, camera.up))
    up = np.cross(right, forward)
    right *= -1 if camera.mirrored else 1
    offset = (2 * x - 1) * scene.film.width / scene.film.height * right + (1 - 2 * y) * up
    if camera.kind == "orthographic":
        origin, step = offset * camera.view_height / 2, forward
    else:
        origin, step = np.zeros(3), forward + offset * math.tan(math.radians(camera.fov) / 2)
    if camera.kind == "thin_lens":
        origin = camera.aperture_radius * (lens[1] * up - lens[0] * right)
        step -= origin / camera.focus
    return [camera.position + origin + step * clip for clip in (camera.near_clip, camera.far_clip)]


LOOK = '<lookat origin="1, 2, 3" target="0, 0.5, -1" up="0.2, 1, 0"/>'
MIRROR = '<scale x="-1"/>'
AXES = ("x", "y", "diagonal", "smaller", "Larger")


@pytest.mark.parametrize("size", [(30, 20), (20, 30)])
@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("perspective", ""),
        ("perspective", values(focal_length="28mm") + to_world(LOOK)),
        ("perspective", values(fov=50) + to_world(MIRROR, LOOK)),
        ("perspective", to_world('<scale y="-1"/>', LOOK)),
        ("perspective", to_world('<lookat origin="0 0 0" target="1 2 3"/>')),
        ("perspective", to_world('<lookat origin="0 0 0" target="1 2 -3"/>')),
        ("perspective", to_world('<lookat origin="0 0 0" target="-1 0 0"/>')),
        *(("perspective", values(fov=35.0, fov_axis=axis) + to_world(LOOK)) for axis in AXES),
        ("thinlens", values(aperture_radius=0.3) + to_world(LOOK)),
        ("thinlens", values(aperture_radius=0.3, focus_distance=2.0) + to_world(MIRROR, LOOK)),
        ("orthographic", ""),
        ("orthographic", to_world('<scale x="-2" y="2" z="3"/>', LOOK)),
    ],
)
def test_camera_rays_are_mitsubas(mi, load, path, kind, body, size):
    clips, pixels = values(near_clip=0.5, far_clip=4.0), values(width=size[0], height=size[1])
    scene = load(plugin("sensor", kind, body, clips, film(pixels)))
    theirs = mi.load_file(str(path)).sensors()[0]
    for x, y, lens in [(0.0, 0.0, [0.9, 0.4]), (0.8, 0.3, [0.2, 0.7]), (0.4, 1.0, [0.5, 0.5])]:
        ray, _ = theirs.sample_ray(0, 0, [x, y], lens)
        ours = camera_ray(scene, x, y, mi.warp.square_to_uniform_disk_concentric(lens))
        np.testing.assert_allclose(ours, [ray.o, ray(ray.maxt)], atol=FLOAT32)


SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
FOLD = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nv 0 -2 1\n"
MESHES = {
    "flat.obj": SQUARE + "f 1 2 3 4\n",
    "normals.obj": SQUARE + "vn 0 0 2\nf 1//1 2//1 3//1 4//1\n",
    "reversed.obj": SQUARE + "vn 0 0 -1\nf 1//1 2//1 3//1 4//1\n",
    "fold.obj": FOLD + "f 1 2 3\nf 2 1 4\n",
    "split-fold.obj": FOLD + FOLD + "f 1 2 3\nf 6 5 8\n",
    "creased-fold.obj": FOLD + "vn 0 0 1\nvn 0 1 1\nf 1//1 2//1 3//1\nf 2//2 1//2 4//2\n",
    "bent.obj": SQUARE + "vn 0 0 1\nvn 0 0.1 1\nf 1//1 2//1 3//2\n",
    "some-normals.obj": SQUARE + "vn 0 0 1\nf 1//1 2//1 3//1\nf 1 3 4\n",
    "reversed.ply": (
        "ply\nformat ascii 1.0\nelement vertex 3\n"
        + "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
        + "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        + "-1 -1 0 0 0 -1\n1 -1 0 0 0 -1\n0 1 0 0 0 -1\n3 0 1 2\n"
    ),
}
SMOOTH = ("fold.obj", "bent.obj", "some-normals.obj")


def mesh(folder, name, *body):
    (folder / name).write_text(MESHES[name])
    return plugin("shape", name[-3:], values(filename=name), *body)


def top_of(shape):
    """A point of the shape that faces +z in its own frame, and the front there."""
    match shape.kind:
        case "quad":
            return np.add(shape.center, np.add(shape.u, shape.v) * 0.9), np.cross(shape.u, shape.v)
        case "disc":
            return np.add(shape.center, [0.9 * shape.radius, 0, 0]), shape.normal
        case "box":
            return np.add(shape.center, np.multiply(shape.size, [0.4, 0.45, 0.5])), (0, 0, 1)
        case "sphere":
            return np.add(shape.center, [0, 0, shape.radius]), (0, 0, 1)
    a, b, c = read_triangles(shape.file)[0]
    return (a + b + c) / 3, np.cross(b - a, c - a)


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("scale", ["2", "-2 2 2", "2 2 -2", "-2", "-2 -2 2"])
@pytest.mark.parametrize(
    ("name", "body"),
    [
        *((name, "") for name in ("rectangle", "disk", "cube", "sphere")),
        *((name, values(face_normals=True)) for name in ("rectangle", "cube", "reversed.obj")),
        ("sphere", values(radius=0.5) + '<point name="center" x="0.1" y="0.2" z="0.3"/>'),
        ("fold.obj", values(face_normals=True)),
        *((name, "") for name in MESHES if name not in SMOOTH),
    ],
)
def test_a_shape_lies_and_emits_where_mitsubas_does(mi, load, path, name, body, scale, flip):
    steps = [f'<scale value="{scale}"/>', '<rotate x="0.6" y="0.8" angle="40"/>', LOOK]
    if name != "sphere":
        steps.insert(0, '<matrix value="1 0.2 0.3 0 0.5 0.1 0 0 1"/>')
    body += to_world(*steps, '<translate y="-1"/>') + values(flip_normals=flip)
    body += plugin("emitter", "area")
    scene = load(mesh(path.parent, name, body) if name in MESHES else plugin("shape", name, body))
    (shape,) = scene.shapes
    matrix = compose(shape.transform)
    point, front = top_of(shape)
    point = (matrix @ [*point, 1])[:3]
    outward = unit(np.linalg.inv(matrix[:3, :3]).T @ front)

    theirs = mi.load_file(str(path))
    hit = theirs.ray_intersect(mi.Ray3f((point + 0.1 * outward).tolist(), (-outward).tolist()))
    np.testing.assert_allclose(hit.p, point, atol=FLOAT32)
    sign = -1 if shape.flip_normals else 1
    np.testing.assert_allclose(hit.sh_frame.n, sign * outward, atol=FLOAT32)
    assert hit.emitter(theirs).eval(hit)[0] == (0 if shape.flip_normals else 1)


@pytest.mark.parametrize("name", MESHES)
def test_a_mesh_is_smooth_only_where_that_shows(load, tmp_path, name):
    if name == "some-normals.obj":
        with pytest.raises(SceneError, match=f"{name}.*face_normals"):
            load(mesh(tmp_path, name))
    else:
        assert load(mesh(tmp_path, name)).shapes[0].smooth == (name in SMOOTH)
    assert not load(mesh(tmp_path, name, values(face_normals=True))).shapes[0].smooth


@pytest.mark.parametrize("tag", ["rgb", "float", "integer", "spectrum"])
def test_colours_are_mitsubas(mi, load, path, tag):
    scene = load(
        cube(
            plugin("bsdf", "diffuse", element(tag, "reflectance", 1)),
            plugin("emitter", "area", element(tag, "radiance", 3)),
        )
    )
    theirs = mi.load_file(str(path))
    hit = theirs.ray_intersect(mi.Ray3f([0, 0, 5], [0, 0, -1]))
    (shape,) = scene.shapes
    np.testing.assert_allclose(shape.emission, hit.emitter(theirs).eval(hit), atol=FLOAT32)
    np.testing.assert_allclose(shape.material.color, hit.bsdf().eval_diffuse_reflectance(hit))


@pytest.mark.parametrize(
    "body", ["", values(int_ior=1.2, ext_ior=1.6), *(values(int_ior=name) for name in NAMED_IORS)]
)
def test_refractive_indices_are_mitsubas(mi, load, path, body):
    ours = load(cube(plugin("bsdf", "dielectric", body))).shapes[0].material.ior
    theirs = mi.traverse(mi.load_file(str(path)).shapes()[0].bsdf())["eta"]
    assert ours == pytest.approx(theirs, rel=3 * 2**-24)  # Two indices and their ratio round.


GREY, DARK, BLACK = Matte(color=0.5), Matte(color=0.1), Matte(color=0)
TINTS = values(specular_reflectance=0.2, specular_transmittance=0.3, int_ior=2.0, ext_ior="vacuum")
GLASS = Glass(ior=2, reflectance=0.2, transmittance=0.3)
CONDUCTOR = plugin("bsdf", "conductor", values(specular_reflectance=0.9))


@pytest.mark.parametrize(
    ("body", "front", "back"),
    [
        ("", GREY, BLACK),
        (plugin("emitter", "area"), BLACK, BLACK),
        (plugin("emitter", "area") + diffuse(0.1), DARK, BLACK),
        (CONDUCTOR, Mirror(color=0.9), BLACK),
        (plugin("bsdf", "twosided", diffuse(0.1)), DARK, DARK),
        (plugin("bsdf", "twosided", diffuse(0.1), CONDUCTOR, id="a"), DARK, Mirror(color=0.9)),
        (plugin("bsdf", "dielectric", TINTS), GLASS, GLASS),
    ],
)
def test_each_side_has_its_material(load, body, front, back):
    scene = load(cube(body))
    assert scene.sides(scene.shapes[0]) == (front, back)


def test_a_bsdf_is_changed_by_its_id_wherever_it_is_used(load):
    scene = load(
        cube('<ref id="Paint"/>')
        + cube('<ref id="other"/>')
        + cube(plugin("bsdf", "twosided", '<ref id="Paint"/>', id="wrapper"))
        + cube(plugin("bsdf", "twosided", diffuse(0.7), id="Wall"))
        + diffuse(0.7, id="Paint")
        + '<alias id="Paint" as="other"/>',
        changes={"materials.Paint.color": 0.1, "materials.Wall.color": 0.5},
    )
    expected = [(DARK, BLACK), (DARK, BLACK), (DARK, DARK), (GREY, GREY)]
    assert [scene.sides(shape) for shape in scene.shapes] == expected


def test_lights(load):
    point, moved, sky, sun, turned = load(
        plugin("emitter", "point", element("point", "position", "1, 2, 3"), values(intensity=4))
        + plugin("emitter", "point", to_world(LOOK))
        + plugin("emitter", "constant", element("rgb", "radiance", "1 2 3"))
        + plugin("emitter", "directional", element("vector", "direction", "0 -2 0"))
        + plugin("emitter", "directional", to_world('<rotate x="1" angle="90"/>'))
    ).lights
    assert point.position == moved.position == sky.radiance == (1, 2, 3)
    assert (point.intensity, sun.irradiance) == ((4, 4, 4), (1, 1, 1))
    assert unit(sun.direction) == pytest.approx([0, -1, 0])
    assert turned.direction == pytest.approx([0, -1, 0])


@pytest.mark.parametrize(
    ("integrator", "max_bounces", "roulette_after"),
    [
        ("", MAX_BOUNCES, 5),
        (plugin("integrator", "path"), MAX_BOUNCES, 5),
        (plugin("integrator", "path", values(max_depth=1, rr_depth=2)), 0, 2),
        (plugin("integrator", "path", values(max_depth=10**6)), MAX_BOUNCES, 5),
        (plugin("integrator", "direct", values(emitter_samples=4)), 1, 5),
    ],
)
def test_depth_counts_segments(load, integrator, max_bounces, roulette_after):
    render = load(integrator).render
    assert (render.max_bounces, render.roulette_after) == (max_bounces, roulette_after)


def test_defaults_are_mitsubas(load):
    scene = load(plugin("sensor", "thinlens", values(aperture_radius=0)))
    assert (scene.film.width, scene.film.height, scene.render.spp) == (768, 576, 4)
    assert (scene.film.filter.kind, scene.film.filter.stddev) == ("gaussian", 0.5)
    assert (scene.camera.near_clip, scene.camera.far_clip, scene.camera.focus) == (0.01, 1e4, 1e4)


def test_the_first_sensor_gives_the_film_and_the_samples(load):
    tent = plugin("rfilter", "tent", values(radius=2))
    scene = load(
        plugin("sampler", "stratified", values(sample_count=16, seed=7), id="samples")
        + sensor('<ref id="samples"/>', film(tent, values(width=8, crop_width=8)))
        + sensor()
    )
    assert (scene.render.spp, scene.render.seed) == (16, 7)
    assert (scene.film.width, scene.film.filter.radius) == (8, 2)


def test_the_longest_parameter_name_wins_and_so_does_the_caller(load):
    defaults = "".join(element("default", *pair) for pair in [("r", 1), ("res", 2), ("h", 3)])
    size = element("integer", "width", "$res$r0") + element("integer", "height", "$h")
    scene = load(defaults + sensor(film(size)), defines={"h": "5"})
    assert (scene.film.width, scene.film.height) == (210, 5)
    with pytest.raises(SceneError, match=r"uses no \$spp"):
        load("", defines={"spp": "5"})


def test_old_versions_are_in_camel_case(load):
    body = cube(plugin("bsdf", "dielectric", values(intIOR=3.0, extIOR=2.0)))
    assert load(body, version="0.6.0").shapes[0].material.ior == 1.5
    with pytest.raises(SceneError, match="intIOR"):
        load(body)


INCLUDE, SEARCH = '<include filename="parts/part.xml"/>', '<path value="meshes"/>'
TRIANGLE = plugin("shape", "obj", values(filename="$name.obj"))


@pytest.mark.parametrize(
    ("outer", "inner"),
    [(INCLUDE, TRIANGLE), (INCLUDE + SEARCH, TRIANGLE), (INCLUDE + TRIANGLE, SEARCH)],
)
def test_meshes_are_found_where_mitsuba_finds_them(mi, load, path, outer, inner):
    write(path.parent / "parts/part.xml", inner)
    for z, folder in enumerate([".", "parts", "meshes"]):
        (path.parent / folder).mkdir(exist_ok=True)
        (path.parent / folder / "a.obj").write_text(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf 1 2 3\n")
    (shape,) = load(outer, defines={"name": "a"}).shapes
    assert read_triangles(shape.file)[0, 0, 2] == mi.load_file(str(path), name="a").bbox().max[2]


def test_an_included_file_may_be_one_plugin(load, tmp_path):
    (tmp_path / "dark.xml").write_text(diffuse(0.1, version="3.0.0"))
    assert load(cube('<include filename="dark.xml"/>')).shapes[0].material == DARK


@pytest.mark.parametrize(("levels", "copies", "cause"), [(40, 1, "deep"), (10, 10, "includes")])
def test_runaway_includes_are_refused(load, tmp_path, levels, copies, cause):
    for level in range(levels):
        write(tmp_path / f"{level}.xml", f'<include filename="{level + 1}.xml"/>' * copies)
    write(tmp_path / f"{levels}.xml", "")
    with pytest.raises(SceneError, match=f"more than .* {cause}"):
        load('<include filename="0.xml"/>')


SPECTRA = ["400:0.1, 450:0.8, 600:0.3, 700:0.5", "300:2 900:1", "500:0, 520:1, 540:0"]


@pytest.mark.parametrize("pairs", SPECTRA)
@pytest.mark.parametrize("is_file", [False, True])
def test_a_spectrum_has_mitsubas_colour_as_light_index_and_share(load, path, mi, pairs, is_file):
    path.with_name("a.spd").write_text(
        "# nm\n" + "\n".join(re.findall(r"\d+:[\d.]+", pairs)).replace(":", " ")
    )
    given = 'filename="a.spd"' if is_file else f'value="{pairs}"'
    light, eta, share = (
        f'<spectrum name="{name}" {given}/>' for name in ("radiance", "eta", "specular_reflectance")
    )
    metal = plugin("bsdf", "roughconductor", eta, share)
    (ours,) = (
        scene := load(
            plugin("emitter", "constant", light, id="sky")
            + plugin("shape", "cube", metal, id="box")
        )
    ).shapes
    theirs = mi.traverse(mi.load_file(str(path)))
    assert scene.lights[0].radiance == pytest.approx(
        list(theirs["sky.radiance.value"]), abs=FLOAT32
    )
    for colour, key in ((ours.material.eta, "eta"), (ours.material.color, "specular_reflectance")):
        assert colour == pytest.approx(list(theirs[f"box.bsdf.{key}.value"]), abs=FLOAT32)


DOUBLING = "".join(element("default", f"p{i + 1}", f"$p{i}$p{i}") for i in range(60))
TURNED_UV = '<transform name="to_uv"><rotate z="1" angle="30"/></transform>'
GLOWING = cube(plugin("emitter", "area"))
REFUSALS = [
    (plugin("integrator", "stokes"), 'integrator "stokes"'),
    (plugin("integrator", "path") * 2, "more than one integrator"),
    (plugin("integrator", "path", values(max_depth=0)), "max_depth"),
    (plugin("integrator", "path", values(max_depth=-2)), "max_depth"),
    (plugin("integrator", "path", values(max_depth=2.0)), "should be a <integer>"),
    (plugin("integrator", "path", values(hide_emitters=True)), "hide_emitters"),
    (plugin("integrator", "direct", values(max_depth=2)), "max_depth"),
    (plugin("integrator", "direct", values(bsdf_samples=0)), "bsdf_samples"),
    (plugin("sensor", "radiancemeter"), "radiancemeter"),
    (plugin("sensor", "thinlens"), "aperture_radius"),
    (plugin("sensor", "orthographic", to_world('<scale x="2"/>')), "x and y alike"),
    (sensor(to_world('<scale value="2"/>')), "must not scale"),
    (sensor(values(fov=180)), "fov"),
    (sensor(values(fov=30, focal_length="50mm")), "not both"),
    (sensor(values(fov_axis="y")), "fov_axis"),
    (sensor(values(focal_length="long")), "focal_length"),
    (sensor(values(principal_point_offset_y=0.1)), "principal_point_offset_y"),
    (sensor(film(values(crop_width=1000))), "crop"),
    (sensor(film(values(height=0))), "height"),
    (sensor(film(values(pixel_format="luminance"))), "luminance"),
    (sensor(film(plugin("rfilter", "mitchell"))), "mitchell"),
    (sensor(plugin("sampler", "stratified", values(jitter=False))), "jitter"),
    (plugin("shape", "cylinder"), "cylinder"),
    (plugin("shape", "sphere", to_world('<scale x="2"/>')), "sphere"),
    (plugin("shape", "obj", values(filename="gone.obj")), "gone.obj"),
    (plugin("shape", "obj", values(filename="scene.xml")), r"end in \.obj"),
    (cube(values(radius=1)), "radius"),
    (cube(plugin("medium", "homogeneous", name="interior")), "homogeneous"),
    (cube(plugin("emitter", "point")), "point"),
    (cube(plugin("emitter", "area", to_world())), "to_world"),
    (cube(plugin("bsdf", "roughplastic")), "roughplastic"),
    (cube(plugin("bsdf", "roughconductor", values(material="Brass"))), '"Brass".*Cu'),
    (cube(plugin("bsdf", "roughconductor", values(alpha_u=0.1, alpha_v=0.2))), "alpha_u"),
    (cube(plugin("bsdf", "roughconductor", values(material="Au", k=2))), '"k"'),
    (cube(plugin("bsdf", "roughdielectric", checker("alpha"))), "checkerboard"),
    (cube(plugin("bsdf", "diffuse", checker())), "cube.*texture"),
    (plugin("bsdf", "diffuse", checker() * 2), "checkerboard"),
    (plugin("bsdf", "diffuse", checker("reflectance", TURNED_UV)), "to_uv"),
    (plugin("shape", "instance", cube()), "shapegroup"),
    (plugin("shape", "instance", plugin("shape", "shapegroup", GLOWING)), "emitter"),
    (plugin("shape", "instance", plugin("shape", "shapegroup", '<ref id="a"/>'), id="a"), "inst"),
    (plugin("integrator", "aov"), "no integrator"),
    (plugin("integrator", "moment", '<ref id="a"/>', id="a"), "moment"),
    (plugin("emitter", "spot", to_world('<scale x="2"/>')), "must not scale"),
    (plugin("emitter", "envmap", to_world(MIRROR)), "must not mirror"),
    (cube(plugin("bsdf", "conductor", values(eta=0.2))), "perfect mirror"),
    (cube(plugin("bsdf", "dielectric", values(int_ior="jelly"))), "jelly"),
    (cube(plugin("bsdf", "twosided", plugin("bsdf", "dielectric"))), "dielectric"),
    (plugin("bsdf", "twosided", '<ref id="a"/>', id="a"), "twosided"),
    (plugin("bsdf", "diffuse", plugin("texture", "bitmap", name="reflectance")), "bitmap"),
    (plugin("bsdf", "diffuse", element("spectrum", "reflectance", "700:1, 400:0")), "must rise"),
    (plugin("bsdf", "diffuse", element("spectrum", "reflectance", "400:1, 700")), "pairs"),
    (plugin("emitter", "envmap"), "envmap"),
    (plugin("emitter", "constant") * 2, "more than one"),
    (plugin("emitter", "point", values(sampling_weight=0)), "sampling_weight"),
    (plugin("emitter", "point", element("point", "position", 1), to_world()), "not both"),
    (plugin("emitter", "directional", to_world('<scale value="2"/>')), "must not scale"),
    (plugin("emitter", "point", id="a") + '<ref id="a"/>', "already holds"),
    (cube(to_world('<rotate x="1" y="1" angle="90"/>')), "axis"),
    (cube(to_world('<scale z="0"/>')), "cube.*flattens"),
    (cube(to_world('<scale value="1e15"/>' * 30)), "cube.*to_world"),
    (cube(to_world('<translate value="1" x="2"/>')), "not both"),
    (cube(to_world('<translate w="2"/>')), 'attribute "w"'),
    (cube(to_world('<matrix value="1 0 0 1"/>')), "9 or 16"),
    (cube(to_world('<lookAt origin="0 0 0" target="0 0 1"/>')), "lookAt"),
    (cube(to_world('<lookat origin="0 0 0" target="0 0 0"/>')), "origin"),
    (cube(to_world('<lookat origin="0 0 0" target="0 1 0" up="0 2 0"/>')), "along the view"),
    (diffuse("0.1 nan 0.1"), 'reflectance: "nan" is not a finite number'),
    (diffuse("0.1 0.2"), "1 or 3"),
    (sensor(element("float", "fov", "wide&#10;angle")), "not a finite number"),
    (sensor(film(element("integer", "width", "1.5"))), "not an integer"),
    (cube(element("boolean", "flip_normals", "yes")), "neither true nor false"),
    (sensor(values(fov=30) * 2), "twice"),
    (diffuse(0.1, id="a") * 2, 'id "a" is given twice'),
    (cube('<ref id="nothing"/>'), "nothing"),
    (diffuse("$tint"), r"\$tint has no value"),
    (element("default", "p0", "x") + DOUBLING, "characters"),
    (cube('<path value="."/>'), "<path>"),
    ('<include filename="scene.xml"/>', "includes itself"),
    ('<include filename="gone.xml"/>', "gone.xml"),
    ('<bsdf type="twosided">' * 2000 + "</bsdf>" * 2000, "deep"),
    ("<camera/>", "<camera>"),
]


@pytest.mark.parametrize(("body", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_what_we_cannot_render_alike_is_refused_in_one_line(load, body, cause):
    with pytest.raises(SceneError, match=rf"scene\.xml: .*{cause}") as error:
        load(body)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "cut off"),
        ('<scene version="3.0.0"><shape type="cu', "cut off"),
        ('<?xml version="1.0" encoding="unheard-of"?><scene/>', "not valid XML"),
        ('<!DOCTYPE scene [<!ENTITY a "b">]><scene version="3.0.0"/>', "entity"),
        ("<html/>", "not <scene>"),
        ("<scene/>", "needs a version"),
        ('<scene version="3.0.0"/>', "no <sensor>"),
    ],
)
def test_a_file_that_is_no_scene_is_refused(path, text, cause):
    path.write_text(text)
    with pytest.raises(SceneError, match=rf"scene\.xml: .*{cause}"):
        load_scene(path)


@pytest.mark.skipif(not CORNELL_BOX.exists(), reason="the Cornell box is not beside the repository")
def test_a_published_cornell_box():
    scene = load_scene(CORNELL_BOX, defines={"integrator": "path", "max_depth": "65"})
    assert (scene.render.max_bounces, scene.film.filter.kind, len(scene.shapes)) == (64, "tent", 8)
    assert scene.materials["LeftWallBSDF"].color == (0.63, 0.065, 0.05)
    assert scene.shapes[-1].emission == (17, 12, 4)
    with pytest.raises(SceneError, match="path_guiding_integrator"):
        load_scene(CORNELL_BOX)
