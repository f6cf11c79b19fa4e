"""Writing, finding and listing memories. An overwritten value is kept as a version."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from repolake.catalog.store.database import now
from repolake.catalog.store.memory.records import (
    Kind,
    Memory,
    Scope,
    Tier,
    Version,
    as_json,
    as_row,
    credit,
    from_row,
    upsert,
    visible,
)
from repolake.catalog.store.memory.words import searchable

Outcome = Literal["added", "merged", "unchanged"]


class Stored(NamedTuple):
    id: int
    memory: Memory


class Filter(NamedTuple):
    """Which of the visible memories are meant. None leaves a field open."""

    scope: Scope
    kind: Kind | None = None
    topic: str | None = None
    tier: Tier | None = None
    archived: bool | None = None
    prefix: str | None = None

    def sql(self) -> str:
        """A condition on `memories AS m`, to go with `parameters`."""
        parts = [visible("m")]
        parts += (f"m.{name} = :{name}" for name in ("kind", "topic", "tier", "archived") if self._is_set(name))
        if self.prefix:
            parts.append("substr(m.key, 1, length(:prefix)) = :prefix")
        return " AND ".join(parts)

    def parameters(self, **more: Any) -> dict[str, Any]:
        return self._asdict() | self.scope._asdict() | more

    def _is_set(self, name: str) -> bool:
        return getattr(self, name) is not None


def find(db: sqlite3.Connection, scope: Scope, key: str, tier: Tier | None = None) -> Stored | None:
    """Without a tier, the nearest that has the key: individual, then group, then global."""
    tiers: Sequence[Tier] = [tier] if tier else ["individual", "group", "global"]
    for each in tiers:
        statement = "SELECT * FROM memories WHERE repository = ? AND owner = ? AND key = ?"
        if row := db.execute(statement, (*scope.place(each), key)).fetchone():
            return _stored(row)
    return None


def by_id(db: sqlite3.Connection, ids: Sequence[int]) -> list[Stored]:
    """In the order of `ids`, which the caller has found through a `Filter`."""
    statement = "SELECT m.* FROM json_each(?) AS wanted CROSS JOIN memories AS m ON m.id = wanted.value"
    return list(map(_stored, db.execute(statement, [as_json(ids)])))


def latest(db: sqlite3.Connection, which: Filter, limit: int = -1, offset: int = 0) -> list[Stored]:
    statement = f"""
        SELECT id FROM memories AS m WHERE {which.sql()} ORDER BY updated_at DESC, id DESC LIMIT :limit OFFSET :offset
    """
    return by_id(db, [id for (id,) in db.execute(statement, which.parameters(limit=limit, offset=offset))])


def highlights(db: sqlite3.Connection, which: Filter, summaries: int, lasting: int, turns: int) -> list[Stored]:
    """The latest summaries, then the latest of what is no log, then the latest turns."""
    statement = f"""
        SELECT id FROM memories AS m WHERE {which.sql()} AND kind NOT IN ('summary', 'turn')
        ORDER BY updated_at DESC, id DESC LIMIT {lasting}
    """
    others = by_id(db, [id for (id,) in db.execute(statement, which.parameters())])
    return (
        latest(db, which._replace(kind="summary"), summaries) + others + latest(db, which._replace(kind="turn"), turns)
    )


def exist(db: sqlite3.Connection, which: Filter) -> bool:
    return db.execute(f"SELECT 1 FROM memories AS m WHERE {which.sql()}", which.parameters()).fetchone() is not None


def count(db: sqlite3.Connection, which: Filter) -> int:
    return int(db.execute(f"SELECT count(*) FROM memories AS m WHERE {which.sql()}", which.parameters()).fetchone()[0])


def versions(db: sqlite3.Connection, id: int) -> list[Version]:
    """Newest first."""
    rows = db.execute("SELECT * FROM memory_versions WHERE memory = ? ORDER BY updated_at DESC, rowid DESC", [id])
    return [from_row(Version, row) for row in rows]


def put(db: sqlite3.Connection, scope: Scope, memory: Memory) -> Stored:
    memory.check()
    written = now()
    memory = replace(
        memory,
        author=scope.agent,
        written_in=memory.written_in or scope.repository,
        created_at=written,
        updated_at=written,
    )
    if old := find(db, scope, memory.key, memory.tier):
        memory = replace(memory, created_at=old.memory.created_at)
        if (old.memory.value, old.memory.files, old.memory.symbols) != (memory.value, memory.files, memory.symbols):
            _keep(db, old.id, [old.memory.version()])
    return Stored(_write(db, scope, memory), memory)


def merge(db: sqlite3.Connection, scope: Scope, other: Memory) -> tuple[int, Outcome]:
    """Take in a memory from elsewhere. The newer value stands, and each value of either side stays retrievable."""
    old, other = find(db, scope, other.key, other.tier), _without_future(other)
    known = {each.value for each in (old.memory, *versions(db, old.id))} if old else set()
    if old and not other.updated_at and other.value in known:
        other = replace(other, updated_at=old.memory.created_at)
    written = other.updated_at or now()
    other = replace(other, updated_at=written, created_at=other.created_at or written)
    if old is None:
        id = _write(db, scope, other)
        _keep(db, id, reversed(other.earlier))
        return id, "added"
    # Whatever its clock says, a value that was overwritten here returns only from a side that saw what replaced it.
    is_superseded = other.value in known and old.memory.value not in {each.value for each in (other, *other.earlier)}
    is_newer = other.updated_at > old.memory.updated_at and not is_superseded
    unknown = [each for each in (*other.earlier, *([] if is_newer else [other.version()])) if each.value not in known]
    if is_newer:
        _write(db, scope, replace(other, created_at=min(other.created_at, old.memory.created_at)))
        if old.memory.value not in {other.value, *(each.value for each in unknown)}:
            unknown.append(old.memory.version())
    _keep(db, old.id, unknown)
    return old.id, "merged" if is_newer or unknown else "unchanged"


def delete(db: sqlite3.Connection, id: int) -> None:
    """Its versions, links, words and vector go with it."""
    db.execute("DELETE FROM memories WHERE id = ?", [id])


def _without_future(memory: Memory) -> Memory:
    """A time that is still to come tells nothing, and would outrank every later put."""
    present = now()
    return replace(
        memory,
        updated_at=memory.updated_at if memory.updated_at <= present else "",
        created_at=memory.created_at if memory.created_at <= present else "",
        earlier=[replace(each, updated_at=min(each.updated_at, present)) for each in memory.earlier],
    )


def _write(db: sqlite3.Connection, scope: Scope, memory: Memory) -> int:
    repository, owner = scope.place(memory.tier)
    row = {"repository": repository, "owner": owner, "embedded_by": "", **as_row(memory, "tier", "earlier")}
    id: int = upsert(db, "memories", row, returning="id")
    credit(db, scope, "memory", id)
    title = searchable(" ".join([memory.key, memory.topic or "", *memory.files, *memory.symbols]))
    statement = "INSERT OR REPLACE INTO memory_words (rowid, title, body) VALUES (?, ?, ?)"
    db.execute(statement, (id, title, searchable(memory.value)))
    return id


def _keep(db: sqlite3.Connection, id: int, earlier: Iterable[Version]) -> None:
    for version in earlier:
        upsert(db, "memory_versions", {"memory": id, **as_row(version)})


def _stored(row: sqlite3.Row) -> Stored:
    return Stored(row["id"], from_row(Memory, row))
