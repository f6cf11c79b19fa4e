"""All that `context` tells about a task.

Its rows stand in order of worth, so that `max_tokens` cuts the least useful, and are drawn in order of section.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.snapshot import Snapshot
from repolake.serving.answer import Answer, Item, Page, clipped, counted
from repolake.serving.git.operations.rows import commit_line
from repolake.serving.git.related import companion_line, related_commits, usual_companions
from repolake.serving.graph.testing.harness import in_tests, is_test_function
from repolake.serving.graph.walk.inward import users
from repolake.serving.graph.walk.outward import unresolved_calls
from repolake.serving.graph.walk.trace import trace
from repolake.serving.lookup.paths import paths_at
from repolake.serving.lookup.source import declarations_of
from repolake.serving.lookup.symbols import Symbol, symbols_by_id
from repolake.serving.memory.recall import memory_line, relevant_memories
from repolake.serving.render import BYTES_PER_TOKEN
from repolake.serving.search.call_tree import call_trees
from repolake.serving.search.engine import Searcher, in_turns
from repolake.serving.search.lanes import Filter
from repolake.serving.search.ranking import Hit, asks_for_tests
from repolake.serving.search.rows import hit_items, hit_row
from repolake.serving.session import Call

_SECTIONS = ("memories", "source", "calls", "used by", "tests", "also relevant", "changes with", "commits")
_COLUMNS = ("section", "path", "line", "name", "text")

_SOURCE_SHARE = 0.45
_TOKENS_A_SYMBOL = 650
_MOST_SYMBOLS = 10
_MOST_ROWS = 5  # of a section that is a plain list
_MOST_FOLLOWED = 20
_MOST_LINKS = 300


class _Row(NamedTuple):
    """Rows of a lower `turn` are kept first. `place` orders those of a section."""

    turn: float
    section: str
    place: tuple[int, ...]
    text: str
    path: str | None = None
    line: int | None = None
    name: str | None = None


def brief(call: Call, task: str, affected: Sequence[str], offset: int, max_tokens: int) -> Answer:
    if not task.strip():
        raise UsageError("the task is blank")
    snapshot = call.snapshot
    known, notes = _known_paths(snapshot, affected)
    searcher = Searcher(call, Filter())
    hits = searcher.hits(task)
    if known:
        hits = in_turns([Searcher(call, Filter(files=known)).hits(task), hits])
    symbols = symbols_by_id(snapshot, [hit.chunk.symbol_id for hit in hits[: 3 * _MOST_SYMBOLS]])
    count = min(max(1, max_tokens // _TOKENS_A_SYMBOL), _MOST_SYMBOLS)
    ranked = [symbols[hit.chunk.key] for hit in hits if hit.chunk.key in symbols]
    # Tests have a section of their own, unless they are what the task is about.
    code = [] if asks_for_tests(task) else [each for each in ranked if each.path in known or not in_tests(each)]
    best = (code or ranked)[:count]
    paths = list(dict.fromkeys([*known[:_MOST_FOLLOWED], *(symbol.path for symbol in best)]))
    others = [hit for hit in hits if symbols.get(hit.chunk.key) not in best][:_MOST_ROWS]
    rows = [
        *_sources(snapshot, best, int(max_tokens * BYTES_PER_TOKEN * _SOURCE_SHARE)),
        *_calls(snapshot, best, hits),
        *_users(snapshot, best),
        *_others(snapshot, others),
        *_surroundings(call, task, paths),
    ]
    rows.sort(key=lambda row: row.turn)
    items = [{column: getattr(row, column) for column in _COLUMNS} for row in rows]

    def draw(kept: Sequence[Item]) -> Iterator[str]:
        ordered = sorted(rows[offset : offset + len(kept)], key=lambda row: (_SECTIONS.index(row.section), row.place))
        for section, run in groupby(ordered, key=lambda row: row.section):
            yield f"## {section}"
            yield from (row.text for row in run)

    if unresolved := sum(map(len, unresolved_calls(snapshot, [symbol.id for symbol in best]).values())):
        notes.append(f"{counted(unresolved, 'call')} in this source not resolved; find_callees lists them")
    notes += searcher.notes
    found = f"the best of {counted(len(hits), 'hit')}" if hits else "nothing matches"
    headline = f"context for {clipped(task, 60)!r}: {found}"
    return Answer(
        headline, {"notes": notes} if notes else {}, Page.of(items, len(items), offset, draw, _COLUMNS), notes
    )


def _known_paths(snapshot: Snapshot, affected: Sequence[str]) -> tuple[tuple[str, ...], list[str]]:
    """A task may name a file that it is going to make, so an unknown one is only noted."""
    paths, notes = [], []
    for typed in affected:
        try:
            paths += paths_at(snapshot, typed).to_pylist()
        except RepolakeError as error:
            notes.append(str(error))
    return tuple(paths), notes[:_MOST_ROWS]


def _sources(snapshot: Snapshot, best: Sequence[Symbol], room: int) -> Iterator[_Row]:
    """The better a symbol, the greater its share of the room. What a short one leaves goes to the next."""
    for place, symbol in enumerate(best):
        lines = dedent("\n".join(declarations_of(snapshot, [symbol]).values())).split("\n")
        share = room * 2 // (len(best) - place + 1)
        shown: list[str] = []
        for line in (clipped(line, 200) for line in lines):
            if (share := share - len(line.encode()) - 1) < 0:
                shown.append(f"… {counted(len(lines) - len(shown), 'more line')}: expand {symbol.path}:{symbol.line}")
                break
            shown.append(line)
        text = "\n".join([f"{symbol.path}:{symbol.start_line}-{symbol.end_line} {symbol.qualified_name}", *shown])
        room -= len(text.encode())
        yield _Row(place / len(best), "source", (place,), text, symbol.path, symbol.line, symbol.qualified_name)


def _calls(snapshot: Snapshot, best: Sequence[Symbol], hits: Sequence[Hit]) -> Iterator[_Row]:
    branches, hidden = call_trees(snapshot, best, {hit.chunk.key for hit in hits})

    def row(place: tuple[int, ...], symbol: Symbol, text: str) -> _Row:
        more = f" (+{counted(hidden[place], 'more call')})" if hidden.get(place) else ""
        turn = 0.5 + place[0] + max(1, len(place) - 1)
        return _Row(turn, "calls", place, "  " * (len(place) - 1) + text + more, *_where(symbol))

    for root in sorted({branch.place[0] for branch in branches}):
        yield row((root,), best[root], best[root].qualified_name)
    for place, caller, wrappers, symbol, is_likely in branches:
        names = " → ".join(".".join(each.qualified_name.split(".")[-2:]) for each in (*wrappers, symbol))
        file = "" if symbol.path == caller.path else symbol.path
        yield row(place, symbol, f"{names} {file}:{symbol.line}{' (likely)' if is_likely else ''}")


def _users(snapshot: Snapshot, best: Sequence[Symbol]) -> Iterator[_Row]:
    """The nearest callers and tests. The walk is bounded, so `impact` may know more."""
    walked = trace(best, lambda level: users(snapshot, level[:_MOST_FOLLOWED])[:_MOST_LINKS], 2)
    found = sorted(walked.found, key=lambda each: (each.distance, best.index(walked.way_to(each)[0].symbol)))
    callers = [each for each in found if each.distance == 1 and not in_tests(each.symbol)]
    tests = [each for each in found if is_test_function(each.symbol)]
    for section, reached, rest in (("used by", callers, "find_references"), ("tests", tests, "impact")):
        for place, each in enumerate(reached[:_MOST_ROWS]):
            text = f"{each.symbol.path}:{each.symbol.line} {each.symbol.qualified_name}"
            if place == 0 and len(reached) > _MOST_ROWS:
                text += f" (one of {len(reached)} or more; {rest} lists them)"
            yield _Row(1 + place, section, (place,), text, *_where(each.symbol))


def _others(snapshot: Snapshot, hits: Sequence[Hit]) -> Iterator[_Row]:
    for place, item in enumerate(hit_items(snapshot, hits, include_content=False)):
        text = f"{item['path']}:{hit_row(item)}"
        yield _Row(1 + place / 2, "also relevant", (place,), text, item["path"], item["line"], item["name"])


def _surroundings(call: Call, task: str, paths: Sequence[str]) -> Iterator[_Row]:
    for place, memory in enumerate(relevant_memories(call, task, paths)):
        yield _Row(0.1 + place / 2, "memories", (place,), memory_line(memory), name=memory["key"])
    for place, pair in enumerate(usual_companions(call, paths)[:_MOST_ROWS]):
        yield _Row(1 + place, "changes with", (place,), companion_line(pair), pair["other"])
    for place, commit in enumerate(related_commits(call, paths, task, _MOST_ROWS)):
        yield _Row(1 + place, "commits", (place,), commit_line(commit), name=commit["sha"])


def _where(symbol: Symbol) -> tuple[str, int, str]:
    return symbol.path, symbol.line, symbol.qualified_name
