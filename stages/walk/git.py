"""Finding a working tree's git folder, and running git there without trusting its configuration."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import printable

_TIMEOUT_S = 120


def git_folder(top: Path) -> Path | None:
    """The git folder of a working tree, or None if `top/.git` does not lead to one."""
    folder = _follow(top / ".git", "gitdir:") or top / ".git"
    return folder if os.path.isfile(folder / "HEAD") else None


def shared_folder(git: Path) -> Path:
    """The git folder that all worktrees of a repository have in common."""
    return _follow(git / "commondir") or git


def run_git(git: Path, top: Path, arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """For commands that only list names and read objects. Those that compare files, like `status`, run filters."""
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
        raise RepolakeError(f"git did not answer in {printable(top)} within {_TIMEOUT_S} s") from None
    except OSError as error:
        raise RepolakeError(f"cannot run git in {printable(top)}: {error.strerror}") from None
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
