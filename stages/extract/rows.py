"""From rows that belong to a content to rows that belong to a path."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from repolake.catalog.document_schemas import DOCUMENTS, PAGES


def by_path(
    paths: Sequence[str], scopes: Sequence[str], extracts: pa.Table, ocr: pa.Table | None = None
) -> tuple[pa.Table, pa.Table]:
    """DOCUMENTS and PAGES. Both tables of EXTRACTS have a row for each path; one that OCR has not seen is null."""
    documents = []
    pages: list[dict[str, Any]] = []
    scans = [None] * len(paths) if ocr is None else ocr.to_pylist()
    for path, scope, extract, scan in zip(paths, scopes, extracts.to_pylist(), scans, strict=True):
        row = _merged(extract, scan)
        documents.append(row | {"path": path, "scope": scope})
        pages += (page | {"path": path} for page in row["texts"] or ())
    return pa.Table.from_pylist(documents, DOCUMENTS), pa.Table.from_pylist(pages, PAGES)


def _merged(extract: dict[str, Any], scan: dict[str, Any] | None) -> dict[str, Any]:
    if extract["failure"]:
        return extract | {"status": "failed", "reason": extract["failure"], "pages": 0, "scans": 0}
    if scan and scan["failure"]:
        status = "partial" if any(page["text"] for page in extract["texts"]) else "failed"
        return extract | {"status": status, "reason": scan["failure"], "scans": 0}
    return scan if scan and scan["status"] else extract
