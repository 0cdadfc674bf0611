"""Tables as files, in which users' text stays text."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from analytics.destinations import check_file, replacing
from graphdb.errors import InputError
from newsgraph.csv_files import write_csv
from newsgraph.records import Records, plain, to_json, to_records

_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def check_destination(path: Path) -> None:
    check_file(path, _WRITERS)


def write_table(table: pd.DataFrame | Records, path: Path) -> None:
    """Write a table in the format that the file's name ends with."""
    check_destination(path)
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](pd.DataFrame(table), draft)


def _write_csv(frame: pd.DataFrame, path: Path, separator: str = ",") -> None:
    cells = (column.astype("str") if column.dtype == "object" else column for _, column in _flatten(frame).items())
    write_csv(pa.table([pa.array(column) for column in cells], list(map(str, frame.columns))), path, separator)


def _flatten(frame: pd.DataFrame) -> pd.DataFrame:
    """Lists and objects as JSON text, since a cell holds one value."""
    flat = frame.copy()
    for name in (name for name, dtype in frame.dtypes.items() if dtype == "object"):
        flat[name] = frame[name].map(_one_value, na_action="ignore")
    return flat


def _one_value(cell: Any) -> Any:
    cell = plain(cell)
    return to_json(cell, ascii=False) if isinstance(cell, list | dict) else cell


def _write_excel(frame: pd.DataFrame, path: Path) -> None:
    flat = _flatten(frame)
    texts = flat.select_dtypes("str").dropna(axis=1, how="all")
    longest = max((column.str.len().max() for _, column in texts.items()), default=0)
    if len(flat) > _EXCEL_ROWS or longest > _EXCEL_CELL:
        raise InputError(
            f"Excel holds {_EXCEL_ROWS:,} rows and {_EXCEL_CELL:,} characters a cell, and this table is larger. "
            "Write .csv or .parquet instead."
        )
    for name in flat.select_dtypes("datetimetz"):
        flat[name] = flat[name].dt.tz_convert(None)
    # In memory, because the writer cannot clean up after a full disk.
    options = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    flat.to_excel(buffer := BytesIO(), index=False, engine="xlsxwriter", engine_kwargs={"options": options})
    path.write_bytes(buffer.getvalue())


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": _write_csv,
    ".tsv": lambda frame, path: _write_csv(frame, path, "\t"),
    ".xlsx": _write_excel,
    ".json": lambda frame, path: path.write_text(to_json(to_records(frame))),
    ".jsonl": lambda frame, path: path.write_text("".join(f"{to_json(row)}\n" for row in to_records(frame))),
    ".parquet": lambda frame, path: frame.to_parquet(path, index=False),
}
