"""Embeddings from Voyage, or from any service that speaks OpenAI's API."""

import os
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import msgspec
import numpy as np
import requests
from numpy.typing import NDArray
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from repolake.catalog.errors import RepolakeError
from repolake.stages.embed.models import ENDPOINTS, Endpoint

# (texts, tokens) in one request. A token is at least a byte, so counting bytes is safe for any tokenizer.
LIMITS = {"openai": (2048, 300_000), "voyage": (1000, 120_000)}
_MOST_BYTES_OF_A_TEXT = 8000

_RETRY = Retry(
    total=6,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    backoff_factor=1,
    backoff_jitter=0.5,
    retry_after_max=60,
    raise_on_status=False,
)
_QUERY_TIMEOUT_S, _PASSAGES_TIMEOUT_S = 3, 60


class _Row(msgspec.Struct):
    index: int
    embedding: list[float]


class _Reply(msgspec.Struct):
    data: list[_Row]


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._name = f"the embedding endpoint at {urlsplit(endpoint.url).netloc.rpartition('@')[2]}"
        # A vendor's own variable is for that vendor's address only.
        vendors = f"{endpoint.dialect.upper()}_API_KEY" if endpoint.url == ENDPOINTS[endpoint.dialect] else None
        self._key = (os.environ.get("REPOLAKE_EMBED_KEY") or os.environ.get(vendors or "", "")).strip()
        if vendors and not self._key:
            raise RepolakeError(f"{self._name} needs a key in {vendors} or REPOLAKE_EMBED_KEY")
        # Somebody waits for a query, so it is tried once.
        self._hasty, self._patient = requests.Session(), requests.Session()
        self._patient.mount(endpoint.url.partition("//")[0] + "//", HTTPAdapter(max_retries=_RETRY))

    def embed(self, texts: Sequence[str], is_query: bool) -> NDArray[np.float32]:
        rows = [row for batch in self._batches(texts) for row in self._request(batch, is_query)]
        if len(set(map(len, rows))) != 1 or not all(any(row) for row in rows):
            raise RepolakeError(f"{self._name} sent vectors that are empty or of different lengths")
        vectors = np.array(rows, np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        most_texts, most_bytes = LIMITS[self._endpoint.dialect]
        batch: list[str] = []
        size = 0
        for text in texts:
            data = text.encode()[:_MOST_BYTES_OF_A_TEXT] or b" "
            if len(batch) == most_texts or size + len(data) > most_bytes:
                yield batch
                batch, size = [], 0
            batch.append(data.decode(errors="ignore"))
            size += len(data)
        yield batch

    def _request(self, texts: list[str], is_query: bool) -> list[list[float]]:
        body: dict[str, Any] = {"model": self._endpoint.model, "input": texts}
        if self._endpoint.dialect == "voyage":
            body["input_type"] = "query" if is_query else "document"
        try:
            response = (self._hasty if is_query else self._patient).post(
                f"{self._endpoint.url}/embeddings",
                json=body,
                headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
                timeout=_QUERY_TIMEOUT_S if is_query else _PASSAGES_TIMEOUT_S,
                allow_redirects=False,
            )
        except (requests.RequestException, ValueError) as error:
            raise RepolakeError(f"cannot reach {self._name}: {type(error).__name__}") from None
        if response.status_code in (400, 413, 422) and len(texts) > 1:
            # A compatible server has limits of its own, and tells them only by refusing.
            half = len(texts) // 2
            return self._request(texts[:half], is_query) + self._request(texts[half:], is_query)
        if response.status_code != 200:
            said = response.text.replace(self._key, "…") if self._key else response.text
            raise RepolakeError(f"{self._name} answered {response.status_code}: {' '.join(said.split())[:200]}")
        try:
            rows = {row.index: row.embedding for row in msgspec.json.decode(response.content, type=_Reply).data}
            return [rows[index] for index in range(len(texts))]
        except (msgspec.DecodeError, KeyError):
            raise RepolakeError(f"{self._name} did not send a vector for each text") from None
