"""The size of the cache, and ways to shrink it. The durable store is never touched."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from repolake.catalog.compaction import Limits, compact, remove_leftovers
from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import folders, index_folder, printable, recorded_root
from repolake.catalog.locks import write_lock
from repolake.catalog.manifest import read_manifest
from repolake.catalog.snapshot import SnapshotReader

_THOROUGH = Limits(delta_bytes=0, content_parts=2)


class IndexStats(msgspec.Struct, frozen=True):
    root: str
    folder: str
    bytes: int  # with the files that it shares with a sibling
    generation: int | None
    age_s: float | None
    root_exists: bool


class CacheStats(msgspec.Struct, frozen=True):
    folder: str
    bytes: int
    indexes: list[IndexStats]


class Freed(msgspec.Struct, frozen=True):
    indexes: int
    bytes: int


def stats() -> CacheStats:
    return CacheStats(printable(folders().cache), _size(folders().cache), [_index_stats(each) for each in _indexes()])


def collect() -> Freed:
    """Remove the indexes of folders that are gone and what killed writers left, and compact the rest."""
    before = _size(folders().cache)
    with _reported():
        removed = remove_orphans()
        for folder in _indexes():
            with write_lock(folder):
                remove_leftovers(folder)
            compact(SnapshotReader(folder), _THOROUGH)
    return Freed(removed, max(0, before - _size(folders().cache)))


def clear(root: Path | None) -> Freed:
    """Remove one working tree's index, or all. Running servers keep answering, and build theirs again."""
    before = _size(folders().cache)
    chosen = [folder for folder in _indexes() if root is None or folder == index_folder(root)]
    with _reported():
        for folder in chosen:
            _remove(folder)
    return Freed(len(chosen), max(0, before - _size(folders().cache)))


def remove_orphans() -> int:
    orphans = [folder for folder in _indexes() if _is_orphan(folder)]
    for folder in orphans:
        _remove(folder)
    return len(orphans)


@contextlib.contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RepolakeError(f"cannot change the cache in {folders().cache}: {error.strerror or error}") from None


def _indexes() -> list[Path]:
    return sorted(folder for folder in folders().indexes.glob("*") if folder.is_dir())


def _remove(folder: Path) -> None:
    with write_lock(folder):
        # Moved first: a waiting writer may start afresh as soon as the lock's file is gone.
        doomed = folder.rename(folder.with_name(f"removed-{os.urandom(8).hex()}"))
        shutil.rmtree(doomed, ignore_errors=True)


def _is_orphan(folder: Path) -> bool:
    """A root that merely cannot be read, for want of a permission say, is not gone."""
    if (root := recorded_root(folder)) is None:
        return False
    try:
        os.stat(root)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return index_folder(root) != folder  # half removed, or its root has become a link


def _index_stats(folder: Path) -> IndexStats:
    manifest, root = read_manifest(folder), recorded_root(folder)
    return IndexStats(
        root=printable(root or ""),
        folder=printable(folder),
        bytes=_size(folder),
        generation=manifest.generation if manifest else None,
        age_s=round(time.time() - manifest.created_at, 1) if manifest else None,
        root_exists=root is not None and os.path.isdir(root),
    )


def _size(folder: Path) -> int:
    """A file with several links counts once."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())
