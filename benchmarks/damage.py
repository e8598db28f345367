"""Damaging a sample file, and telling whether twinlens takes the result as it should.

It should either use the file or raise one of `harness.ERRORS` with a message of one line. Any other
exception is a finding, and so is a warning or a world that holds a NaN.
"""

import itertools
import math
import os
import re
import struct
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from random import Random

import numpy as np
import samples
from samples import Sample

from twinlens import harness
from twinlens.harness.baseline_files import read_baseline
from twinlens.harness.outside.renderer import load_renderer
from twinlens.images import read_image
from twinlens.scene.documents import parse_changes, validate
from twinlens.scene.meshes import read_surface
from twinlens.scene.world import resolve

NUMBER = re.compile(rb"-?\d+\.?\d*(?:e-?\d+)?")
WORD = re.compile(rb"[A-Za-z_][\w.-]*")
TOKEN = re.compile(rb'"[^"\n]*"|[\w.+-]+|[^\w\s]')
LINE = re.compile(rb".*\n")
VALUE = re.compile(rb'(?<=[=:])\s*("[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}|[\w.+-]+)')

NUMBERS = (
    *(b"0", b"-0", b"1", b"-1", b"2", b"3", b"0.5", b"180", b"255", b"65536", b"100000"),
    *(b"nan", b"NaN", b"inf", b"-inf", b"1e15", b"-1e15", b"1e38", b"1e308", b"1e999"),
    *(b"1e-9", b"1e-15", b"1e-45", b"1e-160", b"1e-320", b"2147483648", b"18446744073709551616"),
    *(b"9" * 400, b"9" * 5000, b"1_0", b"0x10", b"1,5", "\N{SUPERSCRIPT TWO}".encode(), b""),
)
VALUES = (
    *(b'""', b'"a\\nb"', b'"a&#10;b"', b'"\\u0000"', b'"."', b'"%s"' % (b"x" * 300), b'"$x"'),
    *(b"[]", b"{}", b"[[]]", b"[{}]", b'["a"]', b"[0, 0, 0]", b'"0 0 0"', b"true", b"null", b"7"),
    *(b"1979-05-27", b"{ kind = [] }", b"[" * 2000 + b"]" * 2000),
)
MARKS = (*(bytes([one]) for one in b"\0\n\r\t \"'#$&,./:;<=>[\\]{}\x1a\x85\xff"), b"\xef\xbb\xbf")
COUNTS = (0, 1, 2, 3, 255, 10_000, 100_000, 2**24, 2**31 - 1, 2**31, 2**32 - 1)
FLOATS = (math.nan, math.inf, -math.inf, -1, 3e38, 1e15, 1e-20, 1e-44)
WORDS = (
    *(struct.pack(f"{order}I", count) for count in COUNTS for order in "<>"),
    *(struct.pack(kind, number) for number in FLOATS for kind in ("<f", "<d")),
    *(struct.pack("<d", 1e300), struct.pack("<d", 1e-300), b"\1\0\x80\x7f", b"\xff" * 8),
)


def _replace(pattern, choices):
    """Puts one of `choices(data, old)` in place of a match of a pattern."""

    def mutate(random, data):
        if not (found := list(pattern.finditer(data))):
            return _overwrite(random, data)
        match = random.choice(found)
        return data[: match.start()] + random.choice(choices(data, match[0])) + data[match.end() :]

    return mutate


def _place(random, data):
    """Near a byte that is not 0, since some headers are nearly all padding."""
    used = np.flatnonzero(np.frombuffer(data + b"\1", np.uint8))
    return min(max(int(random.choice(used)) + random.randint(-8, 8), 0), len(data))


def _cut(random, data):
    return data[: _place(random, data)]


def _overwrite(random, data):
    """With a count or a float, in step with the file's start or with its end."""
    word, place = random.choice(WORDS), _place(random, data)
    place = max(place - random.choice((place % 4, (place - len(data)) % 4, 0)), 0)
    return data[:place] + word + data[place + len(word) :]


def _flip(random, data):
    place = _place(random, data)
    flipped = bytes(byte ^ 1 << random.randrange(8) for byte in data[place : place + 1])
    return data[:place] + flipped + data[place + 1 :]


def _splice(random, data):
    place = _place(random, data)
    return data[:place] + random.choice((*MARKS, b"", b"")) + data[place + random.randrange(4) :]


_number = _replace(NUMBER, lambda data, old: NUMBERS)
ANY_FILE = (_cut, _flip, _splice, _number)
BINARY = (*ANY_FILE, *[_overwrite] * 6, _flip, _replace(TOKEN, lambda data, old: (b"", old * 2)))
TEXT = (
    *ANY_FILE,
    *[_number] * 5,
    _replace(WORD, lambda data, old: (*WORD.findall(data), old.upper())),
    _replace(TOKEN, lambda data, old: (*TOKEN.findall(data), b"", old * 2)),
    _replace(LINE, lambda data, old: (b"", old * 2)),
    _replace(LINE, lambda data, old: LINE.findall(data)),
    *[_replace(VALUE, lambda data, old: (*VALUES, *VALUE.findall(data)))] * 2,
)


