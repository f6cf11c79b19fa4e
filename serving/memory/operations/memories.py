"""Putting, getting, listing, searching, deleting and auditing memories."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.database import reading, writing
from repolake.catalog.store.memory import keywords, links, memories, topics, words
from repolake.catalog.store.memory.memories import Filter, Stored
from repolake.catalog.store.memory.records import Memory, Scope, Version
from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.memory import citations, recall
from repolake.serving.memory.meaning import embed_soon
from repolake.serving.memory.operations.arguments import Files, Key, Kind, Query, Tier, TopicName
from repolake.serving.memory.verdicts import COLUMNS, memory_lines, recalled, scope_of, snapshot_if_ready, verdict_mark
from repolake.serving.registry import operation
from repolake.serving.session import Call

_VERDICTS = ("stale", "unverified", "verified")


@operation("memory", command="put", starred=True, effect="writes")
def memory_put(
    call: Call,
    key: Key,
    value: Annotated[str, Meta(description="What to remember")],
    kind: Kind | None = None,
    topic: TopicName | None = None,
    tier: Tier | None = None,
    files: Files | None = None,
    symbols: Annotated[list[str], Meta(description="Symbols it is about")] | None = None,
) -> Answer:
    """Remember something for later sessions and other agents. Cite files or symbols, and recall will say when it has
    gone stale. A key's earlier values are kept."""
    memory = Memory(key=key, value=value, topic=topic, files=files or [], symbols=symbols or [])
    memory.check()
    scope = scope_of(call)
    if files or symbols:
        memory = citations.cited(call, scope, snapshot_if_ready(call), memory)
    elif files is None and symbols is None:
        memory = _citing_as_before(call, scope, memory, tier)
    with writing() as db:
        old = memories.find(db, scope, key, tier)
        tier = tier or (old.memory.tier if old else "group")
        topic = topic or (old.memory.topic if old else None)
        # The name of a topic is for all to see.
        if topic and (named := (topics.touch if tier == "group" else topics.find)(db, scope, topic)):
            topic = named.name
        kind = kind or (old.memory.kind if old else "fact")
        new = memories.put(db, scope, msgspec.structs.replace(memory, kind=kind, topic=topic, tier=tier))
        linked = links.link_new(db, scope, new)
    embed_soon(call.session, scope)
    (item,) = recalled(call, scope, [new.memory])
    parts = [f"{'replaced' if old else 'stored'} {key} ({kind}, {tier}) {verdict_mark(item)}"]
    parts += ["the earlier value is kept"] if old and old.memory.value != value else []
    parts += [f"linked to {linked} similar"] if linked else []
    return Answer("; ".join(parts), item | {"replaced": old is not None})


@operation("memory", command="get")
def memory_get(
    call: Call,
    key: Key,
    tier: Tier | None = None,
    history: Annotated[bool, Meta(description="Add earlier values")] = False,
) -> Answer:
    """One memory in full. Without a tier, the first of individual, group and global that has the key."""
    scope = scope_of(call)
    with reading() as db:
        id, memory = memory_at(db, scope, key, tier)
        earlier = memories.versions(db, id)
    (item,) = recalled(call, scope, [memory])
    about = [memory.kind, memory.tier, memory.topic and f"topic {memory.topic}", _signed(memory)]
    lines = [f"{key} ({', '.join(filter(None, about))}) {verdict_mark(item)}", memory.value]
    lines += (f"{name}: {', '.join(item[name])}" for name in ("files", "symbols", "commits") if item[name])
    facts = item | {"earlier_values": len(earlier)}
    if history:
        lines += (f"earlier ({_signed(each)}): {each.value}" for each in earlier)
        return Answer("\n".join(lines), facts | {"history": msgspec.to_builtins(earlier)})
    notes = [f"{counted(len(earlier), 'earlier value')}: `history=true`"] if earlier else []
    return Answer("\n".join(lines), facts, notes=notes)


