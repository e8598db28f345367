import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import platformdirs
import pytest

from twinlens.gpu import DeviceError, DeviceTracer, remedies
from twinlens.gpu.builds import (
    CAMERA,
    EVERY_FLAGS,
    KERNELS,
    Build,
    flags_for,
    kernel_of,
    kernels_for,
)
from twinlens.gpu.memory import refuse_beyond_memory
from twinlens.gpu.source import kernel_source
from twinlens.harness import Hardware, render, verdicts
from twinlens.harness.stages import stages, write_props
from twinlens.harness.trials import twins_of
from twinlens.harness.verdicts import Candidate
from twinlens.methods import Schedule
from twinlens.reference import ReferenceTracer
from twinlens.scene.world import resolve

ROOM = Path(__file__).parent / "scenes" / "room.toml"
TALLY = "const Mask ended = is_busy(pack) & !has(&pack->path, EVENT_SURVIVED);"
BODY = "run_tasks(&world, &flight, &work, from_camera, gathers);"
ABORT = "((volatile __global int *)0)[work.launch->logging] = 1;"
HANG = "for (;;) ((volatile __global int *)work.results)[0] = 1;"
NO_TRIALS = "import twinlens.harness.verdicts as v; v.run_apart = None"

only_linux = pytest.mark.skipif(sys.platform != "linux", reason="the loader is that of Linux")


def planted(old, new):
    assert old in kernel_source()
    return kernel_source().replace(old, new)


def brighter(factor, where):
    """The source, with the paths that end too bright in the lanes of a mask."""
    scale = f"(ended & ({where})) ? (Float)({factor}f) : (Float)(1.0f)"
    return planted(
        TALLY, TALLY + "".join(f"pack->path.radiance.{axis} *= {scale};" for axis in "xyz")
    )


@pytest.fixture(scope="module")
def props(tmp_path_factory):
    write_props(folder := tmp_path_factory.mktemp("props"))
    return folder


@pytest.fixture
def no_verdicts(tmp_path, monkeypatch):
    """An empty cache of our own. PoCL keeps its, since compiling is most of a proof."""
    compiled = platformdirs.user_cache_path() / "pocl" / "kcache"
    monkeypatch.setenv("POCL_CACHE_DIR", os.environ.get("POCL_CACHE_DIR", str(compiled)))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def cpu(device):
    if device.device.kind != "CPU":
        pytest.skip("a kernel that aborts or hangs could take a graphics card with it")
    return device.device


@pytest.fixture
def with_source(twinlens, tmp_path, no_verdicts):
    """Runs the command as if this were the kernel's source."""

    def run(source, *arguments, first=""):
        (tmp_path / "source.cl").write_text(source)
        swap = "import twinlens.gpu as g; g.source.kernel_source = g.tracer.kernel_source = "
        swap += "lambda text=open('source.cl').read(): text"
        return twinlens(*arguments, first=f"{swap}\n{first}")

    return run


def test_a_kernel_that_is_wrong_in_its_fast_build_still_renders_right(with_source, tmp_path, cpu):
    source, command = brighter(1.005, "(Int)(LANES) > 1"), ["render", ROOM, "-o"]
    right = render(ROOM, hardware=Hardware("reference")).picture

    first = with_source(source, *command, "first.npy")
    assert first.returncode == 0
    assert re.search(r"with \d+ lanes it gives wrong paths.*falls back to 1 lane,", first.stderr)
    assert first.stdout.endswith("1 lane)\n")
    assert np.load(tmp_path / "first.npy").sum() == pytest.approx(right.sum(), rel=1e-4)

    again = with_source(source, *command, "again.npy", "--lanes=8", "--json", first=NO_TRIALS)
    assert "falls back to 1 lane," in again.stderr
    assert "falls back to 1 lane," in json.loads(again.stdout)["notes"][0]
    assert (tmp_path / "again.npy").read_bytes() == (tmp_path / "first.npy").read_bytes()

    listed = with_source(source, "devices", first=NO_TRIALS)
    assert re.search("falls back to 1 lane\n +plain scenes: with .* wrong paths", listed.stdout)
    checked = with_source(source, "check", ROOM, "--paths=256", "--no-history", "--json")
    (twin,) = json.loads(checked.stdout)["cases"][0]["twins"]
    assert (checked.returncode, twin["bias"]) == (1, pytest.approx(0.005, abs=1e-4))


