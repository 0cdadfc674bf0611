"""Settings of the whole process, which a command may choose and a library may not."""

import os
import sys


def start_lean() -> None:
    """For a command that only moves tables. Call it before anything imports Arrow."""
    # Arrow's allocator frees and retakes huge pages, and clearing them again is a tenth of a large load.
    os.environ.setdefault("MIMALLOC_ALLOW_THP", "0")
    # There is no dense algebra to share out, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _spare_pandas()


def _spare_pandas() -> None:
    """Arrow imports pandas to ask whether its first argument is a Series, which takes longer than a small load.

    Told once that pandas is missing, it stops asking, and still imports it when a DataFrame is wanted.
    """
    import pyarrow as pa

    class NoPandas:
        def find_spec(self, name: str, *_where: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, finder := NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
