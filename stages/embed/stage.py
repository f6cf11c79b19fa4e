"""Cards in, vectors out."""

from collections.abc import Callable

import pyarrow as pa

from repolake.catalog.settings import Settings
from repolake.stages.embed.embedder import load_embedder


def open_embedder(settings: Settings) -> Callable[[pa.Table], dict[str, pa.Table]]:
    embedder = load_embedder(settings)

    def embed(batch: pa.Table) -> dict[str, pa.Table]:
        vectors = embedder.passages(batch["card"].to_pylist())
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        return {"vectors": pa.table({"card_id": batch["card_id"], "vector": column})}

    return embed
