"""Running other people's programs: the renderer file, and all that can go wrong with a launch."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from twinlens.harness import ERRORS, Verdict, check, read_image
from twinlens.harness.outside.renderer import load_renderer

# It shows the scene's sky, which is all that `light-units` needs. Then it does as $DOES says.
SKY_TRACER = """
import json, os, struct, subprocess, sys, time
scene, output = json.load(open(sys.argv[1])), sys.argv[2]
width, height = scene["film"]["width"], scene["film"]["height"]
pixel = scene["sky"]
exec(os.environ.get("DOES", ""))
data = b"PF\\n%d %d\\n-1\\n" % (width, height) + struct.pack("<3f", *pixel) * width * height
(sys.stdout.buffer if output == "-" else open(output, "wb")).write(data)
"""
CHILD = "open('child', 'w').write(str(subprocess.Popen(['sleep', '600']).pid))"
FUNCTION = """
import json, os, time
import numpy as np

def render(scene, width, height, seed):
    print("chatter")
    exec(os.environ.get("DOES", ""))
    return np.full((height, width, 3), json.load(open(scene))["sky"])
"""


@pytest.fixture
def write(tmp_path):
    """Writes a renderer file for the sky tracer. A key that is None is left out."""

    def write(does="", folder=tmp_path / "renderer", tables=(), **keys):
        folder.mkdir(exist_ok=True)
        (folder / "sky.py").write_text(SKY_TRACER)
        (folder / "stays.py").write_text(FUNCTION)
        command = ["{python}", "-S", "sky.py", "{scene}", "{output}", "{seed}"]
        usual = {"name": "sky", "command": command, "image_format": "pfm", "env": {"DOES": does}}
        table = {key: value for key, value in (usual | keys).items() if value is not None}
        (folder / "renderer.toml").write_text(tomli_w.dumps({"renderer": table, **dict(tables)}))
        return folder / "renderer.toml"

    return write


AS_FUNCTION = {"command": None, "function": "stays.py:render"}


def is_gone(pid):
    for _ in range(100):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
        if not state or state.startswith(b"Z"):
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    "keys",
    [
        {},
        AS_FUNCTION,
        {"command": ["{python}", "sky.py", "{scene}", "-"], "output": "stdout"},
        {"command": ["{python}", "sky.py", "{scene}", "out.pfm"], "output": "out.pfm"},
        {"command": ["{python}", "sky.py", "{scene}", "{scene}.pfm"], "output": "{scene}.pfm"},
    ],
)
def test_each_way_of_handing_over_a_picture(write, keys):
    assert check(["linear-output", "light-units"], renderer=write(**keys)).verdict == Verdict.PASS


@pytest.mark.parametrize(
    ("does", "keys", "said"),
    [
        ("sys.exit('out of luck')", {}, ["exit code 1", "sky.py", "| out of luck"]),
        ("os.abort()", {}, ["crashed", "signal 6"]),
        ("print('\\x1b[31mred\\x1b[0m\\x07'); sys.exit(0)", {}, ["wrote no picture", "| red"]),
        ("time.sleep(600)", {"timeout": 0.5}, ["hung", "0.5 s"]),
        ("width += 1", {}, ["its picture is", "the scene's is"]),
        ("open(output, 'w').write('oops'); sys.exit(0)", {}, ["not in PFM format"]),
        ("pixel = [1, float('nan'), 1]", {}, ["pixel 0,0"]),
        ("1 / 0", AS_FUNCTION, ["ZeroDivisionError", "| chatter"]),
        ("os.abort()", AS_FUNCTION, ["signal 6"]),
        ("time.sleep(600)", AS_FUNCTION | {"timeout": 0.5}, ["hung"]),
    ],
)
def test_a_bad_launch_fails_its_case_and_the_run_goes_on(write, does, keys, said):
    report = check(["linear-output", "light-units"], renderer=write(does, **keys))
    assert [result.verdict for result in report.results] == [Verdict.FAIL] * 2
    notes = "\n".join(report.results[0].notes)
    assert [part for part in said if part not in notes] == []
    assert "\x1b" not in notes


def test_a_stale_picture_fails_and_a_users_file_is_put_back(write):
    keys = {"command": ["{python}", "sky.py", "{scene}", "out.pfm"], "output": "out.pfm"}
    file = write(**keys)
    picture = file.with_name("out.pfm")
    picture.write_bytes(b"mine")
    assert check("light-units", renderer=file).verdict == Verdict.PASS
    assert picture.read_bytes() == b"mine"
    (result,) = check("light-units", renderer=write("sys.exit(0)", **keys)).results
    assert "wrote no picture" in result.notes[0]
    assert picture.read_bytes() == b"mine"


@pytest.mark.parametrize("then", ["", "; time.sleep(600)", "; os.abort()"])
def test_what_a_renderer_starts_ends_with_it(write, then):
    file = write(CHILD + then, timeout=2)
    check("light-units", renderer=file)
    assert is_gone(file.with_name("child").read_text())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_a_check_that_is_stopped(write, tmp_path, how):
    keys = {"command": ["{python}", "sky.py", "{scene}", "out.pfm", "{seed}"], "output": "out.pfm"}
    file = write(f"open(output, 'w').write('half'); {CHILD}; time.sleep(600)", **keys)
    file.with_name("out.pfm").write_text("mine")
    command = [sys.executable, "-m", "twinlens.cli", "check", "ball-albedo", "--renderer", file]
    child = file.with_name("child")
    with subprocess.Popen([*command, "--threads", "1"], cwd=tmp_path) as process:
        while not (child.exists() and child.read_text()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(how)
        assert process.wait(20) != 0
    assert is_gone(child.read_text())
    time.sleep(0.2)
    assert [one.read_text() for one in file.parent.glob("out.pfm*")] == ["mine"]


def test_a_picture_beside_the_renderers_own_scene_is_kept(write, tmp_path):
    (case := tmp_path / "kitchen").mkdir()
    (case / "case.toml").write_text('scene = "k.json"')
    (case / "k.json").write_text('{"film": {"width": 4, "height": 4}, "sky": [1, 1, 1]}')
    (case / "k.json.pfm").write_text("mine")
    command = ["{python}", "-S", "sky.py", "{scene}", "{scene}.pfm", "{seed}"]
    file = write(command=command, output="{scene}.pfm", jobs=4)
    assert check(case, renderer=file, update_baseline=True).verdict == Verdict.PASS
    assert (case / "k.json.pfm").read_text() == "mine"


def test_a_failures_script_keeps_the_file_at_a_fixed_path(write, tmp_path):
    file = write(
        "pixel = [9] * 3", command=["{python}", "sky.py", "{scene}", "o.pfm"], output="o.pfm"
    )
    file.with_name("o.pfm").write_text("mine")
    check("light-units", renderer=file, out=tmp_path)
    subprocess.run([tmp_path / "failures/light-units/command.sh"], check=True)
    assert read_image(tmp_path / "failures/light-units/picture.pfm").values.mean() == 9
    assert [one.read_text() for one in file.parent.glob("o.pfm*")] == ["mine"]


@pytest.mark.parametrize("keys", [{}, AS_FUNCTION])
def test_odd_paths_arrive_as_they_are_and_a_failure_runs_again(write, twinlens, tmp_path, keys):
    odd = "a b 'c' \"d\" $(touch ran) `touch ran`; {seed} \\n é"
    (scratch := tmp_path / f"tmp {odd}").mkdir()
    does = "open('seen', 'w').write(repr([scene if isinstance(scene, str) else sys.argv[1]]))"
    file = write(does, folder=tmp_path / odd, tables={"conventions": {"light_scale": 2}}, **keys)
    env = os.environ | {"TMPDIR": str(scratch)}
    done = twinlens("check", "light-units", "--renderer", file, "--out", f"out {odd}", env=env)
    assert done.returncode == 1, done.stderr
    assert eval(file.with_name("seen").read_text())[0].startswith(f"{scratch}/")
    assert list(scratch.iterdir()) == []

    folder = (tmp_path / f"out {odd}" / "failures" / "light-units").rename(
        tmp_path / f"{odd} moved"
    )
    subprocess.run([folder / "command.sh"], check=True, cwd="/")
    sky = json.loads((folder / "scene.json").read_text())["sky"]
    assert np.allclose(read_image(next(folder.glob("picture.*"))).values, sky)
    assert "seed" in json.loads((folder / "job.json").read_text())
    assert list(tmp_path.rglob("ran")) == []


def test_a_failure_folder_goes_when_its_case_passes(write, tmp_path):
    check("light-units", renderer=write("pixel = [9, 9, 9]"), out=tmp_path / "out")
    assert (tmp_path / "out" / "failures" / "light-units").is_dir()
    check("light-units", renderer=write(), out=tmp_path / "out")
    assert not (tmp_path / "out" / "failures" / "light-units").exists()


def sky(scene, width, height):
    return np.full((height, width, 3), json.loads(Path(scene).read_text())["sky"])


def test_a_function_can_be_given_itself():
    assert check("light-units", renderer=sky).verdict == Verdict.PASS


def test_a_function_can_decline_a_case(write):
    does = "if json.load(open(scene))['primitives']: raise NotImplementedError('no balls')"
    report = check(["light-units", "row-order"], renderer=write(does, **AS_FUNCTION))
    assert [(skip.name, skip.reason) for skip in report.skipped] == [("row-order", "no balls")]


def test_a_file_as_people_type_it_is_the_same_file(tmp_path):
    clean, typed = tmp_path / "clean.toml", tmp_path / "typed.toml"
    clean.write_text(
        '[renderer]\nname = "x"\ncommand = ["x", "{scene}", "{output}", "4"]\n'
        'image_format = "pfm"\nfeatures = ["thin_lens"]\nencoding = "srgb"\n'
        'env = { Path_A = "1" }\n'
        '[conventions]\nrows = "bottom-up"\n[cases.prism-floor]\nskip = "Why"\n'
    )
    typed.write_bytes(
        b'\xef\xbb\xbf\r\n[Renderer]\r\nName = "x"\r\ncommand = ["x", "{scene}", "{output}", 4]\r\n'
        b'image_format = ".PFM"\r\nfeatures = ["Thin-Lens"]\r\nencoding = "sRGB"\r\n'
        b'env = { Path_A = 1 }\r\n[CONVENTIONS]\r\nrows = "Bottom_Up"\r\n'
        b'[cases.Prism_Floor]\r\nSkip = "Why"\r\n'
    )
    assert load_renderer(typed).file == load_renderer(clean).file


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"comand": ["x"]}, 'the nearest is "command"'),
        ({"command": "./x {scene}"}, "it is a list"),
        ({"command": ["x", "{scene}", "{output}", "{sead}"]}, 'the nearest is "seed"'),
        ({"command": ["x", "{output}"]}, "has no {scene}"),
        ({"command": ["x", "{scene}"]}, "has no {output}"),
        ({"command": ["./absent", "{scene}", "{output}"]}, "there is no program"),
        ({"command": ["./sky.py", "{scene}", "{output}"]}, "make it executable"),
        ({"command": ["sky.py", "{scene}", "{output}"]}, 'write "./sky.py"'),
        ({"command": None}, "neither a command nor a function"),
        ({"function": "stays.py:render"}, "give only one"),
        (AS_FUNCTION | {"function": "stays.py:rendr"}, "has no attribute"),
        (AS_FUNCTION | {"function": "render"}, "like adapter.py:render"),
        (AS_FUNCTION | {"python": ["false"]}, "exit code 1"),
        ({"features": ["glas"]}, 'the nearest is "glass"'),
        ({"image_format": "jpg"}, "unknown format"),
        ({"scene_template": "absent.j2"}, "absent.j2: No such file"),
        ({"command": ["x", "{scene}", ">", "{output}"]}, "no shell runs it"),
        ({"rows": "bottom-up"}, "belongs under [conventions]"),
        ({"jobs": 0}, "greater than 0"),
        ({"tables": {"conventions": {"mirored": True}}}, 'the nearest is "mirrored"'),
        ({"tables": {"cases": {"light-units": {"skip": "slow"}}}}, "nothing was checked"),
        ({"tables": {"cases": {"light-unit": {"skip": "slow"}}}}, 'the nearest is "light-units"'),
    ],
)
def test_a_bad_renderer_file_is_one_clear_error(write, keys, cause):
    with pytest.raises(ERRORS) as error:
        check("light-units", renderer=write(**keys))
    assert cause in str(error.value)
    assert "\n" not in str(error.value)


def test_a_template_gets_no_scene_that_is_newer_than_it(write):
    file = write(scene_template="scene.j2", features=["motion", "quad", "area_lamp"])
    file.with_name("scene.j2").write_text("{{ sky | numbers }}")
    with pytest.raises(ERRORS, match="needs a template that reads version 2"):
        check("streak-length", renderer=file)


@pytest.mark.parametrize(
    ("text", "cause"), [("\n{{ camera.fvo }}", "line 2.*fvo"), ("\n\n{% for %}", "line 3")]
)
def test_a_bad_template_names_its_line(write, text, cause):
    file = write(scene_template="scene.j2")
    file.with_name("scene.j2").write_text(text)
    with pytest.raises(ERRORS, match=f"scene.j2, {cause}"):
        check("light-units", renderer=file)
