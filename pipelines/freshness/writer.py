"""The child process that writes for a server, so that the server's threads and memory are left to its queries."""

import contextlib
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import index_folder
from repolake.catalog.settings import LiveSettings, Settings
from repolake.pipelines.child import Child, ChildDiedError, ChildRaisedError
from repolake.pipelines.freshness.line import elected
from repolake.pipelines.reports import ScanReport

if TYPE_CHECKING:
    from repolake.pipelines.update.indexer import Indexer

T = TypeVar("T")


class Writer:
    """The server's handle. The process starts on first use, and again if it has died."""

    def __init__(self, root: Path, settings: LiveSettings, *, watches: bool) -> None:
        self._root = root
        self._settings = settings
        self._watches = watches
        self._calls = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._closed = False

    def revive(self) -> None:
        """Returns at once."""
        if not (self._child and self._child.is_alive):
            self._submit(self._running)

    def scan(self, settings: Settings, hints: Collection[str] | None = None) -> Future[ScanReport]:
        return self._submit(self._scan, settings, hints)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._child:
                self._child.close()
        self._calls.shutdown()

    def _submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        with self._lock:
            self._refuse_if_closed()
            return self._calls.submit(function, *arguments)

    def _scan(self, settings: Settings, hints: Collection[str] | None) -> ScanReport:
        try:
            with contextlib.suppress(ChildDiedError):  # killed from outside, most likely
                return self._running().call(_scan, self._root, settings, hints)
            return self._running().call(_scan, self._root, settings, hints)
        except ChildDiedError:
            raise RepolakeError("the indexing process ended unexpectedly") from None
        except ChildRaisedError as error:
            raise RepolakeError(f"indexing failed: {error}") from None

    def _running(self) -> Child:
        with self._lock:
            self._refuse_if_closed()
            if self._child and self._child.is_alive:
                return self._child
            if self._child:
                self._child.close()
            child = self._child = Child(own_session=True)
        if self._watches:
            child.call(_stand_for_election, self._root, self._settings)
        return child

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise RepolakeError("the index was closed")


# The rest runs in the child. It loads Arrow only once it has work, as most servers' writers never do.

_creating = threading.Lock()


@cache
def _new_indexer(root: Path, workers: int) -> "Indexer":
    from repolake.pipelines.dag import load_pipeline
    from repolake.pipelines.executors.local import LocalPool

    pipeline = load_pipeline("default")
    pool = LocalPool(pipeline, workers)
    pool.start(1)
    from repolake.pipelines.update.indexer import Indexer

    return Indexer(root, pipeline, pool)


def _indexer(root: Path, settings: Settings) -> "Indexer":
    with _creating:
        return _new_indexer(root, settings.workers)


def _scan(root: Path, settings: Settings, hints: Collection[str] | None) -> ScanReport:
    indexer = _indexer(root, settings)
    from repolake.pipelines.update.indexer import Request
    from repolake.pipelines.update.summary import summarize
    from repolake.pipelines.update.upkeep import follow_up

    update = indexer.update(Request(settings, hints))
    follow_up(indexer, update)
    return summarize(indexer, update)


def _stand_for_election(root: Path, settings: LiveSettings) -> None:
    threading.Thread(target=_watch, args=(root, settings), daemon=True).start()


def _watch(root: Path, settings: LiveSettings) -> None:
    # Without a watcher every reader checks for changes itself, so there is nobody to tell of a failure.
    with contextlib.suppress(RepolakeError, OSError):
        while True:
            with elected(index_folder(root)):
                indexer = _indexer(root, settings.get())
                from repolake.pipelines.freshness.watcher import keep_current

                keep_current(indexer, settings, lambda _: None)
