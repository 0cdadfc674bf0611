"""Parquet, in batches. The line column counts rows from 1."""

from collections.abc import Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from ingest.files.rows import LINE, column_names
from ingest.files.text import UnreadableError

_BATCH_ROWS = 200_000


def read_tables(stream: IO[bytes]) -> Iterator[pa.Table]:
    """The first table is empty, so that even a file without rows tells its columns."""
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(stream)
        names = [*column_names(file.schema_arrow.names), LINE]
        yield file.schema_arrow.append(pa.field(LINE, pa.int64())).empty_table().rename_columns(names)
        first = 1
        for batch in file.iter_batches(_BATCH_ROWS):
            yield pa.table([*batch.columns, np.arange(first, first + len(batch))], names)
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise UnreadableError(f"is not a readable Parquet file ({error})") from error
