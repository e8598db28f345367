"""The renderer file: how to run somebody's renderer, and what to expect of it."""

import inspect
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from ...cases.catalogue import FEATURES, CaseError
from ...images.curves import ENCODINGS
from ...images.reading import READ_SUFFIXES
from ...scene import SceneError
from ...scene.documents import describe_error
from ...scene.errors import naming
from ...scene.toml import read_toml
from ...scene.values import Flag, Fraction, Positive, Table, nearest
from .conventions import Conventions
from .templates import Template

ADAPTERS = Path(__file__).parent / "adapters"
PLACEHOLDERS = ("scene", "output", "spp", "seed", "width", "height", "max_bounces", "python")
PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}|(?<!\$)\{([A-Za-z_]+)\}")
STDOUT = "stdout"
WHOLE_NUMBER_FORMATS = ("png", "ppm", "pgm", "pnm")
SHELL_WORDS = (">", ">>", "<", "|", "&&", "2>&1")
MOST_JOBS = 1024
# What any loader of the resolved JSON's first version can be expected to draw.
PLAIN_FEATURES = frozenset(
    {"thin_lens", "orthographic", "filters", "max_bounces", "mirror", "glass"}
    | {"quad", "disc", "box", "prism", "mesh", "inward_normals"}
    | {"area_lamp", "point_lamp", "sun", "ray_file", "light_sampling"}
)


