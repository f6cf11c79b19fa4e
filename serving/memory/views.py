"""The SQL views `memories` and `proposals`: what the asking agent may see of the store."""

from __future__ import annotations

from typing import TYPE_CHECKING

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.store.database import reading, store_file
from repolake.catalog.store.memory import memories as stored_memories
from repolake.catalog.store.memory import proposals as stored_proposals
from repolake.serving.answer import Item
from repolake.serving.memory.verdicts import COLUMNS, judged, scope_at

if TYPE_CHECKING:
    from repolake.serving.sql.views import Viewer

_PROPOSALS = ("id", "files", "support", "confidence", "imported", "commits", "status", "decided_by", "reason")
_TYPES = {
    **dict.fromkeys(("files", "symbols", "commits"), pa.list_(pa.string())),
    **dict.fromkeys(("archived", "imported"), pa.bool_()),
    "support": pa.int64(),
    "confidence": pa.float64(),
}


def memories(viewer: Viewer) -> pa.Table:
    if not store_file().exists():
        return _table([], COLUMNS)
    scope = scope_at(viewer.root, viewer.agent)
    with reading() as db:
        found = [each.memory for each in stored_memories.latest(db, stored_memories.Filter(scope))]
    return _table(judged(found, scope, lambda: viewer.snapshot), COLUMNS)


def proposals(viewer: Viewer) -> pa.Table:
    found = []
    if store_file().exists():
        scope = scope_at(viewer.root, viewer.agent)
        with reading() as db:
            found = stored_proposals.every(db, scope)
    return _table(msgspec.to_builtins(found), (*_PROPOSALS, "updated_at"))


def _table(items: list[Item], names: tuple[str, ...]) -> pa.Table:
    columns = {name: pa.array([item[name] for item in items], _TYPES.get(name, pa.string())) for name in names}
    for name in columns.keys() & {"created_at", "updated_at"}:
        columns[name] = pc.cast(columns[name], pa.timestamp("us", "UTC")).cast(pa.timestamp("us"))
    return pa.table(columns)
