"""Pictures: their bits, their precision, and their agreement with other renderers."""

import numpy as np
import OpenImageIO
import pytest

from twinlens.harness import Hardware, load_scene, render
from twinlens.methods import Schedule

METHODS = ["path", "light", "auto"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "hardware", [Hardware(threads=1), Hardware(threads=2), Hardware(batch=7), Hardware(batch=997)]
)
def test_device_bits_depend_on_neither_threads_nor_batches(method, hardware, lit_room):
    scene = lit_room(method, {"render.spp": 14 if method == "auto" else 70})
    assert np.array_equal(render(scene, hardware=hardware).picture, render(scene).picture)


@pytest.mark.parametrize("method", METHODS)
def test_reference_bits_depend_on_neither_workers_nor_batches(method, lit_room, monkeypatch):
    scene = lit_room(method)
    alone = render(scene, hardware=Hardware("reference", threads=1)).picture
    small = Hardware("reference", threads=1, batch=197)
    assert np.array_equal(render(scene, hardware=small).picture, alone)
    monkeypatch.setattr("twinlens.reference.film.WORTH_WORKERS", 0)
    spread = Hardware("reference", threads=2, batch=500)
    assert np.array_equal(render(scene, hardware=spread).picture, alone)


@pytest.mark.parametrize("method", METHODS)
def test_the_reference_picture_stays_as_released(method, lit_room, ndarrays_regression):
    layers = render(lit_room(method), layers=True, hardware=Hardware("reference")).layers
    ndarrays_regression.check(layers, default_tolerance={"rtol": 1e-7, "atol": 1e-12})


def test_a_hundred_million_samples_lose_no_precision(device, make_world):
    """A float32 sum of 0.1 would stop growing at 2^21, a fifth of the way."""
    settings = {"film": {"width": 1, "height": 1}, "render": {"spp": 10**8}}
    world = make_world(lights=[{"kind": "sky", "radiance": 0.1}], **settings)
    picture = Schedule(device.load(world)).picture(0)
    assert picture == pytest.approx(0.1, rel=64 * 2.0**-24)


def test_splats_add_up_exactly(run_in_kernel):
    """Over 36 orders of magnitude, with carries from every word. Python's integers are exact."""
    body = """
        __global uint *limbs = (__global uint *)output;
        for (int i = 0; get_global_id(0) == 0 && i < SPLAT_LIMBS; i++)
            limbs[i] = 0;
        for (int i = 0; get_global_id(0) == 0 && i < get_global_size(0) * LANES; i++)
            add_exactly(limbs, ((__global const float *)input)[i]);
    """
    values = (2.0 ** np.random.default_rng(seed=1).uniform(-56, 64, (1, 4096))).astype(np.float32)
    limbs = run_in_kernel(body, values, 1).view(np.uint32)[0, :5]
    total = sum(int(limb) << 32 * place for place, limb in enumerate(limbs))
    assert total == sum(int(float(value) * 2**80) for value in values[0])


def test_seeds_give_unrelated_noise(room):
    a, b, c, d = (
        render(room({"render.seed": seed, "render.spp": 1, "film.width": 256})).picture
        for seed in range(4)
    )
    signs = np.sign(a - b)[..., 0] * np.sign(c - d)[..., 0]
    assert np.count_nonzero(signs) > 100
    assert abs(signs.sum()) < 5 * np.sqrt(np.count_nonzero(signs))


def test_the_cornell_box_matches_tungsten(public_data):
    folder = public_data / "cornell-box"
    defines = {"integrator": "path", "max_depth": "65", "resx": "128", "resy": "128", "spp": "512"}
    ours = render(load_scene(folder / "scene.xml", defines=defines)).picture
    theirs = OpenImageIO.ImageBuf(str(folder / "TungstenRender.exr")).get_pixels()[..., :3]

    def blocks(picture):
        return picture.reshape(4, len(picture) // 4, 4, -1, 3).mean(axis=(1, 3), dtype=np.float64)

    assert blocks(ours).mean() == pytest.approx(blocks(theirs).mean(), rel=0.002)
    assert blocks(ours) == pytest.approx(blocks(theirs), rel=0.01)


MITSUBA_SCENE = """<scene version="3.0.0">
  <integrator type="path"><integer name="max_depth" value="7"/></integrator>
  <sensor type="thinlens">
    <float name="fov" value="50"/>
    <float name="aperture_radius" value="0.15"/><float name="focus_distance" value="4"/>
    <transform name="to_world"><lookat origin="1 2 5" target="0 0.5 0" up="0 1 0"/></transform>
    <film type="hdrfilm">
      <integer name="width" value="32"/><integer name="height" value="24"/><rfilter type="box"/>
    </film>
  </sensor>
  <shape type="rectangle">
    <transform name="to_world"><rotate x="1" angle="-90"/><scale value="3"/></transform>
  </shape>
  <shape type="sphere">
    <point name="center" value="-0.9 0.71 0.5"/><float name="radius" value="0.7"/>
    <bsdf type="dielectric"/>
  </shape>
  <shape type="cube">
    <transform name="to_world">
      <scale value="0.6"/><rotate y="1" angle="30"/><translate value="1 0.61 -0.5"/>
    </transform>
    <bsdf type="conductor"><rgb name="specular_reflectance" value="0.9 0.7 0.3"/></bsdf>
  </shape>
  <shape type="disk">
    <transform name="to_world"><rotate x="1" angle="70"/><translate y="3"/></transform>
    <emitter type="area"><rgb name="radiance" value="3 2 1"/></emitter>
  </shape>
  <emitter type="point"><point name="position" value="2 2 2"/></emitter>
  <emitter type="directional"><vector name="direction" value="1 -2 0"/></emitter>
  <emitter type="constant"><rgb name="radiance" value="0.1 0.2 0.4"/></emitter>
</scene>"""


def test_a_scene_with_every_material_and_light_matches_mitsuba(tmp_path):
    mi = pytest.importorskip("mitsuba")
    mi.set_variant("scalar_rgb")
    path = tmp_path / "scene.xml"
    path.write_text(MITSUBA_SCENE)
    scene, seeds = mi.load_file(str(path)), range(32)

    def blocks(pictures):
        return np.array(pictures).reshape(len(seeds), 3, 8, 4, 8, 3).mean(axis=(2, 4))

    theirs = blocks([np.array(mi.render(scene, spp=128, seed=seed)) for seed in seeds])
    changes = [{"render.method": "path", "render.spp": 128, "render.seed": seed} for seed in seeds]
    ours = blocks([render(path, changes=one).picture for one in changes])
    error = np.sqrt((ours.var(axis=0, ddof=1) + theirs.var(axis=0, ddof=1)) / len(seeds))
    rounding = 128 * 2.0**-24 * theirs.mean(axis=0)
    assert (abs(ours.mean(axis=0) - theirs.mean(axis=0)) < 5.5 * error + rounding).all()
