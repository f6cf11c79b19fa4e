"""Finding memories by keyword and meaning."""

from collections.abc import Sequence
from typing import NamedTuple

from repolake.catalog.errors import RepolakeError
from repolake.catalog.store.database import reading, store_file
from repolake.catalog.store.memory import keywords, links, memories, words
from repolake.catalog.store.memory.memories import Filter, Stored
from repolake.serving.answer import Item, counted
from repolake.serving.memory.citations import from_top
from repolake.serving.memory.meaning import by_meaning
from repolake.serving.memory.verdicts import memory_line, recalled, scope_of
from repolake.serving.search.fusion import fuse
from repolake.serving.session import Call

__all__ = ["Found", "find", "memory_line", "relevant_memories", "use_together"]

LANE_DEPTH = 100

_USED_TOGETHER = 5
_CANDIDATES = 30


class Found(NamedTuple):
    """`lanes` has the ids, best first. `is_cut` says that a lane had more, and `caveat` what the search lacked."""

    lanes: dict[int, tuple[str, ...]]
    is_cut: bool
    keywords_only: bool
    caveat: str | None


def find(call: Call, which: Filter, query: str, depth: int = LANE_DEPTH) -> Found:
    with reading() as db:
        rankings = {"keyword": keywords.ranked(db, which, words.query_words(query), depth)}
    try:
        near, waiting = by_meaning(call.session, which, query, depth)
    except RepolakeError as error:
        caveat: str | None = f"searched by keywords alone: {error}"
    else:
        rankings["vector"] = list(near)
        caveat = f"{counted(waiting, 'memory', 'memories')} not embedded yet, so found by keywords alone"
        caveat = caveat if waiting else None
    lanes = {id: fused.lanes for id, fused in fuse(rankings).items()}
    return Found(lanes, any(len(ids) == depth for ids in rankings.values()), "vector" not in rankings, caveat)


def use_together(shown: Sequence[Stored]) -> None:
    with reading() as db:
        pairs = links.linked_pairs(db, [each.id for each in shown[:_USED_TOGETHER]])
    links.strengthen(pairs)


def relevant_memories(call: Call, task: str, paths: Sequence[str] = (), limit: int = 3) -> list[Item]:
    """For an answer that is about something else, and so must not fail with the store."""
    try:
        return _relevant(call, task, paths, limit) if store_file().exists() else []
    except RepolakeError as error:
        call.pending(f"Memories are left out: {error}.")
        return []


def _relevant(call: Call, task: str, paths: Sequence[str], limit: int) -> list[Item]:
    """Nobody asked for these, so a hit needs a second sign: a cited path, both lanes, or two words of the task."""
    which = Filter(scope_of(call), archived=False)
    paths = [from_top(which.scope, path) for path in paths]
    with reading() as db:
        if not memories.exist(db, which):
            return []
        citing = memories.by_id(db, keywords.titled(db, which, paths, _CANDIDATES))
    found = find(call, which, task, _CANDIDATES)
    with reading() as db:
        hits = memories.by_id(db, list(found.lanes))
        telling = keywords.holding_two(db, words.keywords(task), list(found.lanes))
    hits = [hit for hit in hits if len(found.lanes[hit.id]) > 1 or hit.id in telling or _cites(hit, paths)]
    citing = [each for each in citing if _cites(each, paths)]
    by_id = {each.id: each for each in (*hits, *citing) if each.memory.kind != "turn"}
    order = fuse({"task": [each.id for each in hits], "paths": [each.id for each in citing]})
    best = [by_id[id] for id in order if id in by_id][:limit]
    use_together(best)
    return recalled(call, which.scope, [each.memory for each in best])


def _cites(stored: Stored, paths: Sequence[str]) -> bool:
    return any(cited.partition("::")[0] in paths for cited in (*stored.memory.files, *stored.memory.symbols))