def damaged(sample, random):
    """The bytes of a sample's file, changed in one to three places."""
    is_inside = random.random() < 0.8
    whole = data = sample.content if is_inside else sample.whole
    is_binary, has_text = re.search(rb"[^ -~\n]", data), re.search(rb"[ -~\n]{8}", data)
    mutations = BINARY * bool(is_binary) + TEXT * bool(has_text)
    while data == whole:
        for _ in range(random.choice((1, 1, 2, 3))):
            data = random.choice(mutations)(random, data)
    return sample.pack(data) if is_inside else data


VIEW = {"position": [0, 0, 4], "look_at": [0, 0, 0]}
PAINTED = {"kind": "matte", "texture": {"kind": "image", "file": "paint.pfm", "wrap": "clamp"}}


def _world(path, **tables):
    return resolve(validate({"camera": VIEW} | tables, {}, path.parent))


def _use_rays(path):
    description = harness.rays(path)
    (source,) = _world(path, lights=[{"kind": "ray_file", "file": path}]).ray_sources
    return description, source.take(np.arange(description.count), 1.0)


def _use_mesh(path):
    part = int(path.suffix == ".serialized")
    mesh = {"kind": "mesh", "file": path, "part": part, "smooth": True, "emission": 1}
    if read_surface(path, part, with_normals=True, with_uv=True).uv is not None:
        mesh["material"] = PAINTED
    return _world(path, shapes=[mesh])


def _use_picture(path):
    if (image := read_image(path)).values.size > 10_000:  # Sound, and slow only as it is large.
        return None
    world = _world(path, lights=[{"kind": "environment", "file": path}])
    return world, image.storage.step(image.values)


def _use_lens(path):
    return _world(path, camera=VIEW | {"kind": "lens_system", "file": path})


def _use_scene(path):
    return resolve(harness.load_scene(path))


def _use_spectrum(path):
    lamp = f'<emitter type="point"><spectrum name="intensity" filename="{path.name}"/></emitter>'
    scene = path.with_suffix(".xml")
    scene.write_text(f'<scene version="3.0.0"><sensor type="perspective"/>{lamp}</scene>')
    return _use_scene(scene)


def _use_settings(path):
    changes = parse_changes(path.read_text("latin-1").splitlines())
    return resolve(harness.load_scene(path.with_name("scene.toml"), changes))


def _use_renderer(path):
    renderer = load_renderer(path)
    return renderer.features, renderer.image_format, renderer.is_seeded, renderer.expectation("a")


def _use_baseline(path):
    baseline = read_baseline(path)
    return baseline.sources("a"), baseline.storage.step(baseline.means[..., :3]), baseline.means


@dataclass(frozen=True)
class Parser:
    samples: list[Sample]
    use: Callable[[Path], object]


def _parsers(files, use):
    return {name: Parser(some, use) for name, some in files.items()}


PARSERS = {
    **_parsers(samples.RAY_FILES, _use_rays),
    **_parsers(samples.MESH_FILES, _use_mesh),
    **_parsers(samples.PICTURES, _use_picture),
    **_parsers(samples.LENSES, _use_lens),
    **_parsers(samples.SCENES, _use_scene),
    "settings": Parser([Sample("a.txt", samples.SETTINGS)], _use_settings),
    "spectrum": Parser([Sample("a.spd", samples.SPD)], _use_spectrum),
    "renderer file": Parser(
        [Sample("a.toml", text.encode()) for text in samples.RENDERER_FILES], _use_renderer
    ),
    "baseline": Parser(samples.BASELINES, _use_baseline),
}
USED, REFUSED = "used", "refused"

_VERSIONS = itertools.count(1)


def nth_input(name, seed, index):
    """A file's name and its bytes, for the parser of a name."""
    random = Random(f"{name} {seed} {index}")
    sample = random.choice(PARSERS[name].samples)
    return sample.name, damaged(sample, random)


def furnish(folder):
    for name, content in samples.COMPANIONS.items():
        (folder / name).write_bytes(content)
    return folder


def write(path, data):
    """Readers recall a file by its size and time, and the clock is too coarse for this pace."""
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    os.utime(path, (0, next(_VERSIONS)))
    return path


def outcome(parser, path):
    """USED, REFUSED, or a line that tells a finding from those of other kinds."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = f"a NaN in {name}" if (name := _nan_in(parser.use(path))) else USED
        except harness.ERRORS as error:
            lines = str(error).splitlines()
            result = REFUSED if lines == [str(error)] else f"not one line: {error!r}"[:200]
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [one for one in frames if "site-packages" not in one.filename]
            places = dict.fromkeys(f"{Path(x.filename).name}:{x.lineno}" for x in ours[-2:])
            result = f"{type(error).__name__} at {' '.join(places)}"
    for one in caught:
        return f"{one.category.__name__} at {Path(one.filename).name}:{one.lineno}: {one.message}"
    return result


def _nan_in(value, name="the result"):
    """The name of the first field that holds one."""
    if isinstance(value, float | np.ndarray):
        return name if np.isnan(value).any() else None
    if is_dataclass(value):
        return next(filter(None, (_nan_in(one, key) for key, one in vars(value).items())), None)
    parts = value if isinstance(value, tuple) else ()
    return next(filter(None, (_nan_in(one, name) for one in parts)), None)
