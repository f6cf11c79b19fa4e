"""Proposed memories, and what was decided about each. A decision outlasts any mining."""

import hashlib
import sqlite3
from collections.abc import Sequence

from repolake.catalog.store.memory.memories import Outcome
from repolake.catalog.store.memory.records import Decision, Proposal, Scope, as_row, credit, from_row, upsert


def id_of(files: Sequence[str]) -> str:
    """The same in every clone and at every mining, which is why a rejected pair stays rejected."""
    return hashlib.sha256("\0".join(sorted(files)).encode()).hexdigest()[:10]


def every(db: sqlite3.Connection, scope: Scope, status: Decision | None = None) -> list[Proposal]:
    """Pairs that no import explains come first."""
    statement = """
        SELECT * FROM proposals WHERE repository = ?1 AND (?2 IS NULL OR status = ?2)
        ORDER BY imported, support * confidence DESC, id
    """
    return [from_row(Proposal, row) for row in db.execute(statement, (scope.repository, status))]


def find(db: sqlite3.Connection, scope: Scope, id: str) -> Proposal | None:
    row = db.execute("SELECT * FROM proposals WHERE repository = ? AND id = ?", (scope.repository, id)).fetchone()
    return from_row(Proposal, row) if row else None


def save(db: sqlite3.Connection, scope: Scope, proposal: Proposal) -> None:
    proposal.check()
    upsert(db, "proposals", {"repository": scope.repository, **as_row(proposal)})
    if proposal.status != "pending":
        credit(db, scope, "proposal", proposal.id)


def merge(db: sqlite3.Connection, scope: Scope, other: Proposal) -> Outcome:
    """A decision beats none, and else the newer stands."""
    old = find(db, scope, other.id)
    if old and (old.status != "pending", old.updated_at) >= (other.status != "pending", other.updated_at):
        return "unchanged"
    save(db, scope, other)
    return "merged" if old else "added"


def replace_pending(db: sqlite3.Connection, scope: Scope, mined: Sequence[Proposal]) -> None:
    """Mining a folder leaves the proposals about the rest of the repository."""
    inside = f"{scope.folder}/" if scope.folder else ""
    for old in every(db, scope, "pending"):
        if all(path.startswith(inside) for path in old.files):
            db.execute("DELETE FROM proposals WHERE repository = ? AND id = ?", (scope.repository, old.id))
    for proposal in mined:
        merge(db, scope, proposal)
