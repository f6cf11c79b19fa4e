"""The cards whose vectors are nearest to a query's."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from repolake.stages.embed.embedder import Vectors

Cards = NDArray[np.int64]

# Up to this many vectors are searched in memory, which is several times quicker than Lance's index.
MOST_IN_MEMORY = 100_000
# Reading more than this in full costs milliseconds, so their signs choose a shortlist first.
MOST_EXACT, SHORTLIST = 5000, 800

_MOST_LISTED = 2000
_MOST_OVERSAMPLING = 20


def nearest(table: Any, query: Vectors, count: int, among: Cards | None) -> dict[int, float]:
    """Each card's cosine. `table` is one version of the vectors. Cards beside `among` may come too."""
    rows = _count(table)
    if rows > MOST_IN_MEMORY:
        return _from_index(table, rows, query, count, among)
    if not rows:
        return {}
    held = _in_memory(table)
    chosen = np.arange(rows) if among is None else np.flatnonzero(np.isin(held.cards, among))
    if len(chosen) > MOST_EXACT:
        differing = np.bitwise_count(held.signs ^ _signs(query[None], held.centre)).sum(axis=0, dtype=np.int32)
        chosen = chosen[np.argpartition(differing[chosen], SHORTLIST)[:SHORTLIST]]
    cosines = held.vectors.take(chosen, axis=0) @ query
    best = np.argsort(-cosines, kind="stable")[:count]
    return dict(zip(held.cards[chosen[best]].tolist(), cosines[best].tolist(), strict=True))


@lru_cache(1)
def _count(table: Any) -> int:
    return int(table.count_rows())


class _Held(NamedTuple):
    cards: Cards
    vectors: Vectors
    centre: Vectors
    signs: NDArray[np.uint64]


@lru_cache(1)
def _in_memory(table: Any) -> _Held:
    rows = table.to_arrow()
    vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
    centre = vectors.mean(axis=0)
    return _Held(rows["card_id"].to_numpy(), vectors, centre, _signs(vectors, centre))


def _signs(vectors: Vectors, centre: Vectors) -> NDArray[np.uint64]:
    """A bit for each dimension, and a column for each vector."""
    bits = np.packbits(vectors > centre, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T.copy()


def _from_index(table: Any, rows: int, query: Vectors, count: int, among: Cards | None) -> dict[int, float]:
    """A narrow filter lists its cards. A wide one is left to the caller, who gets more to choose from."""
    search = table.search(query).distance_type("dot").select(["card_id", "_distance"])
    if among is not None and len(among) <= _MOST_LISTED:
        search = search.where(f"card_id IN ({', '.join(map(str, among.tolist() or [0]))})").bypass_vector_index()
    elif among is not None:
        count *= min(_MOST_OVERSAMPLING, 1 + rows // len(among))
    found = search.limit(count).to_arrow()
    return dict(zip(found["card_id"].to_pylist(), (1 - found["_distance"].to_numpy()).tolist(), strict=True))
