"""How any process learns that a large scan is under way, and how far it has got.

The scan holds a lock on the file that it reports in, so a killed one leaves no false report behind.
"""

import contextlib
import os
import threading
from pathlib import Path

import msgspec

from repolake.catalog.locks import hold, read_if_held
from repolake.pipelines.reports import Progress

_FILE = "activity"
_RECORD_BYTES = 256
_STARTING = Progress("walk", 0, 0)


def large_scan(folder: Path) -> Progress | None:
    record = read_if_held(folder / _FILE)
    if record is None:
        return None
    try:
        return msgspec.json.decode(record, type=Progress)
    except msgspec.DecodeError:  # caught in mid-write
        return _STARTING


class Activity:
    """The scan's side. It is silent until `announce`, so readers wait for a small scan instead of being warned."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / _FILE
        self._lock = threading.Lock()
        self._held = contextlib.ExitStack()
        self._descriptor: int | None = None
        self._progress = _STARTING
        self.announced = False
        self._ended = False

    def announce(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if not self.announced and not self._ended:
                self.announced = True
                self._descriptor = self._held.enter_context(hold(self._file, wait=True))
        self.report(self._progress)

    def report(self, progress: Progress) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._progress = progress
            if self._descriptor is not None:
                os.pwrite(self._descriptor, msgspec.json.encode(progress).ljust(_RECORD_BYTES), 0)

    def end(self) -> None:
        with self._lock:
            self._ended, self._descriptor = True, None
            self._held.close()
