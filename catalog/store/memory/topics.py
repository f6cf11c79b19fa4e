"""Topics: a workspace for each task. Its notes are the memories that name it."""

import sqlite3
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.database import after, now, stamp
from repolake.catalog.store.memory import memories
from repolake.catalog.store.memory.memories import Filter, Outcome
from repolake.catalog.store.memory.records import Memory, Scope, Topic, TopicLink, as_row, credit, from_row, upsert

NOTES_IN_VIEW = 30

_HOT_FOR = timedelta(days=3)
_TEXTS = ("goal", "state", "handoff")
_LISTS = ("next_steps", "files", "commands", "aliases")
# A global memory may name a topic, but one repository's upkeep does not reach it.
_OWN_NOTES = "topic = :topic AND repository = :repository AND owner IN (:agent, '')"


def every(db: sqlite3.Connection, scope: Scope) -> list[Topic]:
    """The latest first."""
    rows = db.execute("SELECT * FROM topics WHERE repository = ? ORDER BY updated_at DESC", [scope.repository])
    return [from_row(Topic, row) for row in rows]


def find(db: sqlite3.Connection, scope: Scope, name: str) -> Topic | None:
    """By name or alias, ignoring case."""
    statement = """
        SELECT * FROM topics WHERE repository = ?1
        AND (name = ?2 COLLATE NOCASE OR EXISTS (SELECT 1 FROM json_each(aliases) WHERE value = ?2 COLLATE NOCASE))
        ORDER BY name = ?2 COLLATE NOCASE DESC
    """
    row = db.execute(statement, (scope.repository, name)).fetchone()
    return from_row(Topic, row) if row else None


def heat(topic: Topic) -> str:
    if topic.compacted_at >= topic.updated_at:
        return "compacted"
    return "hot" if topic.updated_at > stamp(datetime.now(UTC) - _HOT_FOR) else "warm"


def save(db: sqlite3.Connection, scope: Scope, topic: Topic) -> Topic:
    topic.check()
    for alias in topic.aliases:
        if (other := find(db, scope, alias)) and other.name != topic.name:
            raise RepolakeError(f"the alias {alias!r} already names the topic {other.name!r}")
    before, parts = _parts(find(db, scope, topic.name) or Topic(name=topic.name)), _parts(topic)
    differing = (key for key in before | parts if before.get(key) != parts.get(key))
    changed = topic.changed | {key: after(topic.changed.get(key, "")) for key in differing}
    return _write(db, scope, replace(topic, updated_at=now(), changed=changed))


def touch(db: sqlite3.Connection, scope: Scope, name: str) -> Topic:
    """The topic, made if it is new, and hot again."""
    topic = find(db, scope, name) or Topic(name=name)
    topic.check()
    return _write(db, scope, replace(topic, updated_at=now()))


def merge(db: sqlite3.Connection, scope: Scope, other: Topic) -> Outcome:
    """Each text and each entry of a list is as the side that changed it last has it, removals included.

    A text that gives way is kept as an archived note.
    """
    statement = "SELECT * FROM topics WHERE repository = ? AND name = ?"
    row = db.execute(statement, (scope.repository, other.name)).fetchone()
    changed = dict.fromkeys(_parts(other), other.updated_at) | other.changed
    if row is None:
        _write(db, scope, replace(other, updated_at=min(other.updated_at or now(), now()), changed=changed))
        return "added"
    old = from_row(Topic, row)
    other = replace(other, changed=changed)
    won = {key: time for key, time in changed.items() if key not in old.changed or time > old.changed[key]}
    fields = {name: getattr(other if name in won else old, name) for name in (*_TEXTS, "status")}
    for name in _LISTS:
        ours, theirs = getattr(old, name), getattr(other, name)
        either = dict.fromkeys(ours + theirs)
        fields[name] = [each for each in either if each in (theirs if f"{name}:{each}" in won else ours)]
    for name in _TEXTS:
        loser = old if name in won else other
        if getattr(loser, name).strip() not in ("", fields[name].strip()):
            memories.merge(db, scope, _earlier_text(scope, loser, name))
    if not won:
        return "unchanged"
    updated_at = min(max(old.updated_at, other.updated_at), now())
    _write(db, scope, replace(old, **fields, updated_at=updated_at, changed=old.changed | won))
    return "merged"


def compact(db: sqlite3.Connection, scope: Scope, topic: Topic) -> int:
    """Archive all but the summaries and the latest notes. The agent's own notes push no shared one out of view."""
    archive = f"""
        UPDATE memories SET archived = 1 WHERE id IN (
            SELECT id FROM (
                SELECT id, row_number() OVER (PARTITION BY owner ORDER BY updated_at DESC, id DESC) AS place
                FROM memories WHERE {_OWN_NOTES} AND NOT archived AND kind != 'summary'
            ) WHERE place > {NOTES_IN_VIEW}
        )
    """
    _write(db, scope, replace(topic, compacted_at=max(now(), topic.updated_at)))
    return db.execute(archive, Filter(scope, topic=topic.name).parameters()).rowcount


def delete(db: sqlite3.Connection, scope: Scope, name: str) -> tuple[int, int]:
    """Delete a topic with its turns and summaries. Gives their number, and that of the other notes, which stay."""
    parameters = Filter(scope, topic=name).parameters()
    deleted = db.execute(f"DELETE FROM memories WHERE {_OWN_NOTES} AND kind IN ('turn', 'summary')", parameters)
    kept = db.execute(f"UPDATE memories SET topic = NULL, archived = 0 WHERE {_OWN_NOTES}", parameters)
    db.execute("DELETE FROM topic_links WHERE repository = :repository AND :topic IN (source, target)", parameters)
    db.execute("DELETE FROM topics WHERE repository = :repository AND name = :topic", parameters)
    return deleted.rowcount, kept.rowcount


def link(db: sqlite3.Connection, scope: Scope, new: TopicLink) -> Outcome:
    new.check()
    statement = "INSERT OR IGNORE INTO topic_links VALUES (:repository, :source, :target, :relation)"
    return "added" if db.execute(statement, scope._asdict() | as_row(new)).rowcount else "unchanged"


def links(db: sqlite3.Connection, scope: Scope, name: str | None = None) -> list[TopicLink]:
    statement = "SELECT * FROM topic_links WHERE repository = ?1 AND (?2 IS NULL OR ?2 IN (source, target))"
    return [from_row(TopicLink, row) for row in db.execute(statement, (scope.repository, name))]


def _parts(topic: Topic) -> dict[str, str]:
    """What is set in a topic, under the keys of `changed`."""
    blank = Topic(name=topic.name)
    texts = {name: text for name in (*_TEXTS, "status") if (text := getattr(topic, name)) != getattr(blank, name)}
    return texts | {f"{name}:{entry}": entry for name in _LISTS for entry in getattr(topic, name)}


def _earlier_text(scope: Scope, topic: Topic, name: str) -> Memory:
    return Memory(
        key=f"{topic.name[:200]}/earlier-{name}",
        value=getattr(topic, name),
        kind="context",
        topic=topic.name,
        archived=True,
        author=scope.agent,
        updated_at=topic.changed.get(name, topic.updated_at),
        written_in=scope.repository,
    )


def _write(db: sqlite3.Connection, scope: Scope, topic: Topic) -> Topic:
    upsert(db, "topics", {"repository": scope.repository, **as_row(topic)})
    credit(db, scope, "topic", topic.name)
    return topic
