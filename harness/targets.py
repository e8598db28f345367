"""From what a user names to the cases and scenes that `check` judges."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..cases import Case, CaseError, find_cases, shipped_cases
from ..cases.catalogue import CASE_FILE, SUITE, files_below
from ..scene import Scene, load_scene
from ..scene.documents import Changes
from ..scene.errors import naming
from ..scene.files import SCENE_SUFFIXES
from ..scene.world import World, resolve
from .outside.own_scenes import OWN_CASE_FILE, OwnScene, load_own_scene

Named = str | Path | Iterable[str | Path]


@dataclass(frozen=True)
class SceneFile:
    scene: Scene
    world: World


@dataclass(frozen=True)
class Target:
    typed: str  # What names it on the command line.
    subject: Case | OwnScene | SceneFile

    @property
    def name(self) -> str:
        """That of its result."""
        return self.typed if isinstance(self.subject, SceneFile) else self.subject.name


def load_targets(
    named: Named, changes: Changes | None = None, defines: Mapping[str, str] | None = None
) -> list[Target]:
    """With no names, the suite."""
    targets: list[Target] = []
    for name in [named] if isinstance(named, str | Path) else named:
        path = Path(name)
        if path.name in (CASE_FILE, OWN_CASE_FILE) and path.is_file():
            targets += _cases(path.parent)
        elif path.suffix.lower() in SCENE_SUFFIXES or path.is_file():
            scene = load_scene(path, changes, defines)
            with naming(path):
                targets.append(Target(str(name), SceneFile(scene, resolve(scene))))
        else:
            targets += _cases(name)
    if (changes or defines) and not any(isinstance(one.subject, SceneFile) for one in targets):
        raise CaseError("--set and -D change scene files; a case's right values need its own scene")
    return targets or [*map(_of_case, shipped_cases())]


def _cases(name: str | Path) -> list[Target]:
    own = [load_own_scene(file.parent) for file in files_below(Path(name), OWN_CASE_FILE)]
    cases = find_cases(name) if not own or files_below(Path(name), CASE_FILE) else []
    return [*map(_of_case, cases), *(Target(str(one.folder), one) for one in own)]


def _of_case(case: Case) -> Target:
    return Target(case.name if case.folder.parent == SUITE else str(case.folder), case)
