"""The meaning lane. The signs of a vector, held in memory, pick a shortlist; the whole vectors then rank it."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from repolake.catalog.store.database import store_file
from repolake.catalog.store.memory.memories import Filter, Stored, by_id
from repolake.catalog.store.memory.records import Scope, as_json, visible

_SHORTLIST = 400


@dataclass(frozen=True)
class _Signs:
    """Up to sequence number `seen`. `bits` has a row for each 64 dimensions, which makes the comparison contiguous."""

    seen: int
    sequences: NDArray[np.int64]
    bits: NDArray[np.uint64]


_held: dict[tuple[object, ...], _Signs] = {}


def label(name: str, length: int) -> str:
    """The `model` of a vector. An endpoint may change what it serves under a name: other lengths count as missing."""
    return f"{name}/{length}"


def unembedded(db: sqlite3.Connection, scope: Scope, model: str, limit: int) -> list[Stored]:
    return by_id(db, [id for (id,) in db.execute(_UNEMBEDDED, scope._asdict() | {"model": model, "limit": limit})])


def count_unembedded(db: sqlite3.Connection, scope: Scope, model: str) -> int:
    parameters = scope._asdict() | {"model": model, "limit": -1}
    return int(db.execute(f"SELECT count(*) FROM ({_UNEMBEDDED})", parameters).fetchone()[0])


# Two ranges of an index, where `!=` would read all of it.
_UNEMBEDDED = f"""
    SELECT id FROM memories AS m WHERE {visible("m")} AND embedded_by < :model
    UNION ALL SELECT id FROM memories AS m WHERE {visible("m")} AND embedded_by > :model
    LIMIT :limit
"""


def save(db: sqlite3.Connection, name: str, memories: Sequence[Stored], vectors: NDArray[np.float32]) -> None:
    """A memory that was overwritten or deleted meanwhile is passed over."""
    for (id, memory), vector in zip(memories, vectors, strict=True):
        claim = "UPDATE memories SET embedded_by = ? WHERE id = ? AND updated_at = ?"
        if db.execute(claim, (label(name, len(vector)), id, memory.updated_at)).rowcount:
            row = (id, _signs(vector).tobytes(), vector.astype("<f2").tobytes())
            db.execute("INSERT OR REPLACE INTO memory_vectors (memory, signs, vector) VALUES (?, ?, ?)", row)


def nearest(
    db: sqlite3.Connection, which: Filter, model: str, query: NDArray[np.float32], limit: int
) -> list[tuple[int, float]]:
    """Ids with their cosine, best first. A filter that leaves few memories is searched exactly."""
    embedded = f"{which.sql()} AND m.embedded_by = :model"
    parameters = which.parameters(model=model)
    few = db.execute(f"SELECT id FROM memories AS m WHERE {embedded} LIMIT {_SHORTLIST + 1}", parameters).fetchall()
    if len(few) <= _SHORTLIST:
        column, wanted = "memory", [id for (id,) in few]
    else:
        column, wanted = "sequence", _shortlist(db, which.scope, model, query)
    statement = f"""
        SELECT m.id, v.vector FROM json_each(:wanted) AS wanted
        CROSS JOIN memory_vectors AS v ON v.{column} = wanted.value CROSS JOIN memories AS m ON m.id = v.memory
        WHERE {embedded}
    """
    rows = db.execute(statement, parameters | {"wanted": as_json(wanted)}).fetchall()
    vectors = np.frombuffer(b"".join(row["vector"] for row in rows), "<f2").reshape(len(rows), len(query))
    cosines = np.einsum("ij,j->i", vectors.astype(np.float32), query)
    return [(rows[at]["id"], float(cosines[at])) for at in np.argsort(-cosines, kind="stable")[:limit]]


def _shortlist(db: sqlite3.Connection, scope: Scope, model: str, query: NDArray[np.float32]) -> list[int]:
    asked, key = _signs(query), (store_file(), scope, model)
    held = _held.get(key) or _Signs(0, np.empty(0, np.int64), np.empty((len(asked), 0), np.uint64))
    held = _held[key] = _caught_up(db, scope, model, held)
    distances = np.bitwise_count(held.bits ^ asked[:, None]).sum(axis=0, dtype=np.int32)
    closest = np.argpartition(distances, min(_SHORTLIST, len(distances) - 1))[:_SHORTLIST]
    return list(map(int, held.sequences[closest]))


def _caught_up(db: sqlite3.Connection, scope: Scope, model: str, held: _Signs) -> _Signs:
    """The signs of replaced vectors linger; their sequence numbers then match no row."""
    (last,) = db.execute("SELECT max(sequence) FROM memory_vectors").fetchone()
    if last <= held.seen:
        return held
    statement = f"""
        SELECT v.sequence, v.signs FROM memory_vectors AS v CROSS JOIN memories AS m ON m.id = v.memory
        WHERE v.sequence > :seen AND {visible("m")} AND m.embedded_by = :model
    """
    rows = db.execute(statement, scope._asdict() | {"model": model, "seen": held.seen}).fetchall()
    bits = np.frombuffer(b"".join(row["signs"] for row in rows), np.uint64).reshape(len(rows), len(held.bits))
    sequences = np.array([row["sequence"] for row in rows], np.int64)
    return _Signs(
        last, np.concatenate([held.sequences, sequences]), np.ascontiguousarray(np.hstack([held.bits, bits.T]))
    )


def _signs(vector: NDArray[np.float32]) -> NDArray[np.uint64]:
    return np.packbits(np.pad(vector > 0, (0, -len(vector) % 64))).view(np.uint64)
