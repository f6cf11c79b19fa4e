"""Keeping the history tables in step with HEAD. That takes no watcher: each query looks at the tip itself."""

import contextlib
import threading
import time
import zlib
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import cache
from pathlib import Path

import msgspec

from repolake.catalog.errors import RepolakeError
from repolake.catalog.history import History, HistoryReader, Origin, publish_history
from repolake.catalog.home import index_folder, record_root
from repolake.catalog.locks import write_lock
from repolake.catalog.manifest import StageRun
from repolake.catalog.settings import LiveSettings, Settings
from repolake.pipelines.child import Child, ChildDiedError, ChildRaisedError
from repolake.pipelines.recipe import PIPELINES, code_version
from repolake.pipelines.reports import Notice
from repolake.stages.history.tip import tip_stamp
from repolake.stages.stage import Stage, load

_UPDATE_WAIT_S = 5


def update_history(root: Path, settings: Settings, stages: Sequence[Stage], rebuild: bool = False) -> list[StageRun]:
    """Run the stages of kind `git`, unless the history is current or there is none."""
    reader = HistoryReader(index := index_folder(root))
    recipe = repr([(stage.call, stage.version) for stage in stages])

    def is_done() -> bool:
        history = reader.latest()
        return history is not None and not rebuild and history.origin == _origin(root, settings, recipe)

    if not stages or is_done() or not _has_history(root):
        return []
    try:
        index.mkdir(mode=0o700, parents=True, exist_ok=True)
        with write_lock(reader.folder):
            if is_done():
                return []
            if not (index / "root").exists():
                record_root(index, root)
            origin, previous = _origin(root, settings, recipe), None if rebuild else reader.latest()
            is_alike = previous and (previous.origin.code, previous.origin.stages) == (origin.code, recipe)
            history, runs = _run_stages(root, settings, stages, origin, previous if is_alike else None)
            publish_history(reader.folder, history)
            return runs
    except OSError as error:
        raise RepolakeError(f"cannot write the history in {reader.folder}: {error.strerror or error}") from None


def _run_stages(
    root: Path, settings: Settings, stages: Sequence[Stage], origin: Origin, previous: History | None
) -> tuple[History, list[StageRun]]:
    from repolake.catalog.history_schemas import HISTORY_SCHEMAS

    tables, runs = {name: schema.empty_table() for name, schema in HISTORY_SCHEMAS.items()}, []
    for stage in stages:
        started = time.perf_counter()
        tables |= load(stage.call)(
            root, settings, {name: tables[name] for name in stage.inputs}, previous and previous.tables
        )
        runs.append(StageRun(stage.name, len(tables[stage.outputs[0]]), (time.perf_counter() - started) * 1000))
    # If HEAD moved meanwhile, the tables may be those of either tip, and it could move back.
    is_settled = tip_stamp(root) == origin.tip
    return History(origin if is_settled else msgspec.structs.replace(origin, tip=""), tables), runs


def _origin(root: Path, settings: Settings, stages: str) -> Origin:
    mining = settings.cochange_min_support, float(settings.cochange_min_confidence), settings.cochange_max_files
    return Origin(tip_stamp(root) or "", _code(), stages, repr(mining))


@cache
def _code() -> str:
    return f"{code_version()}-{zlib.crc32((PIPELINES / 'default.toml').read_bytes()):08x}"


def _has_history(root: Path) -> bool:
    from repolake.stages.history.checkout import find_checkout

    return find_checkout(root) is not None


def _update(root: Path, settings: Settings) -> None:
    from repolake.pipelines.dag import load_pipeline

    update_history(root, settings, load_pipeline("default").of_kind("git"))


class LiveHistory:
    """`mode` is that of the `LiveIndex`."""

    def __init__(self, root: Path, settings: LiveSettings, mode: str) -> None:
        self._root = root
        self._settings = settings
        self._mode = mode
        self._reader = HistoryReader(index_folder(root))
        self._lock = threading.Lock()
        self._running: Future[None] | None = None

    @property
    def settings(self) -> Settings:
        """As they are now, which in a server need not be as they were at its start."""
        return self._settings.get()

    def start(self) -> None:
        """Have a server's history brought up to date in the background."""
        threading.Thread(target=self.current, daemon=True).start()

    def pending(self) -> bool:
        """Whether there are commits that the next query about history would have to add first."""
        return not self._is_current() and _has_history(self._root)

    def current(self, wait_s: float | None = None) -> tuple[History | None, Notice | None]:
        """Neither, outside git. A server waits no longer than `wait_s`, or than it would for the code map."""
        if self._is_current() or (self._mode == "frozen" and self._reader.latest()):
            return self._reader.latest(), None
        try:
            if not _has_history(self._root):
                return None, None
            is_current = self._catch_up(wait_s)
        except RepolakeError as error:
            return self._reader.latest(), Notice("stale", f"The history could not be updated: {error}", retry=False)
        history = self._reader.latest()
        if history is None:
            return None, Notice("building_index", "The history is being read.", retry=True)
        return history, None if is_current else Notice("rescanning", "New commits are still being read.", retry=False)

    def _is_current(self) -> bool:
        history = self._reader.latest()
        if history is None or not history.origin.tip:
            return False
        return history.origin == _origin(self._root, self.settings, history.origin.stages)

    def _catch_up(self, wait_s: float | None) -> bool:
        settings = self.settings
        if self._mode in ("check", "frozen"):
            _update(self._root, settings)
            return True
        is_first = self._reader.latest() is None
        usual_s = settings.build_wait_s if is_first else _UPDATE_WAIT_S
        deadline = time.monotonic() + (usual_s if wait_s is None else min(wait_s, usual_s))
        # An update that began before this query may have missed a commit, so its end proves nothing yet.
        if earlier := self._running:
            wait([earlier], deadline - time.monotonic())
        with self._lock:
            if self._running is earlier and (earlier is None or earlier.done()):
                self._running = Future()
                threading.Thread(target=self._work, args=(self._running, settings), daemon=True).start()
            running = self._running
        assert running is not None
        if running is earlier or not wait([running], deadline - time.monotonic()).done:
            return False
        running.result()
        return True

    def _work(self, done: Future[None], settings: Settings) -> None:
        """A whole history is read in a child. Adding to one is mostly done sooner than a child would start."""
        try:
            history = self._reader.latest()
            if history and history.origin.code == _code():
                _update(self._root, settings)
            else:
                with contextlib.closing(Child(own_session=True)) as child:
                    child.call(_update, self._root, settings)
            done.set_result(None)
        except (ChildDiedError, ChildRaisedError) as error:
            done.set_exception(RepolakeError(f"its process failed: {str(error) or 'it was killed'}"))
        except Exception as error:
            done.set_exception(error)
