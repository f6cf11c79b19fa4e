"""Keeping the workspace of a task."""

import hashlib
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta
from msgspec.structs import asdict, replace

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.database import stamp, writing
from repolake.catalog.store.memory import memories, topics
from repolake.catalog.store.memory.records import MOST_VALUE_BYTES, Memory, Scope, Topic, TopicLink
from repolake.serving.answer import Answer, Item, counted
from repolake.serving.arguments import suggest
from repolake.serving.memory import files as transcript_files
from repolake.serving.memory.citations import from_top
from repolake.serving.memory.meaning import embed_soon
from repolake.serving.memory.operations.arguments import End, Files, Relation, Status, TopicName
from repolake.serving.memory.operations.exchange import refused_whole
from repolake.serving.memory.verdicts import scope_of
from repolake.serving.registry import operation
from repolake.serving.session import Call

if TYPE_CHECKING:
    from repolake.serving.memory.transcripts import Turn

TOPIC_FIELDS = tuple(name for name in Topic.__struct_fields__ if name != "changed")

_PART_CHARACTERS = MOST_VALUE_BYTES // 4
_NAME_IN_KEY = 200


@operation("topic", command="update", effect="deletes")
def topic_update(
    call: Call,
    topic: TopicName,
    goal: Annotated[str, Meta(description="What it is for")] | None = None,
    state: Annotated[str, Meta(description="Where it stands")] | None = None,
    next_step: Annotated[str, Meta(description="A step to add")] | None = None,
    status: Status | None = None,
    handoff: Annotated[str, Meta(description="For the next agent")] | None = None,
    files: Files | None = None,
    commands: Annotated[list[str], Meta(description="Commands to add")] | None = None,
    aliases: Annotated[list[str], Meta(description="Other names to add")] | None = None,
    remove: Annotated[list[str], Meta(description="Steps or other entries to drop")] | None = None,
) -> Answer:
    """Create or change a topic. Texts replace what was there, and lists are added to."""
    texts = {"goal": goal, "state": state, "status": status, "handoff": handoff}
    scope, dropped = scope_of(call), set(remove or ())
    paths = _paths(call, scope, files)
    added = {"next_steps": [next_step or ""], "files": paths, "commands": commands, "aliases": aliases}
    with writing() as db:
        old = topics.find(db, scope, topic)
        base = old or Topic(name=topic)
        if missing := dropped.difference(*(getattr(base, name) for name in added)):
            raise RepolakeError(f"{base.name} has no step, file, command or alias {min(missing)!r}")
        kept = {name: [each for each in getattr(base, name) if each not in dropped] for name in added}
        lists = {name: list(dict.fromkeys(filter(None, [*kept[name], *(new or ())]))) for name, new in added.items()}
        given = {name: text for name, text in texts.items() if text is not None}
        saved = topics.save(db, scope, replace(base, **given, **lists))
    return Answer(
        f"{'updated' if old else 'created'} topic {saved.name}", topic_fields(saved) | {"created": old is None}
    )


@operation("topic", command="link", effect="writes", positional="relation")
def topic_link(call: Call, source: End, target: End, relation: Relation = "related") -> Answer:
    """Link two topics."""
    scope = scope_of(call)
    with writing() as db:
        one, other = topic_at(db, scope, source), topic_at(db, scope, target)
        link = TopicLink(source=one.name, target=other.name, relation=relation)
        topics.link(db, scope, link)
    return Answer(f"linked {one.name} -{relation}-> {other.name}", asdict(link))


@operation("topic", command="compact", effect="writes")
def topic_compact(call: Call, topic: TopicName) -> Answer:
    """Archive a topic's older notes. Summaries and the 30 latest stay in view, and search still finds the rest."""
    scope = scope_of(call)
    with writing() as db:
        found = topic_at(db, scope, topic)
        archived = topics.compact(db, scope, found)
        kept = memories.count(db, memories.Filter(scope, topic=found.name, archived=False))
    headline = f"compacted {found.name}: {counted(archived, 'note')} archived, {kept:,} in view"
    return Answer(headline, {"topic": found.name, "archived": archived, "kept": kept})


