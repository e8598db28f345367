"""Ctrl-C ends a command soon, whatever it is doing."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
GRACE = 1.5  # For saving progress and clearing up [s].


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """Raises KeyboardInterrupt after Ctrl-C, whatever a library has made of that.

    Python heeds a signal only between calls, and a driver's compiler takes many seconds in one.
    But it tells a socket at once, and the thread that listens there ends the process in time.
    """
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (is_ours and threading.current_thread() is threading.main_thread()):
        yield
        return

    came = threading.Event()

    def interrupt(*_: object) -> None:
        if not came.is_set():  # A second one must not cut the clearing up short.
            came.set()
            raise KeyboardInterrupt

    listener, teller = socket.socketpair()
    teller.setblocking(False)
    threading.Thread(target=_watch, args=(listener,), daemon=True).start()
    with teller:
        earlier = signal.set_wakeup_fd(teller.fileno())
        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        except Exception:
            if not came.is_set():
                raise
        finally:
            signal.set_wakeup_fd(earlier)
            if not came.is_set():
                signal.signal(signal.SIGINT, signal.default_int_handler)
    if came.is_set():
        raise KeyboardInterrupt


def _watch(listener: socket.socket) -> None:
    with listener:
        while numbers := listener.recv(64):
            if signal.SIGINT in numbers:
                time.sleep(GRACE)
                os._exit(INTERRUPTED)
