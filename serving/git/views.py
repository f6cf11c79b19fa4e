"""The SQL views of history. They are empty outside git."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

import pyarrow as pa

from repolake.catalog.history import HistoryReader
from repolake.catalog.history_schemas import HISTORY_SCHEMAS
from repolake.serving.git.related import with_imports

if TYPE_CHECKING:
    from collections.abc import Mapping

    from repolake.serving.sql.views import Viewer

_reader_of = cache(HistoryReader)


def commits(viewer: Viewer) -> pa.Table:
    rows = _tables(viewer)["commits"]
    shown = rows.select(["sha", "author", "subject", "email", "body", "parents", "files"])
    return shown.add_column(2, "time", rows["time"].cast(pa.timestamp("us"))).filter(rows["is_inside"])


def changes(viewer: Viewer) -> pa.Table:
    tables = _tables(viewer)
    rows = tables["changes"]
    return rows.set_column(0, "sha", tables["commits"]["sha"].take(rows["commit"]))


def cochanges(viewer: Viewer) -> pa.Table:
    return with_imports(viewer.snapshot, _tables(viewer)["cochanges"])


def _tables(viewer: Viewer) -> Mapping[str, pa.Table]:
    history = _reader_of(viewer.snapshot.folder).latest()
    return history.tables if history else {name: schema.empty_table() for name, schema in HISTORY_SCHEMAS.items()}