def test_the_last_resort_has_no_optimiser(with_source, tmp_path, cpu):
    # A compiler that does not optimise cannot tell that a variable holds a constant.
    trap = f"int one = 1; if (__builtin_constant_p(one)) {{ {ABORT} }} else {BODY}"
    run = with_source(planted(BODY, trap), "render", ROOM, "-o", "a.npy", "--lanes=1")
    assert run.returncode == 0
    assert "with 1 lane it aborts its process (SIGSEGV)" in run.stderr
    assert "falls back to 1 lane, no optimiser" in run.stderr
    right = render(ROOM, hardware=Hardware("reference")).picture
    assert np.load(tmp_path / "a.npy").sum() == pytest.approx(right.sum(), rel=1e-4)


@pytest.mark.parametrize(
    "abort", [ABORT, f"if (!from_camera) {ABORT} {BODY}"], ids=["all", "light"]
)
def test_check_outlives_a_driver_that_aborts(abort, with_source, cpu):
    options = "--no-history", "--lanes=1", "--set=render.method='light'"
    run = with_source(planted(BODY, abort), "check", ROOM, *options)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert "the kernel with 1 lane aborts its process (SIGSEGV)" in line


def test_with_no_right_build_nothing_is_written(with_source, tmp_path, cpu):
    source = "#error this compiler gives up"
    (tmp_path / "a.npy").write_text("an earlier picture")
    run = with_source(source, "render", ROOM, "-o", "a.npy")
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert re.search("no build of the kernel is right.*gives up.*--tracer reference", line)
    assert (tmp_path / "a.npy").read_text() == "an earlier picture"
    listed = json.loads(with_source(source, "devices", "--json").stdout)["devices"]
    assert next(one["state"] for one in listed if one["id"] == cpu.id) == "broken"


def test_one_wrong_path_in_300_shows_in_each_kernel(props):
    one_in_300 = "(pack->at.pixel.all * 7919u + pack->at.sample.all * 104729u) % 300u == 17u"
    wrong = DeviceTracer(source=brighter(1.02, one_in_300))
    for kernel in KERNELS:
        assert any(twin.faults for twin in twins_of(wrong, (), kernel, props)), kernel


@pytest.mark.parametrize("flags", EVERY_FLAGS, ids=lambda flags: "-".join(flags) or "plain")
def test_every_right_kernel_passes_its_trial(flags, device, props):
    for method in ("path", "light", "auto"):
        assert {flags_for(world) for world in stages(flags, method, props)} == {flags}
    for kernel in KERNELS:
        twins = list(twins_of(device, flags, kernel, props))
        assert not [twin.faults for twin in twins if twin.faults]
        assert max(twin.bias_tolerance for twin in twins) < 0.005
        assert (1 - 1 / 300) ** sum(twin.paths for twin in twins) < 1e-5


@pytest.mark.parametrize("method", ["path", "light", "auto"])
@pytest.mark.parametrize("lights", ["all", "sky"])
def test_the_kernels_that_are_proven_are_those_that_render(method, lights, lit_room, room):
    bare = {"render.method": method, "lights": room().lights[-1:], "shapes": room().shapes[:4]}
    world = resolve(lit_room(method) if lights == "all" else room(bare))
    flights = Schedule(ReferenceTracer(threads=1).load(world)).flights(0, 0)
    assert {CAMERA, *map(kernel_of, flights)} == set(kernels_for(world))  # The pilot's too.


def test_a_hang_is_reported_and_not_held_against_the_build(cpu, no_verdicts, monkeypatch):
    candidate = Candidate(cpu, planted(BODY, HANG), Build(1), ())
    for limit in (2, 0.1):
        monkeypatch.setattr(verdicts, "TIME_LIMIT", limit)
        assert candidate.fault((CAMERA,)) == f"gives no result within {limit} s"


