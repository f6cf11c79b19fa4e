"""The keyword lane: BM25 over SQLite's full-text index, at a cost that does not grow with the store."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from repolake.catalog.store.memory.memories import Filter
from repolake.catalog.store.memory.records import as_json
from repolake.catalog.store.memory.words import searchable

_MOST_WORDS = 24


def ranked(db: sqlite3.Connection, which: Filter, words: Sequence[str], limit: int, budget: int = 2000) -> list[int]:
    """The best memories that hold any of `words`.

    Scoring costs about 2 µs a match, so only `budget` matches are scored. The rarest words, which weigh most, pick
    them. Words too common for that add the latest memories that hold them all, and then the latest that hold any.
    """
    sizes = {f'"{word}"': 0 for word in words[:_MOST_WORDS]}
    sizes = {term: size for term in sizes if (size := _matches(db, term, budget + 1))}
    terms = sorted(sizes, key=sizes.__getitem__)
    rare = [
        term for term, total in zip(terms, accumulate(map(sizes.__getitem__, terms)), strict=True) if total <= budget
    ]
    common = terms[len(rare) :]
    searches = []
    if rare:
        # The second half changes no match: it lets the common words count in the score.
        searches.append(f"({' OR '.join(rare)})" + (f" AND ({' OR '.join(terms)})" if common else ""))
    if common:
        searches += dict.fromkeys([" AND ".join(common), " OR ".join(common)])
    found: dict[int, None] = {}
    for search in searches:
        if len(found) < limit:
            found |= dict.fromkeys(_best(db, which, search, limit, max(budget, limit)))
    return list(found)[:limit]


def titled(db: sqlite3.Connection, which: Filter, phrases: Sequence[str], limit: int) -> list[int]:
    """The memories whose key, topic, files or symbols hold the words of one of `phrases`, in their order."""
    quoted = ['"{}"'.format(searchable(phrase).replace('"', " ")) for phrase in phrases[:_MOST_WORDS]]
    return _best(db, which, f"title : ({' OR '.join(quoted)})", limit, 10 * limit) if quoted else []


def holding_two(db: sqlite3.Connection, words: Sequence[str], ids: Sequence[int]) -> set[int]:
    """Those of `ids` that hold two of `words`, or the only one."""
    statement = "SELECT rowid FROM memory_words(?) WHERE rowid IN (SELECT value FROM json_each(?))"
    held = Counter(id for word in words[:_MOST_WORDS] for (id,) in db.execute(statement, (f'"{word}"', as_json(ids))))
    return {id for id, count in held.items() if count >= min(2, len(words))}


def _matches(db: sqlite3.Connection, term: str, most: int) -> int:
    statement = "SELECT count(*) FROM (SELECT 1 FROM memory_words WHERE memory_words MATCH ? LIMIT ?)"
    return int(db.execute(statement, (term, most)).fetchone()[0])


def _best(db: sqlite3.Connection, which: Filter, search: str, limit: int, budget: int) -> list[int]:
    statement = f"""
        SELECT id FROM (
            SELECT m.id, bm25(memory_words, 2, 1) AS score
            FROM memory_words CROSS JOIN memories AS m ON m.id = memory_words.rowid
            WHERE memory_words MATCH :search AND {which.sql()}
            ORDER BY memory_words.rowid DESC LIMIT :budget
        ) ORDER BY score, id DESC LIMIT :limit
    """
    return [id for (id,) in db.execute(statement, which.parameters(search=search, limit=limit, budget=budget))]
