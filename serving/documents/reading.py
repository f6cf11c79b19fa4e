"""One document, by its path or URL."""

from dataclasses import asdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.document_schemas import DOCUMENTS, PAGES
from repolake.catalog.errors import RepolakeError
from repolake.catalog.later.sources import REPOSITORY
from repolake.serving.answer import counted
from repolake.serving.lookup.paths import file_at
from repolake.serving.lookup.source import text_of
from repolake.serving.session import Call, NotReady
from repolake.stages.extract.formats import PROSE, format_of, suffix_of

_ROW_WIDTH = 1000
_USUAL_ROWS, _USUAL_CHARACTERS = 300, 16_000


def open_document(call: Call, typed: str, *, describe: bool) -> tuple[dict[str, Any], pa.Table]:
    """Its facts and its PAGES. Prose is described only here and when asked, so that no scan pays for it."""
    if typed.lower().startswith(("http://", "https://")):
        from repolake.stages.crawl.urls import normal_url

        file, path = None, normal_url(typed)
    else:
        file = file_at(call.snapshot, typed)
        path = file["path"]
    if file is None or (file["content_id"] and format_of(path)):
        lake = call.lake("documents")
        row = lake.document(path)
        if row is None:
            if "documents" in lake.pending:
                raise NotReady("the document is not extracted yet")
            raise RepolakeError(f"{path} has not been crawled; the web group does that")
        if row["status"] == "failed":
            raise RepolakeError(f"{path} could not be read: {row['reason']}")
        if row["scans"]:
            call.lake("scans")  # for its notice
        if row["status"] != "text":
            return _facts(row), lake.pages(path)
    if file is None:
        raise RepolakeError(f"{path} is not a document")
    text, mime = text_of(call.snapshot, file), PROSE.get(suffix_of(path))
    row = dict.fromkeys(DOCUMENTS.names) | {
        "path": path,
        "scope": REPOSITORY,
        "mime": mime,
        "status": "text",
        "pages": 1,
    }
    if describe and mime:
        from repolake.stages.extract import description

        row |= asdict(description.describe(text))
    return _facts(row), pa.Table.from_pylist([{"path": path, "page": 1, "text": text.removesuffix("\n")}], PAGES)


def lines_in(facts: dict[str, Any], pages: pa.Table, page: int | None) -> pa.Table:
    """The lines of one page or of all, each numbered within its page. A long line takes several rows."""
    if page is not None:
        if page > max(facts["pages"], 1):
            raise RepolakeError(f"{facts['path']} has only {counted(facts['pages'], 'page')}")
        pages = pages.filter(pc.equal(pages["page"], page))
    pages = pages.filter(pc.not_equal(pages["text"], "")).sort_by("page")
    split = pc.split_pattern(pages["text"].combine_chunks(), "\n")
    owners = pc.list_parent_indices(split)
    numbers = pc.subtract(pa.arange(1, len(owners) + 1), split.offsets.take(owners))
    lines = pages.select(["page", "part"]).take(owners)
    return _in_pieces(lines.append_column("line", numbers), split.flatten())


def modest(lines: pa.Table) -> pa.Table:
    """The leading rows that make an answer of ordinary size."""
    lines = lines[:_USUAL_ROWS]
    sizes = pc.cumulative_sum(pc.utf8_length(lines["content"]))
    return lines.filter(pc.less_equal(sizes, _USUAL_CHARACTERS))


def _in_pieces(lines: pa.Table, contents: pa.Array) -> pa.Table:
    if (pc.max(pc.utf8_length(contents)).as_py() or 0) <= _ROW_WIDTH:
        return lines.append_column("content", contents)
    pieces = pa.array(
        [[line[at : at + _ROW_WIDTH] for at in range(0, len(line) or 1, _ROW_WIDTH)] for line in contents.to_pylist()],
        pa.list_(contents.type),
    )
    return lines.take(pc.list_parent_indices(pieces)).append_column("content", pieces.flatten())


def _facts(row: dict[str, Any]) -> dict[str, Any]:
    facts = {name: row[name] for name in ("path", "scope", "mime", "pages", "status", "reason", "title")}
    lists = {name: row[name] or [] for name in ("keywords", "entities")}
    return facts | {"language": row["written_in"], "summary": row["summary"], **lists}
