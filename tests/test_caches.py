"""The cache under parallel use and at its limits, and the driver's with no home to write to."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from twinlens.gpu import cache

# Builds and runs a kernel through PoCL's cache and pyopencl's, and tells where they lie.
USER = """
import os, numpy, twinlens.gpu, pyopencl as cl
from twinlens.gpu.cache import recall, remember
context = cl.Context([cl.get_platforms()[0].get_devices()[0]])
queue, value = cl.CommandQueue(context), numpy.zeros(1, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.WRITE_ONLY, value.nbytes)
source = "__kernel void seven(__global int *value) { *value = 7; }"
cl.Program(context, source).build().seven(queue, (1,), (1,), buffer)
cl.enqueue_copy(queue, value, buffer)
remember("facts", "key", str(value[0]))
print(recall("facts", "key"), os.environ.get("XDG_CACHE_HOME"))
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it sets the XDG folders")


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "twinlens"


def use_device(home, scratch):
    env = {k: v for k, v in os.environ.items() if k not in ("XDG_CACHE_HOME", "POCL_CACHE_DIR")}
    env |= {"HOME": str(home), "TMPDIR": str(scratch)}
    done = subprocess.run([sys.executable, "-c", USER], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_parallel_users_of_a_full_cache_get_the_right_arrays(folder, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 3)

    def is_right(number):
        kept = cache.cached(str(number), lambda: {"a": np.full(999, number)}, "arrays")
        return np.array_equal(kept["a"], np.full(999, number))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, np.random.default_rng(0).integers(0, 6, 200)))
    assert all(map(is_right, (6, 7, 8)))
    assert [file.suffix for file in (folder / "arrays").iterdir()] == [".npz"] * 3


def test_what_a_killed_writer_left_goes_in_time(folder):
    for name in ("old", "new"):
        (folder / "facts" / name).mkdir(parents=True)
    os.utime(folder / "facts" / "old", (0, 0))
    cache.remember("facts", "key", "text")
    assert (cache.recall("facts", "key"), cache.recall("facts", "other")) == ("text", None)
    assert [one.name for one in (folder / "facts").iterdir() if one.is_dir()] == ["new"]


@on_linux
def test_parallel_runs_share_a_cold_cache(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        said = list(pool.map(use_device, [tmp_path] * 3, [tmp_path] * 3))
    assert said == [["7", "None"]] * 3
    assert (tmp_path / ".cache" / "twinlens" / "facts").is_dir()


@on_linux
@pytest.mark.parametrize("blocked", ["home", "home/.cache/pytools"])
def test_a_home_that_cannot_be_written_is_no_obstacle(tmp_path, blocked):
    (tmp_path / blocked).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / blocked).touch()
    (scratch := tmp_path / "scratch").mkdir()
    value, place = use_device(tmp_path / "home", scratch)
    assert value == "7"
    assert place.startswith(str(scratch))
    assert list(scratch.iterdir()) == []
