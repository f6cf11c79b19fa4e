"""The views over documents and their passages."""

from functools import cache

import pyarrow as pa

from repolake.catalog.lake import Lake
from repolake.pipelines.later.live import LiveParts
from repolake.serving.documents.listing import all_documents
from repolake.serving.sql.views import Viewer

_parts_of = cache(LiveParts)


def documents(viewer: Viewer) -> pa.Table:
    return all_documents(_lake(viewer))


def chunks(viewer: Viewer) -> pa.Table:
    return _lake(viewer).all_chunks(["path", "scope", "line", "page", "text", "end_line", "kind", "name", "symbol_id"])


def _lake(viewer: Viewer) -> Lake:
    return _parts_of(viewer.root).lake(viewer.snapshot, viewer.settings)[0]
