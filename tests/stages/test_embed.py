import shutil

import numpy as np
import pytest

from repolake.catalog.errors import RepolakeError
from repolake.catalog.settings import Settings
from repolake.stages.embed.embedder import load_embedder, load_reranker, ready_embedder
from repolake.stages.embed.models import PRESETS, TOKENIZER_FILES, model_id
from tests.stages.embedding_server import embedding_server, vector


@pytest.fixture
def server():
    with embedding_server() as running:
        yield running


def remote(server, model="openai:small"):
    return load_embedder(Settings(embed_model=model, embed_url=server.url))


@pytest.fixture(scope="module")
def fast():
    return load_embedder(Settings())


def test_the_default_model_knows_meaning(fast):
    texts = ["def deleteUserAccount: erase a customer", "def parse_date: read a timestamp"]
    vectors = fast.passages(texts)
    related, unrelated = vectors @ fast.queries(["remove somebody's profile"])[0]
    assert related > fast.floor > unrelated
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert np.array_equal(vectors[:1], fast.passages(texts[:1]))


def test_a_query_never_downloads(home):
    assert ready_embedder(Settings()) is None
    assert not list(home.iterdir())


def test_a_model_folder_stands_in_for_the_hub(fast, tmp_path):
    folder = shutil.copytree(PRESETS["fast"].folder, tmp_path / "model")
    settings = Settings(embed_model=str(folder))
    assert np.array_equal(ready_embedder(settings).queries(["a b"]), fast.queries(["a b"]))
    before = model_id(settings)
    (folder / PRESETS["fast"].file).write_bytes(b"not a model")
    assert model_id(settings) != before
    with pytest.raises(RepolakeError, match="cannot load the model"):
        load_embedder(settings)


@pytest.mark.parametrize(("model", "message"), [("fats", "it takes fast, quality"), ("/no/such", "has no config.json")])
def test_a_wrong_model_is_named(model, message):
    with pytest.raises(RepolakeError, match=message):
        load_embedder(Settings(embed_model=model))


def test_a_cross_encoder_scores_each_text(fast, tmp_path):
    """The model here scores a pair by its number of tokens."""
    import onnx
    from onnx import parser

    graph = """<ir_version: 8, opset_import: ["": 17]>
        length (int64[B, T] input_ids, int64[B, T] attention_mask) => (float[B, 1] logits) {
            axes = Constant <value_ints = [1]> ()
            mask = Cast <to = 1> (attention_mask)
            logits = ReduceSum (mask, axes)
        }"""
    onnx.save(parser.parse_model(graph), tmp_path / "model.onnx")
    for name in TOKENIZER_FILES:
        shutil.copy(PRESETS["fast"].folder / name, tmp_path)
    assert load_reranker(Settings(rerank_model=str(tmp_path)))("a", ["b c d", "b"]) == [7, 5]


@pytest.mark.parametrize(("model", "texts", "size"), [("openai:m", 2048, 300_000), ("voyage:m", 1000, 120_000)])
def test_requests_stay_within_the_vendors_limits(server, model, texts, size):
    given = [f"word {'ab' * (n % 9)}" for n in range(2100)] + ["é" * 9000] * 45 + [""]
    vectors = remote(server, model).passages(given)
    assert len(vectors) == len(given)
    assert np.allclose(vectors[7], vector(given[7]) / np.linalg.norm(vector(given[7])))
    assert len(server.requests[0]["input"]) == texts
    for request in server.requests:
        sizes = [len(text.encode()) for text in request["input"]]
        assert request["path"] == "/v1/embeddings" and sum(sizes) <= size and 0 < min(sizes) <= max(sizes) < 8192


def test_only_voyage_is_told_a_query_from_a_passage(server):
    for model in ("voyage:m", "openai:m"):
        remote(server, model).passages(["a"])
        remote(server, model).queries(["a"])
    assert [request.get("input_type") for request in server.requests] == ["document", "query", None, None]


def test_passages_are_retried_and_a_query_is_not(server):
    server.replies = [(429, {})]
    assert len(remote(server).passages(["a"])) == 1
    server.replies = [(503, {})]
    with pytest.raises(RepolakeError, match="answered 503"):
        remote(server).queries(["a"])


def test_a_batch_that_is_refused_is_halved(server):
    server.most_texts = 3
    assert len(remote(server).passages(list("abcdefghij"))) == 10


@pytest.mark.parametrize("reply", [{"data": []}, {"data": [{"index": 0, "embedding": [0]}]}, "<html>"])
def test_a_malformed_reply_is_an_error(server, reply):
    server.replies = [(200, reply)]
    with pytest.raises(RepolakeError, match="embedding endpoint"):
        remote(server).passages(["a"])


def test_keys_go_only_where_they_belong(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    remote(server, "openai:one").passages(["a"])
    monkeypatch.setenv("REPOLAKE_EMBED_KEY", "for-this-one")
    server.replies = [(401, {"error": "bad key for-this-one"})]
    with pytest.raises(RepolakeError, match=r"401.*bad key …"):
        remote(server, "openai:two").passages(["a"])
    assert [request["key"] for request in server.requests] == [None, "Bearer for-this-one"]