def test_a_proof_that_is_killed_leaves_no_verdict(device, no_verdicts, monkeypatch, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import os; os.kill(os.getpid(), 9)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    candidate = Candidate(device.device, kernel_source(), device.build, ())
    with pytest.raises(DeviceError, match=r"was stopped \(SIGKILL\).*try again"):
        candidate.fault((CAMERA,))
    assert candidate.known(CAMERA) is None


def test_a_verdict_holds_for_one_binary_only(device, no_verdicts, monkeypatch):
    source, build = kernel_source(), device.build
    assert Candidate(device.device, source, build, ()).fault((CAMERA,)) is None
    assert Candidate(device.device, source, build, ()).known(CAMERA) == ("right", "")
    assert Candidate(device.device, source, build, ()).known(KERNELS[1]) is None

    def anew():
        return type(device.device)(device.device.id, device.device.handle)

    elsewhere, told_otherwise = anew(), anew()
    vars(elsewhere)["library"] = Path(__file__)
    assert elsewhere.identity
    monkeypatch.setenv("PYOPENCL_BUILD_OPTIONS", "-cl-fast-relaxed-math")
    for other in (
        Candidate(device.device, source + " ", build, ()),
        Candidate(device.device, source, Build(build.lanes, optimised=False), ()),
        Candidate(device.device, source, Build(16 if build.lanes == 8 else 8), ()),
        Candidate(device.device, source, build, ("DETAILED",)),
        Candidate(elsewhere, source, build, ()),
        Candidate(told_otherwise, source, build, ()),
    ):
        assert other.known(CAMERA) is None


def test_a_remembered_proof_imports_no_judge(twinlens):
    render(ROOM)
    barred = "import sys; sys.modules.update(dict.fromkeys(['twinlens.compare', 'scipy']))"
    run = twinlens("render", ROOM, "-o", "a.npy", first=f"{barred}\n{NO_TRIALS}")
    assert run.returncode == 0, run.stderr


@only_linux
def test_a_driver_that_aborts_as_it_starts_is_named(twinlens, tmp_path, no_verdicts):
    (tmp_path / "driver.c").write_text(
        "void abort(void); __attribute__((constructor)) static void start(void) { abort(); }"
    )
    subprocess.run(["gcc", "-shared", "-fPIC", "driver.c", "-o", "d.so"], cwd=tmp_path, check=True)
    (tmp_path / "bad.icd").write_text(f"{tmp_path}/d.so\n")
    run = twinlens("devices", env=os.environ | {"OCL_ICD_VENDORS": str(tmp_path)})
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert f"{tmp_path}/bad.icd aborts its process (SIGABRT)" in line


def test_broken_devices_are_listed_with_their_remedy(twinlens, device, tmp_path, no_verdicts):
    if "Portable" not in device.device.driver:
        pytest.skip("only PoCL runs the system's linker")
    (tmp_path / "ld").write_text("#!/bin/sh\necho 'ld: cannot find -lgcc' >&2\nexit 1\n")
    (tmp_path / "ld").chmod(0o755)
    places = dict.fromkeys(("PATH", "COMPILER_PATH", "OCL_ICD_VENDORS"), str(tmp_path))
    run = twinlens("devices", env=os.environ | places)
    assert run.returncode == 2
    assert re.search("broken\n +cannot run a trivial kernel.*install build-essential", run.stdout)


def test_a_compiler_older_than_the_cpu_is_recognised():
    assert "newer PoCL" in remedies.remedy_for("error: unknown target CPU 'generic'")
    assert remedies.remedy_for("Segmentation fault") is None


@only_linux
def test_each_hidden_device_has_its_remedy(tmp_path, monkeypatch):
    def advice(*empty_platforms):
        return "\n".join(remedies.hidden_devices(list(empty_platforms)))

    system, conda = tmp_path / "vendors", tmp_path / "etc" / "OpenCL" / "vendors"
    monkeypatch.setattr(remedies, "SYSTEM_VENDORS", system)
    monkeypatch.setattr(remedies, "NVIDIA_LIBRARY", "libabsent.so")
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path))
    assert advice() == ""
    assert "POCL_CACHE_DIR" in advice(SimpleNamespace(name="Portable Computing Language"))
    monkeypatch.setattr(remedies, "NVIDIA_LIBRARY", "libc.so.6")  # One that loads.
    assert f"echo libc.so.6 > {system}/nvidia.icd" in advice()
    for folder in (system, conda):
        folder.mkdir(parents=True)
        (folder / "gone.icd").write_text("libgone.so\n")
    assert f"{system}/gone.icd names a library that does not load" in advice()
    assert f"export OCL_ICD_VENDORS={conda}" in advice()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "nothing"))
    assert "OCL_ICD_VENDORS names no driver" in advice()


