"""Excel and OpenDocument sheets, as tables of text."""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import IO, Any

import pyarrow as pa

from ingest import limits
from ingest.files.rows import HEADER_ROWS, LINE, column_names, find_header
from ingest.files.text import UnreadableError
from ingest.files.unpack import Opener

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_EXACT_DIGITS = 15
# The tag of a cell that holds something, with a reference such as r="B7".
_CELL = rb"""c [^>]*?\br=["']%s["'][^>]*(?<!/)>"""
_CELL_COLUMN = re.compile(_CELL % rb"([A-Z]+)\d+")
_CELL_ROW = re.compile(_CELL % rb"[A-Z]+(\d{1,12})")


def is_workbook(members: Collection[str]) -> bool:
    """Whether a zip with these members is a spreadsheet."""
    return "xl/workbook.xml" in members or "xl/workbook.bin" in members or {"content.xml", "mimetype"} <= {*members}


def check_size(members: Mapping[str, Opener]) -> None:
    """A sheet is held as one rectangle, so two far-apart cells in a tiny file could fill the memory."""
    for name in (name for name in members if name.startswith("xl/worksheets/")):
        with members[name]() as stream:
            xml = stream.read(limits.DOCUMENT + 1)
        columns = {match[1] for match in _CELL_COLUMN.finditer(xml)}
        width = max(map(_column_number, columns), default=0)
        height = max((int(match[1]) for match in _CELL_ROW.finditer(xml)), default=0)
        if len(xml) > limits.DOCUMENT or width * height > limits.SHEET_CELLS:
            raise UnreadableError(f"has a sheet that spans more than {limits.SHEET_CELLS:,} cells or is too large")


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def read_sheets(stream: IO[bytes], known: Collection[str]) -> Iterator[tuple[str, pa.Table]]:
    """Each visible sheet that holds anything, by name. The line column has the sheet's row numbers."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    stream.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(stream)
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                continue
            grid = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
            rows = {number: cells for number, row in enumerate(grid, 1) if any(cells := [_text(c) for c in row])}
            if rows:
                yield sheet.name, _under_header(list(rows), list(rows.values()), known)
    except CalamineError as error:
        raise UnreadableError(f"is not a readable workbook ({error})") from error


def _under_header(numbers: list[int], rows: list[list[str]], known: Collection[str]) -> pa.Table:
    """The metadata has each column's heading as it was written."""
    place, _ = find_header(rows[:HEADER_ROWS], known)
    names, body = column_names(rows[place]), rows[place + 1 :]
    columns = {name: pa.array([row[i] or None for row in body], pa.string()) for i, name in enumerate(names)}
    as_written = dict(zip(names, rows[place], strict=True))
    return pa.table(columns | {LINE: pa.array(numbers[place + 1 :], pa.int64())}, metadata=as_written)


def _text(cell: Any) -> str:
    if isinstance(cell, float | int) and not isinstance(cell, bool):
        if abs(cell) >= 10**_EXACT_DIGITS:
            # The sheet has lost the last digits. Written like this, the number cannot pass for an id.
            return f"{cell:.14E}"
        return str(int(cell) if float(cell).is_integer() else cell)
    return cell.isoformat() if isinstance(cell, datetime) else str(cell)
