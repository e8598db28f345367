"""What `check` and `export --suite` do with an outside renderer."""

import hashlib
import json
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ...cases import Case, CaseError, CaseResult
from ...cases.catalogue import shipped_folders
from ...cases.results import Skip
from ...compare import Strictness
from ..hardware import Hardware
from ..replaying import Replay, as_argument, options
from ..shards import Shard
from ..targets import Named, SceneFile, Target, load_targets
from ..workers import refuse_cluster
from .bench import case_of_scene
from .checking import Inspection, Subject
from .jobs import Supplier
from .ours import Ours
from .own_scenes import OwnScene
from .renderer import WHOLE_NUMBER_FORMATS, Renderer, RendererLike, load_renderer
from .running import Runner
from .suites import DEFAULT_RENDERER, LIST_FILE, RENDERER_FILE, Suite


@dataclass(frozen=True)
class Outsider:
    """A renderer on trial, as the options of `check` state it."""

    renderer: Renderer
    suite: Suite | None
    against: Renderer | None
    update_baseline: bool

    @classmethod
    def of(
        cls,
        renderer: RendererLike | None,
        images: str | Path | None,
        against: RendererLike | None,
        update_baseline: bool,
    ) -> "Outsider | None":
        if (against or update_baseline) and (images is not None or renderer is None):
            raise CaseError("--against and --update-baseline need a --renderer to run")
        loaded = None if renderer is None else load_renderer(renderer)
        if images is not None:
            suite = Suite.open(Path(images), loaded)
            return cls(suite.renderer, suite, None, False)
        other = None if against is None else load_renderer(against)
        return cls(loaded, None, other, update_baseline) if loaded else None

    @property
    def description(self) -> dict[str, Any]:
        """The fields of a `Run` that say what rendered."""
        name = self.renderer.name
        source = f"the pictures in {self.suite.folder}" if self.suite else name
        if self.renderer.image_format in WHOLE_NUMBER_FORMATS:
            source += " (the rounding of whole-number pictures widens each tolerance)"
        return {"renderer": name, "rendered_by": source}

    @property
    def terms(self) -> dict[str, object]:
        """What the shards of one run agree on. Their machines may differ in Python and in cores."""
        settings = self.renderer.file.model_dump(exclude={"renderer": {"python", "jobs"}})
        text = json.dumps(settings, sort_keys=True, default=sorted)
        return {
            "renderer": self.renderer.name,
            "renderer's file": hashlib.sha256(text.encode()).hexdigest()[:12],
            "exported suite": self.suite and self.suite.listing.batch,
            "--against": self.against and self.against.name,
            "--update-baseline": self.update_baseline,
        }

    def judge(
        self,
        targets: Sequence[Target],
        replay: Replay,
        out: str | Path | None,
        shard: Shard = Shard(1, 1),
    ) -> Generator[CaseResult | Skip, None, None]:
        refuse_cluster(replay.hardware, "an outside renderer")
        if (self.against or self.update_baseline) and not any(
            isinstance(target.subject, OwnScene) for target in targets
        ):
            raise CaseError(
                "--against and --update-baseline are for cases with a case.toml; name their folder"
            )
        subjects = [_subject(target) for target in targets]
        self._refuse_misspelt_cases({subject.name for subject in subjects})
        by_subject = {id(subject): one for subject, one in zip(subjects, targets, strict=True)}
        with self._running(replay.hardware) as (supplier, against):
            inspection = Inspection(
                supplier,
                Ours(replay.hardware),
                replay.seed or 0,
                replay.strictness,
                None if out is None else Path(out),
                against,
                self.update_baseline,
            )
            for subject, result in inspection.run(shard.share(subjects), among=subjects):
                if isinstance(result, CaseResult):
                    result = self._signed(result, by_subject[id(subject)], replay)
                yield result

    def _refuse_misspelt_cases(self, running: set[str]) -> None:
        """A name that is like none may be a user's case which is not in this run."""
        known = running | set(shipped_folders())
        for name in sorted(self.renderer.file.cases.keys() - {one.lower() for one in known}):
            for near in get_close_matches(name, known - set(self.renderer.file.cases), 1, 0.9):
                raise CaseError(f'{self.renderer.name}: no case "{name}"; the nearest is "{near}"')

    @contextmanager
    def _running(self, hardware: Hardware) -> Iterator[tuple[Supplier, Runner | None]]:
        if self.suite:
            yield self.suite, None
            if self.suite.added:
                self.suite.save()
            return
        if sys.platform == "win32":
            raise CaseError("running a renderer needs process groups; use WSL, or export --suite")
        with ExitStack() as stack:
            runner = stack.enter_context(Runner(self.renderer, hardware.threads))
            against = Runner(self.against, hardware.threads) if self.against else None
            yield runner, stack.enter_context(against) if against else None

    def _signed(self, result: CaseResult, target: Target, replay: Replay) -> CaseResult:
        if not (self.suite or self.renderer.typed):
            return result
        result = replay.signed(result, target.typed, isinstance(target.subject, SceneFile))
        own = self.against if isinstance(target.subject, OwnScene) else None
        places = {
            "renderer": self.renderer.typed,
            "against": own.typed if own else None,
            "images": str(self.suite.folder) if self.suite else None,
        }
        given = options(**{name: as_argument(path) for name, path in places.items() if path})
        return replace(result, command=(*result.command, *given))


def _subject(target: Target) -> Subject:
    subject = target.subject
    return case_of_scene(target.typed, subject.scene) if isinstance(subject, SceneFile) else subject


@dataclass(frozen=True)
class ExportedSuite:
    listing: Path  # Its jobs.json.
    jobs: int
    cases: tuple[str, ...]
    skipped: tuple[Skip, ...]


def export_suite(
    folder: str | Path,
    targets: Named = (),
    *,
    renderer: RendererLike | None = None,
    seed: int | None = None,
    hardware: Hardware = Hardware(),
) -> ExportedSuite:
    """Write the cases' scenes and a list of jobs, for `check(images=folder)` to judge.

    Args:
        folder: A new or empty folder, or an earlier suite's. Its pictures then count no more.
        targets: As for `check`. By default the suite.
        renderer: Says which features, formats and conventions it has. It needs no command.
        seed: Other random numbers.
        hardware: Our own tracer finds how far to dim the lamps for 8-bit pictures.
    """
    loaded = load_targets(targets)
    if not renderer and Path(folder, RENDERER_FILE).is_file():
        renderer = Path(folder, RENDERER_FILE)
    described = load_renderer(renderer) if renderer else Renderer(DEFAULT_RENDERER, Path.cwd())
    names = [one.typed if _is_shipped(one) else str(Path(one.typed).absolute()) for one in loaded]
    refuse_cluster(hardware, "exporting a suite")
    suite = Suite.create(Path(folder), described, seed or 0, names)
    inspection = Inspection(suite, Ours(hardware), seed or 0, Strictness())
    results = [result for _, result in inspection.run([*map(_subject, loaded)])]
    suite.save(with_renderer=True)
    return ExportedSuite(
        Path(folder, LIST_FILE),
        suite.added,
        tuple(one.name for one in results if isinstance(one, CaseResult)),
        tuple(one for one in results if isinstance(one, Skip)),
    )


def _is_shipped(target: Target) -> bool:
    return isinstance(target.subject, Case) and target.typed != str(target.subject.folder)
