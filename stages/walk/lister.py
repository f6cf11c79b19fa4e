"""Listing folders from the top down, a whole level for each question to git. Links are never followed."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import folders, printable
from repolake.catalog.settings import Settings
from repolake.stages.walk.git import git_folder
from repolake.stages.walk.ignore import IgnoreRules, enclosing_rules
from repolake.stages.walk.reasons import BY_FOLDER_MARKER, BY_FOLDER_NAME, FileFilter
from repolake.stages.walk.stamps import ABSENT, FOLDER_KINDS, Known, parent_of, settled_stamp

Children = dict[str, bool]  # path -> whether it is a folder


class Entry(NamedTuple):
    kind: str
    stamp: int = ABSENT
    size: int = 0
    reason: str | None = None


class Lister:
    """Collects `found`. A path in `trusted` is taken to be not ignored, and a folder there is not entered unasked."""

    def __init__(self, root: Path, settings: Settings, trusted: Known) -> None:
        self.found: dict[str, Entry | None] = {}  # None: gone
        self.listed: dict[str, set[str]] = {}  # folder -> all that it now holds
        self._root = root
        self._trusted = trusted
        self._filter = FileFilter(settings)
        self._rules: dict[str, IgnoreRules | None] = {}
        own = folders()
        self._own = {os.path.relpath(os.path.realpath(folder), root) for folder in (own.cache, own.data)}

    def list_folders(self, starts: Iterable[str]) -> None:
        levels: defaultdict[int, set[str]] = defaultdict(set)
        for folder in starts:
            levels[folder.count("/") + bool(folder)].add(folder)
        while levels:
            depth = min(levels)
            by_rules: defaultdict[IgnoreRules | None, Children] = defaultdict(dict)
            for folder in levels.pop(depth):
                if self.is_reachable(folder) and (children := self._open(folder)):
                    by_rules[self._rules_of(folder)].update(children)
            for rules, children in by_rules.items():
                if entered := self._admit(rules, children):
                    levels[depth + 1].update(entered)

    def look_at(self, path: str, kind: str = "file") -> None:
        status = self._status(path)
        if status is None or stat.S_ISDIR(status.st_mode):
            self.found[path] = None
        else:
            reason = self._filter.reason(path, status) if kind == "file" else None
            self.found[path] = Entry(kind, settled_stamp(status), status.st_size, reason)

    def is_reachable(self, path: str) -> bool:
        """Whether no folder listed so far has lost this path, or one above it."""
        while path and self._trusted:
            parent = parent_of(path)
            if parent in self.listed and path not in self.listed[parent]:
                return False
            path = parent
        return True

    def _open(self, folder: str) -> Children:
        """Record a folder, and give those of its entries that the ignore rules must judge."""
        self.listed[folder] = set()
        status = self._status(folder)
        if status is None or not stat.S_ISDIR(status.st_mode):
            self.look_at(folder)
            return {}
        stamp = settled_stamp(status)
        try:
            with os.scandir(f"{self._root}/{folder}") as entries:
                names = {entry.name: entry.is_dir(follow_symlinks=False) for entry in entries}
        except OSError:
            self.found[folder] = Entry("closed", stamp, reason="unreadable")
            return {}
        prefix = f"{folder}/" if folder else ""
        rules = self._rules[folder] = self._rules_for(folder, ".git" in names, ".gitignore" in names)
        if ".git" in names:
            self._keep(f"{prefix}.git", Entry("unread"))
        if folder and (reason := _why_closed(folder, names, rules)):
            self.found[folder] = Entry("closed", stamp, reason=reason)
            return {}
        self.found[folder] = Entry("folder", stamp)
        if ".gitignore" in names:  # stamped before git reads it, and even if it ignores itself
            self.look_at(f"{prefix}.gitignore", "rule")
            self.listed[folder].add(f"{prefix}.gitignore")
        return {prefix + name: is_folder for name, is_folder in names.items() if name != ".git"}

    def _admit(self, rules: IgnoreRules | None, children: Children) -> list[str]:
        """Record what is not ignored, and give the folders to enter."""
        # Trust holds only for the same sort of thing: a rule such as `build/` spares a file of that name.
        were_folders = {path: self._trusted[path][0] in FOLDER_KINDS for path in children if self._is_trusted(path)}
        new = {path for path, is_folder in children.items() if were_folders.get(path) != is_folder}
        ignored = rules.ignored(list(new)) if rules else set()
        entered = []
        for path, is_folder in children.items():
            if path in ignored or path in self._own:
                continue
            name = path.rpartition("/")[2]
            self.listed[parent_of(path)].add(path)
            if not path.isascii() and printable(path) != path:
                self._keep(printable(path), Entry("unread", reason="name is not UTF-8"))
            elif not is_folder:
                self._add_file(path, name)
            elif name in BY_FOLDER_NAME and not (rules and rules.tracks(path)):
                self.found[path] = Entry("unread", reason=BY_FOLDER_NAME[name])
            elif path in new:
                entered.append(path)
            if were_folders.get(path) and path in self.found:
                self.listed[path] = set()
        return entered

    def _add_file(self, path: str, name: str) -> None:
        as_rule = self.found.get(path) if name == ".gitignore" else None
        self.look_at(path)
        if as_rule and (as_file := self.found[path]):
            self.found[path] = as_file._replace(stamp=as_rule.stamp)

    def _keep(self, path: str, entry: Entry) -> None:
        self.found[path] = entry
        self.listed[parent_of(path)].add(path)

    def _is_trusted(self, path: str) -> bool:
        return path in self._trusted and self._trusted[path][0] not in ("rule", "unread")

    def _rules_of(self, folder: str) -> IgnoreRules | None:
        if folder not in self._rules:
            prefix = f"{folder}/" if folder else ""
            has_git, has_ignore_file = (prefix + name in self._trusted for name in (".git", ".gitignore"))
            self._rules[folder] = self._rules_for(folder, has_git, has_ignore_file)
        return self._rules[folder]

    def _rules_for(self, folder: str, has_git: bool, has_ignore_file: bool) -> IgnoreRules | None:
        outer = self._rules_of(parent_of(folder)) if folder else None
        if has_git:
            top = self._root / folder
            if git := git_folder(top):
                return self._follow(IgnoreRules(self._root, top, git, outer))
            self._add_rule(top / ".git" / "HEAD")  # a clone that is under way
        if not folder and (outer := enclosing_rules(self._root)):
            return self._follow(outer)
        return outer or (IgnoreRules(self._root, self._root / folder, None) if has_ignore_file else None)

    def _follow(self, rules: IgnoreRules) -> IgnoreRules:
        if not self._trusted and not rules.is_second_worktree:
            for source in rules.sources():
                self._add_rule(source)
        return rules

    def _add_rule(self, source: Path) -> None:
        # "./" keeps it apart from the repository's own files, of which it may be one.
        path = f"./{os.path.relpath(os.path.realpath(source), self._root)}"
        if printable(path) == path and path not in self.found:
            status = self._status(path)
            self.found[path] = Entry("rule", settled_stamp(status) if status else ABSENT)

    def _status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f"{self._root}/{path}")
        except OSError:
            return None


def _why_closed(folder: str, names: Children, rules: IgnoreRules | None) -> str | None:
    if ".git" in names and rules:
        if rules.is_second_worktree:
            return "another worktree"
        try:
            rules.tracks(folder)
        except RepolakeError:
            return "unreadable by git"
    reason = next((reason for marker, reason in BY_FOLDER_MARKER.items() if marker in names), None)
    return None if reason is None or (rules and rules.tracks(folder)) else reason
