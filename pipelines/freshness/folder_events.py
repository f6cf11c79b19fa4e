"""Events on Linux, straight from inotify.

Not through watchfiles, which wakes on a timer, spends watches on ignored folders and says nothing when the kernel's
queue overflows. Here an event is readable as soon as the write has returned, so freshness does not rest on timing.
"""

import contextlib
import errno
from collections.abc import Mapping
from pathlib import Path

from inotify_simple import INotify, flags

from repolake.pipelines.freshness.events import CannotWatchError, Event
from repolake.stages.walk.stamps import UNSETTLED

_IN_PLACE = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
_ENTRIES = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF
_MASK = _IN_PLACE | _ENTRIES | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK


class FolderEvents:
    def __init__(self, root: Path) -> None:
        try:
            self._inotify = INotify()
        except OSError as error:
            raise CannotWatchError(f"inotify is not available: {error.strerror}") from None
        self._root = root
        self._folders: dict[int, str] = {}
        self._watches: dict[str, int] = {}
        self._stamps: dict[str, int] = {}

    def fileno(self) -> int:
        return int(self._inotify.fileno())

    def read(self) -> list[Event]:
        events = []
        for watch, mask, _, name in self._inotify.read(timeout=0):
            if mask & flags.Q_OVERFLOW:
                events.append(Event("", in_place=False))
            elif (folder := self._folders.get(watch)) is not None and not mask & flags.IGNORED:
                events.append(Event(f"{folder}/{name}".strip("/"), in_place=bool(mask & _IN_PLACE)))
        return events

    def follow(self, folders: Mapping[str, int]) -> set[str]:
        # A watch stays with its inode. A folder with a new stamp may be another one, so it is asked for again.
        doubtful = [path for path, stamp in folders.items() if stamp == UNSETTLED or self._stamps.get(path) != stamp]
        for folder in self._watches.keys() - folders.keys():
            self._drop(folder)
        self._stamps = dict(folders)
        return {folder for folder in doubtful if self._add(folder)}

    def close(self) -> None:
        self._inotify.close()

    def _add(self, folder: str) -> bool:
        try:
            watch = self._inotify.add_watch(self._root / folder, _MASK)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                raise CannotWatchError("the limit fs.inotify.max_user_watches is too low") from None
            del self._stamps[folder]  # gone or unreadable; tried again when its parent reports a change
            return False
        if self._watches.get(folder) == watch and self._folders.get(watch) == folder:
            return False
        if self._watches.get(folder, watch) != watch:
            self._drop(folder)
        self._watches[folder], self._folders[watch] = watch, folder
        return True

    def _drop(self, folder: str) -> None:
        watch = self._watches.pop(folder)
        if self._folders.get(watch) == folder:  # else the folder was moved, and is followed under its new name
            del self._folders[watch]
            with contextlib.suppress(OSError):  # the kernel has dropped that of a deleted folder
                self._inotify.rm_watch(watch)
