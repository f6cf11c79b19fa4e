"""Knowing a git folder again after it has moved or its origin has changed, and keeping its rows with it.

A path is reused, and a root commit is shared by all projects from one template and missing before the first commit.
So a checkout gets an id of its own, and is known again by the signs that it was last seen with.
"""

import os
import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from repolake.catalog.store.database import reading, writing
from repolake.catalog.store.repositories import rename


class Signs(NamedTuple):
    """No two git folders have one `mark`. `head` is empty where there is an origin, or no commit."""

    folder: str
    mark: str
    created: str
    head: str
    origin: str


class Checkout(NamedTuple):
    id: str
    repository: str
    folder: str
    mark: str
    created: str
    head: str
    origin: str


def settle(
    signs: Signs, named: str | None, has_left: Callable[[Checkout], bool], holds: Callable[[str], bool]
) -> Checkout:
    """The checkout with these signs. `named` is the repository that its origin leads to, if it leads anywhere."""

    def is_same(known: Checkout) -> bool:
        """After a restore or a move to another disk, two of place, time of creation and last commit must agree."""
        agreeing = (known.folder == signs.folder) + (known.created == signs.created)
        return bool(agreeing and has_left(known) and (agreeing == 2 or (known.head and holds(known.head))))

    while True:
        with reading() as db:
            candidates = _candidates(db, signs)
        marked = (each for each in candidates if each.mark == signs.mark)
        old = next(marked, None) or next(filter(is_same, candidates), None)
        id = old.id if old else os.urandom(6).hex()
        new = Checkout(id, named or _unnamed(id, signs, old), *signs)
        if new == old:
            return new
        with writing() as db:
            if _candidates(db, signs) == candidates:  # or else another process was first
                _record(db, old, new)
                return new


def _candidates(db: sqlite3.Connection, signs: Signs) -> list[Checkout]:
    statement = "SELECT * FROM checkouts WHERE mark = :mark OR folder = :folder OR created = :created"
    return [Checkout(*row) for row in db.execute(f"{statement} ORDER BY rowid DESC", signs._asdict())]


def _unnamed(id: str, signs: Signs, old: Checkout | None) -> str:
    if not signs.origin:
        return f"{signs.folder}#{id}"
    # The origin is a folder that holds no repository now.
    return old.repository if old and old.origin == signs.origin else signs.origin


def _record(db: sqlite3.Connection, old: Checkout | None, new: Checkout) -> None:
    db.execute("REPLACE INTO checkouts VALUES (?, ?, ?, ?, ?, ?, ?)", new)
    if old is None:
        rename(db, new.folder, new.repository)  # what was stored here before `git init`
    elif old.repository != new.repository and old.repository.endswith(f"#{old.id}"):
        rename(db, old.repository, new.repository)
    elif old.repository != new.repository:
        from repolake.catalog.store.memory.merging import take_along

        is_shared = db.execute("SELECT 1 FROM checkouts WHERE repository = ?", [old.repository]).fetchone()
        take_along(db, new.id, old.repository, new.repository, leave_copies=bool(is_shared))
        pages = "url, host, format, content_id, changed_at, body"
        copy = f"INSERT OR IGNORE INTO pages (repository, {pages}) SELECT ?, {pages} FROM pages WHERE repository = ?"
        db.execute(copy, (new.repository, old.repository))
        if not is_shared:
            db.execute("UPDATE rooms SET repository = ? WHERE repository = ?", (new.repository, old.repository))
