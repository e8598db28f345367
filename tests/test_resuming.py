"""Renders that are cut into pieces, interrupted, killed and resumed."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
import psutil
import pytest

from twinlens.harness import ERRORS, Hardware, render
from twinlens.harness.checkpoints import Checkpointed
from twinlens.methods.film import Counts, Film, Terms
from twinlens.scene.flights import Layer

ROOM = Path(__file__).parent / "scenes" / "room.toml"
REFERENCE = Hardware("reference", threads=1)
COMMOTION = {"camera.shutter": 0.1, "camera.readout": 0.25, "shapes.1.velocity": [2, 0, 0]}
COMMOTION |= {"film.crop": [3, 2, 14, 9], "sensor.iso": 100, "sensor.shot_noise": True}
STEPS = "twinlens.methods.pieces._Cutter._steps"


def interrupted(monkeypatch, pieces, *arguments, **options):
    """Render until Ctrl-C comes, in the middle of adding a piece."""
    add, counter = Checkpointed.add, count(1)

    def adding(kept, traced):
        if next(counter) == pieces:
            press = type("Press", (), {"add_to": lambda *_: signal.raise_signal(signal.SIGINT)})
            traced.deposits.insert(0, press())
        add(kept, traced)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpointed, "add", adding)
        with pytest.raises(KeyboardInterrupt):
            render(*arguments, **options)


@pytest.fixture
def fifths(monkeypatch):
    monkeypatch.setattr(STEPS, lambda _, stage, left: min(left, -(-stage.steps // 5)))


@pytest.mark.parametrize("more", [{}, COMMOTION], ids=["still", "commotion"])
@pytest.mark.parametrize("method", ["path", "light", "auto"])
@pytest.mark.parametrize("tracer", ["gpu", "reference"])
def test_no_cut_and_no_interruption_changes_a_bit(
    tracer, method, more, lit_room, tmp_path, monkeypatch
):
    scene = lit_room(method, {"render.spp": 134 if tracer == "gpu" else 9, **more})
    options = {"layers": True, "hardware": Hardware(tracer, threads=1)}
    monkeypatch.setattr(STEPS, lambda _, stage, left: left)
    whole, dice = render(scene, **options), random.Random(1)
    monkeypatch.setattr(
        STEPS, lambda _, stage, left: min(left, dice.choice([1, 2, -(-stage.steps // 3)]))
    )
    interrupted(monkeypatch, 1, scene, tmp_path / "room.exr", **options)
    resumed = render(scene, tmp_path / "room.exr", **options)
    assert resumed.resumed > 0
    assert resumed.notes[-1].startswith("resumed at")
    assert resumed.picture.tobytes() == whole.picture.tobytes()
    np.testing.assert_equal(resumed.layers, whole.layers)
    assert [file.name for file in tmp_path.iterdir()] == ["room.exr"]


def test_counts_carry_exactly_and_mark_an_overflow():
    words = np.random.default_rng(seed=1).integers(2**32, size=(9, 2, 16), dtype=np.uint32)
    words[..., -1] = 0
    words[:, 0, 4::5] >>= 4  # Nine of these fit the top word, and those of the other pixel do not.
    film = Film(2)
    film.add(Counts(Layer.LIGHT, np.arange(2), one, 1.0) for one in words)

    def whole(limbs):
        return sum(int(limb) << 32 * place for place, limb in enumerate(limbs))

    assert whole(film.arrays["light words"][0, 5:10]) == sum(map(whole, words[:, 0, 5:10]))
    assert np.isnan(film.develop()[Layer.LIGHT]).all(axis=0).tolist() == [False, True]


def test_terms_are_added_in_order():
    film = Film(1)
    film.add([Terms(Layer.CAMERA, np.zeros(3, int), np.outer([2.0**53, 1, 1], np.ones(3)))])
    assert (film.develop()[Layer.CAMERA] == 2.0**53).all()


def test_a_short_render_writes_no_checkpoint(tmp_path, fifths, monkeypatch):
    monkeypatch.setattr("twinlens.harness.checkpoints.INTERVAL", 600)
    monkeypatch.setattr("twinlens.harness.checkpoints.whole_file", None)
    assert render(ROOM, tmp_path / "room.npy").resumed == 0


@pytest.mark.parametrize("what", ["seed", "scene", "rays", "tracer", "threads", "bug", "source"])
def test_a_checkpoint_serves_only_its_own_render(what, room, tmp_path, fifths, monkeypatch):
    rays, output = np.random.default_rng(seed=1).random((50, 7)), tmp_path / "room.npy"
    np.save(tmp_path / "rays.npy", rays)
    scene = room({"lights": [*room().lights, {"kind": "ray_file", "file": tmp_path / "rays.npy"}]})
    interrupted(monkeypatch, 2, scene, output)
    other = {
        "seed": {"changes": {"render.seed": 1}},
        "scene": {"changes": {"shapes.1.radius": 0.5}},
        "tracer": {"hardware": REFERENCE},
        "threads": {"hardware": Hardware(threads=1, batch=99)},
        "bug": {"inject": "lights-times-pi"},
    }.get(what, {})
    if what == "rays":
        np.save(tmp_path / "rays.npy", rays[::-1])
    if what == "source":
        monkeypatch.setattr("twinlens.harness.rendering.source_digest", lambda: "another")
    second = render(scene, output, **other)
    assert np.array_equal(second.picture, render(scene, **other).picture)
    is_own = what == "threads"
    assert ("resumed" if is_own else "was not used") in second.notes[-1]
    assert (tmp_path / "room.npy.checkpoint").exists() != is_own


def test_a_damaged_checkpoint_is_never_mixed_in(tmp_path, fifths, monkeypatch):
    output, file, dice = tmp_path / "room.npy", tmp_path / "room.npy.checkpoint", random.Random(1)
    right = render(ROOM).picture
    interrupted(monkeypatch, 2, ROOM, output)
    good = file.read_bytes()
    spoilt = [b"", good[: len(good) // 2], b"cos\nabort\n(tR."]  # The last is a pickle.
    for at in dice.sample(range(len(good)), 12):
        spoilt.append(good[:at] + bytes([good[at] ^ 1 << dice.randrange(8)]) + good[at + 1 :])
    notes = []
    for content in spoilt:
        file.write_bytes(content)
        made = render(ROOM, output)
        assert np.array_equal(made.picture, right)
        assert not file.exists()
        notes.append("is damaged" in made.notes[-1])
    assert all(notes[:3])
    assert sum(notes) > 10  # A zip file has a few bytes that mean nothing.


def test_a_full_disk_keeps_the_earlier_checkpoint_and_picture(tmp_path, fifths, monkeypatch):
    output, file = tmp_path / "room.npy", tmp_path / "room.npy.checkpoint"
    output.write_bytes(b"an earlier picture")
    interrupted(monkeypatch, 2, ROOM, output)
    earlier = file.read_bytes()

    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("twinlens.harness.checkpoints.INTERVAL", 0)
    monkeypatch.setattr(np, "savez", full)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(ERRORS, match=r"room\.npy: No space left"):
            render(ROOM, output)
    assert (file.read_bytes(), output.read_bytes()) == (earlier, b"an earlier picture")
    assert "a checkpoint could not be written" in render(ROOM, output).notes[-1]
    assert list(tmp_path.iterdir()) == [output]


@contextmanager
def started(folder, *arguments, first=""):
    """The command, in a process group of its own as under a shell."""
    code = f"{first}\nimport runpy; runpy.run_module('twinlens.cli')"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(holds, process):
    deadline = time.monotonic() + 120
    while not holds():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)


def press_ctrl_c(process):
    """Returns its stderr, once it and all that it started have ended."""
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(timeout=2) == 130
    said = process.communicate(timeout=5)[1]  # Each of them holds this pipe open.
    for one in psutil.wait_procs(family, timeout=0.5)[1]:
        with suppress(psutil.NoSuchProcess):
            assert one.status() == psutil.STATUS_ZOMBIE
    return said


# Forty pieces a stage, each of which is saved, and takes long enough to be killed in.
OFTEN = """
import time
from twinlens.harness import checkpoints
from twinlens.methods import pieces
checkpoints.INTERVAL, checkpoints.COST = 0, 1e9
pieces._Cutter._steps = lambda _, stage, left: time.sleep(0.01) or min(left, -(-stage.steps // 40))
"""


@pytest.mark.parametrize("tracer", ["gpu", "reference"])
def test_a_render_killed_at_random_moments_has_the_same_bits(tracer, tmp_path):
    changes = {"render.method": "light", "render.spp": 40}
    command = ["render", ROOM, "-o", "room.npy", "--tracer", tracer, "--spp", 40]
    command += ["--set", "render.method=light"]
    right = render(ROOM, changes=changes, hardware=Hardware(tracer)).picture
    file, dice = tmp_path / "room.npy.checkpoint", random.Random(tracer)

    def version():
        return file.exists() and file.stat().st_mtime_ns

    for _ in range(3):
        with started(tmp_path, *command, first=OFTEN) as process:
            wait_until(lambda earlier=version(): version() != earlier, process)
            time.sleep(dice.uniform(0, 0.15))
    with started(tmp_path, *command) as process:
        assert "resumed at" in process.communicate()[1]
    assert np.load(tmp_path / "room.npy").tobytes() == right.tobytes()
    assert [one.name for one in tmp_path.iterdir()] == ["room.npy"]


@pytest.mark.parametrize("tracer", ["gpu", "reference"])
def test_ctrl_c_stops_a_render_and_keeps_its_progress(tracer, tmp_path):
    first = "from twinlens.harness import checkpoints; checkpoints.INTERVAL = 0"
    first += "\nfrom twinlens.reference import film; film.WORTH_WORKERS = 0"
    command = ["render", ROOM, "-o", "room.exr", "--tracer", tracer, "--spp", 10**7, "--threads", 2]
    with started(tmp_path, *command, first=first) as process:
        wait_until((tmp_path / "room.exr.checkpoint").exists, process)
        assert press_ctrl_c(process) == "twinlens: stopped at 0%; the same command resumes\n"
    assert [file.name for file in tmp_path.iterdir()] == ["room.exr.checkpoint"]


def test_ctrl_c_stops_a_cold_build(tmp_path, monkeypatch):
    """A bug's kernel is built in the command's own process, in calls that heed no signal."""
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path / "cache"))
    first = """
import pathlib, pyopencl
copy = pyopencl.enqueue_copy
pyopencl.enqueue_copy = lambda *all: pathlib.Path("building").touch() or copy(*all)
"""
    command = ["render", ROOM, "-o", "room.exr", "--inject", "shadow-acne"]
    with started(tmp_path, *command, first=first) as process:
        wait_until((tmp_path / "building").exists, process)
        assert press_ctrl_c(process) == ""


def test_ctrl_c_stops_a_proof(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def is_proving():
        with suppress(psutil.Error):
            return any("trials" in str(one.cmdline()) for one in parent.children())

    with started(tmp_path, "render", ROOM, "-o", "room.exr") as process:
        parent = psutil.Process(process.pid)
        wait_until(is_proving, process)
        assert press_ctrl_c(process) == ""


@pytest.mark.parametrize(
    "command",
    ["check slow slow slow slow", "bugs matrix lights-times-pi rows-bottom-up --cases slow"],
)
def test_ctrl_c_stops_the_pool_and_the_matrix(command, tmp_path):
    (tmp_path / "slow").mkdir()
    body = "import time; open('began', 'w').close(); time.sleep(600)"
    (tmp_path / "slow" / "case.py").write_text(f"def measure(bench): {body}")
    with started(tmp_path, *command.split(), "--threads", 2) as process:
        wait_until((tmp_path / "began").exists, process)
        assert press_ctrl_c(process) == ""
