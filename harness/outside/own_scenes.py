"""Cases that name a scene in the renderer's own format, and are held to a baseline or a build."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated

from pydantic import Field, ValidationError

from ...cases import CaseError, CaseResult
from ...cases.catalogue import name_of
from ...compare import Strictness
from ...images import Image
from ...scene.documents import describe_error
from ...scene.errors import SceneError, naming
from ...scene.toml import read_toml
from ...scene.values import Fraction, Table
from ..baseline_files import SUFFIX
from ..baselines import MOST_SEEDS, Subject, judge_by_baseline, judge_by_build, store_baseline
from .jobs import Job, spread_seed, spread_seeds
from .running import Runner

OWN_CASE_FILE = "case.toml"

Count = Annotated[int, Field(strict=True, ge=1)]


class Settings(Table):
    """The keys of a case.toml."""

    scene: str
    title: str = ""
    spp: Count | None = None
    width: Count | None = None
    height: Count | None = None
    seeds: Annotated[Count, Field(le=2**16)] = MOST_SEEDS
    tolerance: Fraction = 0.0
    sensitivity: Annotated[Fraction, Field(gt=0)] | None = None


@dataclass(frozen=True)
class OwnScene:
    name: str
    folder: Path
    title: str
    scene: Path
    settings: Settings

    def baseline(self, renderer: str) -> Path:
        """Each renderer has its own. The name is one that any file system takes."""
        return self.folder / (re.sub(r"[^\w.+-]", "_", renderer.lower()) + SUFFIX)

    def job(self, seed: int) -> Job:
        width, height = self.settings.width, self.settings.height
        return Job(
            self.scene, self.settings.spp, seed, (width, height) if width and height else None
        )

    def first_job(self, run_seed: int) -> Job:
        return self.job(spread_seed(run_seed, 0))


def load_own_scene(folder: Path) -> OwnScene:
    file = folder / OWN_CASE_FILE
    with naming(file):
        written = read_toml(file)
        document = {key.lower(): value for key, value in written.items()}
        if len(document) < len(written):
            raise SceneError(f"two keys differ only in letter case: {', '.join(written)}")
        try:
            settings = Settings.model_validate(document)
        except ValidationError as error:
            raise SceneError(describe_error(error.errors()[0], document)) from None
        if (settings.width is None) != (settings.height is None):
            raise SceneError("give both width and height, or neither")
        scene = folder.absolute() / PureWindowsPath(settings.scene).as_posix()
        if not (settings.scene and scene.exists()):
            raise SceneError(f"scene: no such file: {scene}")
    return OwnScene(name_of(folder), folder, settings.title, scene, settings)


def judge_own_scene(
    case: OwnScene,
    runner: Runner,
    against: Runner | None,
    seed: int,
    strictness: Strictness,
    update_baseline: bool,
) -> CaseResult:
    """Against the second build if there is one, and else against the renderer's baseline."""
    if against and update_baseline:
        raise CaseError("--against uses no baseline; drop it or --update-baseline")
    strictness = replace(
        strictness,
        tolerance=max(strictness.tolerance, case.settings.tolerance),
        sensitivity=case.settings.sensitivity or strictness.sensitivity,
    )
    subject, file = _subject(case.name, case, runner, seed), case.baseline(runner.renderer.name)
    if against:
        other = _subject(against.renderer.name, case, against, seed)
        result = judge_by_build(subject, other, strictness)
    elif update_baseline:
        result = store_baseline(subject, file, strictness)
    else:
        remedy = "if the picture is right, twinlens check --update-baseline stores it"
        result = judge_by_baseline(subject, file, strictness, remedy)
    return replace(result, title=case.title)


def _subject(name: str, case: OwnScene, runner: Runner, run_seed: int) -> Subject:
    def renders(seeds: Sequence[int]) -> Iterator[Image]:
        return runner.render([*map(case.job, seeds)])

    seeds = spread_seeds(run_seed, case.settings.seeds if runner.is_seeded else 1)
    return Subject(name, renders, seeds, case.settings.spp)
