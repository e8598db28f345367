"""Work on a loopback Dask cluster, which the manual's own commands start."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client

from twinlens.cases.catalogue import SUITE
from twinlens.cases.known_bugs import BUGS
from twinlens.cli.main import main
from twinlens.harness import ERRORS, Hardware, check, matrix, render, rendering, write_image
from twinlens.harness.checkpoints import Checkpointed
from twinlens.harness.cluster import Cluster
from twinlens.harness.luggage import pack

ROOT = Path(__file__).parent.parent
ROOM = ROOT / "tests" / "scenes" / "room.toml"
STARTING, USING = (
    block.splitlines()
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "cluster.md").read_text(), re.S)
)


def free_port():
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        return taken.getsockname()[1]


@contextmanager
def running(line, port, folder):
    _, *arguments = shlex.split(line.replace("8786", str(port)))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    env = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    command = [sys.executable, "-m", "dask", *arguments]
    with subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **quiet) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("cluster")
    with (
        running(STARTING[0], port, folder),
        running(STARTING[1], port, folder),
        Client(f"tcp://127.0.0.1:{port}", timeout=60, set_as_default=False) as client,
    ):
        client.wait_for_workers(2, 60)
        yield client


@pytest.fixture
def address(client):
    return client.scheduler.address


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(
        "twinlens.methods.pieces._Cutter._steps",
        lambda _, stage, left: min(left, -(-stage.steps // 13)),
    )


def after_piece(monkeypatch, number, act):
    add, counter = Checkpointed.add, count(1)

    def adding(self, traced):
        add(self, traced)
        if next(counter) == number:
            act()

    monkeypatch.setattr(Checkpointed, "add", adding)


def soon(holds, seconds=20):
    deadline = time.monotonic() + seconds
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.05)
    return holds()


def one_error(capsys, *arguments):
    assert main([*map(str, arguments)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    return line


def test_the_cluster_of_the_manual_listens_on_loopback_only(client):
    pids = [client.run_on_scheduler(os.getpid), *client.run(os.getpid).values()]
    pids += client.run(os.getppid).values()
    links = [one for pid in pids for one in psutil.Process(pid).net_connections()]
    assert {one.laddr.ip for one in links if one.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("line", USING)
def test_the_commands_of_the_manual_pass(line, address, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.setattr("twinlens.harness.hardware._built", None)  # The client needs no device.
    assert main(shlex.split(line.replace("tcp://127.0.0.1:8786", address))[1:]) == 0
    assert "lane" in capsys.readouterr().out


@pytest.mark.parametrize("method", ["path", "light", "auto"])
@pytest.mark.parametrize("tracer", ["gpu", "reference"])
def test_a_cluster_gives_the_local_bits(tracer, method, address, lit_room, request):
    scene = lit_room(method, {"render.spp": 70 if tracer == "gpu" else 6})
    here = render(scene, layers=True, hardware=Hardware(tracer))
    request.getfixturevalue("small_pieces")
    there = render(scene, layers=True, hardware=Hardware(tracer, scheduler=address))
    assert there.picture.tobytes() == here.picture.tobytes()
    np.testing.assert_equal(there.layers, here.layers)
    assert there.notes == here.notes
    assert there.rendered_by == f"{here.rendered_by}, on the cluster at {address}"


@pytest.mark.parametrize("tracer", ["gpu", "reference"])
def test_a_killed_worker_changes_no_bit(
    tracer, client, address, lit_room, small_pieces, monkeypatch
):
    scene = lit_room("auto", {"render.spp": 520 if tracer == "gpu" else 32})
    here = render(scene, hardware=Hardware(tracer)).picture
    victim, pid = min(client.run(os.getpid).items())
    after_piece(monkeypatch, 2, partial(os.kill, pid, signal.SIGKILL))
    there = render(scene, hardware=Hardware(tracer, scheduler=address)).picture
    assert there.tobytes() == here.tobytes()
    assert victim not in client.nthreads()
    client.wait_for_workers(2, 60)  # Its nanny starts another.


def test_a_scene_needs_none_of_its_files_on_the_workers(address, room, tmp_path, monkeypatch):
    random = np.random.default_rng(seed=1)
    np.save(tmp_path / "rays.npy", np.hstack([random.normal(size=(500, 6)), np.ones((500, 1))]))
    write_image(tmp_path / "paint.pfm", random.random((4, 4, 3)))
    shutil.copy(SUITE.parent / "octahedron.obj", tmp_path)
    rays = {"kind": "ray_file", "file": tmp_path / "rays.npy", "position": [0, 2, 0]}
    mesh = {"kind": "mesh", "file": tmp_path / "octahedron.obj", "material": "white"}
    paint = {"kind": "matte", "texture": {"kind": "image", "file": tmp_path / "paint.pfm"}}
    floor = {"kind": "quad", "u": [0, 0, 4], "v": [4, 0, 0], "material": paint}
    changes = {"lights": [rays], "shapes": [floor, mesh], "render.method": "auto"}
    scene = room(changes | {"render.photons": 512})
    here, load_world = render(scene, hardware=Hardware("reference")), rendering.load_world

    def load_and_delete(*arguments):
        world = load_world(*arguments)
        shutil.rmtree(tmp_path)
        return world

    monkeypatch.setattr(rendering, "load_world", load_and_delete)
    there = render(scene, hardware=Hardware("reference", scheduler=address))
    assert here.picture.any()
    assert there.picture.tobytes() == here.picture.tobytes()


OWN_CASE = '''"""A sky of radiance 2."""
import os
from twinlens.cases import Measurement

def measure(bench):
    assert not os.path.samefile(bench.folder, {folder!r})
    yield Measurement("sky", bench.picture(bench.scene(file="../sky.toml")).mean(), 2)
'''
SKY = """film = {width = 4, height = 4}
camera = {position = [0, 0, 1], look_at = [0, 0, 0]}
lights = [{kind = "sky", radiance = 2}]
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A user's case, which names a file beside its folder, and a user's bug."""
    monkeypatch.chdir(tmp_path)
    Path("my case").mkdir()
    Path("my case/case.py").write_text(OWN_CASE.format(folder=str(tmp_path / "my case")))
    Path("sky.toml").write_text(SKY)
    shutil.copytree(BUGS / "lights-times-pi", "mine")


def test_own_cases_and_bugs_travel_and_keep_their_names(own, address):
    hardware = Hardware(scheduler=address)
    assert check(["my case", "sky.toml"], hardware=hardware, paths=512).verdict == "pass"
    (result,) = check("my case", inject="mine", hardware=hardware, paths=512).results
    assert (result.name, result.verdict) == ("my case", "fail")
    assert result.command[:5] == ("twinlens", "check", "my case", "--inject", "mine")
    assert not any("--scheduler" in note for note in result.notes)
    Path("sky.toml").write_text("film = 3")
    with pytest.raises(ERRORS, match=r"^my case/case\.py, line 7: .* my case/\.\./sky\.toml"):
        check("my case", hardware=hardware)


def test_a_worker_forgets_what_a_case_imported(own, address):
    code = "import sys; sys.path.insert(0, str(bench.folder)); from beside import VALUE"
    case = Path("my case/case.py")
    case.write_text(f"def measure(bench): {code}; raise ValueError(VALUE)")
    for value in ("first", "second"):
        case.with_name("beside.py").write_text(f"VALUE = {value!r}")
        with pytest.raises(ERRORS, match=value):
            check(["my case"] * 2, hardware=Hardware("reference", scheduler=address))


def test_a_bug_that_crashes_or_hangs_ends_no_worker(own, client, address):
    for name, line in {"crashes": "os.abort()", "hangs": "time.sleep(600)"}.items():
        patch = Path(shutil.copytree("mine", name), "patch.diff")
        patch.write_text(re.sub("world = .*", f"import os, time; {line}", patch.read_text()))
    workers = client.run(os.getpid)
    made = matrix("crashes,hangs", ["my case"], hardware=Hardware(scheduler=address), time_limit=10)
    crashed, hung = (row.notes[0] for row in made.rows)
    assert crashed == "my case: its process crashed"
    assert hung.startswith("my case: it hung")
    assert client.run(os.getpid) == workers


def test_ctrl_c_ends_a_check_and_its_job_on_the_cluster(client, address, tmp_path):
    pid = tmp_path / "pid"
    (tmp_path / "slow").mkdir()
    body = f"import os, time; os.symlink(str(os.getpid()), {str(pid)!r}); time.sleep(600)"
    (tmp_path / "slow" / "case.py").write_text(f"def measure(bench): {body}")
    command = [sys.executable, "-m", "twinlens.cli", "check", "slow", "--scheduler", address]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as checking:
        assert soon(pid.is_symlink, 60)
        checking.send_signal(signal.SIGINT)
        assert (checking.communicate(timeout=2)[1], checking.returncode) == (b"", 130)
    assert soon(lambda: not psutil.pid_exists(int(pid.readlink().name)))
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "twinlens" not in str(plugins)


def test_workers_of_other_source_are_refused(address, monkeypatch, capsys):
    monkeypatch.setattr("twinlens.harness.cluster.source_digest", lambda: "another")
    line = one_error(capsys, "check", "vast-plane", "--scheduler", address, "--no-history")
    assert re.search("worker at tcp://127.0.0.1.* other source", line)


def test_workers_that_differ_are_refused(address):
    with Cluster(address, (), os.getpid) as cluster, pytest.raises(ERRORS, match="must be alike"):
        cluster.ask(int)


def test_a_scheduler_that_is_not_there_is_an_error_within_15_s(twinlens):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        began, address = time.monotonic(), f"127.0.0.1:{deaf.getsockname()[1]}"
        done = twinlens("render", ROOM, "-o", "room.exr", "--scheduler", address)
    assert (done.returncode, time.monotonic() - began < 15) == (2, True)
    (line,) = done.stderr.splitlines()
    assert f"no Dask scheduler answers at {address}" in line


def test_a_cluster_without_workers_and_one_that_dies(
    room, tmp_path, small_pieces, monkeypatch, capsys
):
    """The render that lost its cluster is finished on this machine."""
    port, output = free_port(), tmp_path / "room.npy"
    address = f"tcp://127.0.0.1:{port}"
    command = ["render", ROOM, "-o", output, "--tracer", "reference", "--scheduler", address]
    monkeypatch.setattr("twinlens.harness.checkpoints.INTERVAL", 0)
    with running(STARTING[0], port, tmp_path) as scheduler:
        Client(address, timeout=60, set_as_default=False).close()
        with monkeypatch.context() as impatient:
            impatient.setattr("twinlens.harness.cluster.STAFFING", 0.3)
            assert "has no workers" in one_error(capsys, *command)
        with running(STARTING[1].replace("--nworkers 2", "--no-nanny"), port, tmp_path):
            after_piece(monkeypatch, 2, scheduler.kill)
            assert "stopped answering" in one_error(capsys, *command)
    finished = render(ROOM, output, hardware=Hardware("reference"))
    assert 0 < finished.resumed < 1
    assert np.array_equal(finished.picture, render(ROOM, hardware=Hardware("reference")).picture)


@pytest.mark.parametrize("typed", ["", "127.0.0.1", "127.0.0.1:port", "tcp://127.0.0.1:99999"])
def test_a_malformed_address_is_refused(typed, tmp_path, capsys):
    line = one_error(capsys, "render", ROOM, "-o", tmp_path / "a.exr", "--scheduler", typed)
    assert "is no scheduler's address" in line


def test_without_the_extra_the_error_names_it(address, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    line = one_error(capsys, "render", ROOM, "-o", tmp_path / "a.exr", "--scheduler", address)
    assert "pip install distributed" in line


@pytest.mark.parametrize(
    "command",
    ["explain vast-plane", "bugs reproduce white-specks", "check vast-plane --renderer mitsuba"],
)
def test_what_cannot_use_a_cluster_says_so(command, address, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert "drop --scheduler" in one_error(capsys, *command.split(), "--scheduler", address)


def test_a_folder_beyond_the_limit_is_refused_before_it_is_read(own):
    Path("my case/large").touch()
    os.truncate("my case/large", 2 * 10**9 + 1)
    with pytest.raises(ERRORS, match="my case: its files are beyond the 2 GB"):
        pack(Path("my case"))
