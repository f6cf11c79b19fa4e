"""Keeps the memories' vectors up with their values. A put never waits for the model."""

import threading
from contextlib import suppress

from repolake.catalog.errors import RepolakeError
from repolake.catalog.settings import Settings
from repolake.catalog.store.database import reading, writing
from repolake.catalog.store.memory.memories import Filter
from repolake.catalog.store.memory.records import Scope
from repolake.serving.session import Session

_BATCH = 16
_MOST_FOR_A_COMMAND = 32 * _BATCH
_EMBEDDED_CHARACTERS = 1000

_at_work = threading.Lock()
_lengths: dict[str, int] = {}  # of the latest vector that each model gave


def by_meaning(session: Session, which: Filter, query: str, limit: int) -> tuple[dict[int, float], int]:
    """Ids with their cosines, best first, and how many memories have no vector yet. An error says why there is none."""
    if not session.settings.models:
        raise RepolakeError("the setting models is off")
    from repolake.catalog.store.memory import vectors
    from repolake.stages.embed.embedder import ready_embedder
    from repolake.stages.embed.models import model_id

    embedder = ready_embedder(session.settings)
    if embedder is None:
        raise RepolakeError("the model is not downloaded yet; serve and scan --pipeline full fetch it")
    asked = embedder.queries([query[:_EMBEDDED_CHARACTERS]])[0]
    name = model_id(session.settings)
    _lengths[name], model = len(asked), vectors.label(name, len(asked))
    with reading() as db:
        waiting = vectors.count_unembedded(db, which.scope, model)
    # A server leaves a long backlog to its thread. A command has no later, so it does a share.
    if waiting > _BATCH and _has_background(session):
        embed_soon(session, which.scope)
    elif waiting:
        waiting -= _embed(session.settings, which.scope, _BATCH if session.limited else _MOST_FOR_A_COMMAND)
    with reading() as db:
        near = vectors.nearest(db, which, model, asked, limit)
    return {id: cosine for id, cosine in near if cosine >= embedder.floor}, max(0, waiting)


def embed_soon(session: Session, scope: Scope) -> None:
    def work() -> None:
        try:
            with suppress(RepolakeError):  # the next search meets the same failure, and says it
                while _embed(session.settings, scope, _MOST_FOR_A_COMMAND):
                    pass
        finally:
            _at_work.release()

    if _has_background(session) and _at_work.acquire(blocking=False):
        threading.Thread(target=work, name="embed memories", daemon=True).start()


def _has_background(session: Session) -> bool:
    return session.limited and session.settings.models and session.settings.background


def _embed(settings: Settings, scope: Scope, most: int) -> int:
    from repolake.catalog.store.memory import vectors
    from repolake.stages.embed.embedder import ready_embedder
    from repolake.stages.embed.models import model_id

    embedder, name, done = ready_embedder(settings), model_id(settings), 0
    while embedder and done < most:
        model = vectors.label(name, _lengths.get(name) or len(embedder.queries(["0"])[0]))
        with reading() as db:
            batch = vectors.unembedded(db, scope, model, _BATCH)
        if not batch:
            break
        # The key of a turn or a summary is made up, and says nothing.
        texts = [each.value if each.kind in ("turn", "summary") else f"{each.key}: {each.value}" for _, each in batch]
        embedded = embedder.passages([text[:_EMBEDDED_CHARACTERS] for text in texts])
        _lengths[name] = embedded.shape[1]
        with writing() as db:
            vectors.save(db, name, batch, embedded)
        done += len(batch)
    return done
