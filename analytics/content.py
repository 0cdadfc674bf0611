"""The content of an explanation, or of one page."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa


@dataclass(frozen=True)
class Content:
    """Single values in `summary`, and named `tables`. Both are keyed in snake case.

    A column named `story`, `source`, `account` or `cluster` holds the id of one.
    """

    kind: str
    id: str | None
    """That of the node that it is about, if it is about one."""
    summary: dict[str, Any]
    tables: dict[str, pa.Table]
