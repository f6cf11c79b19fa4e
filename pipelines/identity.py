"""Which repository a working tree belongs to, so that its clones and worktrees share what is in the store."""

import os
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from repolake.catalog.home import printable
from repolake.catalog.store.database import store_file
from repolake.catalog.store.repositories import remote_name, rename
from repolake.stages.walk.git import git_folder, run_git, shared_folder


def repository_of(root: Path) -> str:
    """`host/path` of the origin; without one, the main working tree's absolute folder. Call it outside a transaction.

    A clone of a local folder belongs where that folder does. What was stored before there was an origin moves along.
    """
    names: list[str] = []
    place: Path | str | None = Path(os.path.realpath(root))
    while isinstance(place, Path):
        git = git_folder(place) or (place if os.path.isfile(place / "HEAD") and (place / "objects").is_dir() else None)
        shared = shared_folder(git) if git else place
        folder = shared.parent if shared.name == ".git" else shared
        if printable(folder) in names:
            return _settled(store_file(), *sorted(names, reverse=True))
        names.append(printable(folder))
        place = _origin(shared, folder, _stamp(shared / "config")) if git else None
    return _settled(store_file(), *names, *([place] if place else []))


@lru_cache
def _settled(_store: Path, *names: str) -> str:
    for earlier in names[:-1]:
        rename(earlier, names[-1])
    return names[-1]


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
