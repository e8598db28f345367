"""Worker processes that do one job at a time, and can be ended at any moment.

Each has a process group of its own, so Ctrl-C reaches only its parent. It ends, with all that it
started, when the pipe from that parent closes, and so also when the parent is killed.
"""

import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from queue import SimpleQueue
from typing import IO, Any, Literal, Self, TypeVar
from uuid import uuid4

import numpy as np

MOST_WORKERS = 4  # That share a device. Each has a context on it, and can keep several cores busy.
AHEAD = 3  # Jobs handed out for each worker, so that none waits for a slow one before its own.
REUSED_BYTES = 31 * 2**20  # Just below the most that glibc heeds.
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

Result = TypeVar("Result")

_idle: deque["Process"] = deque()
_is_worker = False


class Crashed(Exception):
    """A process ended in the middle of a job."""


class Parcel:
    """Something large that many jobs need. A process gets it once, and keeps it while they last."""

    def __init__(self, value: object, earlier: Sequence[object] = ()) -> None:
        """`earlier` are the values of the parcels before it in a call, which it may refer to."""
        places, stream = {id(one): place for place, one in enumerate(earlier)}, io.BytesIO()

        class Packer(pickle.Pickler):
            def persistent_id(self, one: object) -> int | None:
                return places.get(id(one))

        Packer(stream, pickle.HIGHEST_PROTOCOL).dump(value)
        self.key, self.data = uuid4().hex, stream.getvalue()


class Process:
    def __init__(self) -> None:
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-c", START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            env=environment(),
        )
        self.held: list[str] = []  # The keys of its parcels.
        self.replies: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def call(
        self,
        job: Callable[..., Result],
        parcels: Sequence[Parcel] = (),
        time_limit: float | None = None,
    ) -> Result:
        """The job's result on the parcels' values. Raises `queue.Empty` past the time limit."""
        assert self.popen.stdin
        sent = [(one.key, None if one.key in self.held else one.data) for one in parcels]
        message, self.held = (pickle.dumps(job, pickle.HIGHEST_PROTOCOL), sent), []
        with suppress(OSError, ValueError):  # It has ended, as its reply will say.
            _send(self.popen.stdin, message)
        if (reply := self.replies.get(timeout=time_limit)) is None:
            self.replies.put(None)
            self.end()
            raise Crashed("a worker process crashed")
        result: Result = value_of(pickle.loads(reply))
        self.held = [one.key for one in parcels]
        return result

    @property
    def is_alive(self) -> bool:
        return self.popen.poll() is None

    def end(self) -> None:
        if self.is_alive:
            _kill(self.popen.pid)
        self.popen.wait()

    def _listen(self) -> None:
        with suppress(OSError), self.popen:
            _receive(self.popen.stdout, self.replies.put)
            self.replies.put(None)


class Team:
    """The processes that one piece of work borrows: as many as threads call on it at once."""

    def __init__(self) -> None:
        self.lock, self.is_dismissed = threading.Lock(), False
        self.busy: set[Process] = set()
        self.free: list[Process] = []

    def call(self, job: Callable[..., Result], parcels: Sequence[Parcel] = ()) -> Result:
        with self.lock:
            if self.is_dismissed:
                raise Crashed("the work was called off")
            process = self.free.pop() if self.free else _borrow()
            self.busy.add(process)
        try:
            return process.call(job, parcels)
        finally:
            with self.lock:
                self.busy.discard(process)
                self.free += [process] * process.is_alive

    def dismiss(self, kept: Literal["all", "processes", "nothing"] = "all") -> None:
        """Jobs that still run are ended. The other processes may wait for the next team."""
        with self.lock:
            self.is_dismissed, busy, free = True, list(self.busy), list(self.free)
        for process in busy + free * (kept == "nothing"):
            process.end()
        for process in free:
            with suppress(Crashed):
                if kept != "all":
                    process.call(int)  # It drops the parcels that a call does not name.
                _idle.append(process)


