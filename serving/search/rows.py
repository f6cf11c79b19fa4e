"""Hits as the rows of an answer."""

from collections.abc import Sequence

from repolake.catalog.errors import UsageError
from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Item, clipped
from repolake.serving.arguments import suggest
from repolake.serving.lookup.symbols import symbols_by_id
from repolake.serving.operations.symbols import symbol_row
from repolake.serving.search.excerpts import excerpt
from repolake.serving.search.ranking import Hit
from repolake.stages.chunk.code import STANDALONE_KINDS, VALUE_KINDS

COLUMNS = ("path", "line", "end_line", "name", "qualified_name", "kind", "signature", "page", "excerpt", "lanes")

_WIDTH = 120


def check_kind(kind: str) -> None:
    kinds = ("code", "document", "text", *sorted(STANDALONE_KINDS), *VALUE_KINDS)
    if kind not in kinds:
        raise UsageError(f"nothing is of the kind {kind!r}; {suggest(kind, kinds)}")


def hit_items(snapshot: Snapshot, hits: Sequence[Hit], include_content: bool) -> list[Item]:
    symbols = symbols_by_id(snapshot, (hit.chunk.symbol_id for hit in hits))
    items = []
    for chunk, score, lanes, query in hits:
        item: Item = dict.fromkeys(COLUMNS)
        if symbol := symbols.get(chunk.symbol_id or 0):
            item |= symbol.item()
        else:
            line, text = excerpt(chunk, query, _WIDTH)
            item |= {"path": chunk.path, "line": line, "end_line": chunk.end_line, "name": chunk.name}
            item |= {"kind": chunk.kind, "page": chunk.page, "excerpt": text}
        item |= {"lanes": list(lanes), "score": round(score, 3), "query": query}
        items.append(item | {"content": chunk.text, "content_line": chunk.line} if include_content else item)
    return items


def hit_row(item: Item, names_query: bool = False) -> str:
    if item["excerpt"] is None:
        row = symbol_row(item)
    else:
        place = f"page {item['page']}" if item["page"] else item["line"]
        heading = f"{clipped(item['name'], _WIDTH // 2, len(item['name']))}: " if item["name"] else ""
        row = f"{place} {heading}{item['excerpt']}"
    row += f" [{' '.join(item['lanes'])}{'; ' + clipped(item['query'], 30) if names_query else ''}]"
    if "content" not in item:
        return row
    lines = item["content"].split("\n")
    first, last = item["content_line"], item["content_line"] + len(lines) - 1
    is_part = first > item["line"] or last < item["end_line"]
    return "\n    ".join([row + (f" (lines {first}-{last} only)" if is_part else ""), *lines])
