"""Telling that HEAD has moved, without running git."""

import hashlib
import os
from pathlib import Path

from repolake.stages.walk.git import git_folder, shared_folder

_DEEPEST_LINK = 5  # git's own limit for symbolic refs


def tip_stamp(root: Path) -> str | None:
    """Text that differs whenever the commits that HEAD reaches do, and sometimes besides. None outside git."""
    git = git_folder(root) or next(filter(None, map(git_folder, root.parents)), None)
    if git is None:
        return None
    shared = shared_folder(git)
    refs = [_beginning(f"{git}/HEAD")]
    while refs[-1].startswith(b"ref:") and len(refs) <= _DEEPEST_LINK:
        name = os.fsdecode(refs[-1].removeprefix(b"ref:").strip())
        refs.append(_beginning(f"{git}/{name}") or _beginning(f"{shared}/{name}"))
    files = [f"{shared}/shallow", f"{shared}/info/grafts"]
    if not refs[-1]:  # the ref has no file of its own
        files += [f"{shared}/packed-refs", f"{shared}/reftable/tables.list", f"{git}/reftable/tables.list"]
        refs += map(_beginning, files[-2:])
    return hashlib.sha256(ascii((git, refs, [_stamp(file) for file in files])).encode()).hexdigest()


def _beginning(file: str) -> bytes:
    if not os.path.isfile(file):
        return b""
    try:
        with open(file, "rb", buffering=0) as opened:
            return opened.read(4096)
    except OSError:
        return b""


def _stamp(file: str) -> tuple[int, ...]:
    try:
        status = os.stat(file)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns
