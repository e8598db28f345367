"""The catalogue of bugs and harmless changes. Each is a folder with a bug.toml and a patch.diff."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from pydantic import Field, ValidationError

from ..scene import SceneError
from ..scene.toml import parse_toml
from ..scene.values import Flag, Table, nearest
from .catalogue import CaseError

BUGS, HARMLESS = Path(__file__).parent / "bugs", Path(__file__).parent / "harmless"
BUG_FILE, PATCH_FILE = "bug.toml", "patch.diff"

# Names or folders. One string may list several, with commas between.
Injection = str | Path | Sequence[str | Path] | None


class Signs(Table):
    """What a bug does to one case. Each is a glob pattern on the names of measurements."""

    high: tuple[str, ...] = ()  # For each of these, some measurement that it matches is too high,
    low: tuple[str, ...] = ()  # too low,
    wrong: tuple[str, ...] = ()  # or fails in any way.
    right: tuple[str, ...] = ()  # No measurement that one of these matches fails.
    twin: str = ""  # The twin comparison fails, at this stage.

    @cached_property
    def fails(self) -> bool:
        return bool(self.high or self.low or self.wrong or self.twin)


class Description(Table):
    """The keys of a bug.toml."""

    title: str
    text: str = ""
    sources: tuple[str, ...] = ()  # Links to public reports.
    founding: Flag = False
    case: str = ""  # The name of a case that shows it.
    stage: str = ""  # The earliest stage of a path that its patch alters.
    signature: dict[str, Signs] = Field(default_factory=dict)  # By the name of the case.
    harmless: Flag = False
    changes_paths: Flag = False  # It is harmless to every mean, but the twins rightly differ.


class Bug(Description):
    """A bug, or a harmless change."""

    name: str
    folder: Path

    def __hash__(self) -> int:
        return hash(self.folder)

    @property
    def patch(self) -> Path:
        return self.folder / PATCH_FILE

    @property
    def case_target(self) -> str | Path:
        """What `check` takes for its case, which may lie in a folder of that name in its own."""
        own = self.folder / self.case
        return own if self.case and own.is_dir() else self.case


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CaseError(f"{file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CaseError(f"{file}: is not UTF-8 text; save it as UTF-8") from None


def load_bug(folder: Path) -> Bug:
    file = folder / BUG_FILE
    try:
        description = Description.model_validate(parse_toml(read_text(file)))
    except SceneError as error:
        raise CaseError(f"{file}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = "should be a list" if first["type"] == "tuple_type" else first["msg"]
        parts = [file, ".".join(map(str, first["loc"])), cause.removeprefix("Value error, ")]
        raise CaseError(": ".join(str(part) for part in parts if part)) from None
    return Bug.model_construct(name=folder.resolve().name, folder=folder, **vars(description))


@cache
def _shipped(below: Path) -> tuple[Bug, ...]:
    bugs = (load_bug(file.parent) for file in below.glob(f"*/{BUG_FILE}"))
    return tuple(sorted(bugs, key=lambda bug: (not bug.founding, bug.name)))


def shipped_bugs() -> list[Bug]:
    """The founding bugs, then the others."""
    return list(_shipped(BUGS))


def harmless_changes() -> list[Bug]:
    return list(_shipped(HARMLESS))


def find_bug(name_or_folder: str | Path) -> Bug:
    """A shipped bug or harmless change by its name, or the one in a folder."""
    folder = Path(name_or_folder)
    if (folder / BUG_FILE).is_file():
        return load_bug(folder)
    shipped = {bug.name: bug for bug in shipped_bugs() + harmless_changes()}
    if (name := str(name_or_folder).strip().lower().replace("_", "-")) in shipped:
        return shipped[name]
    if name and folder.is_dir():
        raise CaseError(f"{folder}: is no bug; one is a folder with a {BUG_FILE} and {PATCH_FILE}")
    raise CaseError(
        f'"{name_or_folder}": no such bug or folder; the nearest bug is "{nearest(name, shipped)}"'
    )


def find_bugs(injection: Injection) -> list[Bug]:
    """Each bug that is named, once and in order."""
    if injection is None:
        return []
    if isinstance(injection, str) and not Path(injection).is_dir():
        injection = injection.split(",")
    names = [injection] if isinstance(injection, str | Path) else injection
    return list(dict.fromkeys(map(find_bug, names)))
