"""Watching without a server."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from repolake.catalog.home import existing_folder
from repolake.catalog.settings import LiveSettings, Settings
from repolake.pipelines.dag import load_pipeline
from repolake.pipelines.executors.local import LocalPool
from repolake.pipelines.freshness.line import elected
from repolake.pipelines.freshness.watcher import keep_current
from repolake.pipelines.later.follower import Follower
from repolake.pipelines.reports import ScanReport
from repolake.pipelines.update.indexer import Indexer, Request, Update
from repolake.pipelines.update.summary import summarize


def watch(root: Path, settings: Settings, on_scan: Callable[[ScanReport], None]) -> None:
    """Scan, then keep the index current until interrupted. While another process watches, this one stands by."""
    root = existing_folder(root)
    live_settings = LiveSettings(root, settings)
    pipeline = load_pipeline("code")
    follower = Follower(root, live_settings)
    with contextlib.closing(LocalPool(pipeline, settings.workers)) as pool, contextlib.closing(follower):
        indexer = Indexer(root, pipeline, pool)

        def report(update: Update) -> None:
            if update.run.changed or update.run.removed:
                on_scan(summarize(indexer, update))

        on_scan(summarize(indexer, indexer.update(Request(settings))))
        if follower.works_unasked:
            follower.revive()
        while True:
            with elected(indexer.reader.folder):
                keep_current(indexer, live_settings, report)
