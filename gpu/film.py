"""From launches to pictures."""

from collections.abc import Iterator

import numpy as np
import pyopencl as cl

from ..methods import Exposure, Progress
from ..methods.film import Counts, Deposit, Terms
from ..scene.arrays import IntArray
from ..scene.flights import Flight, Layer, Photons, splat_layers
from ..scene.slots import PathKind
from ..scene.world import World
from . import layout
from .launcher import Launcher
from .layout import SPLAT_POINT, SPLAT_WORDS, Table, table
from .program import Outputs

SAMPLES_PER_TASK = 64  # The most that float32 ever sums. The host adds those sums in float64.


class DeviceExposure(Exposure):
    """Camera paths are summed in order on the host, and splats exactly on the device."""

    block, pace = SAMPLES_PER_TASK, 2**22

    def __init__(self, launcher: Launcher, world: World) -> None:
        super().__init__(world)
        self.launcher = launcher
        self.splat_layers: list[Layer] = []
        self.film = launcher.program.upload(np.zeros(0, np.uint32))

    def film_for(self, flight: Flight) -> cl.Buffer:
        """The buffer for splats, which is empty until a flight can make any."""
        may_splat = flight.kind in (PathKind.LIGHT, PathKind.RAY)
        if may_splat and not self.splat_layers:
            self.splat_layers = splat_layers(self.world)
            words = len(self.splat_layers) * self.view.pixels * SPLAT_WORDS
            self.film = self.launcher.program.upload(np.zeros(words, np.uint32))
        return self.film

    def look(self, flight: Flight, pixels: IntArray, progress: Progress) -> None:
        for tasks, (results, _, _) in self._fly(flight, pixels, progress):
            pixel = tasks["pixel"].astype(np.int64)
            values = {Layer.CAMERA: results["radiance"], Layer.PHOTON: results["extra"]}
            for layer in flight.camera_layers:
                self.collected.append(Terms(layer, pixel, values[layer].copy()))

    def shine(self, flight: Flight, numbers: IntArray, progress: Progress) -> Photons:
        stored = []
        for tasks, (results, spots, _) in self._fly(flight, numbers, progress):
            red, green, blue = results["radiance"][: len(spots)].T
            rows = np.flatnonzero(red + green + blue != 0)
            spot = spots.view(np.float32).reshape(-1, 9).take(rows, axis=0).astype(np.float64)
            power = np.array([red[rows], green[rows], blue[rows]], np.float64).T
            number, steps = tasks["pixel"][rows].astype(np.int64), results["steps"][rows]
            position, normal, arrival = np.hsplit(spot, 3)
            bounces = steps.astype(np.int64) - 1
            stored.append(Photons(number, position, normal, power, bounces, arrival))
        return Photons.concatenate(stored)

    def deposits(self) -> list[Deposit]:
        words = np.empty((len(self.splat_layers), self.view.pixels, SPLAT_WORDS), np.uint32)
        self.launcher.program.download(self.film, words)
        deposits = list(self.collected)
        for layer, pixels in zip(self.splat_layers, words, strict=True):
            lit = np.flatnonzero(pixels.any(axis=1))
            deposits.append(Counts(layer, lit, pixels[lit], 2.0**-SPLAT_POINT))
        return deposits

    def _fly(
        self, flight: Flight, pixels: IntArray, progress: Progress
    ) -> Iterator[tuple[Table, Outputs]]:
        """One task for each pixel and block of samples, block after block."""
        blocks = flight.samples[::SAMPLES_PER_TASK]

        def make_tasks(some: slice) -> Table:
            block, place = np.divmod(np.arange(some.start, some.stop), len(pixels))
            first = blocks.start + block * SAMPLES_PER_TASK
            samples = np.minimum(flight.samples.stop - first, SAMPLES_PER_TASK)
            return table(
                layout.TASK, len(place), pixel=pixels[place], first_sample=first, samples=samples
            )

        count, each = len(pixels) * len(blocks), min(len(flight.samples), SAMPLES_PER_TASK)
        for tasks, outputs in self.launcher.fly(
            flight, self.film_for(flight), count, each, make_tasks
        ):
            yield tasks, outputs
            progress(int(tasks["samples"].sum()))
