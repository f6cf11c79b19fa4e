"""Bringing the later parts up to date, one after another. Each is published as soon as it is done."""

import math
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path

from repolake.catalog.errors import RepolakeError
from repolake.catalog.home import index_folder
from repolake.catalog.later import lance
from repolake.catalog.later.draft import adopt
from repolake.catalog.locks import hold
from repolake.catalog.settings import Settings
from repolake.catalog.snapshot import SnapshotReader
from repolake.pipelines.later.backlog import KINDS, Backlog, Look, Shelf
from repolake.pipelines.later.chunks import update_chunks
from repolake.pipelines.later.crew import Crew
from repolake.pipelines.later.documents import update_documents, update_scans
from repolake.pipelines.later.vectors import update_vectors

# The writes and the rows that a Lance table may hold outside its indexes. A search reads such rows one by one, at
# about 2 ms a hundred, so a server with nothing else to do allows few.
Slack = tuple[int, int]
IN_PASSING, AT_REST = (10, 2000), (3, 60)
_ROWS_PER_PATIENCE = 200_000  # optimising rewrites a whole index, so a large one has it done less often


def looking(shelf: Shelf, reader: SnapshotReader, settings: Callable[[], Settings]) -> Look:
    def look() -> Backlog:
        if (snapshot := reader.latest()) is None:
            raise RepolakeError(f"the index in {reader.folder} was removed")
        return Backlog(shelf, snapshot, settings())

    return look


def catch_up(look: Look, crew: Crew, parts: Collection[str], *, afresh: bool = False) -> None:
    """For documents and chunks. Chunks follow each round of extraction, so that code can be searched meanwhile."""
    if not afresh:
        _start_from_sibling(look())
    earlier = math.inf
    while True:
        backlog, left = look(), 0
        if backlog.is_wanted("documents") and (afresh or not backlog.is_current("documents")):
            left = update_documents(look, crew, afresh=afresh)
        if "chunks" in parts and backlog.is_wanted("chunks") and (afresh or not backlog.is_current("chunks")):
            update_chunks(look, crew, afresh=afresh)
        if not 0 < left < earlier:  # done, or a process with other settings is undoing the work
            return
        earlier, afresh = left, False


def turn_at_models(folder: Path) -> AbstractContextManager[object]:
    """No query or edit waits for this lock. It keeps two processes from running models for the same index."""
    return hold(folder / "models.lock", wait=True)


def fill(backlog: Backlog, crew: Crew, name: str, *, within_budget: bool) -> bool:
    """One round of OCR or embedding. Says whether it did anything. A failure is recorded in the part, and raised."""
    if not backlog.is_wanted(name):
        return False
    settings = backlog.settings
    update, budget = (update_scans, settings.ocr_budget) if name == "scans" else (update_vectors, settings.embed_budget)
    try:
        return update(backlog, crew, budget if within_budget else None)
    except RepolakeError as error:
        with backlog.drafting(name) as draft:
            draft.publish(problem=str(error))
        raise


def forget(backlog: Backlog, name: str) -> None:
    if backlog.is_wanted(name):
        with backlog.drafting(name, afresh=True) as draft:
            draft.publish()


def optimise(backlog: Backlog, name: str, slack: Slack) -> None:
    """If a part's Lance table has used up that slack since the last time."""
    writes, rows = slack
    part = backlog.part(name)
    stored = part.manifest.lance if part else None
    patience = 1 + stored.rows // _ROWS_PER_PATIENCE if stored else 1
    if stored and (stored.loose_writes >= writes * patience or stored.loose_rows > rows * patience):
        with backlog.drafting(name) as draft:
            if draft.lance == stored:
                draft.lance = lance.optimise(draft.folder, stored)
                draft.publish()


def _start_from_sibling(backlog: Backlog) -> None:
    """From the index that the code map started from."""
    siblings = [run.seeded_from for run in backlog.sources.snapshot.manifest.runs if run.seeded_from]
    for name in KINDS if siblings else ():
        reader = backlog.shelf.readers[name]
        if backlog.is_wanted(name) and reader.latest() is None:
            adopt(reader, index_folder(Path(siblings[-1])), backlog.identity(name))
