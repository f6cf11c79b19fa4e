"""What the model settings name. It imports nothing heavy, because each query asks for the model's id."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.catalog.home import folders
from repolake.catalog.settings import Settings

TOKENIZER_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json")
ENDPOINTS = {"openai": "https://api.openai.com/v1", "voyage": "https://api.voyageai.com/v1"}


@dataclass(frozen=True)
class Model:
    """An ONNX model. `source` is its Hugging Face repository, or the user's folder."""

    source: str | Path
    file: str
    pooling: str = "MEAN"
    query_prefix: str = ""
    passage_prefix: str = ""
    # A GPU leaves quantised operators to the CPU, so it takes the same model at full precision.
    gpu_file: str | None = None
    # The cosine under which a text has nothing to do with a query, where that was measured.
    floor: float = 0

    @property
    def folder(self) -> Path:
        if isinstance(self.source, Path):
            return self.source
        return folders().cache / "models" / self.source.replace("/", "--")


@dataclass(frozen=True)
class Endpoint:
    dialect: str
    model: str
    url: str


PRESETS = {
    "fast": Model("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", gpu_file="onnx/model.onnx", floor=0.2),
    "quality": Model(
        "Qdrant/bge-base-en-v1.5-onnx-Q",
        "model_optimized.onnx",
        pooling="CLS",
        query_prefix="Represent this sentence for searching relevant passages: ",
    ),
    "code": Model("jinaai/jina-embeddings-v2-base-code", "onnx/model.onnx"),
    "multilingual": Model("Qdrant/paraphrase-multilingual-MiniLM-L12-v2-onnx-Q", "model_optimized.onnx"),
}
RERANKER = Model("Xenova/ms-marco-MiniLM-L-6-v2", "onnx/model.onnx")


def embedding_model(settings: Settings) -> Model | Endpoint:
    dialect, _, name = settings.embed_model.partition(":")
    if dialect in ENDPOINTS and name:
        return Endpoint(dialect, name, (settings.embed_url or ENDPOINTS[dialect]).rstrip("/"))
    if settings.embed_model in PRESETS:
        return PRESETS[settings.embed_model]
    if not settings.embed_model.startswith(("/", "~")):
        choices = f"{', '.join(PRESETS)}, openai:MODEL, voyage:MODEL or the absolute path of a folder"
        raise UsageError(f"embed_model cannot be {settings.embed_model!r}; it takes {choices}")
    return _in_folder(settings.embed_model)


def reranking_model(settings: Settings) -> Model:
    return _in_folder(settings.rerank_model) if settings.rerank_model else RERANKER


def model_id(settings: Settings) -> str:
    """Vectors with one id can be compared. A wrong setting has an id too: loading the model says what is wrong."""
    try:
        model = embedding_model(settings)
    except RepolakeError:
        return settings.embed_model
    if isinstance(model, Endpoint):
        # One name can stand for different models at two addresses. The address may hold a password.
        return f"{model.dialect}:{model.model}@{model.url.partition('://')[2].rpartition('@')[2]}"
    if isinstance(model.source, str):
        return model.source
    status = (model.source / model.file).stat()
    return f"{model.source}@{status.st_size}-{status.st_mtime_ns}"


def _in_folder(typed: str) -> Model:
    """A folder in the layout of sentence-transformers, whose side files give the pooling and the prompts."""
    folder = Path(os.path.expanduser(typed))
    found = [*sorted(folder.glob("*.onnx")), *sorted(folder.glob("onnx/*.onnx"))]
    missing = [name for name in TOKENIZER_FILES if not (folder / name).is_file()] + ([] if found else [".onnx file"])
    if missing:
        raise RepolakeError(f"the model folder {folder} has no {', '.join(missing)}")
    try:
        pooling = _read(folder / "1_Pooling/config.json")
        prompts = _read(folder / "config_sentence_transformers.json").get("prompts") or {}
    except (OSError, ValueError) as error:
        raise RepolakeError(f"cannot read the configuration in {folder}: {error}") from None
    modes = {"CLS": "pooling_mode_cls_token", "LAST_TOKEN": "pooling_mode_lasttoken"}
    mode = next((mode for mode, key in modes.items() if pooling.get(key)), "MEAN")
    passage_prefix = prompts.get("document") or prompts.get("passage") or ""
    return Model(folder, str(found[0].relative_to(folder)), mode, prompts.get("query") or "", passage_prefix)


def _read(file: Path) -> dict[str, dict[str, str]]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
