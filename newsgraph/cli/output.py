"""Tables on standard output."""

from __future__ import annotations

import re
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.records import Records, to_json, to_records

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

SHOWN_ROWS = 40
_CELL_CHARACTERS = 140
# In a pipe a row is one line, for grep and the like.
_PIPE_COLUMNS = 10_000
# Control and bidirectional marks in users' text could redraw or reorder the terminal.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def emit(table: pd.DataFrame | Records, *, as_json: bool = False, output: Path | None = None) -> None:
    """Write a table where the shared options say: to a file, as JSON, or for reading."""
    if output:
        from newsgraph.table_files import write_table

        write_table(table, output)
        print(f"Wrote {len(table):,} rows to {output}", file=sys.stderr)
    if as_json:
        print(to_json(to_records(table)))
    elif not output:
        show(table)


def show(table: pd.DataFrame | Records, title: str | None = None) -> None:
    """Print a table's first rows for a person to read, without the columns that are empty or repeat the id."""
    from newsgraph.cli.layout import Column, print_columns

    console = stdout_console()
    if title:
        console.print(f"\n{printable(title)}", style="bold")
    rows = to_records(table[:SHOWN_ROWS])
    if not rows:
        console.print("No rows.")
        return
    names = [name for name in rows[0] if any(_tells_something(row, name) for row in rows)] or list(rows[0])
    columns = [
        Column(
            printable(name),
            [_cell(row[name], whole=name == "id") for row in rows],
            numeric=all(isinstance(row[name], int | float | None) for row in rows),
        )
        for name in names
    ]
    print_columns(console, columns)
    if len(table) > len(rows):
        console.print(f"The first {len(rows)} of {len(table):,} rows. --json or --output gives all.", style="dim")


def stdout_console() -> Console:
    """A console that reads no markup in what it prints."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else _PIPE_COLUMNS)


def printable(text: str) -> str:
    """Text that stays on one line and cannot steer a terminal."""
    return _CONTROLS.sub(" ", text)


def _tells_something(row: dict[str, Any], name: str) -> bool:
    return row[name] is not None and not (name in ("url", "handle") and row[name] == row.get("id"))


def _cell(value: Any, *, whole: bool = False) -> str:
    match value:
        case None:
            text = ""
        case bool():
            text = "yes" if value else "no"
        case int():
            text = f"{value:,}"
        case float():
            text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
        case datetime():
            text = f"{value:%Y-%m-%d %H:%M:%S}"
        case list():
            text = "; ".join(_cell(item) for item in value[:_CELL_CHARACTERS])
        case dict():
            text = to_json(value, ascii=False)
        case _:
            text = str(value)
    text = printable(text)
    return text if whole or len(text) <= _CELL_CHARACTERS else f"{text[: _CELL_CHARACTERS - 1]}…"
