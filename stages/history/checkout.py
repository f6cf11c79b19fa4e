"""The git repository around a root, with the means to ask it things safely."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import printable
from repolake.stages.walk.git import git_folder, run_git, shared_folder
from repolake.stages.walk.ignore import enclosing_rules

# A path is never a pattern, and a commit is what its id says.
_LITERALLY = ("--literal-pathspecs", "--no-replace-objects")


class NotInGit(RepolakeError):
    def __init__(self, root: Path) -> None:
        super().__init__(f"{printable(root)} is not in a git repository")


@dataclass(frozen=True)
class Checkout:
    """`prefix` is the root's path from the top of the working tree, with its slash."""

    git: Path
    top: Path
    prefix: str

    def read(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """For commands that read only objects and refs."""
        try:
            return run_git(self.git, self.top, [*_LITERALLY, *arguments], stdin)
        except RepolakeError as error:
            if self.is_partial:
                raise RepolakeError(f"nothing is fetched into this partial clone, and {error}") from None
            raise

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        """For commands that may look at the working tree."""
        return self.read(*self._without_filters, *arguments, stdin=stdin)

    def find(self, rev: str) -> str | None:
        """The commit of a name. That goes in on standard input, where nothing is an option."""
        if not rev.isprintable():
            return None
        said = self.read("cat-file", "--batch-check", stdin=f"{rev}^{{commit}}\n".encode()).decode().split()
        return said[0] if len(said) == 3 and said[1] == "commit" and said[2].isdigit() else None

    def commit(self, rev: str) -> str:
        if found := self.find(rev):
            return found
        raise RepolakeError("the repository has no commits yet" if rev == "HEAD" else f"git knows no commit {rev!r}")

    @cached_property
    def cut_off(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks."""
        file = shared_folder(self.git) / "shallow"
        return frozenset(file.read_text(errors="replace").split() if file.is_file() else ())

    @cached_property
    def is_partial(self) -> bool:
        """Promisor packs alone prove nothing: a local clone copies them."""
        has_packs = any((shared_folder(self.git) / "objects" / "pack").glob("*.promisor"))
        asked = ["config", "--get-regexp", r"^extensions\.partialclone$|^remote\..*\.promisor$"]
        return has_packs and bool(run_git(self.git, self.top, asked))

    @property
    def renames(self) -> str:
        """The option that finds renames. Telling an edited one takes content, which a partial clone lacks."""
        return "--find-renames=100%" if self.is_partial else "--find-renames"

    @cached_property
    def _without_filters(self) -> list[str]:
        """Even plumbing runs a file's clean filter when its timestamp leaves doubt."""
        keys = fields(self.read("config", "-z", "--name-only", "--get-regexp", r"^filter\."))
        drivers = sorted({key.rpartition(".")[0] for key in keys})
        if any("=" in driver for driver in drivers):
            raise RepolakeError("git's configuration has a filter with '=' in its name, which cannot be switched off")
        settings = ("clean=", "smudge=", "process=", "required=false")
        return [word for driver in drivers for setting in settings for word in ("-c", f"{driver}.{setting}")]


def find_checkout(root: Path) -> Checkout | None:
    """A folder that the repository around it ignores is no part of it."""
    for top in (root, *(root.parents if not git_folder(root) and enclosing_rules(root) else ())):
        if git := git_folder(top):
            return Checkout(git, top, "" if top == root else f"{root.relative_to(top)}/")
    return None


def checkout_at(root: Path) -> Checkout:
    if checkout := find_checkout(root):
        return checkout
    raise NotInGit(root)


def fields(output: bytes) -> list[str]:
    """What git wrote with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
