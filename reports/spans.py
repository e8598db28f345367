"""When a case failed or a bug was present: its spans, their commits, and how to bisect them."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ..cases.known_bugs import Bug
from ..cases.signatures import presence
from .tracks import Entry, Mark, Track

Outcome = tuple[Entry, bool]  # A run that can tell, and whether it was bad.

# To `git bisect run` our exit codes 2 and 3 would mean "bad", and 125 means "cannot tell".
SKIP_UNDECIDED = "s=$?; case $s in 2|3) s=125;; esac; exit $s"


class Span(Struct, frozen=True):
    came_back: bool
    last_good: Mark | None
    first_bad: Mark
    last_bad: Mark
    fixed: Mark | None
    bad_runs: int
    broke_in: str | None  # A range of commits, as git writes it.
    fixed_in: str | None
    bisect: str | None
    notes: tuple[str, ...]


class Story(Struct, frozen=True):
    name: str
    runs: int  # That could tell.
    spans: list[Span]


def case_story(track: Track, name: str) -> Story:
    entries = [entry for entry in track.entries if name in entry.evidence]
    told = [(entry.seen_by(name), bool(entry.evidence[name])) for entry in entries]
    return _story(track, name, told, [name])


def bug_story(track: Track, bug: Bug) -> Story:
    """From the signature alone. Which bug a run had injected is never read."""
    cases = sorted(bug.signature, key=lambda case: case != bug.case)
    known: dict[str, bool | None] = {}
    told = []
    for entry in track.entries:
        if (key := repr([entry.evidence.get(case) for case in cases])) not in known:
            known[key] = presence(bug, entry.evidence)
        if (present := known[key]) is not None:
            told.append((entry.seen_by(*cases), present))
    return _story(track, bug.name, told, cases)


def span_lines(span: Span) -> Iterator[str]:
    """A span in words."""
    began = "came back" if span.came_back else "first failed"
    after = f"last good {span.last_good}" if span.last_good else "no earlier run passed"
    yield f"{began:<12} {span.first_bad}; {after}"
    if span.broke_in:
        yield f"{'in commits':<12} {span.broke_in}"
        yield f"{'bisect':<12} {span.bisect}"
    if span.fixed:
        commits = f"; in commits {span.fixed_in}" if span.fixed_in else ""
        yield f"{'fixed':<12} {span.fixed}; last bad {span.last_bad}{commits}"
    yield from (f"{'note':<12} {note}" for note in span.notes)


def _story(track: Track, name: str, told: list[Outcome], cases: Sequence[str]) -> Story:
    if track.injected:
        told = [(entry, bad) for entry, bad in told if entry.record.injected or not bad]
    spans: list[Span] = []
    for good, bad, fix in _stretches(told):
        spans.append(_span(good, bad, fix, cases, came_back=bool(spans)))
    return Story(name, len(told), spans)


def _stretches(told: list[Outcome]) -> Iterator[tuple[list[Entry], list[Entry], Entry | None]]:
    """Each stretch of bad runs, with the good ones before it and the one that ends it.

    A fault may be one device's. So a pass on another ends it only if no device that failed is heard
    from again, and the code is not the same.
    """
    last_heard = {entry.record.device: index for index, (entry, _) in enumerate(told)}
    good: list[Entry] = []
    bad: list[Entry] = []
    devices = set()
    for index, (entry, is_bad) in enumerate(told):
        if is_bad:
            bad.append(entry)
            devices.add(entry.record.device)
        elif not bad:
            good.append(entry)
        elif entry.record.device in devices or (
            max(last_heard[device] for device in devices) < index and not _same_code(entry, bad[-1])
        ):
            yield good, bad, entry
            good, bad, devices = [entry], [], set()
    if bad:
        yield good, bad, None


def _span(
    good: list[Entry], bad: list[Entry], fix: Entry | None, cases: Sequence[str], came_back: bool
) -> Span:
    good = [one for one in good if one.record.device == bad[0].record.device] or good
    before = next(filter(_is_committed, reversed(good)), None)
    after = next(filter(_is_committed, bad), None)
    broke_in, bisect = _range(before, after), None
    if before and after and broke_in:
        bisect = _bisect(before, after, cases)
    notes = []
    if not bad[0].record.injected:
        notes = list(_notes(good[-1] if good else None, bad, fix))
    if fix and any(fix.evidence.get(case) for case in cases):
        notes.append("its cases still failed where it ends, so another fault may hide it")
    return Span(
        came_back,
        last_good=good[-1].mark if good else None,
        first_bad=bad[0].mark,
        last_bad=bad[-1].mark,
        fixed=fix.mark if fix else None,
        bad_runs=len(bad),
        broke_in=broke_in,
        fixed_in=_range(next(filter(_is_committed, reversed(bad)), None), fix),
        bisect=bisect,
        notes=tuple(notes),
    )


def _is_committed(entry: Entry) -> bool:
    """Whether its commit is the code that ran."""
    return bool(entry.record.commit) and not (entry.record.dirty or entry.record.injected)


def _same_code(one: Entry, other: Entry) -> bool:
    """The records of one run on several devices share their start."""
    if _is_committed(one) and _is_committed(other):
        return one.record.commit == other.record.commit
    return one.record.started == other.record.started


def _range(old: Entry | None, new: Entry | None) -> str | None:
    if old and new and _is_committed(old) and _is_committed(new) and not _same_code(old, new):
        return f"{old.record.commit!s:.12}..{new.record.commit!s:.12}"
    return None


def _bisect(good: Entry, bad: Entry, cases: Sequence[str]) -> str:
    case = bad.cases[next(case for case in cases if bad.evidence.get(case))]
    test = f"{shlex.join(case.command or ['twinlens', 'check', case.name])}; {SKIP_UNDECIDED}"
    if bad.record.subfolder:
        test = f"cd {shlex.quote('./' + bad.record.subfolder)} || exit 125; {test}"
    ends = f"{bad.record.commit!s:.12} {good.record.commit!s:.12}"
    return f"git bisect start {ends} && git bisect run sh -c {shlex.quote(test)}"


def _notes(good: Entry | None, bad: list[Entry], fix: Entry | None) -> Iterator[str]:
    """What, besides the commits, may be the cause."""
    if all(entry.record.dirty for entry in bad):
        yield "seen only with uncommitted changes"
    for when, old, new in [("began", good, bad[0]), ("ended", bad[-1], fix)]:
        if not (old and new):
            continue
        if _same_code(old, new):
            yield f"it {when} with no change of commit"
        for what in ("device", "driver", "seed", "strictness"):
            if (was := getattr(old.record, what)) != (now := getattr(new.record, what)):
                yield f"the {what} changed when it {when}: from {was} to {now}"
