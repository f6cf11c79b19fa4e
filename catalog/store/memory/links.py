"""Links between memories: made by hand, or where two share enough of their keywords."""

import heapq
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, permutations
from typing import NamedTuple

from repolake.catalog.store.database import note
from repolake.catalog.store.memory import memories
from repolake.catalog.store.memory.keywords import ranked
from repolake.catalog.store.memory.memories import Filter, Outcome, Stored
from repolake.catalog.store.memory.records import Link, Scope, as_json, as_row, from_row, upsert, visible
from repolake.catalog.store.memory.words import keywords

LEAST_OVERLAP = 0.2

_AUTOMATIC_CONFIDENCE = 0.5
_MOST_AUTOMATIC = 8
_CANDIDATES = 20
_TELLING_WORDS = 12
_LONGEST_WORDS = 6
_SMALL_STORE = 2000
_LATEST_HOLDERS = 100
_GAIN = 0.1
_ENDS = ("source", "target", "source_tier", "target_tier")

_VISIBLE = f"""
    SELECT l.source AS source_id, l.target AS target_id, a.key AS source, b.key AS target,
           a.tier AS source_tier, b.tier AS target_tier, l.relation, l.weight, l.confidence, l.automatic, l.uses
    FROM memory_links AS l CROSS JOIN memories AS a ON a.id = l.source CROSS JOIN memories AS b ON b.id = l.target
    WHERE {visible("a")} AND {visible("b")}
"""
_OWN_AUTOMATIC = f"automatic AND (source, target) IN (SELECT source_id, target_id FROM ({_VISIBLE}))"


class Overlap(NamedTuple):
    source: int
    target: int
    jaccard: float


class Neighbor(NamedTuple):
    id: int
    score: float
    depth: int
    link: Link


def save(db: sqlite3.Connection, source: int, target: int, link: Link) -> None:
    link.check()
    upsert(db, "memory_links", {"source": source, "target": target, **as_row(link, *_ENDS)})


def merge(db: sqlite3.Connection, source: int, target: int, link: Link) -> Outcome:
    """Of two links between the same memories, one made by hand stands, and else the stronger."""
    if link.automatic:
        source, target = sorted((source, target))
    statement = "SELECT NOT automatic, weight FROM memory_links WHERE source = ? AND target = ? AND relation = ?"
    old = db.execute(statement, (source, target, link.relation)).fetchone()
    if old and tuple(old) >= (not link.automatic, link.weight):
        return "unchanged"
    save(db, source, target, link)
    return "merged" if old else "added"


def remove(db: sqlite3.Connection, source: int, target: int, relation: str) -> int:
    statement = "DELETE FROM memory_links WHERE relation = ?3 AND (source, target) IN (VALUES (?1, ?2), (?2, ?1))"
    return db.execute(statement, (source, target, relation)).rowcount


def every(db: sqlite3.Connection, scope: Scope) -> list[Link]:
    return [from_row(Link, row) for row in db.execute(_VISIBLE, scope._asdict())]


def among(db: sqlite3.Connection, scope: Scope, ids: Sequence[int]) -> list[Link]:
    statement = f"{_VISIBLE} AND l.source IN (SELECT value FROM json_each(:ids)) ORDER BY l.weight DESC"
    rows, inside = db.execute(statement, scope._asdict() | {"ids": as_json(ids)}), set(ids)
    return [from_row(Link, row) for row in rows if row["target_id"] in inside]


def link_new(db: sqlite3.Connection, scope: Scope, new: Stored) -> int:
    """Link a memory that was just put. Automatic links of its earlier value go, unless use has borne them out."""
    db.execute("DELETE FROM memory_links WHERE (source = ?1 OR target = ?1) AND automatic AND NOT uses", [new.id])
    words = keywords(new.memory.value)
    telling = sorted(words, key=len, reverse=True)[:_LONGEST_WORDS]
    # Only in a small store can a put afford to look for all its words.
    asked = words if new.id <= _SMALL_STORE else telling
    near = memories.by_id(db, ranked(db, Filter(scope), asked, _CANDIDATES, budget=200))
    return add_automatic(db, _closest(new.id, set(words), {id: set(keywords(each.value)) for id, each in near}))


