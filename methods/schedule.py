"""The flights that make a picture, pass by pass.

Each kind of light path has one owner. D is a matte or rough bounce, and S a smooth one:

- Camera paths own all that they can find: lamps and sky that they hit, and lamps that they aim at.
- Photons own small lamp, S+, D and ray file, S*, D. A photon ends at its first D, and a camera path
  gathers at each of its own.
- The crossing owns ray file, S*, lens.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np

from ..scene.arrays import FloatArray, IntArray
from ..scene.errors import SceneError
from ..scene.flights import MAX_MAPS, Aims, Flight, Layer, Moment, PhotonMap, Photons, splat_layers
from ..scene.ray_sources import RaySource
from ..scene.records import Event, PathIds
from ..scene.slots import PathKind
from ..scene.world import DIFFUSE, FINISHES, SPECULAR, MaterialKind, World
from .aims import aim_at, aim_at_everything, narrow
from .deck import Deck
from .exposure import expose, read_out
from .film import Deposit, Film, Layers, Terms
from .moments import moments, moments_in_a_pass
from .pieces import Course, Piece, Stage, Traced, Work
from .radius import area_per_photon, least_radius, shrunk
from .tracers import Exposure, LoadedWorld, Progress

SAMPLES_PER_PASS = 4
FEWEST_PHOTONS, MOST_PHOTONS = 2**18, 2**21  # In a pass, unless the scene says otherwise.
MOST_RAYS = 2**19  # In a pass, which keeps its memory to about 200 MB.
PASSES_PER_FILE = 16  # A large file is spread over this many, which the default samples make.
PILOT_PATHS, PILOT_PHOTONS = 2**10, 2**14
MOST_TERMS = 2**21  # Of camera paths in a piece, which keeps them to about 100 MB.
SPLATTED_PIXELS = 2**18  # A piece takes a second for so many, so handing them in costs little.

# Photons within the first radius. A ray file has no more to come, so its radius stops at the
# one that holds as many of all its rays.
FIRST_NEIGHBOURS, LATER_NEIGHBOURS = 32, 8


def combine(layers: Layers) -> FloatArray:
    return reduce(np.add, layers.values())


def develop(film: Film, world: World) -> Layers:
    """A finished film's layers, each of shape (height, width, 3), or of the crop's."""
    view, layers = world.view, {}
    for layer, light in film.develop().items():
        if layer in (Layer.CAMERA, Layer.PHOTON):
            light = light / world.settings.spp
        radiance = light.T.copy().reshape(view.height, view.width, 3)
        layers[layer] = expose(radiance, view, world.sensor)[view.window]
    return layers


def picture_of(layers: Layers, world: World, seed: int) -> FloatArray:
    """The sum of the layers, with whatever noise and limits the sensor has."""
    return read_out(combine(layers), world.sensor, seed)


@dataclass(frozen=True)
class Source:
    """The light paths that every pass sends out alike, and the map that their photons make."""

    kind: PathKind
    count: int
    aims: Aims | None = None
    narrowed_on: FloatArray | None = None  # The points in view that those favour.
    copies: Sequence[RaySource] = ()  # Of one ray file.
    serves_first: bool = True
    serves_later: bool = True
    first_radius: float = 0.0
    last_radius: float = 0.0


class Schedule:
    def __init__(self, loaded: LoadedWorld) -> None:
        """Plan a world's render. Only one that needs photons is tried out first, under seed 0."""
        self.loaded, self.world = loaded, loaded.world
        self.settings, self.view = self.world.settings, self.world.view
        self.has_matte = self.world.has(*DIFFUSE) and self.settings.max_bounces > 0
        motion, may_gather = self.world.motion, self.has_matte and self.settings.method == "auto"
        self.moments = moments_in_a_pass(motion, self.view.height) if may_gather else 1
        # Each moment has photons of its own, so a pass of several takes as many more samples.
        self.samples_per_pass = SAMPLES_PER_PASS * self.moments
        self.photons = self.settings.photons or self._default_photons()
        self.sources = [*self._lamp_sources(), *self._ray_sources()]
        self.shares_time = may_gather and motion.moves and bool(self.sources)
        self.is_progressive = any(source.kind != PathKind.LIGHT for source in self.sources)
        self.passes = -(-self.settings.spp // self.samples_per_pass) if self.is_progressive else 1
        self._dealt: dict[int, list[Deck]] = {}

    def picture(self, seed: int) -> FloatArray:
        return picture_of(self.render(seed), self.world, seed)

    def render(self, seed: int) -> Layers:
        film = Film(self.view.pixels)
        for traced in self.course.run(lambda pieces: (self.trace(seed, one) for one in pieces)):
            film.add(traced.deposits)
        return develop(film, self.world)

    @cached_property
    def course(self) -> Course:
        """Light paths come before ray files, which add to the same layer."""
        exposure, spp, pixels = self.loaded.expose(), self.settings.spp, len(self._pixels)
        handing_in = len(splat_layers(self.world)) * self.view.pixels / SPLATTED_PIXELS
        stages = [
            Stage(Work.LIGHT, spp, one.count, spp * one.count, spp * one.count, handing_in)
            for one in self.sources
            if one.kind == PathKind.LIGHT
        ]
        if self.shares_time or not self._looks_in_passes:
            blocks = -(-spp // exposure.block)
            stages.append(Stage(Work.CAMERA, pixels, blocks, pixels * spp, MOST_TERMS))
        if self.is_progressive:
            shots = self.passes * self.moments
            paths = shots * sum(one.count for one in self.sources if one.kind != PathKind.LIGHT)
            paths += pixels * spp * self._looks_in_passes
            most = MOST_TERMS // (pixels * -(-SAMPLES_PER_PASS // exposure.block))
            stages.append(Stage(Work.SHOTS, shots, 1, paths, most, handing_in))
        return Course(stages, exposure.pace)

    def trace(self, seed: int, piece: Piece, progress: Progress = int) -> Traced:
        """One piece's light. That depends on no other piece."""
        work = {Work.LIGHT: self._shine, Work.CAMERA: self._look, Work.SHOTS: self._shoot}
        began = time.perf_counter()
        deposits = work[piece.stage.work](seed, piece, self.loaded.expose(), progress)
        return Traced(piece, deposits, time.perf_counter() - began)

    def flights(self, seed: int, pass_: int, row: int | None = None) -> list[Flight]:
        """All the flights of one pass that feed a row, by default the middle one.

        The camera's come last, with their photon maps made.
        """
        row = self.view.height // 2 if row is None else row
        moment = [one for one in self._moments(seed, pass_) if not one or one.shut_rows[0] <= row][
            -1
        ]
        flights = self._light_flights(seed, pass_, self._decks(seed), moment)
        exposure = self.loaded.expose()
        photons = [exposure.shine(one, np.arange(one.count), int) for one in flights if one.stores]
        return [*flights, *self._camera_flights(seed, pass_, photons, moment)]

    def pass_of(self, sample: int) -> int:
        return sample // self.samples_per_pass

    def _shine(
        self, seed: int, piece: Piece, exposure: Exposure, progress: Progress
    ) -> list[Deposit]:
        whole = self._flight(self.sources[0], seed, 0, self._decks(seed)[0], 1.0, None)
        numbers = np.arange(piece.columns.start, piece.columns.stop)
        exposure.shine(replace(whole, samples=piece.rows), numbers, progress)
        return exposure.deposits()

    def _look(
        self, seed: int, piece: Piece, exposure: Exposure, progress: Progress
    ) -> list[Deposit]:
        """Terms that are the first of their pixels can be summed here, as the film would."""
        whole, rows, blocks = self._whole_flight(seed), piece.rows, piece.columns
        samples = whole.samples[blocks.start * exposure.block : blocks.stop * exposure.block]
        pixels = self._pixels[rows.start : rows.stop]
        exposure.look(replace(whole, samples=samples), pixels, progress)
        if blocks.start or len(blocks) == 1:
            return exposure.deposits()
        return [Terms(layer, pixels, sums.T[pixels]) for layer, sums in exposure.develop().items()]

    def _shoot(
        self, seed: int, piece: Piece, exposure: Exposure, progress: Progress
    ) -> list[Deposit]:
        """A pass's last step takes as many moments as are left, which may be none."""
        for pass_, index in (divmod(shot, self.moments) for shot in piece.rows):
            end = index + 1 if index + 1 < self.moments else None
            for moment in self._moments(seed, pass_)[index:end]:
                flights = self._light_flights(seed, pass_, self._decks(seed), moment)
                photons = [
                    exposure.shine(one, np.arange(one.count), progress)
                    for one in flights
                    if one.kind != PathKind.LIGHT
                ]
                if self._looks_in_passes:
                    camera = self._camera_flights(seed, pass_, photons, moment)[-1]
                    if (pixels := self.view.kept(camera.first + np.arange(camera.count))).size:
                        exposure.look(camera, pixels, progress)
        return exposure.deposits()

    @cached_property
    def _pixels(self) -> IntArray:
        return self.view.kept(np.arange(self.view.pixels))

    @property
    def _looks_in_passes(self) -> bool:
        return bool(self.sources) and self.settings.method != "light"

    def _default_photons(self) -> int:
        """Fewer where the samples do not fill one pass of many moments, so time goes by samples."""
        by_film = np.clip(self.view.pixels * SAMPLES_PER_PASS, FEWEST_PHOTONS, MOST_PHOTONS)
        filled = min(max(self.settings.spp, SAMPLES_PER_PASS) / self.samples_per_pass, 1)
        return max(int(by_film * filled), PILOT_PHOTONS)

    def _samples(self, pass_: int) -> range:
        return range(self.settings.spp)[self.samples_per_pass * pass_ :][: self.samples_per_pass]

    def _moments(self, seed: int, pass_: int) -> Sequence[Moment | None]:
        if not self.shares_time:
            return [None]
        samples = self._samples(pass_)
        return moments(self.world.motion, self.view.height, seed, samples, self.settings.spp)

    def _decks(self, seed: int) -> list[Deck]:
        """The last seed's are kept, since shuffling a large file takes longer than a piece."""
        if seed not in self._dealt:
            self._dealt = {seed: [Deck(source.copies, seed) for source in self.sources]}
        return self._dealt[seed]

    def _light_flights(
        self, seed: int, pass_: int, decks: list[Deck], moment: Moment | None
    ) -> list[Flight]:
        weight = len(self._samples(pass_)) / self.settings.spp if moment else 1 / self.passes
        return [
            self._flight(source, seed, pass_, deck, weight, moment)
            for source, deck in zip(self.sources, decks, strict=True)
            if source.kind != PathKind.LIGHT or pass_ == 0
        ]

    def _flight(
        self,
        source: Source,
        seed: int,
        pass_: int,
        deck: Deck,
        weight: float,
        moment: Moment | None,
    ) -> Flight:
        samples = range(pass_, pass_ + 1)
        if source.kind == PathKind.LIGHT:
            samples, weight = range(self.settings.spp), 1 / self.settings.spp
        rays, bodies = deck.deal(pass_, source.count) if source.copies else (None, None)
        aims = source.aims
        if moment and aims is not None:
            aims = aim_at(self.world, *SPECULAR, time=moment.time)
            if source.narrowed_on is not None:
                aims = self._narrow(aims, source.narrowed_on, moment.time)
        return Flight(
            source.kind,
            seed,
            source.count if rays is None else len(rays),
            samples,
            self.settings.max_bounces,
            aims=aims,
            rays=rays,
            ray_bodies=bodies,
            stores=self.settings.method == "auto",
            weight=weight,
            moment=moment,
        )

    def _whole_flight(self, seed: int) -> Flight:
        """The light tracer's camera paths only show the lamps in view."""
        bounces = 0 if self.settings.method == "light" else self.settings.max_bounces
        return Flight(PathKind.CAMERA, seed, self.view.pixels, range(self.settings.spp), bounces)

    def _camera_flights(
        self, seed: int, pass_: int, photons: list[Photons], moment: Moment | None
    ) -> list[Flight]:
        """At a moment, paths only gather. A flight of the first pass finds all other light."""
        whole = self._whole_flight(seed)
        if not self._looks_in_passes:
            return [whole] if pass_ == 0 else []
        maps = tuple(
            PhotonMap(
                stored,
                max(shrunk(source.first_radius, pass_), source.last_radius),
                source.serves_first,
                source.serves_later,
                self.world.has(*FINISHES),
            )
            for source, stored in zip(self.sources, photons, strict=True)
            if self.has_matte
        )
        flight = replace(whole, samples=self._samples(pass_), maps=maps)
        if not moment:
            return [flight]
        above, below = (rows * self.view.width for rows in moment.shut_rows)
        flight = replace(flight, moment=moment, first=above, count=whole.count - above - below)
        return [whole, flight] if pass_ == 0 else [flight]

    def _narrow(self, aims: Aims, seen: FloatArray, time: float) -> Aims:
        return narrow(aims, aim_at(self.world, MaterialKind.GLASS, time=time), seen)

    def _lamp_sources(self) -> Iterator[Source]:
        """Later surfaces lie farther afield than the first, so a narrow view needs two maps."""
        if not (self.has_matte and self.world.emit_chance.any()):
            return
        if self.settings.method == "light":
            yield Source(PathKind.LIGHT, self.view.pixels, aim_at_everything(self.world))
            return
        first, later = self._seen
        midway = self.world.motion.duration / 2
        aims = aim_at(self.world, *SPECULAR, time=midway)
        near = self._narrow(aims, first, midway)
        if near is aims:
            source = Source(PathKind.PHOTON, self.photons, aims)
            yield self._with_radius(source, np.vstack([first, later]), FIRST_NEIGHBOURS)
            return
        source = Source(PathKind.PHOTON, self.photons, near, first, serves_later=False)
        yield self._with_radius(source, first, FIRST_NEIGHBOURS)
        count, near = (
            -(-self.photons // (4 if len(later) else 64)),
            self._narrow(aims, later, midway),
        )
        source = Source(PathKind.LATER_PHOTON, count, near, later, serves_first=False)
        yield self._with_radius(source, later, LATER_NEIGHBOURS)

    def _ray_sources(self) -> Iterator[Source]:
        """Each file has a spacing of its own, and so a map of its own. Its copies share that."""
        needs_map = self.has_matte and self.settings.method == "auto"
        if self.settings.method == "path" or not (self.has_matte or self.view.lens_radius > 0):
            return
        copies_of: dict[Path, list[RaySource]] = defaultdict(list)
        for one in self.world.ray_sources:
            copies_of[one.file.path].append(one)
        if len(copies_of) > MAX_MAPS - 2:
            raise SceneError(f"{len(copies_of)} ray files are beyond the limit of {MAX_MAPS - 2}")
        for copies in copies_of.values():
            rays = len(copies) * copies[0].file.count
            wanted = min(max(self.photons, rays // PASSES_PER_FILE), MOST_RAYS)
            source = Source(PathKind.RAY, min(rays, self.settings.photons or wanted), copies=copies)
            if needs_map:
                source = self._with_radius(source, np.vstack(self._seen), FIRST_NEIGHBOURS)
                last_radius = source.first_radius * math.sqrt(source.count / rays)
                source = replace(source, last_radius=last_radius)
            yield source

    @cached_property
    def _seen(self) -> tuple[FloatArray, FloatArray]:
        """Where some camera paths meet their first matte surface, and where their later ones."""
        pixels = np.random.RandomState(0).randint(
            self.view.pixels, size=PILOT_PATHS, dtype=np.int64
        )
        flight = Flight(
            PathKind.CAMERA, 0, self.view.pixels, range(PILOT_PATHS), self.settings.max_bounces
        )
        states = self.loaded.states(flight, PathIds(pixels, np.arange(PILOT_PATHS)))
        on_matte = np.isfinite(states.pdf_solid_angle)
        is_later = np.roll(states.have(Event.DIFFUSED), 1)
        return states.origin[on_matte & ~is_later], states.origin[on_matte & is_later]

    def _with_radius(self, source: Source, seen: FloatArray, neighbours: int) -> Source:
        """The radius that holds so many photons, going by a few that are sent out first."""
        pilot = replace(source, count=min(source.count, PILOT_PHOTONS))
        midway = Moment(self.world.motion.duration / 2, (0, 0)) if self.world.motion.moves else None
        flight = self._flight(pilot, 0, 0, Deck(source.copies, 0), 1.0, midway)
        photons = self.loaded.expose().shine(flight, np.arange(flight.count), int)
        area = area_per_photon(photons, seen) * flight.count / source.count
        neighbours = min(neighbours, 1 + len(photons) * source.count // flight.count // 4)
        least = least_radius(self.view, photons.position if len(photons) else seen, area > 0)
        return replace(source, first_radius=max(math.sqrt(neighbours * area / math.pi), least))
