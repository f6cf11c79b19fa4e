"""Reading topics."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from repolake.catalog.store.database import reading
from repolake.catalog.store.memory import memories, topics, words
from repolake.catalog.store.memory.memories import Filter
from repolake.catalog.store.memory.records import Scope, Topic, TopicLink
from repolake.serving.answer import Answer, Item, Page, clipped, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.memory.operations.arguments import Query, Status, TopicName
from repolake.serving.memory.operations.topics import TOPIC_FIELDS, topic_at, topic_fields
from repolake.serving.memory.recall import relevant_memories
from repolake.serving.memory.verdicts import COLUMNS, memory_line, memory_lines, recalled, scope_of
from repolake.serving.registry import operation
from repolake.serving.session import Call

_BRIEF_WIDTH = 500
_RELEVANT = 4


@operation("topic", command="read")
def topic_read(call: Call, topic: TopicName, limit: Limit = 50, offset: Offset = 0) -> Answer:
    """A topic in full, with its notes. The latest note comes first."""
    scope = scope_of(call)
    with reading() as db:
        found = topic_at(db, scope, topic)
        which, linked = Filter(scope, topic=found.name, archived=False), topics.links(db, scope, found.name)
        total, shown = memories.count(db, which), memories.latest(db, which, limit, offset)
        archived = memories.count(db, which._replace(archived=True))
    page = Page(recalled(call, scope, [each.memory for each in shown]), total, offset, memory_lines, COLUMNS)
    headline = "\n".join([*_described(found, linked), counted(total, "note")])
    notes = [f"{archived:,} archived: memory_list with `archived=true`"] if archived else []
    return Answer(headline, _item(found) | {"links": list(map(asdict, linked)), "archived": archived}, page, notes)


@operation("topic", command="list")
def topic_list(call: Call, status: Status | None = None, limit: Limit = 50, offset: Offset = 0) -> Answer:
    """Topics, latest first."""
    scope = scope_of(call)
    with reading() as db:
        items = [_item(each) for each in topics.every(db, scope) if status in (None, each.status)]
    page = Page.of(items, limit, offset, _draw_topics, (*TOPIC_FIELDS, "heat"))
    return Answer(counted(len(items), "topic"), page=page)


@operation("topic", command="context", positional="topic")
def topic_context(call: Call, topic: TopicName | None = None, query: Query | None = None) -> Answer:
    """The short brief to read before starting. Without a topic: the one that `query` is about, or else the latest
    that is not done."""
    scope = scope_of(call)
    relevant = relevant_memories(call, query, limit=_RELEVANT) if query else []
    found = _meant(scope, topic, query, relevant)
    if found is None:
        lines = ["no topic is about that" if query else "no topic is open", *memory_lines(relevant)]
        return Answer("\n".join(lines), {"topic": None, "notes": [], "relevant": relevant})
    with reading() as db:
        which, linked = Filter(scope, topic=found.name, archived=False), topics.links(db, scope, found.name)
        total, latest = memories.count(db, which), memories.highlights(db, which, summaries=1, lasting=5, turns=3)
    notes = recalled(call, scope, [each.memory for each in latest])
    relevant = [item for item in relevant if item not in notes]
    lines = [clipped(line, _BRIEF_WIDTH) for line in _described(found, linked)]
    for title, items in ((f"notes ({len(notes)} of {total:,}):", notes), ("relevant:", relevant)):
        lines += [title, *(f"  {memory_line(item)}" for item in items)] if items else []
    facts = {"topic": found.name, **_item(found), "links": list(map(asdict, linked)), "total_notes": total}
    return Answer("\n".join(lines), facts | {"notes": notes, "relevant": relevant})


def _meant(scope: Scope, name: str | None, query: str | None, relevant: Sequence[Item]) -> Topic | None:
    with reading() as db:
        if name:
            return topic_at(db, scope, name)
        known = topics.every(db, scope)
    if not query:
        return next((each for each in known if each.status != "done"), None)
    asked, of_hits = set(words.keywords(query)), [item["topic"] for item in relevant]

    def fit(topic: Topic) -> int:
        names, texts = " ".join([topic.name, *topic.aliases]), " ".join([topic.goal, topic.state, *topic.next_steps])
        in_names, in_texts = (len(asked.intersection(words.keywords(each))) for each in (names, texts))
        return 3 * in_names + in_texts + 2 * of_hits.count(topic.name)

    return max(filter(fit, known), key=fit, default=None)


def _item(topic: Topic) -> Item:
    return topic_fields(topic) | {"heat": topics.heat(topic)}


def _described(topic: Topic, linked: Sequence[TopicLink]) -> Iterator[str]:
    yield f"topic {topic.name} ({topic.status}, {topics.heat(topic)}, {topic.updated_at[:16]}Z)"
    fields = {
        "goal": topic.goal,
        "state": topic.state,
        "handoff": topic.handoff,
        "next": "; ".join(topic.next_steps),
        "files": ", ".join(topic.files),
        "commands": "; ".join(topic.commands),
        "aliases": ", ".join(topic.aliases),
        "links": ", ".join(f"{each.source} -{each.relation}-> {each.target}" for each in linked),
    }
    yield from (f"{label}: {text}" for label, text in fields.items() if text)


def _draw_topics(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        goal = clipped(" ".join(item["goal"].split()), 120)
        yield f"{item['name']} ({item['status']}, {item['heat']}) {goal}".rstrip()
