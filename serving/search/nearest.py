"""The cards whose vectors are nearest to a query's."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repolake.stages.embed.embedder import Vectors

Cards = NDArray[np.int64]

# Up to this many vectors are kept in memory and all compared: that is exact, and several times quicker than an index.
MOST_COMPARED = 100_000

_MOST_LISTED = 2000
_MOST_OVERSAMPLING = 20


def nearest(table: Any, query: Vectors, count: int, among: Cards | None) -> dict[int, float]:
    """Each card's cosine. `table` is one version of the vectors. Cards beside `among` may come too."""
    rows = _count(table)
    if rows > MOST_COMPARED:
        return _from_index(table, rows, query, count, among)
    cards, blocks = _in_memory(table)
    if not blocks:
        return {}
    cosines = np.concatenate([block @ query for block in blocks])
    if among is not None:
        passing = np.isin(cards, among)
        cards, cosines = cards[passing], cosines[passing]
    best = np.argpartition(-cosines, count)[:count] if len(cards) > count else slice(None)
    return dict(zip(cards[best].tolist(), cosines[best].tolist(), strict=True))


@lru_cache(1)
def _count(table: Any) -> int:
    return int(table.count_rows())


@lru_cache(1)
def _in_memory(table: Any) -> tuple[Cards, list[Vectors]]:
    rows = table.to_arrow()
    blocks = [block.flatten().to_numpy().reshape(-1, block.type.list_size) for block in rows["vector"].chunks]
    return rows["card_id"].to_numpy(), blocks


def _from_index(table: Any, rows: int, query: Vectors, count: int, among: Cards | None) -> dict[int, float]:
    """A narrow filter lists its cards. A wide one is left to the caller, who gets more to choose from."""
    search = table.search(query).distance_type("dot").select(["card_id", "_distance"])
    if among is not None and len(among) <= _MOST_LISTED:
        search = search.where(f"card_id IN ({', '.join(map(str, among.tolist() or [0]))})").bypass_vector_index()
    elif among is not None:
        count *= min(_MOST_OVERSAMPLING, 1 + rows // len(among))
    found = search.limit(count).to_arrow()
    return dict(zip(found["card_id"].to_pylist(), (1 - found["_distance"].to_numpy()).tolist(), strict=True))
