"""Memories as rows of an answer. None leaves without its verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from repolake.serving.answer import Item, clipped
from repolake.serving.session import Call, NotReady

if TYPE_CHECKING:
    from repolake.catalog.snapshot import Snapshot
    from repolake.catalog.store.memory.records import Memory, Scope

FIELDS = ("key", "value", "kind", "tier", "topic", "author", "files", "symbols", "commits", "created_at", "updated_at")
COLUMNS = (*FIELDS, "archived", "verdict", "reason")

_CITES_NOTHING = "cites no file or symbol"
_WIDTH = 300


def scope_of(call: Call) -> Scope:
    return scope_at(call.session.root, call.session.agent.name)


def scope_at(root: Path, agent: str) -> Scope:
    from repolake.catalog.store.memory.records import Scope
    from repolake.pipelines.identity import identity_of

    repository, checkout, folder = identity_of(root)
    return Scope(repository, agent, checkout, folder)


def snapshot_if_ready(call: Call) -> Snapshot | None:
    """The store answers without an index, so the caller is not told to ask again."""
    try:
        return call.snapshot
    except NotReady:
        call.notice = None
        call.pending("The index is not ready, so files and symbols are unverified.")
        return None


def recalled(call: Call, scope: Scope, memories: Sequence[Memory]) -> list[Item]:
    return judged(memories, scope, lambda: snapshot_if_ready(call))


def judged(memories: Sequence[Memory], scope: Scope, index: Callable[[], Snapshot | None]) -> list[Item]:
    """The index is asked for only if a memory cites something in it."""
    from repolake.serving.memory.citations import as_seen, out_of_reach

    items, citing = [], {}
    for at, stored in enumerate(memories):
        memory = as_seen(scope, stored)
        if not memory.files and not memory.symbols:
            reason = _CITES_NOTHING
        elif beyond := out_of_reach(scope, memory):
            reason = beyond
        else:
            reason, citing[at] = "the index is not ready", memory
        fields = {name: getattr(memory, name) for name in (*FIELDS, "archived")}
        items.append(fields | {"verdict": "unverified", "reason": reason})
    if citing and (snapshot := index()):
        from repolake.serving.memory.audit import findings

        for at, (verdict, why) in zip(citing, findings(snapshot, list(citing.values())), strict=True):
            items[at] |= {"verdict": verdict, "reason": why}
    return items


def verdict_mark(item: Item) -> str:
    is_plain = item["reason"] in (None, _CITES_NOTHING)
    return f"[{item['verdict']}]" if is_plain else f"[{item['verdict']}: {item['reason']}]"


def memory_line(item: Item) -> str:
    """The verdict stands before the value, so that no cut can part them."""
    tags = [item["kind"], item["tier"] != "group" and item["tier"], item["archived"] and "archived"]
    value = clipped(" ".join(item["value"].split()), _WIDTH)
    return f"{item['key']} ({', '.join(filter(None, tags))}) {verdict_mark(item)} {value}"


def memory_lines(items: Sequence[Item]) -> Iterator[str]:
    return map(memory_line, items)
