"""What a watcher needs from the operating system."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

import psutil

from repolake.catalog.errors import RepolakeError

# Watching succeeds on these, and then misses what other machines, or the host of this one, write.
_REMOTE = re.compile(
    r"nfs|cifs|smb|afp|afs|webdav|ceph|lustre|gpfs|beegfs|9p|v9fs|drvfs|vboxsf|prl_fs|virtiofs|fakeowner"
    r"|fuse[.](?!fuse-overlayfs)|macfuse|osxfuse"
)


class CannotWatchError(RepolakeError):
    pass


class Event(NamedTuple):
    path: str  # empty when events were lost, so that anything may have changed
    in_place: bool  # no entry came or went


class Events(Protocol):
    def fileno(self) -> int:
        """Readable when there are events."""

    def read(self) -> list[Event]:
        """Without blocking."""

    def follow(self, folders: Mapping[str, int]) -> set[str]:
        """Report on the entries of just these folders, given with their stamps. Gives those not followed before."""

    def close(self) -> None: ...


def open_events(root: Path) -> Events:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if root.is_relative_to(mount.mountpoint)]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
    if _REMOTE.match(kind):
        raise CannotWatchError(f"a {kind} file system does not report all changes")
    if sys.platform == "linux":
        from repolake.pipelines.freshness.folder_events import FolderEvents

        return FolderEvents(root)
    else:  # noqa: RET505  (mypy checks one platform's branch)
        from repolake.pipelines.freshness.tree_events import TreeEvents

        return TreeEvents(root)
