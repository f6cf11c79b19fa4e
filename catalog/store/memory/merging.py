"""Everything that one agent sees in one repository as a list of records, and such records merged in."""

import sqlite3
from collections.abc import Iterator

from msgspec.structs import replace

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.memory import links, memories, proposals, topics
from repolake.catalog.store.memory.memories import Filter, Outcome
from repolake.catalog.store.memory.records import Link, Memory, Proposal, Record, Scope, Tier, Topic, TopicLink


def records(db: sqlite3.Connection, scope: Scope, tier: Tier | None = None) -> Iterator[Record]:
    """What a link names comes before the link. Topics and proposals count as the group's."""
    if tier in (None, "group"):
        yield from reversed(topics.every(db, scope))
        yield from topics.links(db, scope)
        yield from proposals.every(db, scope)
    for id, memory in reversed(memories.latest(db, Filter(scope, tier=tier))):
        # Only a global memory needs to say where its files are: any other belongs to the repository that takes it in.
        written_in = memory.written_in if memory.tier == "global" else ""
        yield replace(memory, earlier=memories.versions(db, id), written_in=written_in)
    yield from (each for each in links.every(db, scope) if tier is None or each.source_tier == each.target_tier == tier)


def merge(db: sqlite3.Connection, scope: Scope, record: Record) -> Outcome:
    match record:
        case Memory():
            if record.topic and record.tier == "group":
                named = topics.find(db, scope, record.topic) or topics.touch(db, scope, record.topic)
                record = replace(record, topic=named.name)
            written_in = record.written_in if record.tier == "global" and record.written_in else scope.repository
            return memories.merge(db, scope, replace(record, written_in=written_in))[1]
        case Link():
            source = _id(db, scope, record.source, record.source_tier)
            return links.merge(db, source, _id(db, scope, record.target, record.target_tier), record)
        case Topic():
            return topics.merge(db, scope, record)
        case TopicLink():
            for name in (record.source, record.target):
                if not topics.find(db, scope, name):
                    raise RepolakeError(f"it links the topic {name!r}, which does not exist")
            return topics.link(db, scope, record)
        case Proposal():
            return proposals.merge(db, scope, record)


def merge_namesakes(db: sqlite3.Connection, old: str, new: str) -> None:
    """After a repository's rows have moved: merge those that stayed behind because their key was taken."""
    # A running server holds the vectors of its own repository only, and looks just for new ones.
    db.execute("UPDATE memories SET written_in = ?, embedded_by = '' WHERE written_in = ?", (new, old))
    for id, owner in db.execute("SELECT id, owner FROM memories WHERE repository = ?", [old]).fetchall():
        memory = replace(memories.by_id(db, [id])[0].memory, earlier=memories.versions(db, id))
        survivor, _ = memories.merge(db, Scope(new, owner), memory)
        for end in ("source", "target"):
            db.execute(f"UPDATE OR IGNORE memory_links SET {end} = ? WHERE {end} = ?", (survivor, id))
    for topic in topics.every(db, Scope(old, "")):
        topics.merge(db, Scope(new, "repolake"), topic)
    for proposal in proposals.every(db, Scope(old, "")):
        proposals.merge(db, Scope(new, ""), proposal)


def take_along(db: sqlite3.Connection, checkout: str, old: str, new: str, *, leave_copies: bool) -> None:
    """Bring what one checkout wrote in the repository `old` to `new`. What only others wrote stays."""
    rows = db.execute("SELECT kind, name FROM contributions WHERE checkout = ?", [checkout])
    written = {(kind, name) for kind, name in rows}
    source, target = Scope(old, ""), Scope(new, "repolake", checkout)
    copies: dict[int, int] = {}
    everything = "SELECT id, owner, repository FROM memories WHERE repository IN (?1, '') AND written_in = ?1"
    for id, owner, repository in db.execute(everything, [old]).fetchall():
        if ("memory", str(id)) not in written:
            continue
        if repository:
            memory = replace(memories.by_id(db, [id])[0].memory, earlier=memories.versions(db, id), written_in=new)
            copies[id], _ = memories.merge(db, target._replace(agent=owner), memory)
        else:
            db.execute("UPDATE memories SET written_in = ? WHERE id = ?", (new, id))
    shared = {id: id for (id,) in db.execute("SELECT id FROM memories WHERE repository = ''")} | copies
    for one, other, *rest in db.execute("SELECT * FROM memory_links").fetchall():
        if one in shared and other in shared:
            row = (shared[one], shared[other], *rest)
            db.execute("INSERT OR IGNORE INTO memory_links VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    own_topics = {each.name: each for each in topics.every(db, source) if ("topic", each.name) in written}
    for topic in own_topics.values():
        topics.merge(db, target, topic)
    for link in topics.links(db, source):
        if link.source in own_topics and link.target in own_topics:
            topics.link(db, target, link)
    for proposal in proposals.every(db, source):
        if ("proposal", proposal.id) in written:
            proposals.merge(db, target, proposal)
    if not leave_copies:
        for id in copies:
            memories.delete(db, id)
        for name in own_topics:
            db.execute("DELETE FROM topic_links WHERE repository = ? AND ? IN (source, target)", (old, name))
            db.execute("DELETE FROM topics WHERE repository = ? AND name = ?", (old, name))


def _id(db: sqlite3.Connection, scope: Scope, key: str, tier: Tier) -> int:
    if found := memories.find(db, scope, key, tier):
        return found.id
    raise RepolakeError(f"it links the memory {key!r}, which does not exist")
