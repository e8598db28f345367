"""Reading a history, and sorting its runs into tracks: those that can be told as one story."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..cases.signatures import Evidence
from ..compare import Verdict
from .checkout import commits_of_head, current_branch
from .records import OUTLINE, WHOLE, CaseOutline, Record, RecordError, read_record

READ_WHOLE = 256  # The latest records. Older ones' measurements are read only if drift needs them.


class Mark(Struct, frozen=True):
    """Which run is meant."""

    file: str
    started: datetime
    label: str | None
    commit: str | None
    dirty: bool
    device: str | None
    seed: int | None
    injected: bool

    def __str__(self) -> str:
        code = self.commit and self.commit[:10] + "+dirty" * self.dirty
        name, time = " ".join(filter(None, [self.label, code])), f"{self.started:%Y-%m-%d %H:%M}"
        return f"{name} ({time})" if name else time


class Unreadable(Struct, frozen=True):
    file: str
    reason: str


@dataclass(frozen=True, eq=False)
class Entry:
    """A record, and where it lies."""

    path: Path
    record: Record[CaseOutline]

    @cached_property
    def cases(self) -> dict[str, CaseOutline]:
        """Of two that share a name, one that failed."""
        cases = self.record.cases
        return {one.name: one for one in [*cases, *(one for one in cases if one.failed)]}

    @cached_property
    def evidence(self) -> Evidence:
        """An inconclusive case is no evidence either way."""
        vague = Verdict.INCONCLUSIVE
        return {name: one.failed for name, one in self.cases.items() if one.verdict is not vague}

    @cached_property
    def by_device(self) -> dict[str | None, "Entry"]:
        """Shards may have run on different devices. Each of these has all the run's cases."""
        if self.record.device is not None:
            return {self.record.device: self}
        drivers = {case.device: case.driver for case in self.record.cases}
        return {
            device: Entry(self.path, replace(self.record, device=device, driver=driver))
            if device
            else self
            for device, driver in drivers.items()
        }

    def seen_by(self, *names: str) -> "Entry":
        """With the device that ran the first of these cases to fail, or else the first."""
        if self.record.device is not None:
            return self
        cases = [self.cases[name] for name in names if name in self.cases]
        return self.by_device[max(cases, key=lambda case: bool(case.failed)).device]

    @property
    def mark(self) -> Mark:
        one = self.record
        code = one.started, one.label, one.commit, one.dirty
        return Mark(self.path.name, *code, one.device, one.seed, bool(one.injected))


@dataclass(frozen=True)
class Track:
    renderer: str
    branch: str | None
    checked_out: bool  # Its runs are of the current folder's branch.
    injected: bool  # Then it has the runs with no bug injected too, to show when a bug was off.
    entries: list[Entry]  # Oldest code first.


def record_files(folder: Path) -> list[Path]:
    """Oldest first, by their names. Hidden files are unfinished, or a file manager's."""
    files = folder.iterdir() if folder.is_dir() else []
    records = [one for one in files if one.suffix.lower() == ".json" and one.name[0] != "."]
    return sorted(records, key=lambda file: file.name)


def read_entries(files: Sequence[Path]) -> tuple[list[Entry], list[Unreadable]]:
    entries, unreadable = [], []
    for index, file in enumerate(files):
        is_late = len(files) - index <= READ_WHOLE
        try:
            record = read_record(file, WHOLE) if is_late else read_record(file, OUTLINE)
        except RecordError as error:
            unreadable.append(Unreadable(str(file), str(error)))
        else:
            entries.append(Entry(file, record))
    return entries, unreadable


def tracks_of(entries: Iterable[Entry]) -> list[Track]:
    """One for each renderer and branch, and a second where bugs were injected.

    A run of the head or of one of its first parents is of the current branch, wherever it ran.
    """
    here, places = current_branch(), {one: at for at, one in enumerate(commits_of_head())}
    groups = defaultdict(list)
    for entry in entries:
        record = entry.record
        is_here = record.commit in places or (here is not None and record.branch == here)
        groups[record.renderer, here if is_here else record.branch, is_here].append(entry)

    tracks = []
    for key, group in groups.items():
        ordered = _in_order(group, places)
        real = [entry for entry in ordered if not entry.record.injected]
        if real:
            tracks.append(Track(*key, injected=False, entries=real))
        if len(real) < len(ordered):
            tracks.append(Track(*key, injected=True, entries=ordered))
    return sorted(tracks, key=lambda one: (one.injected, not one.checked_out, one.renderer))


def _in_order(entries: list[Entry], places: dict[str, int]) -> list[Entry]:
    """By commit and then by time, so that running an old commit again is no return of its bugs."""
    entries = sorted(entries, key=lambda entry: entry.record.started)
    if all(entry.record.commit in places for entry in entries):
        return sorted(entries, key=lambda entry: places[entry.record.commit or ""])
    first_run = {entry.record.commit: entry.record.started for entry in reversed(entries)}

    def age(entry: Entry) -> tuple[datetime, datetime]:
        seen = first_run[entry.record.commit] if entry.record.commit else entry.record.started
        return entry.record.committed or seen, seen

    return sorted(entries, key=age)
