"""Finding where the twins part, and showing one such path."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..cases import Bench, Case, CaseError, find_cases
from ..cases.catalogue import CASE_FILE, blaming
from ..cases.judging import CASE_PATHS, FEWEST_PATHS, SCENE_PATHS
from ..compare import TwinResult, Verdict
from ..compare.blame import Place, places
from ..compare.picking import Pick, PickError
from ..compare.side_by_side import SideBySide, side_by_side
from ..compare.twin import compare_flight, earliest
from ..gpu import DeviceTracer
from ..methods import Schedule
from ..reference import ReferenceTracer
from ..scene.documents import Changes
from ..scene.files import SCENE_SUFFIXES
from ..scene.world import World
from .hardware import Hardware, describe
from .rendering import load_world
from .workers import refuse_cluster

Renders = dict[int | None, tuple[World, int]]  # With their seeds, by their number in a case.


@dataclass(frozen=True)
class Explanation:
    target: str
    rendered_by: str
    paths: int  # Compared, in all flights of all scenes.
    twin: TwinResult  # The flight that fails the earliest, or else the first.
    render: int | None  # Which of a case's scenes that flight is of.
    path: SideBySide | None  # One that parts, or the one asked for.
    kernel: Place | None  # The function to look at,
    reference: Place | None  # and its counterpart.

    @property
    def verdict(self) -> Verdict:
        return self.twin.verdict

    def as_dict(self) -> dict[str, Any]:
        stage, line = self.twin.stage, self.twin.explanation
        return {"verdict": self.verdict, "stage": stage, "explanation": line, **asdict(self)}


def explain(
    target: str | Path,
    *,
    inject: str | Path | None = None,
    pixel: tuple[int, int] | None = None,
    sample: int | None = None,
    light_path: int | None = None,
    kind: str | None = None,
    render: int | None = None,
    seed: int | None = None,
    paths: int | None = None,
    changes: Changes | None = None,
    defines: Mapping[str, str] | None = None,
    hardware: Hardware = Hardware(),
) -> Explanation:
    """Compare the twins as `check` does, and show the earliest place where they part.

    Args:
        target: The name or the folder of one case, or a scene file.
        inject: A bug to switch on, by its name or its folder.
        pixel: Look only at camera paths of this (x, y), and show one even if none parts.
        sample: The same for a sample, or for a pass of light paths.
        light_path: The same for the light paths of this number.
        kind: Look only at "camera", "light", "photon", "later_photon" or "ray" paths.
        render: Look only at this one of the scenes that a case renders, counted from 0.
        seed: Other random numbers than the case's or the scene's own.
        paths: How many paths the twins compare.
        changes: New values by dotted key, for a scene file.
        defines: Values for the $parameters of an XML scene file.
        hardware: What the device tracer runs on.
    """
    refuse_cluster(hardware, "explain")
    if hardware.tracer == "reference":
        raise CaseError("explain compares the two tracers; drop --tracer reference")
    try:
        pick = Pick(kind, pixel, light_path, sample)
        if Path(target).suffix.lower() in SCENE_SUFFIXES or Path(target).is_file():
            if render:
                raise CaseError(f"{target}: is one scene; --render picks among those of a case")
            world = load_world(target, changes, defines)
            renders: Renders = {None: (world, world.settings.seed if seed is None else seed)}
            tracers = _tracers(hardware, inject)
            return _explain(str(target), renders, pick, paths or SCENE_PATHS, *tracers)
        case = _one_case(target, bool(changes or defines))
        tracers = _tracers(hardware, inject)
        with _renders_of(case, tracers[0], seed or 0, render) as renders:
            count = max((paths or CASE_PATHS) // len(renders), FEWEST_PATHS)
            return _explain(case.name, renders, pick, count, *tracers)
    except PickError as error:
        raise CaseError(f"{target}: {error}") from None


def _tracers(hardware: Hardware, inject: str | Path | None) -> tuple[DeviceTracer, ReferenceTracer]:
    device = hardware.device_tracer(inject)
    assert device
    return device, hardware.reference_tracer()


def _one_case(target: str | Path, is_changed: bool) -> Case:
    case, *others = find_cases(target)
    if others:
        raise CaseError(f"{target}: holds {1 + len(others)} cases; name one, such as {case.folder}")
    if is_changed:
        raise CaseError("--set and -D change scene files; a case makes its own scenes")
    return case


@contextmanager
def _renders_of(
    case: Case, device: DeviceTracer, seed: int, wanted: int | None
) -> Iterator[Renders]:
    """A case makes its scenes as it measures, and their files last only as long as its bench."""
    with TemporaryDirectory(prefix="twinlens-", ignore_cleanup_errors=True) as scratch:
        bench = Bench(case.folder, device, Path(scratch), seed)
        worlds = bench.usage.worlds
        with blaming(case.folder / CASE_FILE):
            for _ in case.measure(bench):
                if wanted is not None and wanted < len(worlds):
                    break
        if (wanted or 0) >= len(worlds):
            raise PickError(f"renders {len(worlds)} scenes, so there is no --render {wanted or 0}")
        yield dict(enumerate(worlds)) if wanted is None else {wanted: worlds[wanted]}


def _explain(
    name: str,
    renders: Renders,
    pick: Pick,
    count: int,
    device: DeviceTracer,
    reference: ReferenceTracer,
) -> Explanation:
    best, compared, refusals = None, 0, []
    for render, (world, seed) in renders.items():
        loaded, twin = device.load(world), reference.load(world)
        try:
            chosen = pick.paths(Schedule(loaded), seed, count)
        except PickError as error:
            refusals.append(error)
            continue
        for flight, ids in chosen:
            result, blame = compare_flight(loaded, twin, flight, ids)
            compared += result.paths
            if best and earliest([best.twin, result]) is not result:
                continue
            path = pick.path_to_show(ids, blame)
            shown = side_by_side(loaded, twin, flight, path, blame) if path else None
            kernel, counterpart = places(blame.cause.function) if blame else (None, None)
            best = Explanation(
                name, describe(device), 0, result, render, shown, kernel, counterpart
            )
    if best is None:
        raise refusals[0]
    return replace(best, paths=compared)
