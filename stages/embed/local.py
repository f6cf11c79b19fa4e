"""ONNX models on this machine, through fastembed."""

import os
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from repolake.catalog.errors import RepolakeError
from repolake.stages.embed.models import TOKENIZER_FILES, Model

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


def is_on_disk(model: Model) -> bool:
    return model.folder.is_dir() and (model.folder / _file_to_run(model)).is_file()


def open_encoder(model: Model) -> Callable[[Sequence[str]], NDArray[np.float32]]:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import PoolingType

    encoder = _open(TextEmbedding, model, pooling=PoolingType[model.pooling], normalization=True, dim=0)
    # A quantised model scales by the whole batch, so a text would get another vector in other company. On one CPU
    # thread, batches gain nothing anyway.
    batch_size = 64 if _has_gpu() else 1
    return lambda texts: np.array(list(encoder.embed(texts, batch_size)), np.float32)


def open_reranker(model: Model) -> Callable[[str, Sequence[str]], list[float]]:
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    encoder = _open(TextCrossEncoder, model)
    return lambda query, texts: [float(score) for score in encoder.rerank(query, texts)]


def _open(runner: Any, model: Model, **description: Any) -> Any:
    from fastembed.common.model_description import ModelSource

    # fastembed takes each name once, and a folder may hold another model later.
    name, file = f"repolake/{uuid.uuid4().hex}", _file_to_run(model)
    _download(model, file)
    try:
        runner.add_custom_model(name, sources=ModelSource(hf=name), model_file=file, **description)
        return runner(name, cache_dir=str(model.folder), threads=1, specific_model_path=str(model.folder))
    except Exception as error:  # The tokenizer and ONNX Runtime have no error type in common.
        raise RepolakeError(f"cannot load the model {model.source}: {_reason(error)}") from None


def _download(model: Model, file: str) -> None:
    """Each file appears by a rename and the weights come last, so where they are the model is whole."""
    if isinstance(model.source, str) and not (model.folder / file).is_file():
        from huggingface_hub import hf_hub_download

        try:
            for name in (*TOKENIZER_FILES, file):
                hf_hub_download(model.source, name, local_dir=model.folder)
        except Exception as error:  # Nor have the hub and its HTTP client.
            raise RepolakeError(f"cannot download the model {model.source}: {_reason(error)}") from None


def _reason(error: BaseException) -> str:
    return str(error.__cause__ or error).strip().partition("\n")[0][:160] or type(error).__name__


def _file_to_run(model: Model) -> str:
    return model.gpu_file if model.gpu_file and _has_gpu() else model.file


def _has_gpu() -> bool:
    import onnxruntime

    return "CUDAExecutionProvider" in onnxruntime.get_available_providers()
