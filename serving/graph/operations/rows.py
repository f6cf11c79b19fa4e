"""How a symbol that a walk reached is shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from repolake.serving.answer import Item

if TYPE_CHECKING:
    from repolake.serving.graph.walk.trace import Reached, Trace

Depth = Annotated[int, Meta(ge=1, le=100, description="Most steps")]

COLUMNS = ("path", "line", "name", "qualified_name", "kind", "distance", "confidence", "from", "how", "site", "via")


def item_of(walked: Trace, reached: Reached) -> Item:
    """`from` is the address of the symbol one step nearer, and `site` the line of the reference between the two."""
    symbol, link = reached.symbol, reached.link
    return {
        "path": symbol.path,
        "line": link.line if link and link.line and symbol.kind == "file" else symbol.line,
        "name": symbol.name,
        "qualified_name": symbol.qualified_name,
        "kind": symbol.kind,
        "distance": reached.distance,
        "confidence": reached.confidence,
        "from": link and walked.reached[link.near].symbol.address,
        "how": link and link.how,
        "site": link and link.line,
        "via": link and link.via,
    }


def marks_of(item: Item, *more: str) -> str:
    """What sets a row apart from a proved call."""
    marks = [
        item["how"] if item["how"] != "call" else None,
        item["confidence"] if item["confidence"] != "exact" else None,
        item["via"] and f"via {item['via']}",
        *more,
    ]
    return f" ({', '.join(filter(None, marks))})" if any(marks) else ""


def some(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def limit_notes(walked: Trace, depth: int) -> list[str]:
    if walked.is_cut:
        return [f"stopped at {len(walked.reached):,} symbols, with {len(walked.unfollowed):,} not followed"]
    if waiting := unfollowed_count(walked):
        return [f"{waiting:,} at the depth limit not followed: `depth={depth + 1}`"]
    return []


def unfollowed_count(walked: Trace) -> int:
    """Nothing calls a top level, so it hides nothing."""
    return sum(each.kind != "file" for each in walked.unfollowed)
