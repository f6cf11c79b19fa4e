"""The one way from text to vectors, for the embed stage and for queries alike."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from repolake.catalog.errors import RepolakeError
from repolake.catalog.settings import Settings
from repolake.stages.chunk.words import spaced
from repolake.stages.embed import local
from repolake.stages.embed.models import Endpoint, Model, embedding_model, model_id, reranking_model

Vectors = NDArray[np.float32]

_loading = threading.Lock()


@dataclass(frozen=True)
class Embedder:
    """Gives a row of unit length for each text. Under a cosine of `floor`, a likeness is noise."""

    _embed: Callable[[Sequence[str], bool], Vectors]
    floor: float = 0

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed([spaced(text) for text in texts], False)

    def queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed([spaced(text) for text in texts], True)


def load_embedder(settings: Settings) -> Embedder:
    """Downloads the model if need be."""
    _require_models(settings)
    with _loading:
        return _embedder(embedding_model(settings), model_id(settings))


def ready_embedder(settings: Settings) -> Embedder | None:
    """The embedder, unless models are off or it would have to be downloaded."""
    if not settings.models:
        return None
    model = embedding_model(settings)
    return load_embedder(settings) if isinstance(model, Endpoint) or local.is_on_disk(model) else None


def load_reranker(settings: Settings) -> Callable[[str, Sequence[str]], list[float]]:
    """A cross-encoder, which scores each text against a query. Downloads it if need be."""
    _require_models(settings)
    return _reranker(reranking_model(settings))


def _require_models(settings: Settings) -> None:
    if not settings.models:
        raise RepolakeError("the setting models is off")


_reranker = lru_cache(1)(local.open_reranker)


@lru_cache(1)
def _embedder(model: Model | Endpoint, identity: str) -> Embedder:
    """`identity` tells apart the models that one folder has held."""
    if isinstance(model, Endpoint):
        from repolake.stages.embed.remote import Client

        return Embedder(Client(model).embed)
    encode, prefixes = local.open_encoder(model), (model.passage_prefix, model.query_prefix)
    return Embedder(lambda texts, is_query: encode([prefixes[is_query] + text for text in texts]), model.floor)
