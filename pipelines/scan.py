"""One scan, in the calling process."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from repolake.catalog.errors import UsageError
from repolake.catalog.home import existing_folder, folders, printable
from repolake.catalog.manifest import MANIFEST
from repolake.catalog.settings import Settings
from repolake.pipelines.dag import load_pipeline
from repolake.pipelines.executors.local import LocalPool
from repolake.pipelines.reports import OnProgress, ScanReport


def scan(
    root: Path,
    settings: Settings,
    *,
    pipeline: str = "default",
    executor: str | None = None,
    ray_address: str | None = None,
    rebuild: bool = False,
    paths: Sequence[str] | None = None,
    on_progress: OnProgress | None = None,
    ray_only_if_large: bool = False,
) -> ScanReport:
    """Bring the index of `root` up to date, or with `paths` just those files and folders."""
    root = existing_folder(root)
    if executor not in (None, "auto", "local", "ray"):
        raise UsageError(f"unknown executor {executor!r}; there are auto, local, ray")
    if executor == "local" and ray_address:
        raise UsageError("a Ray address cannot go with the local executor")
    chosen = executor or ("ray" if ray_address else settings.executor)
    settings = msgspec.structs.replace(settings, executor=chosen, ray_address=ray_address or settings.ray_address)
    on_ray = not ray_only_if_large and (chosen == "ray" or (chosen == "auto" and bool(settings.ray_address)))
    dag = load_pipeline(pipeline)
    hints = inside(root, paths)
    with contextlib.closing(LocalPool(dag, settings.workers)) as pool, contextlib.ExitStack() as lasting:
        # Workers load their libraries while this process loads its own, which is why those are imported below.
        if not on_ray:
            has_nothing_to_start_from = rebuild or not any(folders().indexes.glob(f"*/{MANIFEST}"))
            pool.start(2 if has_nothing_to_start_from else 1)
        from repolake.pipelines.update.indexer import Indexer, Request
        from repolake.pipelines.update.summary import summarize
        from repolake.pipelines.update.upkeep import tidy

        indexer = Indexer(root, dag, pool)
        update = indexer.update(Request(settings, hints, rebuild, on_ray, on_progress, lasting))
        tidy(indexer, update)
        report = summarize(indexer, update)
        if len(dag.code_map) == len(dag.stages):
            return report
        from repolake.pipelines.later.scan import scan_later_parts

        request = Request(settings, None, rebuild, on_ray or update.run.executor == "ray", on_progress)
        report = scan_later_parts(indexer, request, report)
        if report.stages != update.run.stages:
            whole = msgspec.structs.replace(update.run, executor=report.executor, ms=report.ms, stages=report.stages)
            indexer.record(whole)
        return report


def inside(root: Path, paths: Sequence[str] | None) -> list[str] | None:
    """A user's paths as the index spells them. No paths mean everything."""
    spelled = []
    for path in paths or ():
        relative = os.path.relpath(os.path.join(root, path), root)
        if relative.partition("/")[0] == "..":
            raise UsageError(f"{printable(path)} is outside the repository")
        spelled.append("" if relative == "." else relative)
    return spelled or None
