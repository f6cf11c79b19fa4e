"""The files that differ between two states of a checkout, with their texts.

Only plumbing is run: `git diff` and `git status` rewrite the index, and start the programs that a repository's
configuration names.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.home import printable
from repolake.stages.history.checkout import Checkout, fields

_PLAIN = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_SUBMODULE = "160000"


class Entry(NamedTuple):
    """The ids of a file's two blobs. None means absent, and `WORKING` as it is in the working tree."""

    path: str
    old: str | None
    new: str | None
    is_submodule: bool = False


WORKING = "working"


def entries(checkout: Checkout, rev: str | None, staged: bool) -> list[Entry]:
    """What may differ. A file that was only touched is listed too, so the texts have the last word."""
    old, new = ends(checkout, rev)
    if new and staged:
        raise UsageError("staged does not go with a range of revisions")
    if new:
        found = list(_raw(checkout.run("diff-tree", "-r", *_PLAIN, old, new, "--")))
    else:
        found = list(_raw(checkout.run("diff-index", *_PLAIN, *(["--cached"] if staged else []), old, "--")))
    by_path = {each.path: each for each in found}
    if not new and not staged:
        by_path = {path: each._replace(new=each.new and WORKING) for path, each in by_path.items()}
        for path in fields(checkout.run("ls-files", "-z", "--others", "--exclude-standard")):
            was = by_path[path].old if path in by_path else None
            by_path[path] = Entry(path.removesuffix("/"), was, WORKING, is_submodule=path.endswith("/"))
    inside = (each for each in by_path.values() if each.path.startswith(checkout.prefix))
    return sorted(each._replace(path=printable(each.path.removeprefix(checkout.prefix))) for each in inside)


def commit_entries(checkout: Checkout, commits: Sequence[str], paths: Sequence[str]) -> dict[tuple[str, str], Entry]:
    """What each commit did to `paths`, by commit and path."""
    command = ("diff-tree", "--stdin", "-r", "--root", *_PLAIN, "--", *(checkout.prefix + path for path in paths))
    words = iter(fields(checkout.read(*command, stdin="".join(f"{each}\n" for each in commits).encode())))
    found, commit = {}, ""
    for word in words:
        if word.startswith(":"):
            path = next(words).removeprefix(checkout.prefix)
            found[commit, path] = _entry(word, path)
        else:
            commit = word
    return found


def blobs(checkout: Checkout, ids: Sequence[str], most_bytes: float) -> dict[str, bytes]:
    """Those of the blobs that are at hand and not too large."""
    if not ids:
        return {}
    heads = checkout.read("cat-file", "--batch-check", stdin="\n".join(_at_hand(checkout, ids)).encode())
    described = map(str.split, heads.decode().splitlines())
    wanted = [head for head in described if head[1] == "blob" and int(head[2]) <= most_bytes]
    data = checkout.read("cat-file", "--batch", stdin="\n".join(head[0] for head in wanted).encode())
    found, at = {}, 0
    for name, _, size in wanted:
        start = data.index(b"\n", at) + 1
        found[name], at = data[start : start + int(size)], start + int(size) + 1
    return found


def _at_hand(checkout: Checkout, ids: Sequence[str]) -> Sequence[str]:
    """Asked for an object that a partial clone lacks, most commands would fetch it, and fail since they may not."""
    if not checkout.is_partial:
        return ids
    command = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin")
    return checkout.read(*command, stdin="".join(f"{each}\n" for each in ids).encode()).decode().split()


def ends(checkout: Checkout, rev: str | None) -> tuple[str, str | None]:
    """The old revision, and the new one if `rev` is a range. `A...` is from where HEAD left A to the working tree."""
    if rev is None:
        return checkout.find("HEAD") or checkout.run("hash-object", "-t", "tree", "--stdin").decode().strip(), None
    left, dots, right = rev.partition("..." if "..." in rev else "..")
    old, new = checkout.commit(left or "HEAD"), checkout.commit(right) if right else None
    if dots == "...":
        old = checkout.run("merge-base", old, new or checkout.commit("HEAD")).decode().strip()
        if not old:
            raise RepolakeError(f"the two sides of {rev!r} have no commit in common")
    return old, new


def _raw(output: bytes) -> Iterator[Entry]:
    words = fields(output)
    return map(_entry, words[::2], words[1::2])


def _entry(head: str, path: str) -> Entry:
    old_mode, new_mode, old, new, status = head.removeprefix(":").split()
    now = None if status == "D" else new if new.strip("0") else WORKING
    return Entry(path, old if old.strip("0") else None, now, _SUBMODULE in (old_mode, new_mode))
