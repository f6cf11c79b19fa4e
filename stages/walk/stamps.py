"""A number that changes whenever a file or folder does. Comparing these is the whole check for changes.

A folder's stamp changes when it gains or loses an entry, so the check needs neither git nor a listing.
"""

import os
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import printable

Known = Mapping[str, tuple[str, int]]  # path -> kind and stamp

FOLDER_KINDS = ("folder", "closed")

ABSENT = 0
UNSETTLED = 1  # equals no stamp, so the path is looked at again

_SECOND_NS = 1_000_000_000
_TICK_NS = 10_000_000  # the longest step of a kernel's file clock


def stamp_of(status: os.stat_result) -> int:
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def stamp_at(path: str, folder: int | None = None) -> int:
    try:
        return stamp_of(os.lstat(path, dir_fd=folder))
    except OSError:
        return ABSENT


def settled_stamp(status: os.stat_result) -> int:
    """The stamp to store for something that is about to be read.

    A second write within one tick of the file clock would leave the stamp as it is, so the tick is waited out.
    Where the clock counts whole seconds that would take too long.
    """
    age = time.time_ns() - status.st_ctime_ns
    if status.st_ctime_ns % _SECOND_NS == 0 and abs(age) < 2 * _SECOND_NS:
        return UNSETTLED
    if 0 <= age < _TICK_NS:
        time.sleep((_TICK_NS - age) / _SECOND_NS)
    return stamp_of(status)


def stored_stamps(rows: Any) -> Iterator[tuple[str, tuple[str, int]]]:
    """The entries of a table or batch of STAMPS."""
    paths, kinds, stamps = (rows[name].to_pylist() for name in ("path", "kind", "stamp"))
    return zip(paths, zip(kinds, stamps, strict=True), strict=True)


def changed_paths(root: Path, entries: Iterable[tuple[str, tuple[str, int]]]) -> Generator[str]:
    """The paths whose stamp is no longer the given one."""
    try:
        folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise RepolakeError(f"cannot read {printable(root)}: {error.strerror}") from None
    try:
        for path, (kind, stamp) in entries:
            if kind != "unread" and stamp_at(path or ".", folder) != stamp:
                yield path
    finally:
        os.close(folder)


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]
