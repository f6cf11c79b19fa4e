"""The three ways to find chunks: by their words, by their meaning, and by a reference from what those found."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from repolake.catalog.lake import Lake
from repolake.catalog.later.lance import library
from repolake.catalog.later.part import Part
from repolake.catalog.snapshot import Snapshot
from repolake.serving.lookup.paths import scope_of
from repolake.serving.search.nearest import Cards, nearest
from repolake.stages.chunk.words import STOP_WORDS, with_pairs
from repolake.stages.embed.embedder import Vectors

# How many chunks a lane brings.
DEPTH = 80

_MOST_WORDS = 64
_MOST_NEIGHBOURS = 30
# The index cuts `n277x` into n, 277 and x.
_SERIAL = re.compile(r"[A-Za-z]\d|\d[A-Za-z]")


class Chunk(NamedTuple):
    id: int
    path: str
    scope: str
    is_test: bool
    kind: str
    symbol_id: int | None
    name: str
    line: int
    end_line: int
    page: int | None
    text: str
    card_id: int | None

    @property
    def key(self) -> int:
        """The parts of a long symbol are one result."""
        return self.symbol_id or self.id


@dataclass(frozen=True)
class Filter:
    """`kind` is that of a chunk, where `code` takes in all symbols. `path` is a file, folder, glob or URL."""

    kind: str | None = None
    language: str | None = None
    path: str | None = None
    scope: str | None = None
    files: tuple[str, ...] = ()

    def as_sql(self, snapshot: Snapshot) -> str:
        is_url = "://" in (self.path or "")
        paths = scope_of(snapshot, None if is_url else self.path, self.language)
        conditions = [
            self.kind and ("kind NOT IN ('document', 'text')" if self.kind == "code" else f"kind = {_text(self.kind)}"),
            _among(self.files) if self.files else None,
            self.scope and ("starts_with(scope, 'web:')" if self.scope == "web" else f"scope = {_text(self.scope)}"),
            self.language and f"language = {_text(self.language.lower())}",
        ]
        if self.path and is_url:
            conditions.append(f"starts_with(path, {_text(self.path)})")
        elif self.path and paths is not None:
            conditions.append(_among(paths.to_pylist()))
        return " AND ".join(filter(None, conditions))


def by_keywords(lake: Lake, query: str, where: str) -> list[Chunk]:
    words = [word for word in re.findall(r"\w+", with_pairs(query)) if word.lower() not in STOP_WORDS]
    if not words:
        return []
    search = lake.keywords().search(
        library().query.MatchQuery(" ".join(list(dict.fromkeys(words))[:_MOST_WORDS]), "words")
    )
    rows = (search.where(where) if where else search).select(["id", "_score"]).limit(DEPTH).to_arrow()
    found = _ranked(lake, "id", dict(zip(rows["id"].to_pylist(), rows["_score"].to_pylist(), strict=True)), "")
    if len(words) == 1 and _SERIAL.search(words[0]):  # Its parts count only where the whole is nowhere.
        return [chunk for chunk in found if words[0].lower() in f"{chunk.path} {chunk.text}".lower()] or found
    return found


def by_vector(lake: Lake, query: Vectors, floor: float, where: str) -> list[Chunk]:
    cosines = nearest(lake.vectors(), query, DEPTH, _passing(lake.parts["chunks"], where).cards if where else None)
    return _ranked(lake, "card_id", {card: cosine for card, cosine in cosines.items() if cosine >= floor}, where)


def by_graph(lake: Lake, snapshot: Snapshot, seeds: Mapping[int, float], where: str) -> list[Chunk]:
    """What the seed symbols refer to, and what refers to them. A seed shares its score among its neighbours."""
    scores: dict[int, float] = {}
    for near, far in (("source_id", "target_id"), ("target_id", "source_id")):
        refs = snapshot.refs.where(near, list(seeds), [near, far]).drop_null()
        pairs = set(zip(refs[near].to_pylist(), refs[far].to_pylist(), strict=True))
        degrees = Counter(seed for seed, _ in pairs)
        for seed, other in pairs:
            if other != seed and degrees[seed] <= _MOST_NEIGHBOURS:
                scores[other] = scores.get(other, 0) + seeds[seed] / sqrt(degrees[seed])
    return _ranked(lake, "id", scores, where)


def _ranked(lake: Lake, column: str, scores: Mapping[int, float], where: str) -> list[Chunk]:
    rows = lake.chunks(column, list(scores), Chunk._fields)
    chunks = list(map(Chunk, *(rows[name].to_pylist() for name in Chunk._fields)))
    if where:
        passing = _passing(lake.parts["chunks"], where).ids
        chunks = [chunk for chunk in chunks if chunk.id in passing]
    chunks.sort(key=lambda chunk: (-scores[getattr(chunk, column)], chunk.is_test, chunk.path, chunk.line))
    return chunks[:DEPTH]


class _Passing(NamedTuple):
    ids: frozenset[int]
    cards: Cards


@lru_cache(2)
def _passing(chunks: Part, where: str) -> _Passing:
    ids = chunks.lance_table.search().where(where).select(["id"]).limit(None).to_arrow()["id"].to_numpy()
    cards = chunks.tables["chunks"].where("id", ids, ["card_id"])["card_id"].drop_null().to_numpy()
    return _Passing(frozenset(ids.tolist()), cards)


def _among(paths: Sequence[str]) -> str:
    return f"path IN ({', '.join(map(_text, paths or ['']))})"


def _text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
