"""Operations that follow calls for several steps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from repolake.serving.answer import Answer, Item, Page, counted
from repolake.serving.arguments import Limit, Offset, SymbolAddress
from repolake.serving.graph.operations.rows import COLUMNS, Depth, item_of, limit_notes, marks_of, some
from repolake.serving.operations.references import subject_of
from repolake.serving.registry import operation
from repolake.serving.session import Call

if TYPE_CHECKING:
    from repolake.catalog.snapshot import Snapshot
    from repolake.serving.graph.walk.trace import Link, Reached, Trace
    from repolake.serving.lookup.symbols import Symbol

Direction = Annotated[Literal["callers", "callees", "both"], Meta(description="Which way")]

_MOST_OTHERS = 10


@operation("graph")
def call_graph(
    call: Call,
    symbol: SymbolAddress,
    direction: Direction = "callers",
    depth: Depth = 2,
    limit: Limit = 50,
    offset: Offset = 0,
) -> Answer:
    """The tree of a symbol's callers or callees. Each symbol is shown once, nearest first, with why the trace stops
    there: the depth limit, unresolved calls, or nothing more to follow."""
    from repolake.serving.lookup.addresses import find_symbol
    from repolake.serving.lookup.coverage import gaps_in

    snapshot = call.snapshot
    declarations = find_symbol(snapshot, symbol)
    walks = call_walks(snapshot, declarations, direction, depth)
    unresolved = {way: _unresolved(snapshot, walked, way) for way, walked in walks.items()}
    found = [(way, each) for way, walked in walks.items() for each in walked.found]
    found.sort(key=lambda row: row[1].distance)
    items = []
    for way, walked in walks.items():
        shown = [each for side, each in found[offset : offset + limit] if side == way]
        items += [item | {"direction": way} for item in _tree_items(walked, shown, unresolved[way])]
    items.sort(key=lambda item: item["distance"])

    gaps = gaps_in(snapshot)
    notes: list[str] = []
    for way, walked in walks.items():
        notes += (f"{way}: {note}" if len(walks) > 1 else note for note in limit_notes(walked, depth))
        if names := _commonest(unresolved[way]):
            effect = "may add callers" if way == "callers" else "not followed"
            notes.append(f"{counted(_total(unresolved[way]), 'unresolved call')} {effect}: {some(names)}")
    counts = " and ".join(counted(len(walked.found), way[:-1]) for way, walked in walks.items())
    facts = {
        "symbol": declarations[0].item(),
        "unfollowed": sum(len(walked.unfollowed) for walked in walks.values()),
        "unresolved": sum(map(_total, unresolved.values())),
        **gaps.facts,
    }
    draw = partial(_draw_trees, with_headings=len(walks) > 1)
    page = Page(items, len(found), offset, draw, (*COLUMNS, "direction", "also_from", "stop", "unresolved"))
    return Answer(
        f"{counts} of {subject_of(declarations)} within {counted(depth, 'step')}", facts, page, notes + gaps.notes
    )


@operation("graph")
def call_path(call: Call, source: SymbolAddress, target: SymbolAddress, depth: Depth = 12) -> Answer:
    """The shortest chain of calls from one symbol to another. A proved chain is preferred to a shorter likely one.
    Without any, it says what could not be followed."""
    from repolake.serving.graph.walk.outward import callees
    from repolake.serving.graph.walk.trace import trace
    from repolake.serving.lookup.addresses import find_symbol
    from repolake.serving.lookup.coverage import gaps_in

    snapshot = call.snapshot
    sources, targets = find_symbol(snapshot, source), find_symbol(snapshot, target)
    goal = {each.id for each in _whole(snapshot, targets)}

    def proved(level: Sequence[Symbol]) -> list[Link]:
        return [link for link in callees(snapshot, level) if link.confidence == "exact"]

    between = f"from {subject_of(sources)} to {subject_of(targets)}"
    for step in (proved, partial(callees, snapshot)):
        walked = trace(_whole(snapshot, sources), step, depth, goal=goal)
        if end := next((each for key, each in walked.reached.items() if key in goal), None):
            items = [item_of(walked, each) for each in walked.way_to(end)]
            headline = f"{counted(end.distance, 'call')} {between}"
            facts = {"found": True, "confidence": end.confidence}
            return Answer(headline, facts, Page(items, len(items), 0, _draw_chain, COLUMNS))

    unresolved, gaps = _unresolved(snapshot, walked, "callees"), gaps_in(snapshot)
    leads = _leads(snapshot, walked, unresolved, targets)
    notes = [f"{lead['from']} has an unresolved call of {lead['name']}, which may lead there" for lead in leads]
    notes += limit_notes(walked, depth)
    if unresolved:
        notes.append(f"{counted(_total(unresolved), 'unresolved call')} not followed: {some(_commonest(unresolved))}")
    facts = {
        "found": False,
        "searched": len(walked.reached),
        "unfollowed": len(walked.unfollowed),
        "unresolved": _total(unresolved),
        "leads": leads,
        **gaps.facts,
    }
    headline = f"no path found {between} among {counted(len(walked.reached), 'symbol')} reached"
    return Answer(headline, facts, Page([], 0, 0, _draw_chain, COLUMNS), notes + gaps.notes)


def call_walks(snapshot: Snapshot, declarations: Sequence[Symbol], direction: str, depth: int) -> dict[str, Trace]:
    from repolake.serving.graph.walk.inward import callers
    from repolake.serving.graph.walk.outward import callees
    from repolake.serving.graph.walk.trace import trace

    walks = {}
    if direction != "callees":
        walks["callers"] = trace(declarations, partial(callers, snapshot), depth)
    if direction != "callers":
        walks["callees"] = trace(_whole(snapshot, declarations), partial(callees, snapshot), depth)
    return walks


def _whole(snapshot: Snapshot, declarations: Sequence[Symbol]) -> Sequence[Symbol]:
    """A type stands for its members too."""
    from repolake.serving.lookup.symbols import with_members
    from repolake.stages.parse.facts import TYPE_KINDS

    return with_members(snapshot, declarations) if declarations[0].kind in TYPE_KINDS else declarations


def _unresolved(snapshot: Snapshot, walked: Trace, way: str) -> dict[int, list[str]]:
    """For each symbol that was followed, the unresolved calls in it (callees) or of its name (callers)."""
    from repolake.serving.graph.walk.inward import spoken_name, unresolved_sites
    from repolake.serving.graph.walk.outward import unresolved_calls
    from repolake.serving.graph.walk.trace import tuples

    waiting = {each.id for each in walked.unfollowed}
    followed = [each.symbol for key, each in walked.reached.items() if key not in waiting]
    if way == "callees":
        return unresolved_calls(snapshot, (each.id for each in followed))
    named = {spoken_name(each): each.id for each in reversed(followed)}
    sites = Counter(tuples(unresolved_sites(snapshot, list(named), ["name", "kind"], {each.path for each in followed})))
    return {named[name]: [name] * count for (name, kind), count in sites.items() if kind == "call"}


def _leads(
    snapshot: Snapshot, walked: Trace, unresolved: dict[int, list[str]], targets: Sequence[Symbol]
) -> list[Item]:
    """Unresolved calls that bear the name of the target or of one of its callers."""
    from repolake.serving.graph.walk.inward import callers, spoken_name

    leads = []
    for names in ({spoken_name(targets[0])}, {spoken_name(link.far) for link in callers(snapshot, targets)}):
        for key, each in walked.reached.items():
            leads += [(each.symbol.address, name) for name in sorted(names.intersection(unresolved.get(key, ())))]
    return [{"from": address, "name": name} for address, name in list(dict.fromkeys(leads))[:3]]


def _total(unresolved: dict[int, list[str]]) -> int:
    return sum(map(len, unresolved.values()))


def _commonest(unresolved: dict[int, list[str]]) -> list[str]:
    counts = Counter(name for names in unresolved.values() for name in names)
    return sorted(counts, key=lambda name: (-counts[name], name))


def _tree_items(walked: Trace, shown: Sequence[Reached], unresolved: dict[int, list[str]]) -> Iterator[Item]:
    waiting, leading_on = {each.id for each in walked.unfollowed}, {link.near for link in walked.links}
    arrivals: dict[int, set[int]] = {each.symbol.id: set() for each in shown}
    for link in walked.links:
        if link.far.id in arrivals:
            arrivals[link.far.id].add(link.near)
    for each in shown:
        key, item = each.symbol.id, item_of(walked, each)
        others = sorted({walked.reached[near].symbol.address for near in arrivals[key]} - {item["from"]})
        stop = None if key in leading_on else "unresolved" if key in unresolved else "end"
        stop = "depth" if key in waiting and each.symbol.kind != "file" else stop
        yield item | {"also_from": others[:_MOST_OTHERS], "stop": stop, "unresolved": len(unresolved.get(key, ()))}


def _draw_trees(items: Sequence[Item], with_headings: bool) -> Iterator[str]:
    for way in ("callers", "callees"):
        side = [item for item in items if item["direction"] == way]
        if side and with_headings:
            yield f"{way}:"
        yield from _draw_tree(side)


def _draw_tree(items: Sequence[Item]) -> Iterator[str]:
    """A row whose parent is on an earlier page names it."""
    children: dict[tuple[str, int], list[Item]] = {}
    for item in items:
        children.setdefault((item["from"], item["distance"]), []).append(item)

    def rows(item: Item, indent: str) -> Iterator[str]:
        more = [f"{item['unresolved']} unresolved"] if item["unresolved"] else []
        if not indent and item["distance"] > 1:
            more.append(f"under {item['from'].partition('::')[2]}")
        line = (item["direction"] == "callers" and item["site"]) or item["line"]
        end = " …" if item["stop"] == "depth" else ""
        yield f"{indent}{item['qualified_name']} {item['path']}:{line}{marks_of(item, *more)}{end}"
        for child in children.pop((f"{item['path']}::{item['qualified_name']}", item["distance"] + 1), ()):
            yield from rows(child, f"{indent}  ")

    while children:
        for item in children.pop(next(iter(children))):
            yield from rows(item, "")


def _draw_chain(items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        place = f"{item['qualified_name']} {item['path']}:{item['line']}"
        yield f"  line {item['site']} -> {place}{marks_of(item)}" if item["distance"] else place
