"""The embed stage. A vector belongs to the text of a card, so a chunk that moves or is copied keeps it."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from repolake.catalog.errors import RepolakeError
from repolake.catalog.later import lance
from repolake.catalog.later.part import Part
from repolake.pipelines.later.backlog import Backlog, cards_of
from repolake.pipelines.later.crew import Crew

_CARDS_PER_BATCH = 128
_UNUSED_KEPT = 2000  # or a quarter of those in use: they make going back to a branch cheap, but crowd a search


def update_vectors(backlog: Backlog, crew: Crew, budget: int | None) -> bool:
    """One round, with no lock held while the model runs. Says whether it did anything."""
    chunks, missing = backlog.part("chunks"), backlog.unembedded(budget)
    if chunks is None or not len(missing):
        return False
    job = crew.job(backlog.shelf.stages["vectors"], backlog.settings)
    tried: list[int] = []
    made: list[pa.Table] = []
    try:
        for batch, outcome in crew.run(
            ((job, batch) for batch in _batches(chunks, missing)), len(missing), one_round=True
        ):
            if len(batch) > 1 and not outcome.outputs:  # then no card is at fault
                raise RepolakeError(outcome.failures[0])
            new = [outputs["vectors"] for outputs in outcome.outputs]
            if len(set(map(_dimensions, made[:1] + new))) > 1:
                raise RepolakeError("the model changed the length of its vectors midway")
            tried += batch["card_id"].to_pylist()
            made += new
    finally:  # an endpoint that fails midway has been paid for the batches before
        if tried:
            _store(backlog, chunks, tried, pa.concat_tables(made) if made else None)
    return bool(tried)


def _batches(chunks: Part, ids: pa.Array) -> Iterator[pa.Table]:
    for start in range(0, len(ids), _CARDS_PER_BATCH):
        cards = chunks.tables["chunks"].where(
            "card_id", ids[start : start + _CARDS_PER_BATCH].to_numpy(), ["card_id", "card"]
        )
        if cards:
            yield cards.take(pc.index_in(pc.unique(cards["card_id"]), value_set=cards["card_id"]))


def _dimensions(vectors: pa.Table) -> int:
    return int(vectors["vector"].type.list_size)


def _store(backlog: Backlog, chunks: Part, tried: list[int], vectors: pa.Table | None) -> None:
    stored = backlog.part("vectors")
    # An endpoint can put another model behind the same name.
    is_other_model = bool(vectors and stored and stored.dimensions not in (None, _dimensions(vectors)))
    with backlog.drafting("vectors", afresh=is_other_model) as draft:
        done, in_use = draft.base.tables["embedded"].all(["card_id"])["card_id"].combine_chunks(), cards_of(chunks)
        if vectors:
            vectors = vectors.filter(pc.invert(pc.is_in(vectors["card_id"], value_set=done)))
        is_used = pc.is_in(done, value_set=in_use)
        unused = done.filter(pc.invert(is_used))
        dropped = unused.to_pylist() if len(unused) > max(_UNUSED_KEPT, len(in_use) // 4) else []
        ids = pc.unique(pa.concat_arrays([done.filter(is_used) if dropped else done, pa.array(tried, pa.int64())]))
        draft.replace("embedded", pa.table({"path": pa.repeat("", len(ids)), "card_id": ids}), pa.array([""]))
        if draft.lance:
            draft.lance = lance.change(draft.folder, draft.lance, "card_id", dropped, vectors)
        elif vectors:
            draft.lance = lance.create(draft.folder, vectors, {})
        draft.publish(problem=None)
