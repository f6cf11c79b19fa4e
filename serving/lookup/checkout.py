"""What git says about a working tree."""

import re
import subprocess
from pathlib import Path

import msgspec

# A user and password before the host, or a token in the query.
_CREDENTIALS = re.compile(r"(?<=://).*@|\?.*")


class Checkout(msgspec.Struct, frozen=True):
    branch: str | None
    head: str | None
    origin: str | None


def checkout_of(root: Path) -> Checkout | None:
    """None outside git."""
    if _git(root, "rev-parse", "--is-inside-work-tree") != "true":
        return None
    origin = _git(root, "config", "--get", "remote.origin.url")
    return Checkout(
        branch=_git(root, "symbolic-ref", "--quiet", "--short", "HEAD"),
        head=_git(root, "rev-parse", "--quiet", "--verify", "HEAD"),
        origin=origin and _CREDENTIALS.sub("", origin),
    )


def _git(root: Path, *arguments: str) -> str | None:
    done = subprocess.run(["git", "-C", root, *arguments], stdin=subprocess.DEVNULL, capture_output=True)
    return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else None
