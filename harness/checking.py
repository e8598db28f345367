"""Checking cases and scenes."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..cases import Case, CaseError, CaseResult, judge_case, judge_scene
from ..cases.catalogue import load_case
from ..cases.known_bugs import Injection, find_bugs
from ..cases.results import Skip
from ..compare import Strictness
from ..images.files import check_place, write_whole
from ..reports.checkout import changes_digest, read_checkout
from ..reports.run import Run
from ..reports.writing import check_folder, report_files, write_run
from ..scene.documents import Changes
from ..scene.world import World
from .fleet import Fleet, Judged, wants_every_device
from .hardware import Hardware, describe
from .outside.checking import turn_of
from .outside.commands import Outsider
from .outside.own_scenes import OwnScene
from .outside.renderer import RendererLike
from .replaying import Replay
from .shards import Handover, Shard, refuse_empty
from .targets import Named, SceneFile, Target, load_targets
from .workers import run_job, run_jobs


def check(
    targets: Named = (),
    *,
    renderer: RendererLike | None = None,
    images: str | Path | None = None,
    against: RendererLike | None = None,
    update_baseline: bool = False,
    inject: Injection = None,
    seed: int | None = None,
    paths: int | None = None,
    changes: Changes | None = None,
    defines: Mapping[str, str] | None = None,
    strictness: Strictness = Strictness(),
    hardware: Hardware = Hardware(),
    shard: tuple[int, int] | None = None,
    out: str | Path | None = None,
    history: str | Path | None = None,
    label: str | None = None,
    progress: bool = False,
    on_result: Callable[[CaseResult], object] = lambda result: None,
) -> Run:
    """Judge cases and scenes. All are loaded before any is run.

    Args:
        targets: Names of shipped cases, folders of cases, and scene files. By default the suite.
        renderer: To judge in place of ours: its file, "mitsuba", "cycles", or a function.
        images: A folder from `export_suite`, whose pictures are judged in place of ours.
        against: A second build of the renderer, to hold its own scenes to.
        update_baseline: Whether to store the baselines of its own scenes.
        inject: Bugs to switch on in the device tracer, by name or folder.
        seed: Other random numbers than the cases' and scenes' own.
        paths: How many paths of each target the twins compare.
        changes: New values by dotted key, for the scene files.
        defines: Values for the $parameters of XML scene files.
        strictness: Its false-alarm rate is for the whole run.
        hardware: With the reference as the tracer, there is no twin comparison. With the device
            "all", each target is judged on every device.
        shard: (2, 4) judges the second of four shares, and leaves the record to `merge`.
        out: A folder to write the report to.
        history: A folder to add the run's record to.
        label: A name for the run in that record, such as a version.
        progress: Whether to draw a bar on stderr, if that is a terminal.
        on_result: Called as each target is judged.
    """
    began, started = time.perf_counter(), datetime.now(UTC)
    share = Shard(*shard or (1, 1)).checked()
    if shard and out is None:
        raise CaseError("a shard needs `out`, a folder for what it hands over to `merge`")
    if outsider := Outsider.of(renderer, images, against, update_baseline):
        if inject or paths or wants_every_device(hardware):
            raise CaseError("--inject, --paths and --device all are for our own tracers only")
        if outsider.suite:
            targets, seed = outsider.suite.asked(targets, seed)
    work = load_targets(targets, changes, defines)
    for folder in filter(None, (out, None if shard else history)):
        check_folder(folder)
    if shard and out is not None:
        check_place(Path(out, share.file_name))
    bugs, checkout = find_bugs(inject), read_checkout(out, history)
    each = strictness.for_one_of(len(work))
    replay = Replay(tuple(bugs), seed, paths, changes or {}, defines or {}, each, hardware)
    terms = _terms(replay, strictness, outsider, checkout.commit, label) if shard else {}

    portraits, rounds = (out or history) is not None, 1
    if outsider:
        work.sort(key=lambda target: turn_of(target.subject))
        judged, who = outsider.judge(work, replay, out, share), outsider.description
    elif wants_every_device(hardware):
        fleet = Fleet(hardware)
        replay = replace(replay, strictness=strictness.for_one_of(len(work) * fleet.working))
        judged = fleet.judge(partial(_built_and_judged, share.share(work), portraits), replay)
        who, rounds = fleet.description, fleet.working
    else:
        judged, who = judge_ours(share.share(work), replay, portraits), describe_ours(work, replay)
    results, skipped = _gathered(judged, len(share.share(work)) * rounds, progress, on_result)

    run = Run(
        results,
        seconds=time.perf_counter() - began,
        title=f"{Run.title}, {share}" if shard else Run.title,
        seed=seed,
        label=label,
        injected=tuple(bug.name for bug in bugs),
        started=started,
        strictness=strictness,
        skipped=skipped,
        **who,
        **vars(checkout),
    )
    if shard and out is not None:
        handover = Handover(share, terms, tuple(target.name for target in work), run)
        write_whole(report_files(run, out, history) | handover.files(out))
    else:
        refuse_empty(run)
        write_run(run, out, history)
    return run


def _gathered(
    judged: Judged, total: int, progress: bool, on_result: Callable[[CaseResult], object]
) -> tuple[tuple[CaseResult, ...], tuple[Skip, ...]]:
    results, skipped = [], []
    with closing(judged):
        hidden = None if progress else True
        for result in tqdm(judged, total=total, unit=" cases", leave=False, disable=hidden):
            if isinstance(result, Skip):
                skipped.append(result)
            else:
                results.append(result)
                on_result(result)
    return tuple(results), tuple(skipped)


def _terms(
    replay: Replay,
    strictness: Strictness,
    outsider: Outsider | None,
    commit: str | None,
    label: str | None,
) -> dict[str, str]:
    """What the shards of one run have in common. Their machines and devices may differ."""
    hardware = replay.hardware
    changes_files = outsider and outsider.update_baseline  # So the next shard sees other changes.
    terms = {
        "version of twinlens": version("twinlens"),
        "commit": commit,
        "digest of uncommitted changes": None if changes_files else changes_digest(),
        **(outsider.terms if outsider else {"renderer": "twinlens"}),
        "--tracer": hardware.tracer,
        "--device all": wants_every_device(hardware),
        "--lanes": hardware.lanes,
        "--inject": [bug.name for bug in replay.bugs],
        "--seed": replay.seed,
        "--paths": replay.paths,
        "--set": sorted(replay.changes.items()),
        "-D": sorted(replay.defines.items()),
        "--label": label,
        **{f"--{name}": float(value) for name, value in vars(strictness).items()},
    }
    return {name: "none" if value in (None, []) else str(value) for name, value in terms.items()}


def _built_and_judged(work: list[Target], portraits: bool, replay: Replay) -> Judged:
    describe_ours(work, replay)
    yield from judge_ours(work, replay, portraits)


def describe_ours(work: list[Target], replay: Replay) -> dict[str, Any]:
    """The fields of a `Run` that say what rendered. This builds the tracer, to fail early."""
    has_scene = any(isinstance(target.subject, SceneFile) for target in work)
    if has_scene and replay.hardware.tracer == "reference":
        raise CaseError("a scene is checked by comparing the two tracers; drop --tracer reference")
    return run_job(partial(_describe, [bug.folder for bug in replay.bugs]), replay.hardware)


def _describe(bugs: list[Path], hardware: Hardware) -> dict[str, Any]:
    if device := hardware.device_tracer(bugs):
        named = {"device": device.device.name, "driver": device.device.driver}
        return {"rendered_by": describe(device), "renderer": "twinlens", **named}
    return {"rendered_by": describe(device), "renderer": "twinlens reference"}


def judge_ours(work: list[Target], replay: Replay, portraits: bool) -> Judged:
    jobs = []
    for target in work:
        if isinstance(subject := target.subject, OwnScene):
            yield Skip(subject.name, "its scene is for a renderer of its own; give --renderer")
        else:  # A case's code cannot be sent to a worker, so its folder is.
            sent = subject.folder if isinstance(subject, Case) else subject.world
            jobs.append(partial(_judge, target.typed, sent, replay, portraits))
    yield from run_jobs(jobs, replay.hardware)


def _judge(
    typed: str, subject: Path | World, replay: Replay, portraits: bool, hardware: Hardware
) -> CaseResult:
    device = hardware.device_tracer([bug.folder for bug in replay.bugs])
    reference = hardware.reference_tracer()
    if isinstance(subject, Path):
        case, seed = load_case(subject), replay.seed or 0
        result = judge_case(
            case, device, reference, seed, replay.strictness, replay.paths, portraits
        )
    else:
        assert device
        seed = subject.settings.seed if replay.seed is None else replay.seed
        result = judge_scene(typed, subject, device, reference, seed, replay.paths, portraits)
    return replay.signed(result, typed, is_scene=isinstance(subject, World))
