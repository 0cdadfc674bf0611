"""What every area of `Workspace` builds on."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from graphdb.store import Store


class Area:
    """A group of `Workspace` methods. Each imports its work when called, which keeps start-up short."""

    store: Store


def to_frame(table: pa.Table) -> pd.DataFrame:
    """An Arrow table as the DataFrame that users get: whole numbers stay whole beside empty cells."""
    import pandas as pd
    import pyarrow as pa

    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    frame: pd.DataFrame = table.to_pandas(types_mapper=nullable.get)
    return frame
