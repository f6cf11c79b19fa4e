"""Events where the system watches a whole tree at once, as on macOS: through watchfiles."""

import os
import socket
import threading
from collections.abc import Mapping
from pathlib import Path

import watchfiles

from repolake.pipelines.child import is_readable
from repolake.pipelines.freshness.events import CannotWatchError, Event
from repolake.stages.walk.stamps import parent_of


class TreeEvents:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: Mapping[str, int] = {}
        self._lock = threading.Lock()
        self._events: list[Event] = []
        self._error: Exception | None = None
        self._armed, self._stop = threading.Event(), threading.Event()
        self._bell, self._ringer = socket.socketpair()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()
        self._armed.wait()

    def fileno(self) -> int:
        return self._bell.fileno()

    def read(self) -> list[Event]:
        if self._error:
            raise CannotWatchError(f"watching failed: {self._error}")
        with self._lock:
            if is_readable(self._bell, 0):
                self._bell.recv(64)
            events, self._events = self._events, []
        return events

    def follow(self, folders: Mapping[str, int]) -> set[str]:
        before, self._folders = self._folders, folders
        return folders.keys() - before.keys()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        self._bell.close()
        self._ringer.close()

    def _listen(self) -> None:
        try:
            # The first time-out is the only sign that the watch is in place.
            for changes in watchfiles.watch(
                self._root,
                watch_filter=None,
                step=5,
                debounce=5,
                rust_timeout=200,
                yield_on_timeout=True,
                stop_event=self._stop,
                ignore_permission_denied=True,
            ):
                self._armed.set()
                self._report([os.path.relpath(path, self._root) for _, path in changes])
        except Exception as error:
            self._error = error
            self._ringer.send(b"!")
            self._armed.set()

    def _report(self, paths: list[str]) -> None:
        events = [Event("" if path == "." else path, False) for path in paths if parent_of(path) in self._folders]
        with self._lock:
            if events and not self._events:
                self._ringer.send(b"!")
            self._events += events
