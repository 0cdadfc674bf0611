"""An exported graph as files."""

from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq

from analytics.destinations import replacing
from analytics.export.graphml import graphml
from analytics.export.selection import Tables
from graphdb.errors import InputError
from newsgraph.csv_files import write_csv
from newsgraph.records import Records

FORMATS = ("csv", "parquet", "graphml")


def choose_format(destination: Path, format: str | None) -> str:
    """The format asked for, else the one that the name ends with, else CSV. Refuses a destination that is unfit."""
    format = (format or destination.suffix[1:] or "csv").lower()
    if format not in FORMATS:
        raise InputError(f"Cannot export as '{format}'. Give --format as one of {', '.join(FORMATS)}.")
    # Files left by an earlier export could hold the very names that this one removes.
    if format != "graphml" and destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise InputError(f"{destination} is not an empty folder. Name a new one, so that no exports get mixed.")
    return format


def write_export(tables: Tables, destination: Path, format: str) -> Records:
    """Write one GraphML file, or a folder with a file for each table. Returns each `table`, its `rows` and `file`."""
    if format == "graphml":
        destination.parent.mkdir(parents=True, exist_ok=True)
        with replacing(destination) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(graphml(tables))
        files = dict.fromkeys(tables, destination)
    else:
        destination.mkdir(parents=True, exist_ok=True)
        files = {name: destination / f"{name}.{format}" for name in tables}
        write = write_csv if format == "csv" else pq.write_table
        # Half an export would look whole, and its folder would be refused the next time.
        with ExitStack() as drafts:
            for name, rows in tables.items():
                write(rows, drafts.enter_context(replacing(files[name])))
    return [{"table": name, "rows": len(rows), "file": str(files[name])} for name, rows in tables.items()]
