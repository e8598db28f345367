"""The command lines that give a result again."""

import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ..cases import CaseResult
from ..cases.known_bugs import Bug, harmless_changes, shipped_bugs
from ..compare import Strictness
from ..scene.documents import Changes
from .hardware import Hardware


@dataclass(frozen=True)
class Replay:
    """All that a result of `check` depends on, beyond its target."""

    bugs: tuple[Bug, ...]
    seed: int | None
    paths: int | None
    changes: Changes
    defines: Mapping[str, str]
    strictness: Strictness  # With one target's share of the false alarms.
    hardware: Hardware

    def signed(self, result: CaseResult, target: str, is_scene: bool) -> CaseResult:
        """The result with its command, and with a note of the one that explains its twins."""
        shared = [as_argument(target), *self._options(is_scene)]
        notes = list(result.notes)
        if any(twin.faults for twin in result.twins):
            explain = shlex.join(["twinlens", "explain", *shared, *result.replay])
            notes.insert(0, f"replay: {explain}")
        command = ("twinlens", "check", *shared, *changed_options(self.strictness))
        return replace(result, command=command, notes=tuple(notes))

    def _options(self, is_scene: bool) -> Iterator[str]:
        shipped = {bug.folder for bug in shipped_bugs() + harmless_changes()}
        names = [bug.name if bug.folder in shipped else str(bug.folder) for bug in self.bugs]
        yield from options(inject=",".join(names) or None, seed=self.seed, paths=self.paths)
        if is_scene:
            for key, value in self.changes.items():
                yield from ("--set", f"{key}={_as_toml(value)}")
            for name, value in self.defines.items():
                yield from ("-D", f"{name}={value}")
        yield from changed_options(replace(self.hardware, threads=None, scheduler=None))


def options(**values: object) -> Iterator[str]:
    """Each that is not None, as the option of its name."""
    for name, value in values.items():
        if value is not None:
            yield from (f"--{name.replace('_', '-')}", str(value))


def changed_options(settings: Strictness | Hardware) -> Iterator[str]:
    usual = vars(type(settings)())
    return options(**{name: one for name, one in vars(settings).items() if one != usual[name]})


def as_argument(path: str) -> str:
    """A name that starts with a dash would be taken for an option."""
    return f"./{path}" if path.startswith("-") else path


def _as_toml(value: object) -> str:
    match value:
        case Mapping():
            pairs = (f"{_as_toml(key)}={_as_toml(one)}" for key, one in value.items())
            return f"{{{','.join(pairs)}}}"
        case list() | tuple():
            return f"[{','.join(map(_as_toml, value))}]"
        case float():
            return str(value)
    return json.dumps(value, ensure_ascii=False, default=str)
