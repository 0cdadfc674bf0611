"""The content of one page."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa


@dataclass(frozen=True)
class Content:
    """Single values in `summary`, and named `tables`.

    A column named `story`, `source`, `account` or `cluster` holds the id of one.
    """

    kind: str
    summary: dict[str, Any]
    tables: dict[str, pa.Table]
