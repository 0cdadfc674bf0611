"""What all layouts share: how rows are numbered, how columns are named, and where the header is."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

LINE = "_line"
"""The column that gives each row's line in its file."""
HEADER_ROWS = 40
"""How far down a header is looked for."""
_LONGEST_HEADING = 100

Reject = Callable[[int, str], None]
"""Takes the line and the reason of a row that cannot be parsed."""


def ignore(_line: int, _reason: str) -> None:
    """The `Reject` of a look ahead, or of a second reading."""


def column_name(cell: str) -> str:
    """`Created At ` becomes `created_at`."""
    return re.sub(r"[\s_-]+", "_", cell.replace("\ufeff", "").casefold()).strip("_")


def column_names(cells: Iterable[str]) -> list[str]:
    """Distinct names: a repeated one is numbered, and an empty one is named by its place."""
    seen: Counter[str] = Counter()
    names = []
    for place, cell in enumerate(cells, 1):
        name = column_name(cell) or f"#{place}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return names


def bare(name: str) -> str:
    """A column name as it is compared, so that `createdAt` equals `created_at`."""
    return name.replace("_", "")


def find_header(rows: Sequence[Sequence[str]], known: Collection[str]) -> tuple[int, tuple[int, int]]:
    """The place of the header among a table's first rows, and a score that is higher for a likelier one.

    It is the first row with the most known names. Without any, it is the first that is about as full as the rest.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    headings = ({bare(column_name(cell)) for cell in row if len(cell) <= _LONGEST_HEADING} for row in rows)
    hits = [sum(name in known for name in names) for names in headings]
    usual = sorted(filled)[len(filled) // 2]
    full = next((place for place, count in enumerate(filled) if count >= max(usual, 1)), 0)
    best = hits.index(max(hits))
    # One known word under a full row is more likely a value than a header.
    place = best if hits[best] > 1 or (hits[best] and (best <= full or usual < 2)) else full
    return place, (hits[place], filled[place] if hits[place] else usual)


def to_table(rows: Sequence[dict[str, Any]]) -> pa.Table:
    """Python rows as Arrow. A column of mixed types becomes text, for validation to judge cell by cell."""
    names = dict.fromkeys(chain.from_iterable(rows))
    return pa.table({name: _to_array(list(map(dict.get, rows, repeat(name)))) for name in names})


def _to_array(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) < 2:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return pa.array(values)
    # Only NaN differs from itself.
    return pa.array([None if value is None or value != value else as_text(value) for value in values], pa.string())


def as_text(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else str(value)
    # JSON can hold half of an emoji, which UTF-8 cannot.
    return text.encode(errors="replace").decode()


def without_blank_rows(table: pa.Table) -> pa.Table:
    cells = table.drop_columns(LINE).columns
    if any(not column.null_count for column in cells):
        return table
    filled = cells[0].is_valid()
    for column in cells[1:]:
        filled = pc.or_(filled, column.is_valid())
    return table.filter(filled)
