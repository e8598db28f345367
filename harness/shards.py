"""A check in several shards, and the merging of what they hand over."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..cases import CaseError, CaseResult
from ..cases.results import WAITS, Skip
from ..reports.handover import joined, packed, unpacked
from ..reports.records import is_recorded
from ..reports.run import UNUSABLE, Run
from ..reports.writing import Folder, check_folder, write_run
from .outside.checking import holds_others_back

FILES = "shard-*-of-*.json"
MOST_SHARDS = 1024
MOST_NAMED = 4  # Of missing shards, in one error.

Item = TypeVar("Item")


class Shard(NamedTuple):
    number: int  # From 1.
    of: int

    def __str__(self) -> str:
        return f"shard {self.number}/{self.of}"

    @property
    def file_name(self) -> str:
        return f"shard-{self.number}-of-{self.of}.json"

    def share(self, items: Sequence[Item]) -> list[Item]:
        """They are dealt in turn, since neighbours are often of a kind and take alike."""
        return list(items[self.number - 1 :: self.of])

    def checked(self) -> "Shard":
        if not 1 <= self.number <= self.of <= MOST_SHARDS:
            raise CaseError(f"there is no {self}; K/N needs 1 <= K <= N <= {MOST_SHARDS}")
        return self


@dataclass(frozen=True)
class Handover:
    shard: Shard
    terms: dict[str, str]  # All that the shards of one run have in common, by name.
    targets: tuple[str, ...]  # Those of the whole run, in the order in which they are judged.
    run: Run

    def files(self, out: Folder) -> dict[Path, bytes]:
        return {Path(out, self.shard.file_name): packed(self).encode() + b"\n"}


def merge(
    folders: Folder | Iterable[Folder],
    *,
    out: Folder | None = None,
    history: Folder | None = None,
) -> Run:
    """Join the shards of one check into the run that it would have been without them.

    Args:
        folders: They, and all folders below them, are searched for the shards' files.
        out: A folder to write the report to.
        history: A folder to add the run's record to, unless an earlier merge has.
    """
    for folder in filter(None, (out, history)):
        check_folder(folder)
    named = [folders] if isinstance(folders, str | Path) else list(folders)
    handovers = _one_of_each([(file, _read(file)) for one in named for file in _files(Path(one))])
    run = _merged(handovers)
    refuse_empty(run)
    _refuse_needless_waits(run)
    if history is not None and is_recorded(run, history):
        history = None
    write_run(run, out, history)
    return run


def refuse_empty(run: Run) -> None:
    if all(result.name == UNUSABLE for result in run.results):
        causes = [result.cause for result in run.results]
        causes += [f"{skip.name} is skipped ({skip.reason})" for skip in run.skipped]
        raise CaseError(f"nothing was checked: {causes[0]}")


def _files(folder: Path) -> list[Path]:
    try:
        files = [folder] if folder.is_file() else sorted(folder.rglob(FILES))
        if not files:
            what = "holds no shard" if folder.is_dir() else "there is no such folder"
            raise CaseError(f"{folder}: {what}; `check --shard K/N` writes one to its --out")
    except OSError as error:
        raise CaseError(f"{folder}: {error.strerror}") from None
    return files


def _read(file: Path) -> Handover:
    try:
        handover = unpacked(file.read_bytes(), Handover)
        handover.shard.checked()
        for result in handover.run.results:
            _check_shapes(result)
    except OSError as error:
        raise CaseError(f"{file}: {error.strerror}") from None
    except (ValueError, CaseError) as error:
        raise CaseError(f"{file}: is damaged, or no shard of this twinlens: {error}") from None
    run, due = handover.run, Counter(handover.shard.share(handover.targets))
    told = Counter(one.name for one in _outcomes(run))
    is_complete = UNUSABLE in told or due <= told
    if not (handover.targets and is_complete and told.keys() <= {*due, UNUSABLE}):
        raise CaseError(f"{file}: does not hold the results of its own targets")
    return handover


def _check_shapes(result: CaseResult) -> None:
    """What its types alone do not promise."""
    if not (result.findings or result.twins):
        raise ValueError(f"{result.name} has no measurements")
    for one in result.exhibits:
        maps = one.metrics.ssim_map, one.metrics.flip_map, one.significance
        shapes = {picture.shape for picture in one.pictures} | {(*map.shape, 3) for map in maps}
        if len(shapes) > 1 or one.significance.ndim != 2 or not one.significance.size:
            raise ValueError(f"the pictures of {result.name} differ in size")


def _one_of_each(found: list[tuple[Path, Handover]]) -> list[Handover]:
    """Every shard of one run, in order."""
    if not found:
        raise CaseError("there is nothing to merge; name the shards' folders")
    (first_file, first), files = found[0], dict[int, Path]()
    for file, one in found:
        if difference := _difference(one, first):
            raise CaseError(f"{file}: is of another run than {first_file}: {difference}")
        if earlier := files.get(one.shard.number):
            raise CaseError(f"{one.shard} is given twice: {earlier} and {file}")
        files[one.shard.number] = file
    count = first.shard.of
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in files]:
        more = f" and {len(missing) - MOST_NAMED} more" * (len(missing) > MOST_NAMED)
        raise CaseError(f"shards are missing: {', '.join(missing[:MOST_NAMED])}{more}")
    return sorted((one for _, one in found), key=lambda one: one.shard)


def _difference(one: Handover, other: Handover) -> str | None:
    for name in one.terms | other.terms:
        if (own := one.terms.get(name)) != (others := other.terms.get(name)):
            return f"its {name} is {own}, not {others}"
    if one.shard.of != other.shard.of:
        return f"it is one of {one.shard.of} shards, not of {other.shard.of}"
    return "it has other targets" if one.targets != other.targets else None


def _merged(handovers: list[Handover]) -> Run:
    runs = [one.run for one in handovers]
    busy = [run for run in runs if run.results] or runs
    is_mixed = len({(run.device, run.driver) for run in busy}) > 1
    run = joined(
        [one.with_named_device() for one in runs] if is_mixed else runs,
        replace(busy[0], device=None, driver=None) if is_mixed else busy[0],
        title=Run.title,
        rendered_by="; ".join(dict.fromkeys(one.rendered_by for one in busy)),
        seconds=max(one.seconds for one in runs),
        started=min(one.started for one in runs),
        dirty=any(one.dirty for one in runs),
    )
    places = {name: place for place, name in enumerate((*handovers[0].targets, UNUSABLE))}
    results = sorted(run.results, key=lambda one: places[one.name])
    if run.by_device:
        devices = list(dict.fromkeys(one.device for one in run.results))
        # Every shard may tell of the same broken device.
        faults = {(one.device, one.cause): one for one in results if one.name == UNUSABLE}
        results = [*(one for one in results if one.name != UNUSABLE), *faults.values()]
        results.sort(key=lambda one: devices.index(one.device))
    skipped = sorted(run.skipped, key=lambda one: places[one.name])
    return replace(run, results=tuple(results), skipped=tuple(skipped))


def _refuse_needless_waits(run: Run) -> None:
    """A shard judges for itself the conventions that it rests on, but reports only its own."""
    wrong = {WAITS + result.name for result in run.results if holds_others_back(result)}
    for skip in run.skipped:
        if skip.reason.startswith(WAITS) and skip.reason not in wrong:
            raise CaseError(
                f"the shards disagree: {skip.name} {skip.reason}, which is not wrong in its own "
                "shard; does the renderer give other pictures on other machines?"
            )


def _outcomes(run: Run) -> list[CaseResult | Skip]:
    return [*run.results, *run.skipped]
