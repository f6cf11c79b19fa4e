"""Which repository a working tree belongs to, so that its clones and worktrees share what is in the store."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from repolake.catalog.home import find_root, printable
from repolake.catalog.store import checkouts
from repolake.catalog.store.checkouts import Checkout, Signs
from repolake.catalog.store.database import store_file
from repolake.catalog.store.repositories import remote_name
from repolake.stages.walk.git import git_folder, run_git, shared_folder


class Identity(NamedTuple):
    """`checkout` is empty outside git. `folder` leads from the top of the working tree to the root."""

    repository: str
    checkout: str
    folder: str


class _Clone(NamedTuple):
    git: Path
    folder: Path
    origin: Path | str | None


def repository_of(root: Path) -> str:
    return identity_of(root).repository


def identity_of(root: Path) -> Identity:
    """A clone of a local folder belongs where that folder does. Call it outside a transaction."""
    top = find_root(root) if os.path.isdir(root) else root
    repository, checkout = None, ""
    for clone in reversed(_chain(top)):
        store = store_file()
        stamps = _stamp(clone.git / "config"), _stamp(clone.git / "logs/HEAD"), store, (_stamp(store) or [0])[0]
        known = _settled(clone, repository, _marks(clone.git), stamps)
        repository, checkout = known.repository, known.id
    folder = os.path.relpath(os.path.realpath(root), top)
    return Identity(repository or printable(top), checkout, "" if folder == "." else printable(folder))


def _chain(top: Path) -> list[_Clone]:
    """The clone at `top`, then the local ones that it descends from."""
    chain: list[_Clone] = []
    place: Path | str | None = top
    while isinstance(place, Path) and (git := _git_at(place)):
        if git in (seen := [each.git for each in chain]):
            last = seen.index(min(seen[seen.index(git) :]))  # of clones that name each other, one must stand for all
            return [*chain[:last], chain[last]._replace(origin=None)]
        folder = git.parent if git.name == ".git" else git
        place = _origin(git, folder, _stamp(git / "config"))
        chain.append(_Clone(git, folder, place))
    return chain


def _git_at(place: Path) -> Path | None:
    git = git_folder(place) or (place if os.path.isfile(place / "HEAD") and (place / "objects").is_dir() else None)
    return shared_folder(git) if git else None


@lru_cache
def _settled(clone: _Clone, upstream: str | None, marks: tuple[str, str], _stamps: object) -> Checkout:
    def commit(revision: str) -> str:
        return run_git(clone.git, clone.folder, ["rev-parse", "-q", "--verify", f"{revision}^{{commit}}"]).decode()

    def has_left(other: Checkout) -> bool:
        git = _git_at(Path(other.folder))
        return git is None or git == clone.git or _marks(git)[1] != other.created

    origin = printable(clone.origin or "")
    signs = Signs(printable(clone.folder), *marks, head="" if origin else commit("HEAD").strip(), origin=origin)
    named = clone.origin if isinstance(clone.origin, str) else upstream
    return checkouts.settle(signs, named, has_left, holds=lambda sha: bool(commit(sha)))


def _marks(git: Path) -> tuple[str, str]:
    """From a file that git writes once: what a rename keeps and no copy has, and what a faithful copy keeps too."""
    for name in ("description", "objects/info", "HEAD"):
        if os.path.exists(git / name):
            status = (git / name).stat()
            return f"{status.st_ino}:{status.st_ctime_ns}", str(status.st_mtime_ns)
    return "", ""


@lru_cache
def _origin(git: Path, folder: Path, _config: object) -> Path | str | None:
    """Git expands `insteadOf` here and contacts nobody. It repeats the name of a remote that it does not know."""
    url = os.fsdecode(run_git(git, folder, ["ls-remote", "--get-url", "origin"])).strip()
    if url in ("", "origin"):
        return None
    if "://" in url and not url.startswith("file://"):
        return remote_name(printable(url))  # one that cannot be read is no folder, and may hold a password
    local = unquote(urlsplit(url).path) if url.startswith("file://") else os.path.expanduser(url)
    return remote_name(printable(url)) or Path(os.path.realpath(folder / local))


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
