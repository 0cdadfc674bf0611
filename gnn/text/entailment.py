"""Whether one text entails or contradicts another, by a small cross-encoder with int8 weights on the CPU."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from gnn.text.cache import ARITHMETIC_VERSION, VectorCache
from gnn.text.clean import printable
from gnn.text.download import opened_model

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
CLASSES = ("contradiction", "entailment", "neutral")

_MOST_TOKENS = 112
_MOST_CHARACTERS = 2_000


class Entailment:
    """Cached by content like sentence vectors, and likewise independent of the batch."""

    def __init__(self, cache_folder: Path | str | None = None) -> None:
        self._cache = VectorCache(repr((ARITHMETIC_VERSION, MODEL, _MOST_TOKENS, CLASSES)), cache_folder)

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
    def _model(self) -> Callable[[list[str]], np.ndarray]:
        from gnn.text.backends import load_tokenizer
        from gnn.text.int8 import Int8Bert

        with opened_model(MODEL) as folder:
            bert, tokenizer = Int8Bert(folder), load_tokenizer(folder, _MOST_TOKENS)
            dense, output = bert.weights("classifier.dense"), bert.weights("classifier.out_proj")

        def run(pairs: list[str]) -> np.ndarray:
            tokenised = tokenizer.encode_batch_fast([tuple(pair.split("\n")) for pair in pairs])
            states = bert.pooled([tokens.ids for tokens in tokenised], lambda layer: layer[:, 0])
            # In float64, so that rounding to float32 hides how the product was blocked.
            return np.tanh(states.astype(float) @ dense[0].T + dense[1]) @ output[0].T + output[1]

        return run
