"""A pool whose processes are on the workers of a Dask cluster.

A worker's thread only passes a job on to a process of its own, as the local pool's threads do. So
no job can crash or hang a worker, and a job that is no longer wanted can be ended.
"""

import asyncio
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from ..gpu import DeviceError
from ..methods.processes import Crashed, Parcel, Pool, Team, outcome_of, value_of
from .digests import source_digest
from .luggage import Bundle, Lodging, pack, receive

CONNECTING = 5.0  # The longest wait for a scheduler to take the connection [s],
ANSWERING = 30.0  # for it to answer a question,
STAFFING = 10.0  # and for a cluster without workers to get one.
RETRIES = 3  # Of a job whose process was killed.
SAME_VERSION = "install the same twinlens on the scheduler and on every worker, and restart them"

Identify = Callable[..., str]


class Cluster(Pool):
    def __init__(self, address: str, shared: Sequence[object], identify: Identify) -> None:
        """Connect, and send each worker, now or as it joins, the values that the jobs share.

        `identify` takes those too, and says what does the work. All workers must say the same.
        """
        _refuse_malformed(address)
        self.address, self.first = address, dict[str, str]()  # By identity, a worker that has it.
        host = _Host(source_digest(), pack((identify, shared)))
        with ExitStack() as stack:
            stack.enter_context(_hushed())
            try:
                self.client = Client(address, timeout=CONNECTING, set_as_default=False)  # type: ignore[no-untyped-call]
            except Exception as error:  # Dask has no error type of its own.
                cause = error.__cause__ or error
                raise DeviceError(f"no Dask scheduler answers at {address}: {cause}") from None
            stack.callback(self._disconnect)
            self.name = f"twinlens-{self.client.id}"
            self._count_slots()
            with self._blamed():
                self.client.register_plugin(_Janitor(self.client.id, self.name), self.name)
                self._install(host)
            self.executor = self.client.get_executor(pure=False, retries=RETRIES)  # type: ignore[no-untyped-call]
            self.cleanup = stack.pop_all()

    def submit(self, job: Callable[..., Any], **placing: Any) -> Future[Any]:
        errand = _Errand(self.name, pack(job))
        with self._blamed():
            future: Future[Any] = self.executor.submit(errand.run, **placing)
        return future

    def ask(self, job: Callable[..., Any]) -> Any:
        futures = [
            self.submit(job, workers=[worker], allow_other_workers=True) for worker in self.workers
        ]
        return [self.result(future) for future in futures][-1]

    def result(self, future: Future[Any]) -> Any:
        while True:
            if time.monotonic() > self.counted + 1:
                self._count_slots()
            if wait([future], 0.5).done:
                break
        with self._blamed():
            worker, reply = future.result()
            identity, outcome = receive(reply)
        if identity is None and isinstance(outcome[1], DeviceError):
            raise DeviceError(f"the worker at {worker}: {outcome[1]}")
        result = value_of(outcome)
        self.first.setdefault(identity, worker)
        if len(self.first) > 1:
            both = " and ".join(f"{one} has {what}" for what, one in self.first.items())
            raise DeviceError(f"the workers' devices must be alike, but {both}")
        return result

    def close(self) -> None:
        self.cleanup.close()

    def _install(self, host: "_Host") -> None:
        try:
            self.client.register_plugin(host, self.name)
        except OSError:  # A worker went as it was sent.
            self._count_slots()
            self.client.register_plugin(host, self.name)

    def _count_slots(self) -> None:
        """This also finds out that the scheduler, or the last worker, has gone."""
        deadline = time.monotonic() + STAFFING
        while not (threads := self._threads()):
            if time.monotonic() > deadline:
                remedy = f"start one with `dask worker {self.address}`"
                raise DeviceError(f"the scheduler at {self.address} has no workers; {remedy}")
            time.sleep(0.2)
        self.workers, self.slots = list(threads), sum(threads.values())
        self.counted = time.monotonic()

    def _threads(self) -> dict[str, int]:
        try:
            return dict(self.client.nthreads(callback_timeout=ANSWERING))  # type: ignore[no-untyped-call]
        except Exception:
            raise DeviceError(f"the scheduler at {self.address} stopped answering") from None

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (Crashed, KilledWorker):
            raise Crashed("a job crashed each worker process that it was given to") from None
        except Exception as error:
            self._threads()
            cause = f"{type(error).__name__}: {error}"
            raise DeviceError(f"{self.address} failed ({cause}); {SAME_VERSION}") from None

    def _disconnect(self) -> None:
        with suppress(Exception):
            self.client.close(timeout=1)  # type: ignore[no-untyped-call]


class _Janitor(SchedulerPlugin):
    """Clears the workers of a client's work once it has left, even if it was killed."""

    def __init__(self, client: str, name: str) -> None:
        self.client, self.name = client, name

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


class _Host(WorkerPlugin):
    """One client's work on one worker."""

    def __init__(self, source: str, shared: Bundle) -> None:
        self.source, self.shared = source, shared

    def setup(self, worker: Any) -> None:
        self.team, self.folder = Team(), tempfile.mkdtemp(dir=worker.local_directory)
        self.parcel = Parcel(_Visit(self.source, self.shared, self.folder))
        self.had_files = bool(self.shared.files)
        del self.shared

    async def teardown(self, worker: Any) -> None:
        """A process would remember the modules that a user's case has imported."""
        await asyncio.to_thread(self.team.dismiss, "nothing" if self.had_files else "processes")
        shutil.rmtree(self.folder, ignore_errors=True)


class _Errand:
    """One job on its way to a worker."""

    def __init__(self, host: str, job: Bundle) -> None:
        self.host, self.job = host, job

    def run(self) -> tuple[str, bytes]:
        worker = get_worker()
        host = worker.plugins[self.host]
        assert isinstance(host, _Host)
        host.had_files |= bool(self.job.files)
        return worker.address, host.team.call(partial(_Visit.attend, job=self.job), [host.parcel])


class _Visit:
    """One client's work in one process."""

    def __init__(self, source: str, shared: Bundle, folder: str) -> None:
        self.source, self.shared, self.folder = source, shared, folder

    @cached_property
    def lodging(self) -> Lodging:
        return Lodging(Path(self.folder, str(os.getpid())).resolve())

    @cached_property
    def settled(self) -> tuple[str, Sequence[object]]:
        if self.source != source_digest():
            raise DeviceError(f"its twinlens has other source than this one; {SAME_VERSION}")
        os.chdir(self.folder)  # A case's name must not be taken for one of the worker's folders.
        identify, shared = self.lodging.unpack(self.shared)
        return identify(*shared), shared

    def attend(self, job: Bundle) -> bytes:
        identity, error = outcome_of(lambda: self.settled[0])
        if error:
            return self.lodging.send_home((None, (None, error)))
        outcome = outcome_of(lambda: self.lodging.unpack(job)(*self.settled[1]))
        return self.lodging.send_home((identity, outcome))


def _refuse_malformed(address: str) -> None:
    """Dask would guess the host of an address without one."""
    with suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.hostname and parts.port and not parts.path and address.split() == [address]:
            return
    raise DeviceError(f'"{address}" is no scheduler\'s address; give one like tcp://HOST:8786')


@contextmanager
def _hushed() -> Iterator[None]:
    """Dask logs a traceback for each of the failures that are reported here in one line."""
    loggers = [logging.getLogger(name) for name in ("distributed", "tornado.application")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
