"""Finding commits and changes in the history tables. Nothing here runs git."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from repolake.catalog.errors import RepolakeError
from repolake.catalog.history import History
from repolake.catalog.segment import Rows, spans
from repolake.serving.answer import Item
from repolake.serving.lookup.derived import derived
from repolake.serving.lookup.paths import matching_glob, relative_path
from repolake.serving.session import Call, NotReady
from repolake.stages.history.checkout import NotInGit

Mask = NDArray[np.bool_]


class Log:
    """Commits and changes are named by their rows, so ascending order is newest first. Paths are numbered."""

    def __init__(self, history: History) -> None:
        self.commits, self.changes, self.cochanges = history.commits, history.changes, history.cochanges
        self.owners: Rows = self.changes["commit"].to_numpy()
        self.times: Rows = self.commits["time"].cast(pa.int64()).to_numpy()
        self.sizes: Rows = self.commits["files"].to_numpy()
        self.is_inside: Mask = self.commits["is_inside"].to_numpy()
        self._busiest_of_all: dict[bool, tuple[Rows, Rows]] = {}

    @cached_property
    def names(self) -> pa.Array:
        """Every path that there ever was, sorted."""
        both = pa.chunked_array([*self.changes["path"].chunks, *self.changes["old_path"].chunks], pa.large_string())
        return pc.unique(both).drop_null().sort()

    @cached_property
    def paths(self) -> Rows:
        return self._numbered("path")

    @cached_property
    def latest_paths(self) -> Rows:
        return self._numbered("latest_path")

    @cached_property
    def gaps(self) -> frozenset[str]:
        return frozenset(pc.unique(self.commits["gap"]).drop_null().to_pylist())

    def chosen(self, since: float | None = None, author: str | None = None) -> Mask:
        """For each commit, whether it concerns the root and passes the filters."""
        chosen = self.is_inside if since is None else self.is_inside & (self.times >= since)
        return chosen & (self.holding("author", author) | self.holding("email", author)) if author else chosen

    def holding(self, column: str, text: str) -> Mask:
        found: Mask = pc.match_substring(self.commits[column], text, ignore_case=True).to_numpy()
        return found

    def starting(self, column: str, text: str) -> Mask:
        found: Mask = pc.starts_with(self.commits[column], text).to_numpy()
        return found

    def paths_like(self, root: Path, typed: str, *, or_part: bool = False) -> Mask:
        """For each path, whether it is the file, is in the folder, or matches the glob."""
        path = typed if typed in self._numbers else relative_path(root, typed)
        found: Mask = np.zeros(len(self.names), bool)
        if path in self._numbers:
            found[self._numbers[path]] = True
        found |= _mask(pc.starts_with(self.names, f"{path}/" if path else ""))
        if set("*?[{") & set(path) and not found.any():
            return _mask(matching_glob(self.names, path))
        return found | _mask(pc.match_substring(self.names, path)) if or_part else found

    def touching(self, paths: Mask, *, follow: bool = False) -> Rows:
        """The changes to some paths. With `follow`, also those to the same files under other names."""
        is_touched = paths[self.paths]
        is_touched[self._renames] |= paths[self._old_paths]
        if follow:
            is_touched |= np.isin(self.latest_paths, self.latest_paths[is_touched])
        return np.flatnonzero(is_touched)

    def other_names(self, paths: Mask) -> list[str]:
        """The names outside `paths` that one of them was renamed from or to."""
        old, new = self._old_paths, self.paths[self._renames]
        crosses = paths[old] != paths[new]
        return self._named(np.unique(np.where(paths[old], new, old)[crosses])) if crosses.any() else []

    def latest_names(self, paths: Mask) -> list[str]:
        return self._named(np.unique(self._last_called[paths]))

    def successors(self, path: str) -> list[str]:
        """The latest name of each file that was ever at `path`."""
        if path not in self._numbers:
            return []
        return self._named(
            np.unique(self.latest_paths[self.touching(np.arange(len(self.names)) == self._numbers[path])])
        )

    def of_files(self, paths: Sequence[str]) -> Rows:
        """The changes to the files that are now at `paths`, whatever they were called."""
        numbers = [self._numbers[path] for path in paths if path in self._numbers]
        return np.flatnonzero(np.isin(self.latest_paths, numbers))

    def commits_of(self, changes: Rows) -> Rows:
        is_among = np.zeros(len(self.commits), bool)
        is_among[self.owners[changes]] = True
        return is_among.nonzero()[0]

    def changes_of(self, commits: Rows, among: Rows | None, most: int) -> tuple[list[int], Rows]:
        """How many changes each commit has, and the first `most` of each in a row."""
        owners = self.owners if among is None else self.owners[among]
        commits = commits.astype(owners.dtype)
        starts, stops = owners.searchsorted(commits), owners.searchsorted(commits, "right")
        first = spans(starts, np.minimum(stops, starts + most))
        return (stops - starts).tolist(), first if among is None else among[first]

    def busiest(self, commits: Mask, scope: Mask | None, *, follow: bool) -> tuple[Rows, Rows]:
        """For each file, most commits first, how many of `commits` changed it and its newest change among them."""
        if scope is None and commits is self.is_inside:
            if follow not in self._busiest_of_all:
                self._busiest_of_all[follow] = self._busiest(commits, scope, follow)
            return self._busiest_of_all[follow]
        return self._busiest(commits, scope, follow)

    def _busiest(self, commits: Mask, scope: Mask | None, follow: bool) -> tuple[Rows, Rows]:
        files, is_counted = self.latest_paths if follow else self.paths, commits[self.owners]
        if follow:
            is_counted &= self.changes["in_head"].to_numpy()
        rows = np.flatnonzero(is_counted if scope is None else is_counted & scope[files])
        counts, newest = np.bincount(files[rows], minlength=len(self.names)), np.full(len(self.names), len(files))
        np.minimum.at(newest, files[rows], rows)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return counts[order], newest[order]

    def file_items(self, counts: Rows, newest: Rows, *, follow: bool) -> list[Item]:
        """`now` is the file's path in HEAD, if it has one."""
        rows = self.changes.select(["path", "latest_path", "in_head"]).take(newest).to_pydict().values()
        return [
            {"path": now if follow else path, "commits": count, "last_changed": time, "now": now if exists else None}
            for path, now, exists, count, time in zip(
                *rows, counts.tolist(), iso_times(self.times[self.owners[newest]]), strict=True
            )
        ]

    def commit_items(self, rows: Rows) -> list[Item]:
        items: list[Item] = self.commits.select(["sha", "author", "subject"]).take(rows).to_pylist()
        return [item | {"time": time} for item, time in zip(items, iso_times(self.times[rows]), strict=True)]

    def change_items(self, rows: Rows) -> list[Item]:
        items: list[Item] = self.changes.select(["path", "change", "old_path"]).take(rows).to_pylist()
        return items

    def nearest(self, path: str) -> list[str]:
        name = path.rpartition("/")[2]
        namesakes = self.names.filter(pc.ends_with(self.names, name, ignore_case=True))[:500].to_pylist()
        folder = self.names.filter(pc.starts_with(self.names, path.removesuffix(name)))[:500].to_pylist()
        return sorted(namesakes, key=len)[:3] or get_close_matches(path, folder)

    @cached_property
    def _renames(self) -> Rows:
        return np.flatnonzero(pc.is_valid(self.changes["old_path"]).to_numpy())

    @cached_property
    def _old_paths(self) -> Rows:
        """One for each of `_renames`."""
        return self._numbered("old_path")[self._renames]

    @cached_property
    def _last_called(self) -> Rows:
        """For each path, the latest name of the last file that had it."""
        latest = np.arange(len(self.names))
        numbers, newest = np.unique(self.paths, return_index=True)
        latest[numbers] = self.latest_paths[newest]
        return latest

    def _named(self, numbers: Rows) -> list[str]:
        names: list[str] = self.names.take(numbers).to_pylist()
        return names

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names.to_pylist())}

    def _numbered(self, column: str) -> Rows:
        numbers: Rows = pc.index_in(self.changes[column], value_set=self.names).fill_null(-1).to_numpy()
        return numbers.astype(np.intp)


_log_of = derived(Log)


def log_of(call: Call) -> Log:
    """The history as of now, for an operation that is nothing without it."""
    history, notice = call.session.live.history.current()
    if history is None and notice is None:
        raise NotInGit(call.session.root)
    if history is None and notice and not notice.retry:
        raise RepolakeError(notice.message)
    call.notice = notice or call.notice
    if history is None:
        raise NotReady("the history is not ready")
    return _log_of(history)


def log_if_any(call: Call, wait_s: float | None = 1) -> Log | None:
    """For an answer that history only adds to. It is not held up for long, and says so if it goes without."""
    history, notice = call.session.live.history.current(wait_s)
    if notice:
        call.pending(notice.message)
    return _log_of(history) if history else None


def iso_times(seconds: Rows) -> list[str]:
    texts: list[str] = np.datetime_as_string(seconds.astype("datetime64[s]"), timezone="UTC").tolist()
    return texts


def _mask(found: pa.Array) -> Mask:
    mask: Mask = found.to_numpy(zero_copy_only=False)
    return mask
