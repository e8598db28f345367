"""Every command on a full disk and in a read-only folder, and what the one writer keeps."""

import os
import resource
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from twinlens.cli.main import main
from twinlens.harness import Hardware, check, checking, read_image, rendering, write_image
from twinlens.images import ImageError
from twinlens.images.files import check_place, write_whole

NOBODY = 65534
PICTURE = np.random.default_rng(0).random((40, 40, 3))
SCENE = """
film = { width = 24, height = 24 }
camera = { position = [0, 0, 3], look_at = [0, 0, 0] }
render = { spp = 1 }
lights = [{ kind = "sky", radiance = 0.5 }]
shapes = [{ kind = "sphere", center = [0, 0, 0], radius = 1, material = { kind = "matte" } }]
"""
CHECK = "check light-units --tracer reference"
COMMANDS = [
    *(f"render scene.toml --tracer reference -o out/a.{one}" for one in ("exr", "png", "npy")),
    f"{CHECK} --out out --history out/history",
    f"{CHECK} --shard 1/2 --out out",
    "merge shard --out out --no-history",
    "compare a.npy a.npy --out out",
    "export scene.toml --triangles -o out/a.xml",
    "export --schema -o out/a.json",
    "export light-units --suite out",
    "rays rays.csv -o out/a.tm25ray",
    "rays rays.csv -o out/a.csv --plot out/a.jpg",
    "lens --focal-length 50 --f-number 2 --plot out/a.svg",
    "init out",
]


@pytest.fixture
def folder(monkeypatch):
    """With the commands' inputs. Unlike pytest's own, any user may enter it."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        monkeypatch.chdir(name)
        Path("scene.toml").write_text(SCENE)
        Path("rays.csv").write_text("x,y,z,dx,dy,dz,flux\n0,0,0,0,0,1,1\n0.1,0,0,0,0.6,0.8,1\n")
        np.save("a.npy", np.ones((16, 16, 3)))
        yield Path(name)


@contextmanager
def full_after(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def not_root():
    if os.getuid():
        yield
        return
    os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


def contents(folder):
    """A file that is written anew with the same bytes still has another inode."""
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_ino)
        for path in folder.rglob("*")
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_or_a_read_only_folder_is_one_error_and_harms_nothing(
    command, folder, capsys, monkeypatch
):
    def fails(cause):
        before = contents(folder)
        capsys.readouterr()
        with cause:
            code = main(command.split())
        (line,) = capsys.readouterr().err.splitlines()
        assert code == 2
        assert line.startswith("twinlens: out/")
        assert ".twinlens-" not in line
        assert contents(folder) == before
        return line

    if command.startswith("merge"):
        check("light-units", hardware=Hardware("reference"), shard=(1, 1), out="shard")
    assert main(command.split()) == 0
    files = sorted(filter(Path.is_file, Path("out").rglob("*")), key=os.path.getsize)
    largest = files[-1].stat().st_size
    if command.startswith("init") or "--triangles" in command:  # They keep what is there.
        files[-1].unlink()
    if command.startswith("init"):
        files[-2].unlink()
    if "--suite" in command:
        largest = Path("out/jobs.json").stat().st_size
    assert fails(full_after(largest - 40)).endswith("File too large")

    def too_late(*_, **__):
        raise AssertionError("the work began")

    monkeypatch.setattr(checking, "judge_ours", too_late)
    monkeypatch.setattr(rendering, "resolve", too_late)
    assert fails(full_after(0)).endswith("File too large")
    for path in [Path("out"), *filter(Path.is_dir, Path("out").rglob("*"))]:
        path.chmod(0o555)
    assert fails(not_root()).endswith("is not a folder that can be written to")


@pytest.mark.parametrize("name", ["a.exr", "a.pfm", "a.npy", "a.png"])
def test_no_picture_is_kept_that_was_cut_short(name, tmp_path):
    """Left to themselves, numpy and OpenImageIO report success for many of these."""
    write_image(path := tmp_path / name, PICTURE)
    before, size = contents(tmp_path), path.stat().st_size
    for limit in [*range(1, size, size // 8), *range(size - 16, size)]:
        with full_after(limit), pytest.raises(ImageError, match=f"{name}: File too large"):
            write_image(path, PICTURE)
    assert contents(tmp_path) == before


def test_a_picture_with_broken_pixels_is_written(tmp_path):
    picture = np.float32([[[np.nan, np.inf, -1]]])
    write_image(tmp_path / "a.exr", picture)
    assert np.array_equal(read_image(tmp_path / "a.exr").values, picture, equal_nan=True)


def test_a_failure_leaves_no_new_folder(tmp_path):
    with full_after(5), pytest.raises(ImageError, match="c/second: File too large"):
        write_whole({tmp_path / "a/b/first": b"1", tmp_path / "a/c/second": b"123456"})
    check_place(tmp_path / "a/b/first")
    assert contents(tmp_path) == {}


def test_permissions_are_those_of_a_plain_write(tmp_path):
    new, plain, private = (tmp_path / name for name in ("new", "plain", "private"))
    plain.touch()
    private.touch(0o600)
    if not os.getuid():
        os.chown(private, NOBODY, NOBODY)
    owner = private.stat().st_uid, private.stat().st_gid
    write_whole({new: b"1", private: b"2"})
    assert new.stat().st_mode == plain.stat().st_mode
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert (private.stat().st_uid, private.stat().st_gid) == owner


def test_a_link_stays_and_what_it_leads_to_is_written(tmp_path):
    (tmp_path / "store").mkdir()
    (link := tmp_path / "latest.npy").symlink_to("store/1.data")
    for picture in (PICTURE, 2 * PICTURE):
        write_image(link, picture)
        assert link.is_symlink()
        assert np.array_equal(np.load(tmp_path / "store/1.data"), picture)


def test_what_a_rename_would_destroy_is_refused(folder):
    folder.chmod(0o777)
    os.mkfifo("pipe")
    Path("loop").symlink_to("loop")
    Path("kept").touch(0o444)
    before = contents(folder)
    for name, cause in [
        ("pipe", "is not a regular"),
        ("loop", "Too many"),
        ("kept", "is read-only"),
    ]:
        with not_root(), pytest.raises(ImageError, match=f"^{name}: {cause}"):
            write_whole({Path(name): b"new"})
    assert contents(folder) == before
