"""Reading given commits from git. Plumbing does it: `git log` obeys settings that change its output or run programs."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

from repolake.catalog.errors import RepolakeError
from repolake.catalog.history_schemas import CHANGES, COMMITS
from repolake.stages.hash.private_keys import blank_keys, holds_key
from repolake.stages.history.checkout import Checkout

# The columns of CHANGES that follow from a commit alone.
OWN_CHANGES = pa.schema([CHANGES.field(name) for name in ("path", "change", "old_path")])

_FORMAT = ("--encoding=UTF-8", "--format=%H%x00%P%x00%an%x00%ae%x00%ct%x00%s%x00%b")
_FIELDS = 7
_DIFF = ("-r", "--root", "--name-status", "-l1000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_CHANGE = {"A": "added", "D": "deleted", "R": "renamed"}
_SHORTEST_ID = 40
_LAST_SECOND = 253_402_300_799  # of the year 9999
_FEWEST_IN_BATCH, _MOST_IN_BATCH = 200, 2_000


def read_commits(checkout: Checkout, shas: Sequence[str]) -> tuple[pa.Table, pa.Table]:
    """The commits in the given order, and their changes in that order too."""
    workers = min(os.cpu_count() or 1, 8)
    size = min(max(len(shas) // workers + 1, _FEWEST_IN_BATCH), _MOST_IN_BATCH)
    batches = [shas[start : start + size] for start in range(0, len(shas), size)]
    with ThreadPoolExecutor(workers) as threads:
        parts = [(COMMITS.empty_table(), OWN_CHANGES.empty_table())]
        parts += threads.map(lambda batch: _read_batch(checkout, batch), batches)
    commits, changes = map(pa.concat_tables, zip(*parts, strict=True))
    return commits, changes


def seconds_in(time: str) -> int:
    """A commit can hold any text as its time."""
    return min(int(time), _LAST_SECOND) if time.isdigit() and len(time) < 100 else 0


def _read_batch(checkout: Checkout, shas: Sequence[str]) -> tuple[pa.Table, pa.Table]:
    asked, gap = "".join(f"{sha}\n" for sha in shas).encode(), None
    inside = (f"--relative={checkout.prefix}", "--", checkout.prefix) if checkout.prefix else ()
    try:
        command = ("diff-tree", "--stdin", "--always", "-z", *_FORMAT, *_DIFF, checkout.renames, *inside)
        output = checkout.read(*command, stdin=asked)
    except RepolakeError:
        if not checkout.is_partial:
            raise
        command = ("rev-list", "--stdin", "--no-walk=unsorted", "--no-commit-header", _FORMAT[0], f"{_FORMAT[1]}%x00")
        output, gap = checkout.read(*command, stdin=asked), "partial"
    commits: list[tuple[Any, ...]] = []
    changes: list[tuple[str, str, str | None]] = []
    for (sha, parents, author, email, time, *message), changed in _parsed(output):
        sha, seconds = sha.strip(), seconds_in(time)
        subject, body = (blank_keys(text) if holds_key(text) else text for text in message)
        own_gap = gap or ("shallow" if sha in checkout.cut_off else None)
        is_inside = bool(changed or gap) or not checkout.prefix
        commits.append((sha, parents, author, email, seconds, subject, body.strip(), len(changed), is_inside, own_gap))
        changes += changed
    if len(commits) != len(shas):
        raise RepolakeError(f"git gave {len(commits):,} of {len(shas):,} commits; `git fsck` may tell why")
    return _table(COMMITS, commits), _table(OWN_CHANGES, changes)


def _parsed(output: bytes) -> Iterator[tuple[list[str], list[tuple[str, str, str | None]]]]:
    """After a commit's fields come statuses, each with its paths, until there is an id in a status's place."""
    words = output.decode(errors="backslashreplace").split("\0")[:-1]
    at = 0
    while at < len(words):
        header, changed = words[at : at + _FIELDS], list[tuple[str, str, str | None]]()
        at += _FIELDS
        while at < len(words) and len(words[at]) < _SHORTEST_ID:
            change = _CHANGE.get(words[at].lstrip()[0], "modified")
            if change == "renamed":
                changed.append((words[at + 2], change, words[at + 1]))
                at += 3
            else:
                changed.append((words[at + 1], change, None))
                at += 2
        yield header, changed


def _table(schema: pa.Schema, rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()
