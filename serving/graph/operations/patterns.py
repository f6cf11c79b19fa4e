"""Operations that connect code which no reference does: copies, and the two ends of an event."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

from msgspec import Meta

from repolake.catalog.errors import UsageError
from repolake.serving.answer import Answer, Item, Page, by_file, counted
from repolake.serving.arguments import Limit, Offset, PathFilter, SymbolAddress
from repolake.serving.operations.references import subject_of
from repolake.serving.operations.symbols import SYMBOL_COLUMNS
from repolake.serving.registry import operation
from repolake.serving.session import Call

Event = Annotated[str, Meta(min_length=1, max_length=500, description="Its name, signal or constant")]


@operation("graph")
def similar(
    call: Call, symbol: SymbolAddress, path: PathFilter | None = None, limit: Limit = 30, offset: Offset = 0
) -> Answer:
    """Copies of a symbol: the same syntax, whatever the names, literals, comments and layout."""
    from repolake.serving.graph.copies import copies_of
    from repolake.serving.lookup.addresses import find_symbol
    from repolake.serving.lookup.coverage import gaps_in
    from repolake.serving.lookup.paths import scope_of

    snapshot = call.snapshot
    # Of several declarations, the longest is the one with the body.
    model = max(find_symbol(snapshot, symbol), key=lambda each: each.end_line - each.start_line)
    scope = scope_of(snapshot, path, None)
    found, gaps = copies_of(snapshot, model, scope, call.session.settings.file_timeout_s), gaps_in(snapshot, scope)
    notes = [f"{counted(found.unchecked, 'candidate')} not compared; set path to narrow"] if found.unchecked else []
    draw = by_file(lambda item: f"{item['line']} {item['qualified_name']} ({item['likeness']})")
    page = Page.of(found.items, limit, offset, draw, (*SYMBOL_COLUMNS, "likeness"))
    headline = f"{counted(len(found.items), 'symbol')} with the structure of {subject_of([model])}"
    facts = {"symbol": model.item(), "unchecked": found.unchecked, **gaps.facts}
    return Answer(headline, facts, page, notes + gaps.notes)


@operation("graph")
def listeners(
    call: Call, event: Event, path: PathFilter | None = None, limit: Limit = 50, offset: Offset = 0
) -> Answer:
    """The emitters and handlers of an event. It is found in quotes, or as a signal, constant or type of that name;
    the role of each site is inferred from the name of the call around it."""
    from repolake.serving.graph.events import ROLES, event_sites
    from repolake.serving.lookup.coverage import gaps_in
    from repolake.serving.lookup.paths import scope_of

    if not event.isprintable():
        raise UsageError("an event's name cannot hold a line break or another control character")
    scope = scope_of(call.snapshot, path, None)
    sites, gaps = event_sites(call.snapshot, event, scope), gaps_in(call.snapshot, scope)
    counts = Counter(item["role"] for item in sites.items)
    notes = [f"{counted(sites.unread, 'more site')} not looked at; set path to narrow"] if sites.unread else []
    if sites.unresolved:
        notes.append(f"{counted(sites.unresolved, 'unresolved site')} may also mean it; find_references lists them")
    notes.append("roles are inferred from the names of calls; event names built at run time are not seen")
    summary = ", ".join(counted(counts[role], role) for role in ROLES if counts[role] or role in ROLES[:2])
    facts = {f"{role}s": counts[role] for role in ROLES} | {"unread": sites.unread, "unresolved": sites.unresolved}
    columns = ("path", "line", "role", "name", "enclosing", "handler", "via", "content")
    page = Page.of(sites.items, limit, offset, _draw_roles, columns)
    return Answer(f"{event}: {summary}", facts | gaps.facts, page, notes + gaps.notes)


def _draw_roles(items: Sequence[Item]) -> Iterator[str]:
    def row(item: Item) -> str:
        called = f" ({item['name']})" if item["name"] else ""
        handler = f" -> {item['handler']}" if item["handler"] not in (None, item["enclosing"]) else ""
        return f"{item['line']} {item['enclosing'] or '<top level>'}{called}{handler}"

    for role, sites in groupby(items, key=lambda item: item["role"]):
        yield f"{role}s:"
        yield from by_file(row)(list(sites))
