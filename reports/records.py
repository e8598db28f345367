"""The history's files: one small JSON record for each run.

This is a stored format, described in docs/history.md. Every later release must open format 1, so a
field may be added with a default, and any other change needs a new number.
"""

import codecs
import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from ..cases.results import CaseResult
from ..cases.signatures import evidence_of
from ..compare import Strictness, Verdict
from ..images.files import write_whole
from .run import Run
from .strict_json import finite

FORMAT = 1
VALUE_DIGITS, MARGIN_DIGITS = 9, 3

Time = Annotated[datetime, Meta(tz=True)]
Commit = Annotated[str, Meta(pattern=r"^[0-9a-f]{4,64}\Z")]
Numbers = list[float | None]  # None is NaN or infinite.


class Measurements(Struct, gc=False):
    """Columns of one length."""

    name: list[str]
    measured: Numbers
    expected: Numbers
    tolerance: Numbers
    standard_error: Numbers

    def __post_init__(self) -> None:
        lengths = len(self.measured), len(self.expected), len(self.tolerance)
        if lengths != (len(self.name),) * 3 or len(self.standard_error) != len(self.name):
            raise ValueError("columns differ in length")


class Placed(Struct, gc=False, kw_only=True, omit_defaults=True):
    """Given only in a record whose cases ran on several devices, which then names none itself."""

    device: str | None = None
    driver: str | None = None


class CaseOutline(Placed):
    name: str
    verdict: Verdict
    seconds: float
    ssim: float | None
    command: tuple[str, ...]
    failed: dict[str, str]  # The case's `Evidence`: each measurement that failed, and which way.


class CaseRecord(CaseOutline):
    measurements: Measurements


Case = TypeVar("Case", bound=CaseOutline, covariant=True)


class Record(Struct, Generic[Case], gc=False):
    """Measurements are most of a record. Reading it with outlines for cases passes over them."""

    format: int
    started: Time
    renderer: str
    label: str | None
    injected: tuple[str, ...]
    commit: Commit | None
    dirty: bool
    branch: str | None
    committed: Time | None
    subfolder: str
    device: str | None
    driver: str | None
    seed: int | None
    strictness: Strictness
    seconds: float
    cases: Sequence[Case]


class Versioned(Struct):
    format: int


class RecordError(Exception):
    """A file of the history cannot be opened. The message says why."""


WHOLE, OUTLINE = msgspec.json.Decoder(Record[CaseRecord]), msgspec.json.Decoder(Record[CaseOutline])


def read_record(path: Path, decoder: "msgspec.json.Decoder[Record[Case]]") -> Record[Case]:
    try:
        data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise RecordError(error.strerror) from None
    try:
        record = decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise RecordError(_what_is_wrong(data, error)) from None
    if record.format != FORMAT:
        raise RecordError(_other_format(record.format))
    return record


def _what_is_wrong(data: bytes, error: Exception) -> str:
    if not data.strip():
        return "is empty"
    if b"\n=======" in data:
        return "holds git's conflict markers"
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        if (version := msgspec.json.decode(data, type=Versioned).format) != FORMAT:
            return _other_format(version)
    return f"is damaged: {error}"


def _other_format(version: int) -> str:
    remedy = "; a newer twinlens wrote it" * (version > FORMAT)
    return f"has format {version}, and this twinlens reads format {FORMAT}{remedy}"


def add_record(run: Run, folder: str | Path) -> Path:
    """Add the run to a history, whole or not at all. Returns its first record's path."""
    write_whole(records := new_records(run, folder))
    return next(iter(records))


def new_records(run: Run, folder: str | Path) -> dict[Path, bytes]:
    """One for each of its devices, under a name that no other run can have."""
    records = {}
    for part in run.parts:
        fields = finite(msgspec.to_builtins(record_of(part)))
        line = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"
        name = f"{_stamp(run)}-{uuid.uuid4().hex[:16]}.json"
        records[Path(folder, name)] = line.encode(errors="replace")
    return records


def is_recorded(run: Run, folder: str | Path) -> bool:
    return any(Path(folder).glob(f"{_stamp(run)}-*.json"))


def _stamp(run: Run) -> str:
    return f"{run.started.astimezone(UTC):%Y%m%dT%H%M%S.%fZ}"


def record_of(run: Run) -> Record[CaseRecord]:
    own: dict[str, Any] = {"format": FORMAT, "started": run.started.astimezone(UTC)}
    shared = {name: value for name, value in vars(run).items() if name in Record.__struct_fields__}
    return Record(**(shared | own), cases=[_case_record(one, run) for one in run.results])


def _case_record(result: CaseResult, run: Run) -> CaseRecord:
    def column(name: str, digits: int) -> Numbers:
        return [float(f"{getattr(one, name):.{digits}g}") for one in result.findings]

    measurements = Measurements(
        [finding.name for finding in result.findings],
        column("measured", VALUE_DIGITS),
        column("expected", VALUE_DIGITS),
        column("tolerance", MARGIN_DIGITS),
        column("standard_error", MARGIN_DIGITS),
    )
    ssim = None if result.ssim is None else round(float(result.ssim), 6)
    seconds = round(float(result.seconds), 3)
    failed = dict(evidence_of([result])[result.name])
    outline = result.name, result.verdict, seconds, ssim, result.command, failed
    device, driver = (None, None) if run.device else (result.device, result.driver)
    return CaseRecord(*outline, measurements, device=device, driver=driver)
