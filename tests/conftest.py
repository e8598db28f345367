import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

from twinlens.gpu import DeviceTracer
from twinlens.gpu.source import kernel_source
from twinlens.gpu.tables import pack
from twinlens.scene import load_scene
from twinlens.scene.documents import validate
from twinlens.scene.world import resolve

TESTS = Path(__file__).parent
PUBLIC_DATA = TESTS.parent.parent / "shared" / "data"
VIEW = {"position": [0, 0, 4], "look_at": [0, 0, 0]}

# Runs one of the kernel's functions on arrays: `in(i)` is input row i, and `out(i)` output row i.
PROBE = """
#define in(i) input[(i) * get_global_size(0) + get_global_id(0)]
#define out(i) output[(i) * get_global_size(0) + get_global_id(0)]
__kernel void probe(WORLD_PARAMETERS, __global const Float *input, __global Float *output)
{
    const World tables = WORLD_ARGUMENTS, *world = &tables;
    %s
}
"""

# A shell's background job ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def device():
    return DeviceTracer()


@pytest.fixture(scope="session", params=[1, 8, 16])
def device_of_each_width(request):
    return DeviceTracer(lanes=request.param)


@pytest.fixture(scope="session")
def make_world():
    """A world from the tables of a scene file. The camera looks at the origin unless given."""
    return lambda **tables: resolve(validate({"camera": VIEW, **tables}, {}, TESTS))


@pytest.fixture(scope="session")
def room():
    """Loads the scene that has every kind of shape, material and light, with changes."""
    return lambda changes=None: load_scene(TESTS / "scenes" / "room.toml", changes)


@pytest.fixture(scope="session")
def lit_room(room, tmp_path_factory):
    """The room under a method, with a ray file that shines all round and into a wider lens."""
    file = tmp_path_factory.mktemp("rays") / "rays.npy"
    turn, height = np.arange(3000) * np.pi * (3 - 5**0.5), np.linspace(-0.999, 0.999, 3000)
    way = np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(1 - height**2)[:, None]
    np.save(file, np.column_stack([0.1 * way, 0 * turn, way, height, 0.01 + 0.005 * height]))
    lights = [*room().lights, {"kind": "ray_file", "file": file, "position": [0.5, 1.8, 2.5]}]
    changes = {"lights": lights, "camera.aperture_radius": 0.4, "render.photons": 2048}
    return lambda method, more=None: room(changes | {"render.method": method} | (more or {}))


@pytest.fixture(scope="module")
def mi():
    mitsuba = pytest.importorskip("mitsuba")
    mitsuba.set_variant("scalar_rgb")
    return mitsuba


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("the public test files in ../shared/data are absent")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def run_in_kernel(device, make_world):
    """Runs OpenCL statements over rows of 32-bit inputs, and returns rows of float32."""

    def run(body, inputs, outputs, world=None, tracer=device):
        program = tracer.program
        built = cl.Program(program.context, kernel_source() + PROBE % body)
        kernel = built.build(["-w", f"-DLANES={tracer.lanes}"]).probe
        result = np.empty((outputs, inputs.shape[1]), np.float32)
        output = cl.Buffer(program.context, cl.mem_flags.WRITE_ONLY, result.nbytes)
        tables = [program.upload(rows) for rows in (*pack(world or make_world()), inputs.ravel())]
        kernel(program.queue, (inputs.shape[1] // tracer.lanes,), (1,), *tables, output)
        cl.enqueue_copy(program.queue, result, output)
        return result

    return run


@pytest.fixture
def twinlens(tmp_path):
    """Runs the command in a process of its own, in an empty folder, after the code `first`."""

    def run(*arguments, env=None, first=""):
        code = f"{first}\nimport runpy; runpy.run_module('twinlens.cli')"
        command = [sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)

    return run
