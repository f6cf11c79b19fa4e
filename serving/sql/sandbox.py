"""Runs an agent's SQL in a process that can be killed.

DuckDB's own limits are not enough: `repeat('x', 500000000)` takes a gigabyte whatever `memory_limit` says, and
cannot be interrupted.
"""

import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from repolake.catalog.errors import RepolakeError
from repolake.catalog.settings import Settings
from repolake.catalog.snapshot import Snapshot

if TYPE_CHECKING:
    from repolake.serving.sql.select import Selection

_MIB = 1 << 20
_LOOK_EVERY_S = 0.02
_START_WITHIN_S = 60
_MOST_WORKERS = 2


@dataclass(frozen=True)
class Request:
    folder: Path
    query: str
    limit: int
    offset: int
    memory_mb: int
    count_for_s: float


class _Worker:
    """It ends by itself when this process does, because its standard input then closes."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        # -P keeps the current folder, which is the user's repository, off the import path.
        command = [sys.executable, "-P", "-m", "repolake.serving.sql.worker", str(theirs.fileno())]
        with theirs:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        self._channel = Connection(ours.detach())

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, request: Request, timeout_s: float, mapped_bytes: int) -> "Selection | RepolakeError":
        """The worker's reply. Anything that this raises leaves the worker unfit for more."""
        self._channel.send(request)
        # The worker says when it has the views ready: starting it is not charged to the query.
        if not self._channel.poll(_START_WITHIN_S):
            raise RepolakeError("the SQL process did not start")
        self._channel.recv()
        process = psutil.Process(self._process.pid)
        most_bytes = process.memory_info().rss + mapped_bytes + request.memory_mb * _MIB
        deadline = time.monotonic() + timeout_s
        while not self._channel.poll(_LOOK_EVERY_S):
            if time.monotonic() > deadline:
                raise RepolakeError(f"the query passed the time limit of {timeout_s:g} s (sql_timeout_s)")
            if process.memory_info().rss > most_bytes:
                raise RepolakeError(f"the query passed the memory limit of {request.memory_mb} MB (sql_memory_mb)")
        reply: Selection | RepolakeError = self._channel.recv()
        return reply

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._channel.close()


_idle: list[_Worker] = []
_turns = threading.Semaphore(_MOST_WORKERS)


def select_limited(snapshot: Snapshot, settings: Settings, query: str, limit: int, offset: int) -> "Selection":
    count_for_s = min(0.5, settings.sql_timeout_s / 4)
    rows = min(limit, settings.sql_max_rows)
    request = Request(snapshot.folder, query, rows, offset, settings.sql_memory_mb, count_for_s)
    # Pages of the index count as resident memory once a query touches them.
    tables = snapshot.manifest.tables
    mapped_bytes = sum(file.size for name in tables if name != "texts" for file in tables[name])
    with _turns:
        worker = _a_worker()
        try:
            reply = worker.run(request, settings.sql_timeout_s, mapped_bytes)
        except (EOFError, OSError, psutil.Error):
            worker.kill()
            raise RepolakeError("the query crashed the SQL process") from None
        except BaseException:
            worker.kill()
            raise
        _idle.append(worker)
    if isinstance(reply, RepolakeError):
        raise reply
    return reply


def _a_worker() -> _Worker:
    try:
        worker = _idle.pop()
    except IndexError:
        return _Worker()
    if worker.is_alive:
        return worker
    worker.kill()
    return _a_worker()
