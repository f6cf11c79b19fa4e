"""The tables of the extract and OCR stages."""

import pyarrow as pa

# What both stages are given. `language` is the format, as a file suffix.
ORIGINALS = pa.schema({"content_id": pa.string(), "language": pa.string(), "data": pa.large_binary()})

_DESCRIPTION = {
    "mime": pa.string(),
    # extracted, partial, awaiting ocr, no text, failed, or text: a template or the like, which is read as stored.
    "status": pa.string(),
    "reason": pa.string(),  # why text is missing
    "pages": pa.int32(),
    "scans": pa.int32(),  # pages and images that await OCR
    "title": pa.string(),
    "written_in": pa.string(),  # ISO 639-3
    "keywords": pa.list_(pa.string()),
    "summary": pa.string(),
    "entities": pa.list_(pa.string()),
}

# Pages count from 1. A format without pages has one. In an archive or a mail, the members' pages follow each other.
# `part` names the member with its own page, the sheet or both.
_PAGE = {"page": pa.int32(), "part": pa.string(), "text": pa.large_string()}

# What both stages give. The OCR stage's row takes the place of the extract stage's.
EXTRACTS = pa.schema(
    {
        "content_id": pa.string(),
        "language": pa.string(),
        "failure": pa.string(),  # why the stage gave nothing; the columns below may then be null
        **_DESCRIPTION,
        "texts": pa.list_(pa.struct(_PAGE)),
    }
)

# The same by path, or by URL under the scope `web:<host>`.
DOCUMENTS = pa.schema({"path": pa.string(), "scope": pa.string(), "content_id": pa.string(), **_DESCRIPTION})
PAGES = pa.schema({"path": pa.string(), **_PAGE})
