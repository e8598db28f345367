"""Finding cases. A case is a folder with a case.py."""

import runpy
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..compare import Finding, Measurement
from ..gpu import DeviceError
from ..scene.values import nearest
from .matches import Match

SUITE = Path(__file__).parent / "suite"
CASE_FILE = "case.py"
_LOADING = threading.RLock()  # Loading a case changes `sys` for a moment.

# What a renderer needs for a case, beyond a pinhole camera, a box filter, matte spheres and a sky.
FEATURES = frozenset(
    {"thin_lens", "orthographic", "filters"}
    | {"quad", "disc", "box", "prism", "mesh", "inward_normals"}
    | {"mirror", "glass", "smooth_normals", "texture", "crop"}
    | {"metal", "rough_glass", "plastic", "spot", "environment"}
    | {"area_lamp", "point_lamp", "sun", "ray_file", "light_sampling"}
    | {"motion", "rolling_shutter", "sensor", "bare_sensor", "lens_system"}
    | {"max_bounces", "light_tracing", "seed", "twinlens"}
)


class CaseError(Exception):
    """A case cannot be found or run. The message is one line that names the cause."""


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    title: str
    features: frozenset[str]
    measure: Callable[[Any], Iterable[Measurement | Match]]  # Takes a Bench.
    diagnose: Callable[[Mapping[str, Finding]], str | None] = lambda findings: None
    convention: int | None = None  # Its place among the cases that come first.
    keeps_spp: bool = False  # Whether its right values hold only for its own number of samples.

    def underlies(self, other: "Case") -> bool:
        """Whether this is a convention that comes before the other case, and bears on it."""
        if self.convention is None or not self.features - {"seed"} <= other.features:
            return False
        return other.convention is None or self.convention < other.convention


@contextmanager
def blaming(file: Path, passed_on: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Turn what goes wrong in a case's own code into one line that says where."""
    try:
        yield
    except (Exception, SystemExit) as error:  # An exit with 0 would look like a pass.
        if isinstance(error, (CaseError, DeviceError, *passed_on)):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise CaseError(f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Its modules are forgotten afterwards: another case may have others of the same names."""
    place, known, was_sparing = str(folder.resolve()), set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, place)
    sys.dont_write_bytecode = True  # It would make the user's checkout dirty.
    try:
        yield
    finally:
        sys.dont_write_bytecode = was_sparing
        sys.path.remove(place)
        sys.path_importer_cache.pop(place, None)
        for name in set(sys.modules) - known:
            own = Path(place, name.partition(".")[0])
            if own.with_suffix(".py").is_file() or (own / "__init__.py").is_file():
                del sys.modules[name]


def load_case(folder: Path) -> Case:
    file = folder / CASE_FILE
    with _LOADING, blaming(file), _importing_from(folder):
        module = runpy.run_path(str(file))
        features = frozenset(module.get("FEATURES", ()))
    if not callable(module.get("measure")):
        raise CaseError(f"{file}: defines no measure(bench)")
    for feature in sorted(features - FEATURES):
        hint = nearest(feature, FEATURES)
        raise CaseError(f'{file}: unknown feature "{feature}"; the nearest is "{hint}"')
    title = (module["__doc__"] or "").strip().partition("\n")[0]
    return Case(
        name_of(folder),
        folder,
        title,
        features,
        module["measure"],
        module.get("diagnose", Case.diagnose),
        module.get("CONVENTION"),
        bool(module.get("KEEPS_SPP")),
    )


def shipped_cases() -> list[Case]:
    return find_cases(SUITE)


def shipped_folders() -> dict[str, Path]:
    return {name_of(file.parent): file.parent for file in SUITE.glob(f"*/{CASE_FILE}")}


def find_cases(target: str | Path) -> list[Case]:
    """A shipped case by its name, or every case in and below a folder."""
    shipped, folder = shipped_folders(), Path(target)
    if files := files_below(folder, CASE_FILE):
        cases = [load_case(file.parent) for file in files]
        return sorted(cases, key=lambda case: (case.convention is None, case.convention))
    if (name := str(target).lower().replace("_", "-")) in shipped:
        return [load_case(shipped[name])]
    if folder.is_dir():
        raise CaseError(f"{folder}: holds no case; a case is a folder with a {CASE_FILE}")
    raise CaseError(
        f'{target}: no such case, folder or scene; the nearest case is "{nearest(name, shipped)}"'
    )


def files_below(folder: Path, name: str) -> list[Path]:
    files = sorted(folder.rglob(name)) if folder.is_dir() else []
    return [file for file in files if not _is_foreign(file.relative_to(folder))]


def _is_foreign(relative: Path) -> bool:
    """Hidden folders and installed packages hold other people's code, which must not be run."""
    return any(part.startswith(".") or part == "site-packages" for part in relative.parts)


def name_of(folder: Path) -> str:
    return folder.resolve().name.replace("_", "-")
