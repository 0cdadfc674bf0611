"""Vectors on disk, by content. The file is disposable: whatever is missing or damaged is computed again."""

import logging
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from zlib import crc32

import numpy as np
from platformdirs import user_cache_path

from graphdb.progress import step

logger = logging.getLogger("newsgraph")

ARITHMETIC_VERSION = 1
"""Part of every producer's name: raise it with any change that alters a vector."""

_TEXTS_PER_CHUNK = 1_024
_KEYS_PER_QUERY = 900
_LOCK_WAIT_SECONDS = 60


def digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=16).digest()


class VectorCache:
    """One SQLite file for each `producer`, which must name everything but the content that decides a vector."""

    def __init__(self, producer: str, folder: Path | str | None = None) -> None:
        folder = folder or Path(os.environ.get("NEWSGRAPH_CACHE") or user_cache_path("newsgraph"), "vectors")
        self.path = Path(folder) / f"{digest(producer).hex()}.sqlite"
        self._usable = True

    def through(self, texts: Sequence[str], compute: Callable[[list[str]], np.ndarray], description: str) -> np.ndarray:
        """A row for each of one or more texts. The missing ones are computed once, and stored as the work goes."""
        keys = [digest(text) for text in texts]
        found = self._get(keys)
        distinct = {text for text, key in zip(texts, keys, strict=True) if key not in found}
        if missing := sorted(distinct, key=len):
            with step(description, len(missing)) as advance:
                for start in range(0, len(missing), _TEXTS_PER_CHUNK):
                    chunk = missing[start : start + _TEXTS_PER_CHUNK]
                    computed = dict(zip(map(digest, chunk), compute(chunk).astype(np.float32), strict=True))
                    self._put(computed)
                    found |= computed
                    advance(len(chunk))
        return np.stack([found[key] for key in keys])

    def _get(self, keys: Sequence[bytes]) -> dict[bytes, np.ndarray]:
        found: dict[bytes, np.ndarray] = {}

        def read(connection: sqlite3.Connection) -> None:
            remaining = iter(keys)
            while some := list(islice(remaining, _KEYS_PER_QUERY)):
                query = f"SELECT key, vector, checksum FROM vectors WHERE key IN ({','.join('?' * len(some))})"
                for key, vector, checksum in connection.execute(query, some):
                    if isinstance(vector, bytes) and crc32(key + vector) == checksum:
                        found[key] = np.frombuffer(vector, np.float32)

        self._transact(read)
        return found

    def _put(self, vectors: dict[bytes, np.ndarray]) -> None:
        rows = [(key, vector.tobytes(), crc32(key + vector.tobytes())) for key, vector in vectors.items()]
        self._transact(lambda connection: connection.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows))

    def _transact(self, work: Callable[[sqlite3.Connection], object]) -> None:
        if not self._usable:
            return
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_LOCK_WAIT_SECONDS)) as connection, connection:
                connection.execute("PRAGMA page_size = 16384")
                connection.execute("PRAGMA synchronous = OFF")
                connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum)")
                work(connection)
        except (OSError, sqlite3.OperationalError) as error:
            logger.warning("Vectors are not being cached, because %s cannot be used (%s).", self.path, error)
            self._usable = False
        except sqlite3.DatabaseError:
            with suppress(OSError):
                self.path.unlink()
