"""Running jobs: in this process, in this machine's worker processes, or on a cluster's."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol, TypeVar

from ..gpu import DeviceError
from ..gpu.devices import choose_device
from ..methods.processes import MOST_WORKERS, Crashed, LocalPool, Parcel, environment, spare_cores
from .hardware import Hardware

FEWEST_JOBS = 4  # Fewer do not pay for starting processes.

Result = TypeVar("Result")


class Workers(Protocol):
    slots: int  # How many jobs run at once.

    def run(self, jobs: Iterable[Callable[..., Result]]) -> Iterator[Result]:
        """The results in order."""

    def ask(self, job: Callable[..., Result]) -> Result:
        """The result of one job. All of a cluster's workers run it, which shows they are alike."""


def run_jobs(
    jobs: Sequence[Callable[..., Result]],
    hardware: Hardware,
    *shared: object,
    fewest: int = FEWEST_JOBS,
) -> Iterator[Result]:
    """The results in order. Each job is called with the shared values, and then its hardware."""
    if jobs:
        with hire(hardware, *shared, most=len(jobs) if len(jobs) >= fewest else 1) as workers:
            yield from workers.run(jobs)


def run_job(job: Callable[[Hardware], Result], hardware: Hardware) -> Result:
    """One job, where the work is done."""
    with hire(hardware) as workers:
        return workers.ask(job)


@contextmanager
def hire(
    hardware: Hardware, *shared: object, most: int = 1, identify: Callable[..., str] | None = None
) -> Iterator[Workers]:
    """The hardware's cluster, or else so many processes here, of which one is this one.

    Args:
        hardware: Jobs get it last, with their share of its cores.
        shared: Jobs get these first. Each worker is sent them once.
        most: Processes of this machine. One job's launches fill the cores while another's Python
            runs.
        identify: Is called as a job is, and names what all of a cluster's workers must have in
            common. By default that is their device.
    """
    try:
        if (address := hardware.scheduler) is not None:
            if not find_spec("distributed"):
                raise DeviceError("--scheduler needs Dask: pip install distributed")
            from .cluster import Cluster

            threads = hardware.threads or (1 if hardware.tracer == "reference" else None)
            own = replace(hardware, scheduler=None, threads=threads)
            with Cluster(address, (*shared, own), identify or _device_of) as cluster:
                yield cluster
        elif most > 1 and (cores := hardware.threads or spare_cores()) > 1:
            count = min(cores, most, MOST_WORKERS)
            if hardware.threads or hardware.tracer == "reference":
                hardware = replace(hardware, threads=cores // count)
            with _Neighbours(count, *map(Parcel, (*shared, hardware))) as pool:
                yield pool
        else:
            yield _Alone((*shared, hardware))
    except Crashed as error:
        raise DeviceError(f"{error}; --threads 1 on one machine shows where") from None


def refuse_cluster(hardware: Hardware, what: str) -> None:
    if hardware.scheduler is not None:
        raise DeviceError(f"{what} runs on this machine only; drop --scheduler")


class _Alone:
    slots = 1

    def __init__(self, shared: Sequence[object]) -> None:
        self.shared = shared

    def run(self, jobs: Iterable[Callable[..., Result]]) -> Iterator[Result]:
        return (job(*self.shared) for job in jobs)

    def ask(self, job: Callable[..., Result]) -> Result:
        return job(*self.shared)


class _Neighbours(LocalPool):
    def submit(self, job: Callable[..., Result]) -> Future[Result]:
        return super().submit(partial(_run_in, Path.cwd(), environment(), list(sys.path), job))


def _run_in(
    folder: Path,
    variables: dict[str, str],
    path: list[str],
    job: Callable[..., Result],
    *shared: object,
) -> Result:
    """A worker outlives one call, so its caller's surroundings may have changed since."""
    os.chdir(folder)
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
    sys.path[:] = path
    return job(*shared)


def _device_of(*shared: object) -> str:
    hardware = shared[-1]
    assert isinstance(hardware, Hardware)
    if hardware.tracer == "reference":
        return "the reference"
    device = choose_device(hardware.device)
    return f"{device.name} ({device.driver}, {hardware.lanes or device.lanes} lanes)"
