"""Vectors on disk, by content. The file is disposable: whatever is missing or damaged is computed again."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from zlib import crc32

import numpy as np

from gnn.arrays import allocate, default_folder, release
from gnn.ranks.jobs import in_step, leading
from graphdb.progress import step

logger = logging.getLogger("newsgraph")

ARITHMETIC_VERSION = 1
"""Part of every producer's name: raise it with any change that alters a vector."""

_DIGEST_BYTES = 16
_TEXTS_PER_CHUNK = 1_024
_KEYS_PER_READ = 16_384
_KEYS_PER_QUERY = 900
_LOCK_WAIT_SECONDS = 60

Compute = Callable[[list[str]], np.ndarray]


def digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=_DIGEST_BYTES).digest()


def shared_files() -> list[Path]:
    """The caches that belong to no workspace, with their journals. The folder may hold a user's own files too."""
    return list(default_folder().glob("[0-9a-f]" * 2 * _DIGEST_BYTES + ".sqlite*"))


class VectorCache:
    """One SQLite file for each `producer`, which must name everything but the content that decides a vector."""

    def __init__(self, producer: str, folder: Path | str | None = None) -> None:
        self.path = Path(folder or default_folder()) / f"{digest(producer).hex()}.sqlite"
        self._usable = True

    def through(self, texts: Sequence[str | None], compute: Compute, description: str) -> np.ndarray:
        """A row for each text, with zeros for None, though not all may be. Many rows are memory-mapped.

        The missing ones are computed once, and stored as the work goes.
        """
        rows, missing = _Rows(len(texts), self.path.parent), defaultdict(list)
        for start in range(0, len(texts), _KEYS_PER_READ):
            some = enumerate(texts[start : start + _KEYS_PER_READ], start)
            keys = {place: digest(text) for place, text in some if text is not None}
            found = self._get(sorted(set(keys.values())))
            rows.fill({place: found[key] for place, key in keys.items() if key in found})
            for place in (place for place, key in keys.items() if key not in found):
                missing[str(texts[place])].append(place)
        for computed in _computed(list(missing), compute, description):
            # The ranks on one machine have the same file.
            if not ((link := in_step()) and link.local_rank):
                self._put({digest(text): vector for text, vector in computed.items()})
            rows.fill({place: vector for text, vector in computed.items() for place in missing.get(text, ())})
        return rows.array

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
                connection.execute("PRAGMA page_size = 8192")
                connection.execute("PRAGMA synchronous = OFF")
                connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, checksum)")
                work(connection)
        except (OSError, sqlite3.OperationalError) as error:
            logger.warning("Vectors are not being cached, because %s cannot be used (%s).", self.path, error)
            self._usable = False
        except sqlite3.DatabaseError:
            with suppress(OSError):
                self.path.unlink()


class _Rows:
    """An array that is filled piecemeal, and whose width the first vector tells."""

    array: np.ndarray

    def __init__(self, count: int, folder: Path) -> None:
        self._count, self._folder = count, folder

    def fill(self, vectors: dict[int, np.ndarray]) -> None:
        if not vectors:
            return
        block = np.array(list(vectors.values()))
        if not hasattr(self, "array"):
            self.array = allocate((self._count, block.shape[1]), np.float32, self._folder)
        self.array[list(vectors)] = block
        release(self.array)


def _computed(texts: list[str], compute: Compute, description: str) -> Iterator[dict[str, np.ndarray]]:
    """Ranks that are in step compute a share each of what any of them lacks, and all get the whole."""
    if link := in_step():
        texts = list(set().union(*link.gather(description, texts)))
    if not texts:
        return
    # Texts of like length batch well, and keys in order touch few pages of the file's index.
    texts.sort(key=lambda text: (len(text), digest(text)))
    size = _TEXTS_PER_CHUNK * (ranks.size if (ranks := link or leading()) else 1)
    with step(description, len(texts)) as advance:
        for start in range(0, len(texts), size):
            chunk = texts[start : start + size]
            own = chunk[link.share(len(chunk))] if link else chunk
            vectors = compute(own).astype(np.float32) if own else None
            parts = link.gather("vectors", vectors) if link else [vectors]
            yield dict(zip(chunk, np.concatenate([part for part in parts if part is not None]), strict=True))
            advance(len(chunk))
