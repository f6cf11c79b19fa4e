"""The graph of memories."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from repolake.catalog.store.database import reading, writing
from repolake.catalog.store.memory import links, memories, words
from repolake.catalog.store.memory.memories import Filter
from repolake.catalog.store.memory.records import Link
from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset
from repolake.serving.memory.operations.arguments import End, Key, Relation
from repolake.serving.memory.operations.memories import memory_at
from repolake.serving.memory.verdicts import COLUMNS, memory_line, recalled, scope_of
from repolake.serving.registry import operation
from repolake.serving.session import Call

Share = Annotated[float, Meta(ge=0, le=1, description="From 0 to 1")]


@operation("memory", command="link", effect="writes", positional="relation")
def memory_link(
    call: Call, source: End, target: End, relation: Relation = "related", weight: Share = 1.0, confidence: Share = 1.0
) -> Answer:
    """Link two memories. Decay and prune leave such a link alone; a weight of 0 takes it away."""
    scope = scope_of(call)
    with writing() as db:
        one, other = memory_at(db, scope, source), memory_at(db, scope, target)
        link = Link(source=source, target=target, relation=relation, weight=weight, confidence=confidence)
        if weight:
            links.save(db, one.id, other.id, link)
        elif not links.remove(db, one.id, other.id, relation):
            return Answer(f"there is no link {_arrow(_edge(link))}", _edge(link))
    return Answer(f"{'linked' if weight else 'unlinked'} {_arrow(_edge(link))}", _edge(link))


@operation("memory", command="neighbors")
def memory_neighbors(
    call: Call,
    key: Key,
    depth: Annotated[int, Meta(ge=1, le=5, description="Most steps")] = 1,
    min_weight: Share = 0.0,
    limit: Limit = 15,
    offset: Offset = 0,
) -> Answer:
    """Linked memories, closest first. A score is the product of weight and confidence along the best path. JSON also
    has the links among them as `edges`."""
    scope = scope_of(call)
    with reading() as db:
        start = memory_at(db, scope, key)
        found = links.neighbors(db, scope, start.id, depth, min_weight)
        shown = found[offset : offset + limit]
        ids = [each.id for each in shown]
        near, edges = memories.by_id(db, ids), links.among(db, scope, [start.id, *ids])
    items = [
        item | {"score": round(each.score, 3), "depth": each.depth, "via": _edge(each.link)}
        for item, each in zip(recalled(call, scope, [each.memory for each in near]), shown, strict=True)
    ]
    facts = {"edges": [_edge(link) for link in edges if link.weight >= min_weight]}
    page = Page(items, len(found), offset, _draw, (*COLUMNS, "score", "depth", "via"))
    return Answer(f"{counted(len(found), 'neighbor')} of {key}", facts, page)


@operation("memory", command="relink", effect="writes")
def memory_relink(call: Call) -> Answer:
    """Link memories that share keywords. A put does this for one memory; run it after an import."""
    scope = scope_of(call)
    with reading() as db:
        every = memories.latest(db, Filter(scope))
    found = set(links.overlaps({id: set(words.keywords(memory.value)) for id, memory in reversed(every)}))
    with writing() as db:
        added = links.add_automatic(db, sorted(found))
    return Answer(f"added {counted(added, 'link')} among {counted(len(every), 'memory', 'memories')}", {"added": added})


@operation("memory", command="decay", effect="deletes")
def memory_decay(call: Call, factor: Share = 0.9) -> Answer:
    """Weaken automatic links. Each weight is multiplied by `factor`."""
    scope = scope_of(call)
    with writing() as db:
        decayed = links.decay(db, scope, factor)
    return Answer(f"weakened {counted(decayed, 'automatic link')}", {"decayed": decayed})


@operation("memory", command="prune", effect="deletes")
def memory_prune(call: Call, min_weight: Share = 0.1) -> Answer:
    """Delete weak automatic links. No memory is deleted."""
    scope = scope_of(call)
    with writing() as db:
        pruned = links.prune(db, scope, min_weight)
    return Answer(f"deleted {counted(pruned, 'automatic link')}", {"pruned": pruned})


def _edge(link: Link) -> Item:
    fields = {name: value for name, value in msgspec.structs.asdict(link).items() if not name.endswith("_tier")}
    return fields | {"weight": round(link.weight, 3), "confidence": round(link.confidence, 3)}


def _arrow(edge: Item) -> str:
    return f"{edge['source']} -{edge['relation']}-{'' if edge['automatic'] else '>'} {edge['target']}"


def _draw(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        yield f"{item['score']:.2f} {memory_line(item)}"
        yield f"     {_arrow(item['via'])}, weight {item['via']['weight']:.2f}"
