"""An editable install finds every file, so only a built wheel shows one that would be lacking."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import Distribution
from pathlib import Path

import pytest
from packaging.metadata import Metadata

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PROJECT["tool"]["setuptools"]["package-dir"].values()
USE = """
import sys, twinlens.cases
from twinlens.cli.main import main
assert twinlens.cases.__file__.startswith(sys.argv[1])
for command in ("check light-units --tracer reference", "bugs list", "init", "lens double-gauss"):
    assert main(command.split()) == 0, command
"""


def build(kind, source, into):
    code = f"import sys, setuptools.build_meta as backend; backend.build_{kind}(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", code, into], cwd=source, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    (file,) = into.iterdir()
    return file


def files_in(folder, tops=("",)):
    files = (file for top in tops for file in (folder / top).rglob("*") if file.is_file())
    return {file.relative_to(folder) for file in files if "__pycache__" not in file.parts}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy of the source, and the unpacked wheel of its sdist."""
    folder = tmp_path_factory.mktemp("packaging")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / "source" / name)
    for name in ("pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    sdist = build("sdist", folder / "source", folder / "sdist")
    subprocess.run(["tar", "-xf", sdist, "-C", folder], check=True)
    wheel = build("wheel", folder / sdist.name.removesuffix(".tar.gz"), folder / "wheel")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "source", folder / "site"


def test_the_wheel_carries_every_file_of_the_packages_and_no_other(built):
    source, site = built
    assert files_in(site / "twinlens") == files_in(source, FOLDERS)
    assert {one.name for one in site.iterdir() if one.suffix != ".dist-info"} == {"twinlens"}


def test_the_wheel_has_sound_metadata(built):
    (info,) = built[1].glob("*.dist-info")
    metadata = Metadata.from_email((info / "METADATA").read_bytes(), validate=True)
    assert (metadata.license_expression, metadata.license_files) == ("MIT", ["LICENSE"])
    assert "3.11" in metadata.requires_python
    assert "Tag: py3-none-any" in (info / "WHEEL").read_text()
    entries = Distribution.at(info).entry_points
    assert {entry.group for entry in entries if entry.load()} == {"console_scripts", "pytest11"}


def test_the_wheel_runs_and_writes_nothing_into_its_own_folder(built, tmp_path):
    site = built[1]
    before = {path: path.stat().st_mtime_ns for path in site.rglob("*")}
    env = os.environ | {"PYTHONPATH": str(site), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", USE, site]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "twinlens-out" / "index.html").is_file()
    assert {path: path.stat().st_mtime_ns for path in site.rglob("*")} == before
