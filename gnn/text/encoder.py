"""Sentence vectors from any sentence-transformers model, each distinct text encoded once."""

import heapq
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from gnn.device import device_name
from gnn.ranks.jobs import leading, share_out
from gnn.text.cache import ARITHMETIC_VERSION, Compute, VectorCache, digest
from gnn.text.clean import printable
from gnn.text.download import opened_model
from gnn.text.language import language
from gnn.vectors import unit_rows

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Texts: TypeAlias = Iterable[str | None] | pa.Array | pa.ChunkedArray

_CHARACTERS_PER_TOKEN = 16  # Generous, so that cutting a long text early spares the tokenizer and changes no token.
_LONGEST_MODEL_TOKENS = 8_192
_LANGUAGE_SAMPLE = 2_000
_FOREIGN_SHARE = 0.2


def as_list(texts: Texts) -> list[str]:
    """The texts as Python strings, with empty ones for missing values."""
    values = texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else texts
    return [text or "" for text in values]


def choose_model(texts: Texts) -> str:
    """The multilingual model if over a fifth of the texts are in another language than English, else the default."""
    # The texts with the lowest digests are a sample that their order cannot change.
    sample = heapq.nsmallest(_LANGUAGE_SAMPLE, set(as_list(texts)), key=lambda text: digest(printable(text[:200])))
    known = list(filter(None, map(language, sample)))
    foreign = len(known) - known.count("en")
    return MULTILINGUAL_MODEL if foreign > _FOREIGN_SHARE * len(known) else DEFAULT_MODEL


class TextEncoder:
    """Encodes with `model`, a name on Hugging Face or a folder, which is loaded only when the cache lacks a text.

    A text is read up to the model's own limit, or to `max_tokens` if that is lower.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        *,
        device: str = "auto",
        cache_folder: Path | str | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self.model = str(model)
        self.device = device_name(device)
        self.max_tokens = max_tokens
        producer = (ARITHMETIC_VERSION, model_identity(self.model), self.device == "cpu", max_tokens)
        self._cache = VectorCache(repr(producer), cache_folder)

    @cached_property
    def dimensions(self) -> int:
        return self._cached(["."]).shape[1]

    def encode(self, texts: Texts) -> np.ndarray:
        """One float32 row of unit length for each text, and zeros for an empty one. Many are memory-mapped."""
        longest = _CHARACTERS_PER_TOKEN * (self.max_tokens or _LONGEST_MODEL_TOKENS)
        lines = [printable(text)[:longest] or None for text in as_list(texts)]
        return self._cached(lines) if any(lines) else np.zeros((len(lines), self.dimensions), np.float32)

    def _cached(self, texts: Sequence[str | None]) -> np.ndarray:
        return self._cache.through(texts, self._compute, "Encoding text")

    def _compute(self, texts: list[str]) -> np.ndarray:
        if leading():
            shares = share_out(_encode_share, texts, model=self.model, device=self.device, max_tokens=self.max_tokens)
            return np.concatenate(shares)
        return unit_rows(self._backend(texts).astype(np.float32))

    @cached_property
    def _backend(self) -> Compute:
        from gnn.text.backends import load_backend

        with opened_model(self.model) as folder:
            return load_backend(folder, self.device, self.max_tokens)


def _encode_share(items: list[str], model: str, device: str, max_tokens: int | None) -> np.ndarray:
    return _loaded(model, repr(model_identity(model)), device, max_tokens)._compute(items)


@lru_cache(maxsize=2)
def _loaded(model: str, _identity: str, device: str, max_tokens: int | None) -> TextEncoder:
    """`_identity` is only a key, so that a folder that was overwritten is loaded again."""
    return TextEncoder(model, device=device, max_tokens=max_tokens)


def model_identity(model: str) -> object:
    """A model's name or, since a folder can be overwritten, the state of its files."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return model
    files = sorted(path.resolve() for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
