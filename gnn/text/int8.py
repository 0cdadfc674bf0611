"""Running a BERT or RoBERTa encoder with int8 weights in ONNX Runtime, straight from its safetensors file.

Building the graph takes a few hundredths of a second and needs neither PyTorch nor an export. A batch holds only texts
of one length. So nothing is padded, and a text's vector does not depend on its neighbours.
"""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from safetensors import safe_open

from gnn.text.bert_graph import bert_graph

_TOKENS_PER_BATCH = 256
_WORDS = "embeddings.word_embeddings.weight"


def thread_count() -> int:
    """`OMP_NUM_THREADS`, or else the cores that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Int8Bert:
    """Token ids in, one pooled vector for each sequence out."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._file = safe_open(folder / "model.safetensors", "np")
        self.width: int = config["hidden_size"]
        self._names = _plain_names(self._file)
        first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        first_type = self._tensor("embeddings.token_type_embeddings.weight")[0]
        self._positions = self._tensor("embeddings.position_embeddings.weight")[first_position:] + first_type
        self.most_tokens = len(self._positions)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Whole batches side by side scale better than threads inside one.
        self._session = onnxruntime.InferenceSession(
            bert_graph(config, self.weights),
            options,
            providers=["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # The fused operator is several times slower than its parts.
        )

    @staticmethod
    def can_run(folder: Path) -> bool:
        if not all((folder / name).is_file() for name in ("config.json", "model.safetensors")):
            return False
        config = json.loads((folder / "config.json").read_bytes())
        with safe_open(folder / "model.safetensors", "np") as file:
            words = _plain_names(file).get(_WORDS)
            readable = words is not None and file.get_slice(words).get_dtype() in ("F16", "F32")
        return (
            readable
            and config.get("model_type") in ("bert", "roberta", "xlm-roberta")
            and (config.get("hidden_act"), config.get("position_embedding_type", "absolute")) == ("gelu", "absolute")
        )

    def weights(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias, in float32."""
        return self._tensor(f"{layer}.weight"), self._tensor(f"{layer}.bias")

    def pooled(self, sequences: Sequence[Sequence[int]], pool: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply `pool` to the last layer, turning (sequences, tokens, width) into (sequences, width)."""
        # Only the rows in use are read: a multilingual vocabulary takes 400 MB.
        vocabulary = np.array(sorted(set().union(*sequences)))
        table = self._file.get_slice(self._names[_WORDS])
        words = np.concatenate([table[token : token + 1] for token in vocabulary.tolist()], dtype=np.float32)
        vectors = np.empty((len(sequences), self.width), np.float32)

        def run(rows: np.ndarray) -> None:
            tokens = np.searchsorted(vocabulary, [sequences[row] for row in rows])
            embedded = words[tokens] + self._positions[: tokens.shape[1]]
            vectors[rows] = pool(self._session.run(None, {"embedded": embedded})[0])

        threads = ThreadPoolExecutor(thread_count())
        try:
            list(threads.map(run, _batches(np.array([len(sequence) for sequence in sequences]))))
        finally:
            threads.shutdown(cancel_futures=True)
        return vectors

    def _tensor(self, name: str) -> np.ndarray:
        return self._file.get_tensor(self._names[name]).astype(np.float32, copy=False)


def _plain_names(file: Any) -> dict[str, str]:
    """Each tensor's name in the file, by its name without the prefix that a task's head adds."""
    return {re.sub(r"^(bert|roberta)\.", "", name): name for name in file.offset_keys()}


def _batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    for length in np.unique(lengths)[::-1]:
        rows = np.flatnonzero(lengths == length)
        size = max(1, _TOKENS_PER_BATCH // length)
        yield from np.split(rows, range(size, len(rows), size))
