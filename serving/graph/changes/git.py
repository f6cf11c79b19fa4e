"""The files that differ between two states of a checkout, with their texts.

Only plumbing is run: `git diff` and `git status` rewrite the index, and start the programs that a repository's
configuration names.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.home import printable
from repolake.stages.walk.git import git_folder, run_git
from repolake.stages.walk.ignore import enclosing_rules

_PLAIN = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_SUBMODULE = "160000"


class Entry(NamedTuple):
    """The ids of a file's two blobs. None means absent, and `WORKING` as it is in the working tree."""

    path: str
    old: str | None
    new: str | None
    is_submodule: bool = False


WORKING = "working"


@dataclass(frozen=True)
class Checkout:
    """`prefix` is the root's path from the top of the working tree, with its slash."""

    git: Path
    top: Path
    prefix: str

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return run_git(self.git, self.top, [*self._without_filters, *arguments], stdin)

    @cached_property
    def _without_filters(self) -> list[str]:
        """Even plumbing runs a file's clean filter when its timestamp leaves doubt."""
        keys = _fields(run_git(self.git, self.top, ["config", "-z", "--name-only", "--get-regexp", r"^filter\."], b""))
        drivers = sorted({key.rpartition(".")[0] for key in keys})
        if any("=" in driver for driver in drivers):
            raise RepolakeError("git's configuration has a filter with '=' in its name, which cannot be switched off")
        settings = ("clean=", "smudge=", "process=", "required=false")
        return [word for driver in drivers for setting in settings for word in ("-c", f"{driver}.{setting}")]


def checkout_at(root: Path) -> Checkout:
    for top in (root, *(root.parents if not git_folder(root) and enclosing_rules(root) else ())):
        if git := git_folder(top):
            return Checkout(git, top, "" if top == root else f"{root.relative_to(top)}/")
    raise RepolakeError(f"{printable(root)} is not in a git repository, so there is no diff; impact takes a path")


def entries(checkout: Checkout, rev: str | None, staged: bool) -> list[Entry]:
    """What may differ. A file that was only touched is listed too, so the texts have the last word."""
    old, new = _ends(checkout, rev)
    if new and staged:
        raise UsageError("staged does not go with a range of revisions")
    if new:
        found = list(_raw(checkout.run("diff-tree", "-r", *_PLAIN, old, new, "--")))
    else:
        found = list(_raw(checkout.run("diff-index", *_PLAIN, *(["--cached"] if staged else []), old, "--")))
    by_path = {each.path: each for each in found}
    if not new and not staged:
        by_path = {path: each._replace(new=each.new and WORKING) for path, each in by_path.items()}
        for path in _fields(checkout.run("ls-files", "-z", "--others", "--exclude-standard")):
            was = by_path[path].old if path in by_path else None
            by_path[path] = Entry(path.removesuffix("/"), was, WORKING, is_submodule=path.endswith("/"))
    inside = (each for each in by_path.values() if each.path.startswith(checkout.prefix))
    return sorted(each._replace(path=printable(each.path.removeprefix(checkout.prefix))) for each in inside)


def blobs(checkout: Checkout, ids: Sequence[str], most_bytes: float) -> dict[str, bytes]:
    """Those of the blobs that are at hand and not too large."""
    if not ids:
        return {}
    heads = checkout.run("cat-file", "--batch-check", stdin="\n".join(ids).encode()).decode().splitlines()
    wanted = [head for head in map(str.split, heads) if head[1] == "blob" and int(head[2]) <= most_bytes]
    data = checkout.run("cat-file", "--batch", stdin="\n".join(head[0] for head in wanted).encode())
    found, at = {}, 0
    for name, _, size in wanted:
        start = data.index(b"\n", at) + 1
        found[name], at = data[start : start + int(size)], start + int(size) + 1
    return found


def _ends(checkout: Checkout, rev: str | None) -> tuple[str, str | None]:
    """The old revision, and the new one if `rev` is a range. `A...` is from where HEAD left A to the working tree."""
    if rev is None:
        return _find(checkout, "HEAD") or checkout.run("hash-object", "-t", "tree", "--stdin").decode().strip(), None
    left, dots, right = rev.partition("..." if "..." in rev else "..")
    old, new = _commit(checkout, left or "HEAD"), _commit(checkout, right) if right else None
    if dots == "...":
        old = checkout.run("merge-base", old, new or _commit(checkout, "HEAD")).decode().strip()
        if not old:
            raise RepolakeError(f"the two sides of {rev!r} have no commit in common")
    return old, new


def _commit(checkout: Checkout, rev: str) -> str:
    if found := _find(checkout, rev):
        return found
    raise RepolakeError(f"git knows no commit {rev!r}")


def _find(checkout: Checkout, rev: str) -> str | None:
    """The name goes in on standard input, where nothing is an option."""
    if not rev.isprintable():
        return None
    said = checkout.run("cat-file", "--batch-check", stdin=f"{rev}^{{commit}}\n".encode()).decode().split()
    return said[0] if len(said) == 3 and said[1] == "commit" and said[2].isdigit() else None


def _raw(output: bytes) -> Iterator[Entry]:
    fields = _fields(output)
    for head, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, status = head.removeprefix(":").split()
        now = None if status == "D" else new if new.strip("0") else WORKING
        yield Entry(path, old if old.strip("0") else None, now, _SUBMODULE in (old_mode, new_mode))


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
