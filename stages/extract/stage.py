"""The extract stage: originals in; their pages and a description out, or the reason why there are none."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from repolake.catalog.document_schemas import EXTRACTS
from repolake.catalog.settings import Settings
from repolake.stages.extract.description import describe, entities_in
from repolake.stages.extract.document import Document, UnreadableError
from repolake.stages.extract.reader import read_document
from repolake.stages.hash.private_keys import blank_keys, holds_key

MOST_CHARACTERS = 16_000_000
MOST_SCANS = 1000
_GAPS_SHOWN = 5


def extract_documents(
    originals: pa.Table, settings: Settings, read_pictures: Callable[[Document], None] | None = None
) -> pa.Table:
    rows = []
    for content_id, suffix, data in zip(*originals.select(["content_id", "language", "data"]).columns, strict=True):
        try:
            row = _extract(suffix.as_py(), data.as_py(), settings, read_pictures)
        except UnreadableError as error:
            row = {"failure": str(error)}
        rows.append({"content_id": content_id.as_py(), "language": suffix.as_py(), **row})
    return pa.Table.from_pylist(rows, EXTRACTS)


def _extract(
    suffix: str, data: bytes, settings: Settings, read_pictures: Callable[[Document], None] | None
) -> dict[str, Any]:
    document = read_document(suffix, data, settings)
    if document is None:
        return {"status": "text", "pages": 0, "scans": 0}
    _bound(document)
    if read_pictures:
        read_pictures(document)
    # Keys are blanked in the whole text, since one can run over a page's end.
    whole = "\f".join(page.text.replace("\f", "\n").replace("\0", "").rstrip() for page in document.pages)
    whole = blank_keys(whole) if holds_key(whole) else whole
    scans = [str(number) for number, page in enumerate(document.pages, 1) if page.picture]
    has_text = bool(whole.strip())
    if document.gaps and not has_text and not scans:
        raise UnreadableError(_listed(document.gaps))
    prose, gaps = whole.replace("\f", "\n\n"), document.gaps
    description: dict[str, Any] = asdict(describe(prose)) | {"entities": []}
    if settings.entities and has_text:
        try:
            description["entities"] = entities_in(prose)
        except UnreadableError as error:
            gaps.append(f"no named entities: {error}")
    if scans:
        status = "awaiting ocr"
        gaps.insert(0, f"OCR has not read {'pages' if scans[1:] else 'page'} {_listed(scans, ', ')} yet")
    elif has_text:
        status = "partial" if gaps else "extracted"
    else:
        status, gaps = "no text", [document.why_blank]
    texts = zip(document.pages, whole.split("\f"), strict=False)
    return description | {
        "mime": document.mime,
        "status": status,
        "reason": _listed(gaps) or None,
        "pages": len(document.pages),
        "scans": len(scans),
        "title": " ".join(blank_keys(document.title or "").split())[:200] or None,
        "texts": [{"page": n, "part": page.part, "text": text} for n, (page, text) in enumerate(texts, 1)],
    }


def _bound(document: Document) -> None:
    room = MOST_CHARACTERS
    for number, page in enumerate(document.pages, 1):
        if len(page.text) > room:
            page.text = page.text[:room]
            del document.pages[number:]
            document.gaps.insert(0, f"only the first {MOST_CHARACTERS:,} characters are read")
        room -= len(page.text)
    if beyond := [page for page in document.pages if page.picture][MOST_SCANS:]:
        document.gaps.insert(0, f"only the first {MOST_SCANS:,} scanned pages are read")
        for page in beyond:
            page.picture = None


def _listed(gaps: list[str], separator: str = "; ") -> str:
    gaps = list(dict.fromkeys(gaps))
    more = [f"and {len(gaps) - _GAPS_SHOWN:,} more"] if len(gaps) > _GAPS_SHOWN else []
    return separator.join(gaps[:_GAPS_SHOWN] + more)
