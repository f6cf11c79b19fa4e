"""Starting a new index from that of another worktree, clone or copy. The difference is then scanned as an edit.

A sibling is told by the files that it holds, not by git: that needs no history, and finds unpacked copies too.
"""

import contextlib
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.manifest import SEGMENTS, Recipe, read_manifest
from repolake.catalog.snapshot import Snapshot, SnapshotReader, open_snapshot

_MOST_TRIED = 32
_LEAST_LIKENESS = 0.5


def adopt_sibling(folder: Path, recipe: Recipe, listing: pa.Table) -> Snapshot | None:
    """Link the likest index's segments into `folder`. The snapshot given is not published."""
    ours = _sizes(listing.filter(pc.equal(listing["kind"], "file")))
    best, best_likeness = None, _LEAST_LIKENESS
    for other in _candidates(folder, recipe):
        if snapshot := SnapshotReader(other).latest():
            theirs = _sizes(snapshot.files.all(["path", "size"]))
            likeness = len(ours & theirs) / max(len(ours), len(theirs), 1)
            if likeness > best_likeness:
                best, best_likeness = snapshot, likeness
    if best is None or not best.manifest.recipe.runs_like(recipe):
        return None
    try:
        for stored in best.manifest.stored_files():
            with contextlib.suppress(FileExistsError):
                os.link(best.folder / SEGMENTS / stored.name, folder / SEGMENTS / stored.name)
    except OSError:  # it has moved on meanwhile, or this file system has no hard links
        return None
    return open_snapshot(folder, best.manifest)


def _candidates(folder: Path, recipe: Recipe) -> list[Path]:
    manifests = {other: read_manifest(other) for other in folder.parent.iterdir() if other != folder}
    times = {other: found.created_at for other, found in manifests.items() if found and found.recipe.runs_like(recipe)}
    return sorted(times, key=times.__getitem__, reverse=True)[:_MOST_TRIED]


def _sizes(files: pa.Table) -> set[tuple[str, int]]:
    return set(zip(files["path"].to_pylist(), files["size"].to_pylist(), strict=True))
