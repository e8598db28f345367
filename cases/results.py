"""What came of judging one case, one scene or one pair of pictures."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..compare import Finding, TwinResult, Verdict, worst
from ..compare.metrics import Metrics, measure_metrics
from ..compare.pictures import Comparison
from ..images.files import Picture

NEEDS = "missing features: "  # How the reason begins for a case that asks too much.
WAITS = "waits for "  # Likewise, for one that a wrong convention holds back.


@dataclass(frozen=True)
class Exhibit:
    """Two pictures for people to look at: the one on trial, and the one that it is held to."""

    title: str
    labels: tuple[str, str]
    pictures: tuple[Picture, Picture]  # Linear, each (height, width, 3). They may hold NaN.
    metrics: Metrics
    # (height, width): the difference around each pixel as a signed share of what noise and rounding
    # allow. Above 1 the first picture is shown to be too bright, and below -1 too dark.
    significance: Picture

    @classmethod
    def of(
        cls,
        title: str,
        labels: tuple[str, str],
        compared: Comparison,
        metrics: Metrics | None = None,
    ) -> "Exhibit":
        assert compared.pictures
        metrics = metrics or measure_metrics(*compared.pictures)
        significance = compared.significance
        if significance is None:
            significance = np.zeros_like(metrics.ssim_map)
        return cls(title, labels, compared.pictures, metrics, significance)


@dataclass(frozen=True)
class Skip:
    """A case that was not run."""

    name: str
    reason: str


@dataclass(frozen=True)
class CaseResult:
    name: str
    findings: tuple[Finding, ...]
    twins: tuple[TwinResult, ...]  # One for each flight of each scene rendered.
    seconds: float
    title: str = ""
    exhibits: tuple[Exhibit, ...] = ()  # The most telling first.
    notes: tuple[str, ...] = ()  # Lines that explain the verdict, such as a likely cause.
    command: tuple[str, ...] = ()  # The arguments of the command that gives this result again.
    replay: tuple[str, ...] = ()  # The options of `explain` that show where the twins part.
    cause: str | None = None  # What the case itself takes its failure for.
    known: str | None = None  # Why it is known not to pass. It then does not count against its run.
    mended: str | None = None  # Why it was known to fail, though it passes.
    device: str | None = None  # With the driver, only in a run on more than one.
    driver: str | None = None

    @property
    def verdict(self) -> Verdict:
        return worst([one.verdict for one in self.findings] + [one.verdict for one in self.twins])

    @property
    def standing(self) -> Verdict:
        """What it adds to its run's verdict."""
        return Verdict.PASS if self.known else self.verdict

    @property
    def label(self) -> str:
        return "known failure" if self.known else self.verdict

    @property
    def ssim(self) -> float | None:
        return self.exhibits[0].metrics.ssim if self.exhibits else None

    def as_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            **{name: value for name, value in vars(self).items() if name != "exhibits"},
            "findings": [asdict(finding) for finding in self.findings],
            "twins": [asdict(twin) for twin in self.twins],
            "ssim": self.ssim,
        }
