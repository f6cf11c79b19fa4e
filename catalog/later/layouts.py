"""The tables of each later part. All are stored like the code map's, so each has a column `path` that owns its rows."""

import pyarrow as pa

from repolake.catalog.document_schemas import DOCUMENTS, EXTRACTS, PAGES
from repolake.catalog.schemas import Layout, name_key
from repolake.catalog.search_schemas import CHUNKS, KEYWORDS

# What each path's rows were made from. `version` changes whenever they may have; `reason` says why there are none.
ORIGINS = pa.schema({"path": pa.string(), "content_id": pa.string(), "version": pa.string(), "reason": pa.string()})

# Owned by content instead: the `path` is a content id and a format.
BY_CONTENT = pa.schema([("path", pa.string()), *EXTRACTS])

# The cards that need no embedding any more. The `path` is empty.
EMBEDDED = pa.schema({"path": pa.string(), "card_id": pa.int64()})

_MAPPED_CHUNKS = pa.schema([field for field in CHUNKS if field.name not in KEYWORDS])

LAYOUTS = {
    "documents": {
        "origins": Layout(ORIGINS),
        "extracts": Layout(BY_CONTENT),
        "documents": Layout(DOCUMENTS),
        "pages": Layout(PAGES),
    },
    "scans": {"extracts": Layout(BY_CONTENT)},
    "chunks": {"origins": Layout(ORIGINS), "chunks": Layout(_MAPPED_CHUNKS, keys=("id", "card_id"))},
    "vectors": {"embedded": Layout(EMBEDDED)},
}

FORMATS = {
    name: f"1-{name_key(repr((layouts, KEYWORDS if name == 'chunks' else ''))):08x}"
    for name, layouts in LAYOUTS.items()
}
