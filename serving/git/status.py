"""What is staged, changed and untracked in a working tree."""

from collections.abc import Iterator

from repolake.catalog.home import printable
from repolake.serving.answer import Item
from repolake.stages.history.checkout import Checkout, fields

# Looking into a submodule would run git there, under a configuration whose filters are not switched off.
_OPTIONS = ("--porcelain=v2", "-z", "--branch", "--ahead-behind", "--untracked-files=all", "--ignore-submodules=dirty")
_CHANGE = {".": None, "A": "added", "C": "added", "D": "deleted", "R": "renamed"}
_WORDS_BEFORE_PATH = {"1": 8, "2": 9, "u": 10, "?": 1}


def status_of(checkout: Checkout) -> tuple[Item, list[Item]]:
    """The branch, and a row for each file and state that it is in."""
    words = iter(fields(checkout.run("status", *_OPTIONS, checkout.renames, "--", checkout.prefix or ".")))
    said: dict[str, str] = {}
    items: list[Item] = []
    for word in words:
        if word.startswith("# "):
            name, _, value = word.removeprefix("# branch.").partition(" ")
            said[name] = printable(value)
            continue
        *head, path = word.split(" ", _WORDS_BEFORE_PATH[word[0]])
        old = printable(next(words).removeprefix(checkout.prefix)) if word[0] == "2" else None
        path = printable(path.removeprefix(checkout.prefix))
        items += (
            {"path": path, "state": state, "change": change, "old_path": old if change == "renamed" else None}
            for state, change in _states(head)
        )
    ahead, behind = (abs(int(each)) for each in said["ab"].split()) if "ab" in said else (None, None)
    branch = {
        "branch": None if said["head"] == "(detached)" else said["head"],
        "head": None if said["oid"] == "(initial)" else said["oid"],
        "upstream": said.get("upstream"),
        "ahead": ahead,
        "behind": behind,
    }
    return branch, items


def _states(head: list[str]) -> Iterator[tuple[str, str]]:
    if head[0] == "?":
        yield "untracked", "added"
    elif head[0] == "u":
        yield "conflicted", "deleted" if "D" in head[1] else "modified" if head[1] == "UU" else "added"
    else:
        for state, letter in zip(("staged", "unstaged"), head[1], strict=True):
            if change := _CHANGE.get(letter, "modified"):
                yield state, change