@operation("topic", command="delete", effect="deletes")
def topic_delete(call: Call, topic: TopicName) -> Answer:
    """Delete a topic and its log. Its turns and summaries go; its other memories stay, without a topic."""
    scope = scope_of(call)
    with writing() as db:
        name = topic_at(db, scope, topic).name
        deleted, kept = topics.delete(db, scope, name)
    headline = f"deleted topic {name} and {counted(deleted, 'log entry', 'log entries')}"
    facts = {"topic": name, "deleted": deleted, "kept": kept}
    return Answer(f"{headline}; kept {counted(kept, 'memory', 'memories')}", facts)


@operation("topic", command="log", effect="writes")
def topic_log(
    call: Call,
    topic: TopicName,
    message: Annotated[str, Meta(description="What was said or done")],
    kind: Annotated[Literal["turn", "summary"], Meta(description="Its kind")] = "turn",
) -> Answer:
    """Record a turn or a session's summary."""
    scope = scope_of(call)
    with writing() as db:
        name = topics.touch(db, scope, topic).name
        key = _key(name, kind, os.urandom(6).hex())
        memories.put(db, scope, Memory(key=key, value=message, kind=kind, topic=name))
    embed_soon(call.session, scope)
    return Answer(f"logged {key}", {"topic": name, "key": key, "kind": kind})


@operation("topic", command="import", effect="writes")
def topic_import(
    call: Call,
    transcript: Annotated[str, Meta(min_length=1, description="Claude Code, Codex or text file")],
    topic: TopicName | None = None,
) -> Answer:
    """Log a transcript's turns. The topic is by default the file's name. Importing it again adds only what is new."""
    from repolake.serving.memory.transcripts import read_transcript

    data, scope = transcript_files.read(call, transcript, transcript_files.transcript_folders()), scope_of(call)
    with refused_whole(transcript):
        turns = read_transcript(data, transcript)
        if not turns:
            raise RepolakeError("nothing is said in it")
        with writing() as db:
            name = topics.touch(db, scope, topic or PurePath(transcript).stem).name
            new = [each for each in _as_memories(turns, scope, name) if not memories.find(db, scope, each.key, "group")]
            for memory in new:
                memories.merge(db, scope, memory)
    embed_soon(call.session, scope)
    headline = f"read {counted(len(turns), 'turn')} into topic {name}: {counted(len(new), 'note')} added"
    return Answer(headline, {"topic": name, "turns": len(turns), "added": len(new)})


def topic_fields(topic: Topic) -> Item:
    return {name: getattr(topic, name) for name in TOPIC_FIELDS}


def topic_at(db: sqlite3.Connection, scope: Scope, name: str) -> Topic:
    if found := topics.find(db, scope, name):
        return found
    known = [each.name for each in topics.every(db, scope)[:30]]
    raise RepolakeError(f"no topic {name!r}; {suggest(name, known) if known else 'there are none yet'}")


def _as_memories(turns: Sequence["Turn"], scope: Scope, topic: str) -> Iterator[Memory]:
    """A key follows from what was said, so a transcript that has grown yields its old keys again."""
    from repolake.serving.memory.transcripts import blank_secrets

    seen, started = Counter[tuple[str, str]](), datetime.now(UTC)
    for at, turn in enumerate(turns):
        text = blank_secrets(f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text)
        for start in range(0, len(text), _PART_CHARACTERS):
            part = text[start : start + _PART_CHARACTERS]
            seen[turn.time, part] += 1
            digest = hashlib.sha256(f"{turn.time} {seen[turn.time, part]} {part}".encode()).hexdigest()[:12]
            if part.strip():
                yield Memory(
                    key=_key(topic, turn.kind, digest),
                    value=part,
                    kind=turn.kind,
                    topic=topic,
                    author=scope.agent,
                    written_in=scope.repository,
                    updated_at=turn.time or stamp(started - timedelta(microseconds=len(turns) - at)),
                )


def _key(topic: str, kind: str, unique: str) -> str:
    return f"{topic[:_NAME_IN_KEY]}/{kind}-{unique}"


def _paths(call: Call, scope: Scope, typed: list[str] | None) -> list[str]:
    if not typed:
        return []
    from repolake.serving.lookup.paths import relative_path

    return [from_top(scope, relative_path(call.session.root, each)) for each in typed]
