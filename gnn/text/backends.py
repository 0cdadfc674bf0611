"""The two ways to run a sentence-transformers model: int8 ONNX for BERT on the CPU, and PyTorch for the rest."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from gnn.device import half_precision, resolve_device
from gnn.text.cache import Compute
from gnn.text.int8 import Int8Bert

_POOLS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda states: states.mean(axis=1),
    "cls": lambda states: states[:, 0],
}
_OLDER_POOL_NAMES = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


def load_backend(folder: Path, device: str, max_tokens: int | None) -> Compute:
    """The function from texts to vectors for the model in this folder."""
    pool = _plain_pool(folder) if device == "cpu" else None
    if pool and (folder / "tokenizer.json").is_file() and Int8Bert.can_run(folder):
        return _int8_backend(folder, pool, max_tokens)
    return _torch_backend(folder, device, max_tokens)


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _plain_pool(folder: Path) -> str | None:
    """The model's pooling, if the model is no more than a transformer followed by one of `_POOLS`."""
    modules = _settings(folder / "modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return None
    if _settings(folder / "config_sentence_transformers.json").get("default_prompt_name"):
        return None
    if _settings(folder / "sentence_bert_config.json").get("do_lower_case"):
        return None
    pooling = _settings(folder / modules[1]["path"] / "config.json")
    modes = [_OLDER_POOL_NAMES.get(key, value) for key, value in pooling.items() if "pooling_mode" in key and value]
    return modes[0] if modes in (["mean"], ["cls"]) else None


def load_tokenizer(folder: Path, most_tokens: int) -> Tokenizer:
    """The folder's tokenizer, set to cut long texts and to pad none."""
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    return tokenizer


def _int8_backend(folder: Path, pool: str, max_tokens: int | None) -> Compute:
    bert = Int8Bert(folder)
    stated = _settings(folder / "sentence_bert_config.json").get("max_seq_length")
    stated = stated or _settings(folder / "tokenizer_config.json").get("model_max_length")
    tokenizer = load_tokenizer(folder, min(filter(None, (max_tokens, stated, bert.most_tokens))))
    return lambda texts: bert.pooled([tokens.ids for tokens in tokenizer.encode_batch_fast(texts)], _POOLS[pool])


def _torch_backend(folder: Path, device: str, max_tokens: int | None) -> Compute:
    from sentence_transformers import SentenceTransformer

    model = load_model(SentenceTransformer, folder, device, max_tokens)
    if device == "cpu":
        return lambda texts: model.encode(texts, batch_size=32, show_progress_bar=False)
    return in_half_precision(model.encode, device)


def load_model(kind: type, folder: Path, device: str, max_tokens: int | None) -> Any:
    """A `SentenceTransformer` or a `CrossEncoder`, from safetensors alone."""
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    model = kind(str(folder), device=device, local_files_only=True, model_kwargs={"use_safetensors": True})
    if max_tokens:
        model.max_seq_length = min(max_tokens, model.max_seq_length)
    return model


def in_half_precision(method: Callable[..., Any], device: str) -> Compute:
    """Such a model's `encode` or `predict`, as it is run on a GPU."""

    def run(texts: list[str]) -> np.ndarray:
        with half_precision(resolve_device(device)):
            rows = method(texts, batch_size=256, show_progress_bar=False, convert_to_tensor=True)
        return rows.float().cpu().numpy()

    return run
