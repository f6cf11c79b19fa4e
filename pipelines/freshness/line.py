"""The socket over which any reader asks the watcher whether the index is current.

The watcher reads its pending events before it answers, so a yes covers every write that came before the question.
No answer is never taken for a yes: the reader then looks for changes itself.
"""

import contextlib
import enum
import os
import socket
from collections.abc import Callable, Iterator
from pathlib import Path

from repolake.catalog.locks import hold
from repolake.pipelines.child import is_readable

ASK = b"?"
CURRENT = b"="
WORKING = b"~"  # followed by CURRENT or FAILED
FAILED = b"!"

PROBLEM = "watcher.problem"  # why the last watcher gave up

_SOCKET = "watcher"
_LONGEST_ADDRESS = 100
_ANSWER_WITHIN_S = 0.25
_WAIT_SLICE_S = 0.02


class Verdict(enum.Enum):
    CURRENT = enum.auto()
    WORKING = enum.auto()
    UNKNOWN = enum.auto()


def elected(folder: Path) -> contextlib.AbstractContextManager[object]:
    """Sleeps until no other process is the watcher. The kernel wakes one candidate when that one ends or dies."""
    return hold(folder / "watch.lock", wait=True)


def listen(folder: Path) -> socket.socket:
    """For the elected watcher alone."""
    (folder / _SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with _address(folder) as address:
        listener.bind(address)
    listener.listen(128)
    return listener


def listener_id(folder: Path) -> tuple[int, int] | None:
    """Changes when the socket is removed or replaced, as by clearing the cache."""
    try:
        status = os.stat(f"{folder}/{_SOCKET}")
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def connect(folder: Path) -> socket.socket | None:
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(False)
    try:
        with _address(folder) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        return None
    return connection


def describe_watcher(folder: Path) -> str:
    if connection := connect(folder):
        connection.close()
        return "watching"
    try:
        return f"none ({(folder / PROBLEM).read_text()}); each query checks for changes"
    except OSError:
        return "none"


class Line:
    """A reader's end. For one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._socket: socket.socket | None = None
        self._last: bytes = CURRENT  # the latest byte sent or received

    def ask(self, worth_waiting: Callable[[], bool]) -> Verdict:
        self._socket = self._socket or connect(self._folder)
        if self._socket is None:
            return Verdict.UNKNOWN
        try:
            # The answer to an earlier question says nothing of later writes. One that never came is not waited
            # for again: the watcher is probably suspended.
            if self._last != CURRENT and (earlier := self._hear(self._socket, 0, worth_waiting)) != Verdict.CURRENT:
                return earlier
            self._socket.send(ASK)
            self._last = ASK
            return self._hear(self._socket, _ANSWER_WITHIN_S, worth_waiting)
        except OSError:
            self.close()
            return Verdict.UNKNOWN

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._last = None, CURRENT

    def _hear(self, connection: socket.socket, first_within_s: float, worth_waiting: Callable[[], bool]) -> Verdict:
        if self._last == ASK:
            if not is_readable(connection, first_within_s):
                return Verdict.UNKNOWN
            self._last = connection.recv(1)
        while self._last == WORKING:
            if is_readable(connection, 0):
                self._last = connection.recv(1)
            elif not worth_waiting():
                return Verdict.WORKING
            else:
                is_readable(connection, _WAIT_SLICE_S)
        if self._last == CURRENT:
            return Verdict.CURRENT
        self.close()
        return Verdict.UNKNOWN


@contextlib.contextmanager
def _address(folder: Path) -> Iterator[str]:
    """A socket's address is short. Linux offers a way round; elsewhere a deep folder means no watcher."""
    if len(os.fsencode(folder / _SOCKET)) <= _LONGEST_ADDRESS:
        yield str(folder / _SOCKET)
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{descriptor}/{_SOCKET}"
    finally:
        os.close(descriptor)
