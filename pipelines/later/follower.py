"""The child process that makes the later parts for a server: when a query asks, and unasked if it is the elected one.

It is apart from the code map's writer, so that nothing here delays an edit. It loads Arrow only once it has work.
"""

import contextlib
import os
import threading
from collections.abc import Collection
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import index_folder
from repolake.catalog.locks import hold
from repolake.catalog.settings import LiveSettings, Settings
from repolake.pipelines.resident import Resident

if TYPE_CHECKING:
    from repolake.pipelines.later.background import Workshop

WAKE = "wake.json"  # touching it makes the elected follower look for work


class Follower(Resident):
    """The server's handle."""

    def __init__(self, root: Path, settings: LiveSettings) -> None:
        self.works_unasked = settings.get().background
        super().__init__(partial(_stand_for_election, root, settings) if self.works_unasked else None)
        self._root = root

    def catch_up(self, settings: Settings, parts: Collection[str]) -> Future[None]:
        return self.call(_catch_up, self._root, settings, parts)


# The rest runs in the child.

_creating = threading.Lock()


@cache
def _new_workshop(root: Path) -> "Workshop":
    from repolake.catalog.later.lance_namespaces import leave_out
    from repolake.pipelines.later.background import Workshop

    leave_out()
    return Workshop(root)


def _workshop(root: Path) -> "Workshop":
    with _creating:
        return _new_workshop(root)


def _catch_up(root: Path, settings: Settings, parts: Collection[str]) -> None:
    _workshop(root).catch_up(settings, parts)


def _stand_for_election(root: Path, settings: LiveSettings) -> None:
    threading.Thread(target=_follow, args=(root, settings), daemon=True).start()


def _follow(root: Path, settings: LiveSettings) -> None:
    file = index_folder(root) / "follow.lock"
    # Without a follower each query asks for what it needs, so there is nobody to tell of a failure.
    with contextlib.suppress(RepolakeError, OSError):
        while root.is_dir():
            with hold(file, wait=True) as descriptor:
                assert descriptor is not None
                _workshop(root).follow(settings, partial(_still_holds, descriptor, file))


def _still_holds(descriptor: int, file: Path) -> bool:
    """Not once the cache was cleared."""
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(file))
    except FileNotFoundError:
        return False