@operation("memory", command="list")
def memory_list(
    call: Call,
    kind: Kind | None = None,
    topic: TopicName | None = None,
    tier: Tier | None = None,
    prefix: Annotated[str, Meta(description="Start of the keys")] | None = None,
    archived: Annotated[bool, Meta(description="The archived ones instead")] = False,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Answer:
    """Memories, latest first."""
    scope = scope_of(call)
    with reading() as db:
        which = Filter(scope, kind, _topic_name(db, scope, topic), tier, archived, prefix)
        total, found = memories.count(db, which), memories.latest(db, which, limit, offset)
        hidden = 0 if archived else memories.count(db, which._replace(archived=True))
    page = Page(recalled(call, scope, [each.memory for each in found]), total, offset, memory_lines, COLUMNS)
    notes = [f"{hidden:,} archived: `archived=true`"] if hidden else []
    return Answer(counted(total, "memory", "memories"), {"archived_left_out": hidden}, page, notes)


@operation("memory", command="search", starred=True)
def memory_search(
    call: Call,
    query: Query,
    kind: Kind | None = None,
    topic: TopicName | None = None,
    tier: Tier | None = None,
    limit: Limit = 15,
    offset: Offset = 0,
) -> Answer:
    """Find memories by keyword and meaning. Each is marked verified, stale or unverified against the code as it is
    now."""
    scope = scope_of(call)
    with reading() as db:
        which = Filter(scope, kind, _topic_name(db, scope, topic), tier)
    found = recall.find(call, which, query, max(recall.LANE_DEPTH, offset + limit + 1))
    with reading() as db:
        shown = memories.by_id(db, list(found.lanes)[offset : offset + limit])
    recall.use_together(shown)
    items = recalled(call, scope, [each.memory for each in shown])
    items = [item | {"lanes": list(found.lanes[each.id])} for item, each in zip(items, shown, strict=True)]
    headline = ("at least " if found.is_cut else "") + counted(len(found.lanes), "memory", "memories")
    facts = {"keywords_only": found.keywords_only, "total_is_lower_bound": found.is_cut, "caveat": found.caveat}
    page = Page(items, len(found.lanes), offset, memory_lines, (*COLUMNS, "lanes"))
    return Answer(headline, facts, page, [found.caveat] if found.caveat else [])


@operation("memory", command="delete", effect="deletes")
def memory_delete(call: Call, key: Key, tier: Tier | None = None) -> Answer:
    """Delete a memory. Its earlier values and its links go with it."""
    scope = scope_of(call)
    with writing() as db:
        id, memory = memory_at(db, scope, key, tier)
        memories.delete(db, id)
    return Answer(f"deleted {key} ({memory.tier})", {"key": key, "tier": memory.tier, "deleted": True})


@operation("memory", command="audit")
def memory_audit(
    call: Call,
    verdict: Annotated[Literal["stale", "unverified", "verified"], Meta(description="Only these")] | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Answer:
    """Check every memory against the code. The stale ones come first."""
    scope = scope_of(call)
    with reading() as db:
        found = [each.memory for each in memories.latest(db, Filter(scope))]
    items = sorted(recalled(call, scope, found), key=lambda item: _VERDICTS.index(item["verdict"]))
    tally = Counter(item["verdict"] for item in items)
    counts = {name: tally[name] for name in _VERDICTS}
    headline = (
        f"{counted(len(items), 'memory', 'memories')}: {', '.join(f'{n:,} {name}' for name, n in counts.items())}"
    )
    asked = [item for item in items if verdict in (None, item["verdict"])]
    return Answer(headline, counts, Page.of(asked, limit, offset, _draw_verdicts, COLUMNS))


def memory_at(db: sqlite3.Connection, scope: Scope, key: str, tier: Tier | None = None) -> Stored:
    if found := memories.find(db, scope, key, tier):
        return found
    near = memories.by_id(db, keywords.ranked(db, Filter(scope), words.query_words(key), 3))
    hint = f"; nearest: {', '.join(each.memory.key for each in near)}" if near else ""
    raise RepolakeError(f"no memory {key!r}{f' in the tier {tier}' if tier else ''}{hint}")


def _citing_as_before(call: Call, scope: Scope, memory: Memory, tier: Tier | None) -> Memory:
    with reading() as db:
        old = memories.find(db, scope, memory.key, tier)
    if old is None or not (old.memory.files or old.memory.symbols):
        return memory
    renewed = citations.renewed(scope, snapshot_if_ready(call), old.memory)
    return msgspec.structs.replace(renewed, value=memory.value, archived=False)


def _topic_name(db: sqlite3.Connection, scope: Scope, typed: str | None) -> str | None:
    return found.name if typed and (found := topics.find(db, scope, typed)) else typed


def _signed(version: Version) -> str:
    return f"by {version.author or 'nobody known'}, {version.updated_at[:16]}Z"


def _draw_verdicts(items: Sequence[Item]) -> Iterator[str]:
    return (f"{item['key']} {verdict_mark(item)}" for item in items)
