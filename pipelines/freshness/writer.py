"""The child process that writes the code map for a server."""

import contextlib
import threading
from collections.abc import Collection
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import index_folder
from repolake.catalog.settings import LiveSettings, Settings
from repolake.pipelines.freshness.line import elected
from repolake.pipelines.reports import ScanReport
from repolake.pipelines.resident import Resident

if TYPE_CHECKING:
    from repolake.pipelines.update.indexer import Indexer


class Writer(Resident):
    """The server's handle."""

    def __init__(self, root: Path, settings: LiveSettings, *, watches: bool) -> None:
        super().__init__(partial(_stand_for_election, root, settings) if watches else None)
        self._root = root

    def scan(self, settings: Settings, hints: Collection[str] | None = None) -> Future[ScanReport]:
        return self.call(_scan, self._root, settings, hints)


# The rest runs in the child. It loads Arrow only once it has work, as most servers' writers never do.

_creating = threading.Lock()


@cache
def _new_indexer(root: Path, workers: int) -> "Indexer":
    from repolake.pipelines.dag import load_pipeline
    from repolake.pipelines.executors.local import LocalPool

    pipeline = load_pipeline("code")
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
