"""Every block of commands or Python in the README and the manual, run as it stands.

Each runs in a folder of its own, with a small file for each name that the manual makes up. A
command that would run the whole suite is given one case.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
import pytest
from markdown_it import MarkdownIt

from twinlens import harness
from twinlens.cli.arguments import UsageError, build_parser
from twinlens.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
HAS_ITS_OWN_TEST = {"tutorial.md": "test_tutorial.py", "cluster.md": "test_cluster.py"}
FAILS_ON_PURPOSE = {"twinlens check --inject focus-on-a-sphere": "focus-plane"}
ONE_CASE = "sky-furnace"
RENDERER = 'renderer = { name = "mine", function = "mine.py:render", scene_format = "twinlens" }'
FUNCTION = """from twinlens import harness
def render(scene, spp, seed):
    return harness.render(scene, changes={"render.spp": spp, "render.seed": seed}).picture
"""
SCENE = """
film = { width = 16, height = 16 }
camera = { position = [0, 0, 4], look_at = [0, 0, 0] }
render = { spp = 16 }
materials.LeftWall = { kind = "matte" }
shapes = [
    { kind = "sphere", radius = 0.5, material = "LeftWall" },
    { kind = "box", size = 0.5, center = [1, 0, 0], material = "LeftWall" },
]
lights = [{ kind = "sky" }]
"""
XML = """<scene version="3.0.0"><default name="spp" value="16"/>
<integrator type="path"/><emitter type="constant"/>
<sensor type="perspective">
    <transform name="to_world"><lookat origin="0 0 4" target="0 0 0" up="0 1 0"/></transform>
    <sampler type="independent"><integer name="sample_count" value="$spp"/></sampler>
    <film type="hdrfilm">
        <integer name="width" value="16"/><integer name="height" value="16"/><rfilter type="box"/>
    </film>
</sensor>
<bsdf type="diffuse" id="LeftWall"/><shape type="sphere"><ref id="LeftWall"/></shape></scene>"""


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(language):
    return [
        pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info == language and page.name not in HAS_ITS_OWN_TEST
    ]


def git(folder, *words):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *who, *words], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(ROOT / "examples", folder / "examples")
    texts = {f"{name}.toml": RENDERER for name in ("renderer", "my", "new", "old")}
    texts |= {"mine.py": FUNCTION, "scene.toml": SCENE, "scene.xml": XML, "my-scene.xml": XML}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")

    harness.init(folder / "cases")
    (kitchen := folder / "cases/kitchen").mkdir()
    shutil.copy(folder / "scene.toml", kitchen)
    (kitchen / "case.toml").write_text('scene = "scene.toml"\nspp = 16\n', encoding="utf-8")

    noisy = np.random.default_rng(seed=0).gamma(64, 1 / 64, (3, 4, 64, 64, 3)).astype(np.float32)
    for name, seeds in zip(("new", "old", "reference"), noisy, strict=True):
        harness.write_image(folder / f"{name}.exr", seeds.mean(axis=0))
        for seed, picture in enumerate(seeds):
            harness.write_image(folder / name / f"{seed}.exr", picture)
    frame = oiio.ImageBuf(noisy[0, 0])
    frame.specmod().channelnames = [f"ViewLayer.AO.{channel}" for channel in "RGB"]
    frame.write(str(folder / "frame.exr"))

    origin = folder / "origin"
    harness.check("fresnel", paths=2**8, history=origin)
    git(origin, "init", "-b", "history-records")
    git(origin, "add", ".")
    git(origin, "commit", "-m", "Add a record")
    shutil.copytree(origin, folder / "twinlens-history", ignore=shutil.ignore_patterns(".git"))
    git(folder, "init")
    git(folder, "remote", "add", "origin", origin)
    return folder


@pytest.fixture
def in_a_copy(made_up, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made_up, tmp_path / "project"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTEST_ADDOPTS", f"-k 'grey or {ONE_CASE}'")


def narrowed(words, case):
    options = build_parser().parse_args(words)
    if options.command == "bugs" and options.action == "matrix" and not options.bugs:
        return [*words, "lights-times-pi", "--cases", "long-exposure"]
    is_whole = options.command == "check" and not (options.targets or options.images)
    if is_whole or (options.command == "export" and options.suite):
        return [words[0], case, *words[1:]]
    return words


@pytest.mark.parametrize("block", blocks("sh"))
@pytest.mark.usefixtures("in_a_copy")
def test_a_block_of_commands_runs(block, tmp_path, monkeypatch):
    if "--renderer cycles" in block:
        if not os.environ.get("TWINLENS_TEST_CYCLES"):
            pytest.skip("it needs blender, and downloads bpy; set TWINLENS_TEST_CYCLES=1")
        monkeypatch.setenv("HOME", str(tmp_path))
    if "marcher" in block:
        shutil.copy("examples/marcher/renderer.toml", ".")
    if "--renderer mitsuba" in block:
        pytest.importorskip("mitsuba")
    for line in block.splitlines():
        program, *words = shlex.split(line, comments=True) or [None]
        if program == "make":
            assert f"make {words[0]}" in (ROOT / ".ci/run").read_text(encoding="utf-8").split("\n")
        elif program == "twinlens":
            failing = FAILS_ON_PURPOSE.get(shlex.join(["twinlens", *words]))
            assert main(narrowed(words, failing or ONE_CASE)) == bool(failing), line
        elif program:
            subprocess.run(["bash", "-c", line], check=True)


@pytest.mark.parametrize("block", blocks("python"))
@pytest.mark.usefixtures("in_a_copy")
def test_a_block_of_python_runs(block):
    picture = harness.read_image("new.exr").values
    given = {"harness": harness, "picture": picture, "right": picture, "folder": "records"}
    exec(block, given | {"cases": [ONE_CASE]})


@pytest.mark.parametrize("block", blocks(""))
def test_no_command_hides_in_a_block_without_a_language(block):
    for line in re.findall(r"^twinlens (.*)", block, re.MULTILINE):
        with pytest.raises(UsageError):
            build_parser().parse_args(shlex.split(line, comments=True))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    parts = (part for token in tokens(page) for part in token.children or ())
    for target in filter(None, (part.attrs.get("href") or part.attrs.get("src") for part in parts)):
        path, _, anchor = target.partition("#")
        if not path.startswith("https://"):
            file = page.parent / path if path else page
            assert file.exists(), target
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
                assert anchor in slugs, target
