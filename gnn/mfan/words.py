"""Tokens and their pretrained vectors, taken from the input layer of the sentence model."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from safetensors import safe_open

from gnn.text.backends import load_tokenizer
from gnn.text.clean import clean
from gnn.text.download import opened_model

PADDING = -1

_TABLES = ("word_embeddings.weight", "tok_embeddings.weight", "embed_tokens.weight")


def tokenise(texts: Sequence[str], text_model: str, max_tokens: int) -> np.ndarray:
    """[texts, max_tokens]: token numbers, then `PADDING`."""
    with opened_model(text_model) as folder:
        tokenizer = load_tokenizer(folder, max_tokens)
    found = [each.ids for each in tokenizer.encode_batch_fast(list(map(clean, texts)), add_special_tokens=False)]
    tokens = np.full((len(found), max_tokens), PADDING)
    lengths = np.array(list(map(len, found)))
    tokens[np.arange(max_tokens) < lengths[:, None]] = list(chain.from_iterable(found))
    return tokens


def word_vectors(tokens: np.ndarray, text_model: str) -> torch.Tensor:
    """A unit vector for each token number, and zeros for `PADDING`."""
    with opened_model(text_model) as folder, safe_open(folder / "model.safetensors", "pt") as file:
        tables = [name for name in file.keys() if name.endswith(_TABLES)]  # noqa: SIM118
        if not tables:
            raise ValueError("it has no table of word vectors; without one, set text_cnn=false")
        vectors = file.get_tensor(tables[0])[tokens].float()
    return torch.nn.functional.normalize(vectors) * torch.from_numpy(tokens != PADDING)[:, None]
