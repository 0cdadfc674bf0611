"""CSV in which users' text stays text, written in bulk by DuckDB."""

from errno import EIO, errorcode
from os import strerror
from pathlib import Path

import duckdb
import pyarrow as pa

from graphdb.interrupts import interruptible
from graphdb.sql import connect

_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


def write_csv(rows: pa.Table, path: Path, separator: str = ",") -> None:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. Lists and objects become JSON."""
    # Columns go by number and the header is a row, since SQL would rename the second of two equal names.
    numbers = [f"c{number}" for number in range(rows.num_columns)]
    if not numbers:
        path.write_bytes(b"")
        return
    header = ", ".join(_cell(name, pa.string()) for name in numbers)
    cells = ", ".join(map(_cell, numbers, rows.schema.types))
    with connect() as connection, interruptible(connection):
        connection.register("header", pa.table([[name] for name in rows.column_names], numbers))
        connection.register("rows", rows.rename_columns(numbers))
        try:
            connection.execute(
                f"""COPY (SELECT {header} FROM header UNION ALL SELECT {cells} FROM rows) TO $path
                    (FORMAT csv, HEADER false, DELIMITER $separator, NEW_LINE '\\r\\n', COMPRESSION none)""",
                {"path": str(path.absolute()), "separator": separator},
            )
        except duckdb.IOException as error:
            # DuckDB gives the system's error only in words.
            code = next((code for code in errorcode if f": {strerror(code)}" in str(error)), EIO)
            raise OSError(code, strerror(code)) from error


def _cell(column: str, type: pa.DataType) -> str:
    if pa.types.is_nested(type):
        return f"to_json({column})::VARCHAR"
    if pa.types.is_timestamp(type) and type.tz:
        return f"{column}::TIMESTAMP || '+00:00'"
    if pa.types.is_primitive(type) or pa.types.is_decimal(type):
        return f"{column}::VARCHAR"
    return f"regexp_replace({column}::VARCHAR, '{_FORMULA_START}', '''\\1')"
