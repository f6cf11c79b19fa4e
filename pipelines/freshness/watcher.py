"""The one process that watches a working tree. One thread takes events and questions; another scans."""

import contextlib
import os
import selectors
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from repolake.catalog.errors import RepolakeError
from repolake.catalog.settings import LiveSettings
from repolake.pipelines.freshness import line
from repolake.pipelines.freshness.events import CannotWatchError, Events, open_events
from repolake.pipelines.update.indexer import Indexer, Request, Update
from repolake.pipelines.update.upkeep import follow_up
from repolake.stages.walk.stamps import FOLDER_KINDS, Known, parent_of, stamp_at

EVERYTHING = ""


def keep_current(indexer: Indexer, settings: LiveSettings, on_update: Callable[[Update], None]) -> None:
    """For the elected process. Returns when the index was removed, and the election with it: stand again then."""
    folder = indexer.reader.folder
    try:
        with line.listen(folder) as listener:
            (folder / line.PROBLEM).unlink(missing_ok=True)
            with contextlib.closing(open_events(indexer.root)) as events:
                _Watcher(indexer, settings, events, on_update).run(listener)
    except (CannotWatchError, OSError) as error:
        with contextlib.suppress(OSError):
            (folder / line.PROBLEM).write_text(str(error))
        raise CannotWatchError(f"cannot watch {indexer.root}: {error}") from None


@dataclass
class _Pending:
    hints: set[str] = field(default_factory=set)
    askers: list[socket.socket] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.hints or self.askers)


class _Watcher:
    def __init__(self, indexer: Indexer, settings: LiveSettings, events: Events, on_update: Callable[[Update], None]):
        self._indexer = indexer
        self._settings = settings
        self._events = events
        self._on_update = on_update
        self._changed = threading.Condition()
        self._pending = _Pending({EVERYTHING})
        self._scanning = False
        self._failed = False
        self._ended: BaseException | None = None
        self._known: Known = {}
        self._polled: dict[str, int] = {}
        self._listener_id = line.listener_id(indexer.reader.folder)
        self._root_inode = os.stat(indexer.root).st_ino
        self._alarm, self._alarm_trigger = socket.socketpair()

    def run(self, listener: socket.socket) -> None:
        threading.Thread(target=self._scan_on_demand, daemon=True).start()
        with selectors.DefaultSelector() as selector, contextlib.ExitStack() as cleanup:
            cleanup.callback(self._end, selector)
            for source in (listener, self._events, self._alarm):
                selector.register(source, selectors.EVENT_READ)
            while not self._ended:
                ready = [key for key, _ in selector.select()]
                if line.listener_id(self._indexer.reader.folder) != self._listener_id:
                    return
                if any(key.fileobj is listener for key in ready):
                    reader, _ = listener.accept()
                    selector.register(reader, selectors.EVENT_READ, reader)
                # Questions are taken before events, so that the events cover all that their askers wrote.
                askers = [key.data for key in ready if key.data and _has_asked(key.data, selector)]
                with self._changed:
                    self._take_events()
                    for asker in askers:
                        self._answer(asker)
                    if self._pending:
                        self._changed.notify()
            raise self._ended

    def _take_events(self) -> None:
        is_idle = not self._scanning and not self._pending
        for path, in_place in self._events.read():
            # While idle, what is not known is ignored: a log file, say. During a scan it may be about to be known.
            if not path.startswith("./") and not (in_place and is_idle and path not in self._known):
                self._pending.hints.add(path)
        # Git's own files, and a rename above the root, are beyond the events.
        root = self._indexer.root
        polled = {path: stamp_at(f"{root}/{path}") for path in self._polled}
        inode = os.stat(root).st_ino if os.path.isdir(root) else 0
        if (polled, inode) != (self._polled, self._root_inode):
            self._polled, self._root_inode = polled, inode
            self._pending.hints.add(EVERYTHING)

    def _answer(self, asker: socket.socket) -> None:
        if self._failed:
            self._pending.hints.add(EVERYTHING)
            _tell(asker, line.FAILED)
        elif self._scanning or self._pending:
            self._pending.askers.append(asker)
            _tell(asker, line.WORKING)
        else:
            _tell(asker, line.CURRENT)

    def _scan_on_demand(self) -> None:
        try:
            while pending := self._next():
                updates = self._catch_up(pending.hints)
                with self._changed:
                    self._scanning, self._failed = False, updates is None
                    if not self._pending.hints:  # nothing has happened since this scan began
                        pending.askers += self._pending.askers
                        self._pending.askers = []
                    for asker in pending.askers:
                        _tell(asker, line.FAILED if self._failed else line.CURRENT)
                for update in updates or ():
                    self._on_update(update)
                    follow_up(self._indexer, update)
        except BaseException as error:
            with contextlib.suppress(OSError):
                self._ended = error
                self._alarm_trigger.send(b"!")

    def _next(self) -> _Pending | None:
        with self._changed:
            self._changed.wait_for(lambda: self._pending or self._ended)
            pending, self._pending, self._scanning = self._pending, _Pending(), True
            return None if self._ended else pending

    def _catch_up(self, hints: set[str]) -> list[Update] | None:
        """None if a scan failed. A folder is looked at once more after its watch is set, to close the gap between."""
        updates = []
        hints = {EVERYTHING} if self._failed else hints
        try:
            while hints:
                update = self._indexer.update(Request(self._settings.get(), None if EVERYTHING in hints else hints))
                updates.append(update)
                hints = self._follow(self._indexer.known(update.snapshot))
        except CannotWatchError:
            raise
        except RepolakeError:
            return None  # each reader meets the same failure in a scan of its own, and reports it
        return updates

    def _follow(self, known: Known) -> set[str]:
        folders = {path: stamp for path, (kind, stamp) in known.items() if kind in FOLDER_KINDS}
        polled = {path: stamp for path, (kind, stamp) in known.items() if kind == "rule" and path.startswith("./")}
        # Watched only to wake up on a commit or `git add`, so that the next query need not wait for the walk.
        git_folders = {parent_of(path): 0 for path in polled if path.endswith("/index")}
        with self._changed:
            self._known, self._polled = known, polled
        return self._events.follow(folders | git_folders) - git_folders.keys()

    def _end(self, selector: selectors.BaseSelector) -> None:
        with self._changed:
            self._ended = self._ended or SystemExit()
            self._changed.notify()
        for key in list(selector.get_map().values()):
            if key.data:
                key.data.close()
        self._alarm.close()
        self._alarm_trigger.close()


def _has_asked(reader: socket.socket, selector: selectors.BaseSelector) -> bool:
    with contextlib.suppress(OSError):
        if reader.recv(1) == line.ASK:
            return True
    selector.unregister(reader)
    reader.close()
    return False


def _tell(asker: socket.socket, answer: bytes) -> None:
    with contextlib.suppress(OSError):  # it has left
        asker.send(answer)
