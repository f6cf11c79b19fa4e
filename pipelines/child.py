"""A fresh Python process that runs the functions sent to it, and ends when its parent does.

Not `multiprocessing`: its spawn runs the user's script again unless that has a `__main__` guard, and forking is
unsafe beside threads. Nothing here polls, so an idle child costs no CPU.
"""

import contextlib
import gc
import importlib
import math
import os
import pickle
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from repolake.catalog.errors import RepolakeError

T = TypeVar("T")

_SLICE_S = 0.25
_QUIET_S = 1.0  # longer than the gaps within a scan
# numpy would start a thread for each core, and Arrow's own allocator holds on to a third more memory.
# glibc would hand each batch's buffers back to the kernel, and fault them in again for the next.
_LEAN = {
    "OPENBLAS_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
}


class ChildRaisedError(Exception):
    """The function raised something other than a RepolakeError. The child lives on."""


class ChildDiedError(Exception):
    def __init__(self, *, timed_out: bool = False, too_large: bool = False) -> None:
        self.timed_out = timed_out
        self.too_large = too_large


class Child:
    def __init__(self, preload: Sequence[str] = (), *, own_session: bool = False, home: str | None = None) -> None:
        """In a session of its own, a child is spared the terminal's Ctrl-Z, and takes its own children with it."""
        self._own_session = own_session
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(None)
        # -P keeps the current folder, which is the user's repository, off the import path.
        command = [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve()", str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(
                [*command, *preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=own_session,
                env=_LEAN | dict(os.environ) | ({"HOME": home} if home else {}),
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., T], *arguments: Any, timeout_s: float = math.inf, memory_mb: int = 0) -> T:
        """Not for use from two threads at once."""
        try:
            _send(self._socket, (function, arguments))
            self._wait(timeout_s, memory_mb)
            answer: tuple[T, Exception | None] = _receive(self._socket)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            self.close()
            raise ChildDiedError(timed_out=self._process.returncode == -signal.SIGPROF) from None
        value, error = answer
        if error:
            raise error
        return value

    def close(self) -> None:
        if self._own_session and not self._is_closed:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._socket.close()

    @property
    def _is_closed(self) -> bool:
        return self._process.returncode is not None

    def _wait(self, timeout_s: float, memory_mb: int) -> None:
        """Time is counted in slices, so that an hour under Ctrl-Z or a closed lid counts as one."""
        waited = 0.0
        while not is_readable(self._socket, _SLICE_S):
            waited += _SLICE_S
            too_large = bool(memory_mb) and self._resident_mb() > memory_mb
            if too_large or waited >= timeout_s:
                self.close()
                raise ChildDiedError(timed_out=not too_large, too_large=too_large)

    def _resident_mb(self) -> float:
        import psutil

        try:
            return float(psutil.Process(self._process.pid).memory_info().rss) / 2**20
        except psutil.Error:  # it has ended, which the socket is about to tell
            return 0


def is_readable(connection: socket.socket, within_s: float) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(within_s * 1000))


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    connection = socket.socket(fileno=int(sys.argv[1]))
    connection.set_inheritable(False)
    gc.disable()
    for module in sys.argv[2:]:
        with contextlib.suppress(Exception):  # the call that needs it will report why
            importlib.import_module(module)
    gc.freeze()
    # Stages make millions of objects and few cycles, so collection mostly waits for a quiet moment.
    gc.set_threshold(2_000_000, 100, 100)
    gc.enable()
    while True:
        if not is_readable(connection, _QUIET_S):
            gc.collect()
        _send(connection, _answer(*_receive(connection)))


def _answer(function: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except RepolakeError as error:
        return None, error
    except Exception as error:
        return None, ChildRaisedError(f"{type(error).__name__}: {error}".partition("\n")[0][:200])


def _end_with_parent() -> None:
    os.read(0, 1)  # only the parent holds the other end, and it never writes
    if os.getsid(0) == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _send(connection: socket.socket, message: object) -> None:
    with connection.makefile("wb") as stream:
        pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)


def _receive(connection: socket.socket) -> Any:
    with connection.makefile("rb") as stream:
        return pickle.load(stream)
