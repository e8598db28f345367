"""One run of a command: its results, and what they were got with."""

from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from ..cases.results import CaseResult, Skip
from ..cases.signatures import evidence_of, looks_like
from ..compare import Strictness, Verdict, worst

Table = tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]  # A header, and rows of text.
UNUSABLE = "(the device)"  # The name of the result that tells of a broken one.


@dataclass(frozen=True)
class Run:
    results: tuple[CaseResult, ...]
    rendered_by: str
    seconds: float
    title: str = "check"
    renderer: str = "twinlens"
    device: str | None = None
    driver: str | None = None
    seed: int | None = None
    label: str | None = None
    injected: tuple[str, ...] = ()  # The bugs that were switched on.
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    strictness: Strictness = field(default_factory=Strictness)
    table: Table | None = None
    skipped: tuple[Skip, ...] = ()
    by_device: bool = False  # Whether each target ran on every device.
    # Those of a `Checkout`, so `**vars(read_checkout(...))` fills them.
    commit: str | None = None
    dirty: bool = False
    branch: str | None = None
    committed: datetime | None = None
    subfolder: str = ""

    @property
    def verdict(self) -> Verdict:
        return worst([Verdict.PASS, *(result.standing for result in self.results)])

    @property
    def worst_first(self) -> list[CaseResult]:
        rank = list(Verdict).index
        return sorted(self.results, key=lambda one: (-rank(one.standing), not one.known))

    @property
    def causes(self) -> tuple[str, ...]:
        """Those that failed cases name themselves."""
        return tuple(
            dict.fromkeys(one.cause for one in self.results if one.cause and not one.known)
        )

    @property
    def looks_like(self) -> tuple[str, ...]:
        """The known bugs whose signatures the failures fit, the best fit first."""
        if self.by_device:
            return tuple(dict.fromkeys(name for part in self.parts for name in part.looks_like))
        news = (result for result in self.results if not result.known)
        return tuple(bug.name for bug in looks_like(evidence_of(news)))

    @property
    def parts(self) -> list["Run"]:
        """The run of each device that judged anything."""
        if not self.by_device:
            return [self]
        groups: dict[tuple[str | None, str | None], list[CaseResult]] = {}
        for result in self.results:
            if result.name != UNUSABLE:
                groups.setdefault((result.device, result.driver), []).append(result)
        return [
            replace(self, results=tuple(results), device=device, driver=driver, by_device=False)
            for (device, driver), results in groups.items()
        ]

    def name_of(self, result: CaseResult) -> str:
        return f"{result.name} on {result.device}" if self.by_device else result.name

    def with_named_device(self) -> "Run":
        """Its results say where they ran, so that they can join those of other devices."""
        named = (replace(one, device=self.device, driver=self.driver) for one in self.results)
        return replace(self, results=tuple(named))

    def as_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            **{one: getattr(self, one) for one in self.__dataclass_fields__ if one != "results"},
            "started": self.started.isoformat(),
            "committed": self.committed and self.committed.isoformat(),
            "strictness": asdict(self.strictness),
            "table": self.table and {"header": self.table[0], "rows": self.table[1]},
            "skipped": [asdict(skip) for skip in self.skipped],
            "causes": list(self.causes),
            "looks_like": list(self.looks_like),
            "cases": [result.as_dict() for result in self.results],
        }
