"""Whether one text entails or contradicts another, by a small cross-encoder, which on the CPU has int8 weights."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from gnn.device import device_name
from gnn.text.cache import ARITHMETIC_VERSION, Compute, VectorCache
from gnn.text.clean import printable
from gnn.text.download import opened_model

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
CLASSES = ("contradiction", "entailment", "neutral")

_MOST_TOKENS = 112
_MOST_CHARACTERS = 2_000


class Entailment:
    """Cached by content like sentence vectors, and on the CPU likewise independent of the batch."""

    def __init__(self, cache_folder: Path | str | None = None, *, device: str = "auto") -> None:
        self._device = device_name(device)
        producer = (ARITHMETIC_VERSION, MODEL, self._device == "cpu", _MOST_TOKENS, CLASSES)
        self._cache = VectorCache(repr(producer), cache_folder)

    def judge(self, premises: Sequence[str], hypotheses: Sequence[str]) -> np.ndarray:
        """For each pair, the logits of `CLASSES`."""
        pairs = [
            "\n".join(printable(text)[:_MOST_CHARACTERS] for text in pair)
            for pair in zip(premises, hypotheses, strict=True)
        ]
        if not pairs:
            return np.zeros((0, len(CLASSES)), np.float32)
        return self._cache.through(pairs, lambda missing: self._model(missing), "Comparing texts")

    def says_false(self, texts: Sequence[str]) -> np.ndarray:
        """As `judge`, on whether each text calls something false."""
        return self.judge(texts, ["This is false."] * len(texts))

    @cached_property
    def _model(self) -> Compute:
        with opened_model(MODEL) as folder:
            return _on_cpu(folder) if self._device == "cpu" else _on_gpu(folder, self._device)


def _on_cpu(folder: Path) -> Compute:
    from gnn.text.backends import load_tokenizer
    from gnn.text.int8 import Int8Bert

    bert = Int8Bert(folder)
    tokenizer = load_tokenizer(folder, _MOST_TOKENS)
    dense, dense_bias = bert.weights("classifier.dense")
    output, output_bias = bert.weights("classifier.out_proj")

    def run(pairs: list[str]) -> np.ndarray:
        tokenised = tokenizer.encode_batch_fast(_sides(pairs))
        states = bert.pooled([tokens.ids for tokens in tokenised], lambda layer: layer[:, 0])
        # In float64, so that rounding to float32 hides how the product was blocked.
        return np.tanh(states.astype(float) @ dense.T + dense_bias) @ output.T + output_bias

    return run


def _on_gpu(folder: Path, device: str) -> Compute:
    from sentence_transformers import CrossEncoder

    from gnn.text.backends import in_half_precision, load_model

    model = load_model(CrossEncoder, folder, device, _MOST_TOKENS)
    return in_half_precision(lambda pairs, **options: model.predict(_sides(pairs), **options), device)


def _sides(pairs: list[str]) -> list[tuple[str, ...]]:
    return [tuple(pair.split("\n")) for pair in pairs]