def overlaps(words: Mapping[int, set[str]]) -> Iterator[Overlap]:
    """Each memory is compared with those that share most of its rarest words, not with all others."""
    holders = defaultdict(list)
    for id, own in words.items():
        for word in own:
            holders[word].append(id)
    for id, own in words.items():
        shared = sorted((holders[word] for word in sorted(own) if len(holders[word]) > 1), key=len)[:_TELLING_WORDS]
        near = Counter(chain.from_iterable(ids[-_LATEST_HOLDERS:] for ids in shared)).most_common(_CANDIDATES)
        yield from _closest(id, own, {other: words[other] for other, _ in near})


def add_automatic(db: sqlite3.Connection, found: Iterable[Overlap]) -> int:
    """A link that exists keeps the weight that use and decay have given it."""
    statement = f"""
        INSERT OR IGNORE INTO memory_links (source, target, relation, weight, confidence, automatic)
        SELECT a.id, b.id, 'similar', ?3, {_AUTOMATIC_CONFIDENCE}, 1 FROM memories AS a, memories AS b
        WHERE a.id = ?1 AND b.id = ?2
    """
    return max(0, db.executemany(statement, found).rowcount)


def strengthen(pairs: Sequence[tuple[int, int]]) -> None:
    """Outside a transaction. Each use closes a part of the gap to 1."""
    statement = f"""
        UPDATE memory_links SET uses = uses + 1,
            weight = weight + {_GAIN} * (1 - weight), confidence = confidence + {_GAIN} * (1 - confidence)
        WHERE source = ? AND target = ?
    """
    if pairs:
        note(statement, *pairs)


def linked_pairs(db: sqlite3.Connection, ids: Sequence[int]) -> list[tuple[int, int]]:
    statement = "SELECT 1 FROM memory_links WHERE source = ? AND target = ?"
    return [(a, b) for a, b in permutations(ids, 2) if db.execute(statement, (a, b)).fetchone()]


def decay(db: sqlite3.Connection, scope: Scope, factor: float) -> int:
    statement = f"UPDATE memory_links SET weight = weight * :factor WHERE {_OWN_AUTOMATIC}"
    return db.execute(statement, scope._asdict() | {"factor": factor}).rowcount


def prune(db: sqlite3.Connection, scope: Scope, least: float) -> int:
    statement = f"DELETE FROM memory_links WHERE weight < :least AND {_OWN_AUTOMATIC}"
    return db.execute(statement, scope._asdict() | {"least": least}).rowcount


def neighbors(db: sqlite3.Connection, scope: Scope, start: int, depth: int, least: float) -> list[Neighbor]:
    """Best first. A score is the greatest product of weight and confidence along a path, in either direction."""
    statement = f"{_VISIBLE} AND l.weight >= :least AND (l.source = :id OR l.target = :id)"
    best: dict[int, Neighbor] = {}
    frontier = {start: 1.0}
    for step in range(1, depth + 1):
        improved = {}
        for id, score in frontier.items():
            for row in db.execute(statement, scope._asdict() | {"id": id, "least": least}):
                other = row["target_id"] if row["source_id"] == id else row["source_id"]
                onward = score * row["weight"] * row["confidence"]
                if other != start and (other not in best or onward > best[other].score):
                    best[other], improved[other] = Neighbor(other, onward, step, from_row(Link, row)), onward
        frontier = improved
    return sorted(best.values(), key=lambda each: (-each.score, each.depth, each.id))


def _closest(id: int, own: set[str], others: Mapping[int, set[str]]) -> list[Overlap]:
    scored = (
        Overlap(min(id, other), max(id, other), len(own & words) / len(own | words))
        for other, words in others.items()
        if other != id and words
    )
    close = (each for each in scored if each.jaccard >= LEAST_OVERLAP)
    return heapq.nlargest(_MOST_AUTOMATIC, close, key=lambda each: each.jaccard)