def _passable(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character, which no program can be given")
    return text


def _printable(name: str) -> str:
    if re.search(r"[\0-\x1f\x85\u2028\u2029]", name):
        raise ValueError(f"{name!r} holds a control character; write a backslash as \\\\ or /")
    return name


Word = BeforeValidator(lambda text: text.strip().lower() if isinstance(text, str) else text)
Numeral = BeforeValidator(lambda one: str(one) if type(one) in (int, float) else one)
Text = Annotated[str, Numeral, AfterValidator(_passable)]
Name = Annotated[str, AfterValidator(_printable)]


def fill(text: str, values: Mapping[str, object]) -> str:
    """In one pass, so that braces in a value stay as they are. {{word}} gives {word}."""

    def value(match: re.Match[str]) -> str:
        return f"{{{match[1]}}}" if match[1] else str(values[match[2].lower()])

    return PLACEHOLDER.sub(value, text)


class Expectation(Table):
    """What the file says of one case."""

    known_failure: str = ""  # The reason.
    measurements: tuple[str, ...] = ("*",)  # Glob patterns for those that are known to fail.
    tolerance: Fraction | None = None
    skip: str = ""  # The reason.

    def excuses(self, measurement: str) -> bool:
        return bool(self.known_failure) and any(
            measurement == one or fnmatchcase(measurement, one) for one in self.measurements
        )


class Settings(Table):
    """The [renderer] table."""

    spellings = (("command", "function"), ("scene_format", "scene_template"))

    name: str = Field(min_length=1)
    command: tuple[Text, ...] | None = Field(default=None, min_length=1)
    function: Name | None = None
    python: tuple[Text, ...] = Field(default=(sys.executable,), min_length=1)
    scene_format: Annotated[Literal["json", "mitsuba", "pbrt", "twinlens"], Word] | None = None
    scene_template: Name | None = None
    triangles: Flag = False
    image_format: Annotated[str, Word] | None = None
    output: Name | None = None
    encoding: Annotated[str, Word] | None = None
    features: tuple[Annotated[str, Word], ...] | None = None
    spp: int | None = Field(default=None, strict=True, gt=0)  # If it always takes so many.
    env: dict[Name, Text] = Field(default_factory=dict)
    timeout: Positive = Field(default=300.0, le=1e6)  # For one picture [s].
    jobs: int | None = Field(default=None, strict=True, gt=0, le=MOST_JOBS)
    tolerance: Fraction = 0.0
    budget: Positive = 2.0**26  # Samples are added up to this many camera paths for one scene.

    @field_validator("command", "python", mode="before")
    @classmethod
    def _refuse_shell_line(cls, value: object) -> object:
        if isinstance(value, str):
            raise ValueError('no shell runs it, so it is a list, like ["./tracer", "{scene}"]')
        for word in value if isinstance(value, list) else ():
            if word in SHELL_WORDS:
                raise ValueError(f'no shell runs it, so "{word}" means nothing; see the key output')
        return value

    @classmethod
    def _explain_unknown(cls, key: str) -> str:
        if key in Conventions.model_fields:
            return f'"{key}" belongs under [conventions]'
        return super()._explain_unknown(key)

    @field_validator("function")
    @classmethod
    def _names_its_module(cls, place: str) -> str:
        if not all(place.rpartition(":")):
            raise ValueError("names a file or module and a function, like adapter.py:render")
        return place

    @field_validator("image_format")
    @classmethod
    def _known_format(cls, name: str) -> str:
        return _one_of(name.removeprefix("."), [one[1:] for one in READ_SUFFIXES], "format")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        return _one_of(name, list(ENCODINGS), "encoding")

    @field_validator("features")
    @classmethod
    def _known_features(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        claimable = sorted(FEATURES - {"seed"})
        return tuple(_one_of(name.replace("-", "_"), claimable, "feature") for name in names)

    @model_validator(mode="after")
    def _refuse_stray_placeholders(self) -> Self:
        for name in self.placeholders:
            _one_of(name, list(PLACEHOLDERS), "placeholder")
        if self.command and "scene" not in self.placeholders:
            raise ValueError("command has no {scene}, so it cannot know what to render")
        if self.function and self.output:
            raise ValueError("a function is told where to write; drop output")
        return self

    @cached_property
    def placeholders(self) -> frozenset[str]:
        texts = [*(self.command or ()), *self.env.values(), self.output or ""]
        found = (match[2] for text in texts for match in PLACEHOLDER.finditer(text))
        return frozenset(name.lower() for name in found if name)


def _one_of(name: str, known: list[str], what: str) -> str:
    if name not in known:
        raise ValueError(f'unknown {what} "{name}"; the nearest is "{nearest(name, known)}"')
    return name


class RendererFile(Table):
    renderer: Settings
    conventions: Conventions = Conventions()
    cases: dict[str, Expectation] = Field(default_factory=dict)


class Renderer:
    """A renderer file, and what follows from it. Its paths are relative to `folder`."""

    def __init__(self, document: Mapping[str, Any], folder: Path, typed: str | None = None) -> None:
        tidied = _tidy(document)
        try:
            self.file = RendererFile.model_validate(tidied)
        except ValidationError as error:
            raise SceneError(describe_error(error.errors()[0], tidied)) from None
        self.settings, self.conventions = self.file.renderer, self.file.conventions
        self.name, self.folder = self.settings.name, folder.absolute()
        self.typed = typed  # What names it on a command line.
        template = self.settings.scene_template
        self.template = Template(self.path(template)) if template else None
        if self.settings.command and not self.settings.output and "output" not in self._given:
            raise SceneError(
                "renderer.command has no {output}; add it, or say where the picture goes: "
                'output = "stdout", or a path'
            )

    def path(self, text: str) -> Path:
        return self.folder / PureWindowsPath(text).as_posix()

    def expectation(self, case: str) -> Expectation:
        return self.file.cases.get(_case_key(case), Expectation())

    @cached_property
    def _given(self) -> frozenset[str]:
        """What reaches the renderer by its command or its template."""
        return self.settings.placeholders | (self.template.names if self.template else frozenset())

    @property
    def is_seeded(self) -> bool:
        """A function says so itself, once it is loaded, and a list of jobs always has seeds."""
        return not self.settings.command or "seed" in self._given

    @property
    def scene_format(self) -> str:
        return self.settings.scene_format or "json"

    @property
    def image_format(self) -> str:
        suffix = Path(self.settings.output or "").suffix.lower()
        return self.settings.image_format or (suffix[1:] if suffix in READ_SUFFIXES else "exr")

    @cached_property
    def features(self) -> frozenset[str]:
        """By default all of optics, but for what a JSON loader may well never have heard of."""
        if self.settings.features is not None:
            return frozenset(self.settings.features)
        return PLAIN_FEATURES if self.scene_format == "json" else FEATURES - {"twinlens", "seed"}


# A renderer file, the name of a shipped adapter, or a function at the top level of a module.
RendererLike = Renderer | str | Path | Callable[..., Any]


def load_renderer(given: RendererLike) -> Renderer:
    if isinstance(given, Renderer):
        return given
    if callable(given):
        return _of_function(given)
    file, name = Path(given), str(given).lower()
    is_shipped = not file.is_file() and name in _shipped()
    if is_shipped:
        file = ADAPTERS / f"{name}.toml"
    elif not file.is_file():
        raise CaseError(f"{given}: is no renderer file, and not one of {', '.join(_shipped())}")
    with naming(file):
        document = read_toml(file)
        if is_shipped and name == "cycles":
            document["renderer"]["python"] = list(_blender())
        return Renderer(document, file.parent, name if is_shipped else str(given))


def _shipped() -> list[str]:
    return sorted(file.stem for file in ADAPTERS.glob("*.toml"))


def _of_function(function: Callable[..., Any]) -> Renderer:
    name = getattr(function, "__qualname__", "")
    if not (inspect.isfunction(function) and name.isidentifier()):
        raise CaseError("another process runs the function; define it at a module's top level")
    file = Path(inspect.getfile(function))
    return Renderer({"renderer": {"name": name, "function": f"{file.name}:{name}"}}, file.parent)


def _blender() -> Iterator[str]:
    program = os.environ.get("TWINLENS_BLENDER") or shutil.which("blender") or "python3"
    yield str(Path(program).absolute()) if os.sep in program else program
    if not Path(program).name.lower().startswith("python"):
        yield from ("--background", "--factory-startup", "--python-exit-code", "1", "--python")


def _case_key(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _tidy(table: Mapping[str, Any], parent: str = "") -> dict[str, Any]:
    """Keys in lower case, but for the names of environment variables; likewise conventions."""
    spell = _case_key if parent == "cases" else str.lower
    tidied = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            value = _tidy(value, key.lower())
        elif isinstance(value, str) and parent == "conventions":
            value = _case_key(value)
        tidied[key if parent == "env" else spell(key)] = value
    if len(tidied) < len(table):
        raise SceneError(f"two keys differ only in spelling: {', '.join(table)}")
    return tidied