class Pool(ABC):
    """Somewhere to run jobs. Each is called with the values that they all share."""

    slots: int  # How many run at once.

    @abstractmethod
    def submit(self, job: Callable[..., Any]) -> Future[Any]: ...

    @abstractmethod
    def close(self) -> None: ...

    def result(self, future: Future[Any]) -> Any:
        while not wait([future], 0.5).done:  # On Windows, Ctrl-C ends no wait.
            pass
        return future.result()

    def run(self, jobs: Iterable[Callable[..., Result]]) -> Iterator[Result]:
        """The results in order. Jobs that are made as they are needed are read a little ahead."""
        pending = deque(map(self.submit, jobs) if isinstance(jobs, Sequence) else ())
        left = iter(() if pending else jobs)
        while True:
            room = max(AHEAD * self.slots - len(pending), 0)
            pending.extend(map(self.submit, islice(left, room)))
            if not pending:
                return
            yield self.result(pending.popleft())

    def ask(self, job: Callable[..., Result]) -> Result:
        """The result of a job that gives the same wherever it runs."""
        return next(self.run([job]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalPool(Pool):
    def __init__(self, slots: int, *parcels: Parcel) -> None:
        self.slots, self.parcels = slots, parcels
        self.team, self.waiters = Team(), ThreadPoolExecutor(slots)

    def submit(self, job: Callable[..., Any]) -> Future[Any]:
        return self.waiters.submit(self.team.call, job, self.parcels)

    def close(self) -> None:
        self.team.dismiss()
        self.waiters.shutdown(cancel_futures=True)


def environment() -> dict[str, str]:
    """A worker's. The threads of its BLAS would spin on the others' cores."""
    return {"OPENBLAS_NUM_THREADS": "1", **os.environ}


def is_worker() -> bool:
    return _is_worker


def spare_cores() -> int:
    """Those that this process may fill. A worker has others beside it."""
    from joblib import cpu_count

    return max(int(cpu_count()) // (MOST_WORKERS if _is_worker else 1), 1)


def outcome_of(job: Callable[[], object]) -> tuple[Any, BaseException | None]:
    """Its result or its error, in a form that another process can raise."""
    try:
        return job(), None
    except (Exception, SystemExit) as error:
        where = f"In a worker process:\n{traceback.format_exc()}"
        try:
            copy = pickle.loads(pickle.dumps(error))
        except Exception:  # An error's class may need other arguments than it keeps.
            copy = RuntimeError(repr(error))
        copy.add_note(where)
        return None, copy


def value_of(outcome: tuple[Any, BaseException | None]) -> Any:
    result, error = outcome
    if error:
        raise error
    return result


def serve() -> None:
    """A worker's life. What its jobs print goes to stderr, and they read nothing."""
    global _is_worker
    from tqdm import tqdm

    _is_worker = True
    tqdm.set_lock(threading.RLock())  # Its own is between processes, and would leak with this one.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # glibc reuses blocks up to the largest yet freed. Larger ones get new pages every time.
    np.empty(REUSED_BYTES, np.uint8)
    inbox: SimpleQueue[Any] = SimpleQueue()
    held: dict[str, Any] = {}

    def listen() -> None:
        _receive(requests, inbox.put)
        _kill(os.getpid())

    def answer() -> object:
        job, parcels = inbox.get()
        _unpack(parcels, held)
        return pickle.loads(job)(*(held[key] for key, _ in parcels))

    threading.Thread(target=listen, daemon=True).start()
    with suppress(OSError):
        while True:
            reply = pickle.dumps(outcome_of(answer), pickle.HIGHEST_PROTOCOL)
            sys.stdout.flush()
            _send(replies, reply)
    _kill(os.getpid())


def _unpack(parcels: list[tuple[str, bytes | None]], held: dict[str, Any]) -> None:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return held[parcels[place][0]]

    for key in held.keys() - dict(parcels).keys():
        del held[key]
    for key, data in parcels:
        if data is not None:
            held[key] = Unpacker(io.BytesIO(data)).load()


def _borrow() -> Process:
    with suppress(IndexError):
        while True:
            if (process := _idle.pop()).is_alive:
                return process
    return Process()


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _receive(stream: Any, take: Callable[[Any], object]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            take(pickle.load(stream))


def _kill(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)
