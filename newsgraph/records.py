"""Tables as plain Python rows, and as JSON."""

from __future__ import annotations

import json
import math
from datetime import date
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Records = list[dict[str, Any]]


def to_records(table: pd.DataFrame | Records) -> Records:
    """Rows of built-in values, with `None` for every kind of missing one."""
    if isinstance(table, list):
        return table
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{str(name): plain(value) for name, value in row.items()} for row in rows]


def to_json(value: Any, *, ascii: bool = True) -> str:
    """JSON text, with times in ISO 8601."""
    return json.dumps(value, ensure_ascii=ascii, default=lambda v: v.isoformat() if isinstance(v, date) else str(v))


def plain(value: Any) -> Any:
    """A cell without NumPy's types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case float() if not math.isfinite(value):
            return None
        case list():
            return [plain(item) for item in value]
        case dict():
            return {name: plain(item) for name, item in value.items()}
    return value