@pytest.mark.parametrize(
    ("at_once", "in_all", "cause"),
    [(2**22 - 1, 2**30, "the film for splats needs 4 MiB"), (2**22, 2**22, "the whole scene")],
)
def test_a_world_beyond_the_memory_is_refused(at_once, in_all, cause, room):
    sizes = SimpleNamespace(max_mem_alloc_size=at_once, global_mem_size=in_all)
    small, film = SimpleNamespace(name="a small card", handle=sizes), {"width": 256, "height": 256}
    refuse_beyond_memory(small, resolve(room({"film": film})))
    with pytest.raises(DeviceError, match=cause):  # 64 bytes a pixel.
        refuse_beyond_memory(small, resolve(room({"film": film, "render.method": "light"})))


def test_that_refusal_comes_before_any_proof(twinlens, device, no_verdicts):
    if "Portable" not in device.device.driver:
        pytest.skip("only PoCL can be told to have less memory")
    changes = ["--set", "film={width=6000,height=4000}", "--set", "render.method=light"]
    small = os.environ | {"POCL_MEMORY_LIMIT": "1"}
    run = twinlens("render", ROOM, "-o", "a.npy", *changes, env=small, first=NO_TRIALS)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 2
    assert "the film for splats needs 1,465 MiB" in line


def strict_complaints(source, lanes, flags):
    """From clang, for a device with OpenCL C 1.2 and no extension, so with no fp64."""
    names = ["clang", *(f"clang-{version}" for version in range(30, 13, -1))]
    if not (clang := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("there is no clang")
    command = [clang, "-x", "cl", "-cl-std=CL1.2", "--target=spir", "-Xclang", "-cl-ext=-all", "-"]
    command += ["-Wno-parentheses", f"-DLANES={lanes}", *(f"-D{flag}=1" for flag in flags)]

    def run(*options):
        return subprocess.run([*command, *options], input=source, capture_output=True, text=True)

    said = run("-fsyntax-only", "-pedantic", "-Wgnu", "-Wdouble-promotion", "-Wunknown-pragmas")
    own_text = run("-E", "-P", "-cl-no-stdinc").stdout
    assert "__kernel void" in own_text
    beyond = re.findall(r"\b__(?!(?:global|kernel|constant|private|attribute__)\b)\w+", own_text)
    return [*re.findall("(?:warning|error): .*", said.stderr), *beyond]


@pytest.mark.parametrize("lanes", [1, 8, 16])
def test_the_kernels_are_strict_opencl_c_1_2_without_fp64(lanes):
    for flags in EVERY_FLAGS:
        assert strict_complaints(kernel_source(), lanes, flags) == []


@pytest.mark.parametrize(
    "slip",
    [
        "float f(float x) { return x * 0.1; }",
        "double f(void);",
        "int f(int x) { return __builtin_ctz(x); }",
        "int f(int x) { return ctz(x); }",
        "int f(int x) { return ({ x; }); }",
        "void f(__global long *x) { atom_add(x, 1L); }",
    ],
)
def test_what_is_beyond_that_is_found(slip):
    assert strict_complaints(kernel_source() + slip, 1, ())
