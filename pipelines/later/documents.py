"""The extract and OCR stages. Both run once for any content, whatever its path or URL."""

import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from repolake.catalog.document_schemas import EXTRACTS, ORIGINALS
from repolake.catalog.later.draft import PartDraft
from repolake.catalog.later.layouts import BY_CONTENT, ORIGINS
from repolake.catalog.later.sources import REPOSITORY, Sources, paths_not_in
from repolake.catalog.store import pages
from repolake.pipelines.executors.job import Outcome
from repolake.pipelines.later.backlog import Backlog, Look
from repolake.pipelines.later.crew import Crew
from repolake.pipelines.update.batches import by_size
from repolake.stages.extract.formats import format_of
from repolake.stages.extract.rows import by_path

_UNUSED_KEPT = 256  # or as many as are in use: what makes going back to a branch cheap


def update_documents(look: Look, crew: Crew, *, afresh: bool = False) -> int:
    """One round. Gives the number of documents that are left for another."""
    with look().drafting("documents", afresh=afresh) as draft:
        backlog = look()  # again, since another writer may have got further while this one waited
        wanted, stored = _documents(backlog.sources), draft.base.tables["extracts"]
        unseen = _without(wanted, stored.all(["path"])["path"])
        unseen = unseen.take(pc.index_in(pc.unique(unseen["key"]), value_set=unseen["key"]))
        job = crew.job(backlog.shelf.stages["documents"], backlog.settings)
        batches = ((job, batch) for rows in by_size(unseen) if (batch := _originals(backlog.sources, rows)))
        added = _extracts(crew.run(batches, len(unseen), one_round=True))
        left, upstream = _without(unseen, added["path"]), backlog.upstream("documents")
        _store_by_path(backlog, draft, _without(wanted, left["key"]), added)
        _store_by_content(draft, added, wanted)
        draft.publish(sources="" if left else backlog.sources.state, upstream=upstream)
    return len(left) if added else 0


def update_scans(backlog: Backlog, crew: Crew, budget: int | None) -> bool:
    """One round, with no lock held while the model runs. Says whether it did anything."""
    unread = backlog.unread(budget)
    if not unread:
        return False
    wanted, stage = _documents(backlog.sources), backlog.shelf.stages["scans"]
    rows = pc.index_in(unread["path"], value_set=wanted["key"]).to_pylist()
    batches = (
        (crew.job(stage, backlog.settings, pages=1 + scans), batch)
        for row, scans in zip(rows, unread["scans"].to_pylist(), strict=True)
        if row is not None and (batch := _originals(backlog.sources, wanted.slice(row, 1)))
    )
    if added := _extracts(crew.run(batches, len(unread), one_round=True)):
        with backlog.drafting("scans") as draft:
            _store_by_content(draft, added, wanted)
            draft.publish(problem=None)
    return bool(added)


def _documents(sources: Sources) -> pa.Table:
    """The sources that are documents, with the format as their language, and the `key` of their content."""
    rows = sources.rows
    columns = zip(*(rows[name].to_pylist() for name in ("path", "scope", "language")), strict=True)
    formats = pa.array(
        [format_of(path) if scope == REPOSITORY else given for path, scope, given in columns], pa.string()
    )
    rows = rows.drop_columns("language").append_column("language", formats).filter(pc.is_valid(formats))
    return rows.append_column("key", _keys(rows))


def _keys(rows: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(rows["content_id"], rows["language"], ".")


def _without(documents: pa.Table, keys: pa.ChunkedArray) -> pa.Table:
    return documents.filter(pc.invert(pc.is_in(documents["key"], value_set=keys)))


def _originals(sources: Sources, documents: pa.Table) -> pa.Table:
    """One that has changed since the snapshot is left out: the next snapshot brings it."""
    rows = [row | {"data": _read(sources, row)} for row in documents.to_pylist()]
    same = [
        row for row in rows if row["data"] is not None and xxhash.xxh3_128_hexdigest(row["data"]) == row["content_id"]
    ]
    return pa.Table.from_pylist(same, ORIGINALS)


def _read(sources: Sources, document: dict[str, Any]) -> bytes | None:
    if document["scope"] != REPOSITORY:
        return pages.body(sources.repository, document["path"])
    try:
        with open(os.open(sources.root / document["path"], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read(document["size"] + 1)
    except OSError:
        return None


def _extracts(results: Iterable[tuple[pa.Table, Outcome]]) -> pa.Table:
    rows = pa.concat_tables([EXTRACTS.empty_table(), *(table for result in results for table in _tables(*result))])
    return rows.add_column(0, "path", _keys(rows))


def _tables(batch: pa.Table, outcome: Outcome) -> Iterator[pa.Table]:
    for outputs in outcome.outputs:
        yield from outputs.values()
    keys = batch.select(["content_id", "language"]).to_pylist()
    yield pa.Table.from_pylist([keys[row] | {"failure": why} for row, why in outcome.failures.items()], EXTRACTS)


def _store_by_content(draft: PartDraft, added: pa.Table, wanted: pa.Table) -> None:
    stored = draft.base.tables["extracts"].all(["path"])["path"]
    unused = stored.filter(pc.invert(pc.is_in(stored, value_set=wanted["key"]))).to_pylist()
    dropped = unused if len(unused) > max(_UNUSED_KEPT, len(wanted)) else []
    draft.replace("extracts", added, pa.array(added["path"].to_pylist() + dropped, pa.string()))


def _store_by_path(backlog: Backlog, draft: PartDraft, documents: pa.Table, added: pa.Table) -> None:
    """Derive `documents` and `pages` for the paths whose content, or whose OCR text, is new."""
    scans = backlog.part("scans")
    read = set(scans.tables["extracts"].all(["path"])["path"].to_pylist()) if scans else set()
    plain = zlib.crc32(draft.base.manifest.identity.encode())
    with_ocr = zlib.crc32(scans.manifest.identity.encode(), plain) if scans else plain
    versions = [f"{key} {with_ocr if key in read else plain:x}" for key in documents["key"].to_pylist()]
    documents = documents.append_column("version", pa.array(versions, pa.string()))
    origins = draft.base.tables["origins"].all()
    changed = documents.filter(pc.is_in(documents["path"], value_set=paths_not_in(documents, origins, "version")))
    paths = pc.unique(pa.concat_arrays([changed["path"].combine_chunks(), paths_not_in(origins, documents, "version")]))
    if not len(paths):
        return
    keys = changed["key"].combine_chunks()
    extracts = pa.concat_tables([draft.base.tables["extracts"].of_paths(keys), added])
    ocr = scans.tables["extracts"].of_paths(keys) if scans else BY_CONTENT.empty_table()
    extracts, ocr = (
        rows.take(pc.index_in(keys, value_set=rows["path"])).drop_columns("path") for rows in (extracts, ocr)
    )
    described, texts = by_path(changed["path"].to_pylist(), changed["scope"].to_pylist(), extracts, ocr)
    draft.replace("documents", described, paths)
    draft.replace("pages", texts, paths)
    draft.replace("origins", changed.select(ORIGINS.names), paths)
