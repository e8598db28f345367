"""The command line's grammar. This imports nothing slow, so that --help is quick."""

import argparse
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NoReturn, TypeVar

Number = TypeVar("Number", int, float)


class UsageError(Exception):
    """The command line is wrong."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def _ranged(
    kind: type[Number], meaning: str, fits: Callable[[Number], bool]
) -> Callable[[str], Number]:
    def read(text: str) -> Number:
        try:
            if fits(value := kind(text)):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text} is not {meaning}")

    return read


COUNT = _ranged(int, "a whole number above 0", lambda n: n > 0)
PATHS = _ranged(int, "a whole number from 1 to 2^26", lambda n: 0 < n <= 2**26)
SEED = _ranged(int, "a whole number from 0 to 2^64 - 1", lambda n: 0 <= n < 2**64)
SHARE = _ranged(float, "a number between 0 and 1", lambda x: 0 < x < 1)
SHARE_OR_ZERO = _ranged(float, "a number from 0 to 1", lambda x: 0 <= x <= 1)
POSITIVE = _ranged(float, "a number above 0", lambda x: 0 < x < float("inf"))
REACH = _ranged(float, "a number above 0, or inf", lambda x: x > 0)
INDEX = _ranged(int, "a whole number from 0", lambda n: 0 <= n < 2**32)
OUT, HISTORY = "twinlens-out", "twinlens-history"
ENCODINGS = ("linear", "srgb", "gamma2")
KINDS = ("camera", "light", "photon", "later_photon", "ray")


def _pixel(text: str) -> tuple[int, int]:
    x, comma, y = text.partition(",")
    if not comma:
        raise argparse.ArgumentTypeError(f"{text} is not X,Y")
    return INDEX(x), INDEX(y)


def _definition(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text} is not name=value")
    return name, value


def _shard(text: str) -> tuple[int, int]:
    number, _, count = (part.strip() for part in text.partition("/"))
    if not (number.isdecimal() and count.isdecimal()):
        raise argparse.ArgumentTypeError(f"{text} is not K/N, such as 2/4")
    return int(number), int(count)


def _one_device(text: str) -> str:
    if text.strip().lower() == "all":
        raise argparse.ArgumentTypeError("only check takes all; name one from `twinlens devices`")
    return text


def build_parser() -> Parser:
    parser = Parser(
        prog="twinlens",
        description="Is my path tracer still right, and if not, where did it go wrong?",
        epilog="Exit codes: 0 pass, 1 fail, 2 error, 3 inconclusive.",
    )
    parser.add_argument("--version", action="version", version=f"twinlens {version('twinlens')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, among: Any = commands) -> Parser:
        one: Parser = among.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        one.add_argument("--json", action="store_true", help="print one JSON object on stdout")
        return one

    check = command("check", "hold a renderer to closed forms, and our tracers to each other")
    add = check.add_argument
    add("targets", nargs="*", metavar="CASE|FOLDER|SCENE", help="default: the whole suite")
    add("-v", "--verbose", action="store_true", help="print every measurement")
    add("--paths", type=PATHS, metavar="N", help="paths of each target that the twins compare")
    _add_renderer(check, "judge this renderer in place of ours")
    add("--images", metavar="DIR", help="judge the pictures of an `export --suite`")
    add("--against", metavar="FILE", help="hold the renderer's own scenes to this second build")
    add("--update-baseline", action="store_true", help="store its own scenes' baselines")
    _add_strictness(check)
    _add_out(check, OUT)
    _add_history(check)
    add("--label", metavar="TEXT", help="name the run in its record, by a version say")
    add("--shard", type=_shard, metavar="K/N", help="check one of N shares, for `twinlens merge`")
    _add_tracing_options(check, takes_all=True)

    merge = command("merge", "join the shards of a check into one verdict, report and record")
    add = merge.add_argument
    add("folders", nargs="+", metavar="DIR", help="the shards' --out, or a folder above them")
    add("-v", "--verbose", action="store_true", help="print every measurement")
    _add_out(merge, OUT)
    _add_history(merge)

    render = command("render", "render a scene to a picture")
    add = render.add_argument
    add("scene", metavar="SCENE", help="a .toml scene, or a Mitsuba 3 .xml scene")
    add("-o", "--output", required=True, metavar="IMAGE", help=".exr, .pfm, .npy or .png")
    add("--spp", type=COUNT, metavar="N", help="samples a pixel (default: the scene's)")
    add("--layers", action="store_true", help="add an EXR layer for each kind of path")
    _add_tracing_options(render)

    compare = command("compare", "tell whether two noisy pictures differ by more than noise")
    add = compare.add_argument
    add("a", metavar="A", help="the picture on trial, or a folder of it under several seeds")
    add("b", metavar="B", help="the picture that it is held to, or such a folder")
    _add_strictness(compare)
    add("--max-noise", type=POSITIVE, metavar="R", help="fail if A has over R times B's noise")
    add("--min-ssim", type=SHARE_OR_ZERO, metavar="S", help="fail if SSIM is below this")
    add("--layer", metavar="NAME", help="the layer to read of EXR files")
    add("--encoding", type=str.lower, choices=ENCODINGS, help="of 8-bit and 16-bit files")
    _add_out(compare, None)

    explain = command("explain", "show where the two tracers part, on one path side by side")
    add = explain.add_argument
    add("target", metavar="CASE|SCENE")
    add("--pixel", type=_pixel, metavar="X,Y", help="follow a path of this pixel")
    add("--sample", type=INDEX, metavar="N", help="follow this sample, or a light path's pass")
    add("--light-path", type=INDEX, metavar="N", help="follow the light path of this number")
    add("--kind", type=str.lower, choices=KINDS, help="of path (default: any)")
    add("--render", type=INDEX, metavar="N", help="which of a case's scenes, counted from 0")
    add("--paths", type=PATHS, metavar="N", help="paths that the twins compare")
    _add_tracing_options(explain)

    add = command("rays", "describe a ray file, plot its beam, or convert it").add_argument
    add("file", metavar="FILE", help="TM-25, Zemax, LightTools, Speos, or a table")
    add("--plot", metavar="IMAGE", help="draw the beam")
    add("-o", "--output", metavar="FILE", help="convert to .tm25ray or .csv")
    add(
        "--length-unit",
        type=str.lower,
        metavar="UNIT",
        help="m, mm, inch, ...; default: the file's",
    )

    lens = command("lens", "field of view, depth of field and exposure of a lens")
    add = lens.add_mutually_exclusive_group(required=True).add_argument
    add("table", nargs="?", metavar="LENS", help="a real lens: a shipped one's name, or a file")
    add("--focal-length", type=POSITIVE, metavar="MM", help="of a thin lens")
    add = lens.add_argument
    add("--f-number", type=POSITIVE, metavar="N", help="a real lens has its own by default")
    add("--focus", type=REACH, default=float("inf"), metavar="M", help="in metres (inf)")
    add("--sensor", default="full-frame", metavar="NAME|WxH", help="a format, or its size in mm")
    add("--coc", type=POSITIVE, default=0.03, metavar="MM", help="tolerated blur (%(default)s)")
    add("--shutter", default="1/125", metavar="S", help="for the equal exposures (%(default)s)")
    add("--plot", metavar="IMAGE", help="draw its rays and its blur")

    export = command("export", "write a scene as resolved JSON, Mitsuba 3 XML or pbrt-v4")
    add = export.add_argument
    add("scenes", nargs="*", metavar="SCENE", help=".toml or Mitsuba 3 .xml; with --suite, cases")
    add("--schema", action="store_true", help="write the JSON format's schema, and no scene")
    _add_renderer(export, "with --suite: its features, formats and conventions")
    where = export.add_mutually_exclusive_group(required=True).add_argument
    where("-o", "--output", metavar="FILE", help=".json, .xml or .pbrt")
    where("--suite", metavar="DIR", help="write the cases' scenes and a list of jobs")
    add("--triangles", action="store_true", help="make every shape into triangles")
    add("--spp", type=COUNT, metavar="N", help="samples a pixel (default: the scene's)")
    _add_scene_options(export)

    bugs = commands.add_parser("bugs", help="list known bugs, or switch one back on")
    actions = bugs.add_subparsers(dest="action", required=True, metavar="ACTION")
    command("list", "list the catalogue's bugs and harmless changes", actions)
    reproduce = command("reproduce", "render right and wrong, and show what catches a bug", actions)
    reproduce.add_argument("bug", metavar="BUG", help="a name from `bugs list`, or a folder")
    _add_renderer(reproduce, "ask whether this renderer has the bug")
    matrix = command("matrix", "run bugs and harmless changes against cases", actions)
    matrix.add_argument("bugs", nargs="*", metavar="BUG", help="default: all of both lists")
    matrix.add_argument("--cases", nargs="+", default=[], metavar="CASE", help="default: the suite")
    for one in (reproduce, matrix):
        one.add_argument("--seed", type=SEED, metavar="N", help="use other random numbers")
        _add_out(one, OUT)
        _add_hardware_options(one)

    add = command("history", "tell when each case failed, and each bug came and went").add_argument
    add("name", nargs="?", metavar="CASE|BUG", help="default: all that ever went wrong")
    add("--history", default=HISTORY, metavar="DIR", help="the records' folder (%(default)s)")

    add = command("init", "write a renderer file, a case and a CI workflow").add_argument
    add("folder", nargs="?", default=".", metavar="FOLDER", help="your repository (%(default)s)")
    add("--example", action="store_true", help="also write the tutorial's tracer.py")

    add = command("devices", "list the OpenCL devices, and whether each works").add_argument
    add("--prove", action="store_true", help="prove every build now, as render does on first use")
    return parser


def _add_strictness(command: Parser) -> None:
    add = command.add_argument
    add("--alpha", type=SHARE, default=0.001, help="false-alarm rate of the run (%(default)s)")
    add("--tolerance", type=SHARE_OR_ZERO, default=0.0, help="relative bias to forgive (0)")
    add("--sensitivity", type=SHARE, default=0.01, help="bias that a pass rules out (%(default)s)")


def _add_renderer(command: Parser, meaning: str) -> None:
    command.add_argument("--renderer", metavar="FILE|mitsuba|cycles", help=meaning)


def _add_out(command: Parser, default: str | None) -> None:
    where = f"write the report to this folder{' (%(default)s)' if default else ''}"
    command.add_argument("--out", default=default, metavar="DIR", help=where)


def _add_history(command: Parser) -> None:
    add = command.add_argument
    add("--history", default=HISTORY, metavar="DIR", help="add a record here (%(default)s)")
    add("--no-history", dest="history", action="store_const", const=None, help="add no record")


def _add_tracing_options(command: Parser, takes_all: bool = False) -> None:
    add = command.add_argument
    add("--inject", metavar="BUG", help="switch a bug on: a name from `bugs list`, or a folder")
    _add_scene_options(command)
    _add_hardware_options(command, takes_all)


def _add_scene_options(command: Parser) -> None:
    add = command.add_argument
    add("--seed", type=SEED, metavar="N", help="use other random numbers")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a scene's key")
    add(
        "-D",
        dest="defines",
        action="append",
        default=[],
        type=_definition,
        metavar="NAME=VALUE",
        help="fill a parameter of a Mitsuba scene",
    )


def _add_hardware_options(command: Parser, takes_all: bool = False) -> None:
    add = command.add_argument_group("hardware").add_argument
    add(
        "--tracer", type=str.lower, choices=("gpu", "reference"), default="gpu", help="default: gpu"
    )
    which = "all, " * takes_all + "cpu, gpu, or an id or part of a name from `twinlens devices`"
    add("--device", type=str if takes_all else _one_device, help=which)
    add("--lanes", type=int, choices=(1, 8, 16), help="paths that one instruction serves")
    add("--threads", type=COUNT, metavar="N", help="the most CPU cores to use")
    add("--batch", type=COUNT, metavar="N", help="tasks in one launch; paths, for the reference")
    add("--scheduler", metavar="ADDRESS", help="spread the work over this trusted Dask cluster")
