"""Asking git what is ignored. Git itself answers, so every index format and every corner of its rules is right."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import printable
from repolake.stages.walk.stamps import parent_of

_TIMEOUT_S = 120


def git_folder(top: Path) -> Path | None:
    """The git folder of a working tree, or None if `top/.git` does not lead to one."""
    folder = _follow(top / ".git", "gitdir:") or top / ".git"
    return folder if os.path.isfile(folder / "HEAD") else None


class IgnoreRules:
    """The rules of one working tree; or, without a git folder, those of the `.gitignore` files under `top`."""

    def __init__(self, root: Path, top: Path, git: Path | None, outer: "IgnoreRules | None" = None) -> None:
        self._top = top
        self._git = git
        self._shared = git and (_follow(git / "commondir") or git)
        self._outer = outer
        # The walk's paths start at the root and git's at the top. One of the two lies within the other.
        self._above = _prefix(top, root)
        self._below = _prefix(root, top)

    @property
    def is_second_worktree(self) -> bool:
        """Whether a working tree around this one belongs to the same repository."""
        outer = self._outer
        while outer and outer._shared != self._shared:
            outer = outer._outer
        return bool(self._shared and outer)

    def tracks(self, path: str) -> bool:
        """Whether git tracks this file, or any file in this folder."""
        return self._from_top(path) in self._tracked

    def ignored(self, paths: Sequence[str]) -> set[str]:
        # "./" keeps a leading colon from being read as pathspec magic.
        asked = {os.fsencode(f"./{self._from_top(path)}"): path for path in paths if not self.tracks(path)}
        if not asked:
            return set()
        answer = self._run("check-ignore", "--no-index", "-z", "--stdin", stdin=b"\0".join(asked) + b"\0")
        return {asked[line] for line in answer.split(b"\0")[:-1]}

    def sources(self) -> list[Path]:
        """The files outside the walk that these rules depend on. They need not exist."""
        if not self._git or not self._shared:
            return []
        config_home = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
        named = ""
        with contextlib.suppress(RepolakeError):  # a broken repository shows when its files are asked for
            named = os.fsdecode(self._run("config", "--path", "core.excludesFile")).strip()
        above = Path(self._above).parents if self._above else ()
        return [
            self._git / "index",
            self._shared / "info" / "exclude",
            self._shared / "config",
            Path(os.path.expanduser("~/.gitconfig")),
            self._top / named if named else config_home / "git" / "ignore",
            *(self._top / folder / ".gitignore" for folder in above),
        ]

    def _from_top(self, path: str) -> str:
        return (self._above + path[len(self._below) :]).rstrip("/")

    @cached_property
    def _tracked(self) -> set[str]:
        if not self._git:
            return set()
        listed = self._run("--literal-pathspecs", "ls-files", "-z", "--", self._above or ".")
        tracked = set(os.fsdecode(listed).split("\0")[:-1])
        level = tracked
        while level := {parent_of(path) for path in level} - tracked:
            tracked |= level
        return tracked

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if self._git:
            return _git(self._git, self._top, arguments, stdin)
        with tempfile.TemporaryDirectory() as empty:
            Path(empty, "HEAD").write_text("ref: refs/heads/main\n")
            Path(empty, "objects").mkdir()
            Path(empty, "refs").mkdir()
            return _git(Path(empty), self._top, ("-c", f"core.excludesFile={os.devnull}", *arguments), stdin)


def enclosing_rules(root: Path) -> IgnoreRules | None:
    """The rules of a working tree above `root`, unless they ignore `root` as a whole."""
    for top in root.parents:
        if git := git_folder(top):
            # The rules handed on have read nothing yet, so that their sources can be stamped first.
            return None if IgnoreRules(root, top, git).ignored([""]) else IgnoreRules(root, top, git)
    return None


def _git(git: Path, top: Path, arguments: Sequence[str], stdin: bytes) -> bytes:
    # A hook's GIT_DIR or GIT_INDEX_FILE would point at another tree.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith("GIT_CONFIG_")}
    # A repository's own config could start commands through a file monitor, or through a partial clone's fetch.
    guarded = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_FLUSH": "0"}
    command = ["git", f"--git-dir={git}", f"--work-tree={top}", "-c", "core.fsmonitor=", *arguments]
    try:
        done = subprocess.run(
            command, cwd=top, env=inherited | guarded, input=stdin, capture_output=True, timeout=_TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        raise RepolakeError(f"git did not list {printable(top)} within {_TIMEOUT_S} s") from None
    except OSError as error:
        raise RepolakeError(f"cannot run git in {printable(top)} to learn what is ignored: {error.strerror}") from None
    if done.returncode not in (0, 1):  # 1 is "nothing found"
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RepolakeError(f"git cannot read {printable(top)}: {said}")
    return done.stdout


def _follow(pointer: Path, label: str = "") -> Path | None:
    """Where one of git's one-line pointer files leads."""
    if not os.path.isfile(pointer):
        return None
    try:
        with open(pointer, "rb") as file:
            target = os.fsdecode(file.readline(4096)).removeprefix(label).strip()
        return Path(os.path.realpath(pointer.parent / target))
    except (OSError, ValueError):
        return None


def _prefix(outer: Path, inner: Path) -> str:
    return f"{inner.relative_to(outer)}/" if outer in inner.parents else ""
