"""Sentence vectors from any sentence-transformers model, each distinct text encoded once."""

import heapq
import shutil
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from gnn.device import resolve_device
from gnn.text.cache import VectorCache, digest
from gnn.text.clean import printable
from gnn.text.download import model_folder
from gnn.text.language import language
from graphdb.errors import ModelError, NewsgraphError
from graphdb.progress import step

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Texts = Iterable[str | None] | pa.Array | pa.ChunkedArray

_ARITHMETIC_VERSION = 1
"""Part of the cache's key: raise it with any change that alters a vector."""
_CHARACTERS_PER_TOKEN = 16  # Generous, so that cutting a long text early spares the tokenizer and changes no token.
_LONGEST_MODEL_TOKENS = 8_192
_TEXTS_PER_CHUNK = 1_024
_LANGUAGE_SAMPLE = 2_000
_FOREIGN_SHARE = 0.2


def as_list(texts: Texts) -> list[str]:
    """The texts as Python strings, with empty ones for missing values."""
    values = texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else texts
    return [text or "" for text in values]


def choose_model(texts: Texts) -> str:
    """The multilingual model if over a fifth of the texts are in another language than English, else the default."""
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
        self.device = _device_name(device)
        self.max_tokens = max_tokens
        producer = (_ARITHMETIC_VERSION, _identity(self.model), self.device == "cpu", max_tokens)
        self._cache = VectorCache(repr(producer), cache_folder)

    @cached_property
    def dimensions(self) -> int:
        return self._encode_distinct(["."]).shape[1]

    def encode(self, texts: Texts) -> np.ndarray:
        """One float32 row of unit length for each text, and zeros for an empty or missing one."""
        longest = _CHARACTERS_PER_TOKEN * (self.max_tokens or _LONGEST_MODEL_TOKENS)
        rows = {"": -1}
        places = np.array([rows.setdefault(printable(text)[:longest], len(rows) - 1) for text in as_list(texts)], int)
        if len(rows) == 1:
            return np.zeros((len(places), self.dimensions), np.float32)
        vectors = self._encode_distinct(list(rows)[1:])[places]
        vectors[places < 0] = 0
        return vectors

    def _encode_distinct(self, texts: list[str]) -> np.ndarray:
        keys = [digest(text) for text in texts]
        found = self._cache.get(keys)
        missing = sorted((row for row, key in enumerate(keys) if key not in found), key=lambda row: len(texts[row]))
        if missing:
            backend = self._backend
            with step("Encoding text", len(missing)) as advance:
                for start in range(0, len(missing), _TEXTS_PER_CHUNK):
                    chunk = missing[start : start + _TEXTS_PER_CHUNK]
                    chunk_keys = [keys[row] for row in chunk]
                    vectors = backend([texts[row] for row in chunk]).astype(np.float32)
                    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
                    self._cache.put(chunk_keys, vectors)
                    found.update(zip(chunk_keys, vectors, strict=True))
                    advance(len(chunk))
        return np.stack([found[key] for key in keys])

    @cached_property
    def _backend(self) -> Callable[[list[str]], np.ndarray]:
        from gnn.text.backends import load_backend

        try:
            return load_backend(model_folder(self.model), self.device, self.max_tokens)
        except NewsgraphError:
            raise
        except Exception as error:  # Five libraries read the folder, each with errors of its own.
            cause = printable(str(error))[:200]
            raise ModelError(f"The model {self.model} cannot be loaded ({cause}). Download it again.") from error


def _device_name(device: str) -> str:
    # Asking PyTorch for a GPU costs seconds and 500 MB, so it is asked only where a driver is installed.
    if device == "cpu" or (device == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    return str(resolve_device(device))


def _identity(model: str) -> object:
    """A model's name or, since a folder can be overwritten, the state of its files."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return model
    files = sorted(path.resolve() for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
