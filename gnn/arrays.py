"""Arrays that need not fit in memory."""

import math
import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from numpy.typing import DTypeLike
from platformdirs import user_cache_path

from graphdb.errors import InputError, ModelError

_DEFAULT_MEGABYTES = "256"
_BYTES_PER_BLOCK = 1 << 25


def default_folder() -> Path:
    """Where vectors that belong to no workspace are kept. The temporary folder will not do: it is often in memory."""
    return Path(os.environ.get("NEWSGRAPH_CACHE") or user_cache_path("newsgraph"), "vectors")


def allocate(shape: tuple[int, ...], dtype: DTypeLike, folder: Path | None = None) -> np.ndarray:
    """Zeros, which past `NEWSGRAPH_ARRAY_MB` are memory-mapped from a file in `folder` or the user's cache.

    The file has no name, so its space is freed with the array, however the process ends.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= _most_bytes():
        return np.zeros(shape, dtype)
    folder = folder or default_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            file.truncate(size)
            if hasattr(os, "posix_fallocate"):
                # A disk that filled up later would kill the process at some write to the array.
                os.posix_fallocate(file.fileno(), 0, size)
            return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), size))
    except OSError as error:
        raise ModelError(
            f"Cannot keep {size / 1e6:,.0f} MB of features in {folder} ({error.strerror}). "
            "Make room there, or raise NEWSGRAPH_ARRAY_MB to hold them in memory."
        ) from error


def release(array: np.ndarray) -> None:
    """Let go of the memory that a mapped array, or a view of one, has touched. Its values stay."""
    owner = array.base
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def blocks(array: np.ndarray) -> Iterator[slice]:
    """The array's rows, 32 MB at a time, with a `release` after each."""
    rows = max(1, _BYTES_PER_BLOCK // max(array[:1].nbytes, 1))
    for start in range(0, len(array), rows):
        yield slice(start, min(start + rows, len(array)))
        release(array)


def _most_bytes() -> int:
    megabytes = os.environ.get("NEWSGRAPH_ARRAY_MB") or _DEFAULT_MEGABYTES
    if not megabytes.isdecimal():
        raise InputError(f"NEWSGRAPH_ARRAY_MB takes a whole number of megabytes, not '{megabytes}'.")
    return int(megabytes) * 1_000_000
