"""CSV and its kin. Blocks of regular lines go through Arrow; any other block is read row by row."""

import csv
import io
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ingest import limits
from ingest.files.rows import HEADER_ROWS, LINE, Reject, column_names, find_header
from ingest.files.text import CUT_OFF, UNDECODED, is_decoded, read_line

BLOCK = 1 << 19
"""Characters parsed at once: few enough to stay in the processor's cache."""
_BATCH_BLOCKS = 32
_SEPARATORS = ",\t;|"


@dataclass(frozen=True)
class Layout:
    separator: str
    columns: list[str]
    lines_above: int = 0
    """The lines before the first row: the header, and any title above it."""


def find_layout(head: str, known: Collection[str]) -> Layout:
    """The separator and header under which the start of a file makes most sense."""
    csv.field_size_limit(limits.LINE)
    best, best_score = Layout(",", []), (0, 0)
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
        numbered = [(row, reader.line_num) for row in islice(filter(any, reader), HEADER_ROWS)]
        if numbered:
            place, score = find_header([row for row, _ in numbered], known)
            header, line = numbered[place]
            if score > best_score and len(header) <= limits.COLUMNS:
                best, best_score = Layout(separator, column_names(header), line), score
    return best


def read_tables(text: IO[str], layout: Layout, reject: Reject) -> Iterator[pa.Table]:
    """Tables of text with a line column. An empty cell is null."""
    blocks = _blocks(text, layout, reject)
    while batch := list(islice(blocks, _BATCH_BLOCKS)):
        yield pa.concat_tables(batch).combine_chunks()


def _blocks(text: IO[str], layout: Layout, reject: Reject) -> Iterator[pa.Table]:
    lines = _Lines(text)
    for _ in range(layout.lines_above):
        next(lines, None)
    while block := lines.block():
        if (table := _regular_block(block, layout)) is not None:
            numbers = np.arange(lines.number + 1, lines.number + 1 + len(table))
            lines.number += len(table)
            yield table.append_column(LINE, pa.array(numbers))
        else:
            lines.waiting.extend(io.StringIO(block))
            yield _irregular_block(lines, layout, reject)


class _Lines:
    """Numbered lines that can be put back."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self.number = 0
        self.waiting: deque[str] = deque()
        self.taken: list[str] = []

    def block(self) -> str:
        return self._text.read(BLOCK) + read_line(self._text)

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.waiting.popleft() if self.waiting else read_line(self._text)
        if not line:
            raise StopIteration
        self.number += 1
        self.taken.append(line)
        return line

    def keep_first(self) -> str:
        """Put back all but the first of the lines taken."""
        self.waiting.extendleft(reversed(self.taken[1:]))
        self.number -= len(self.taken) - 1
        return self.taken[0]


def _regular_block(block: str, layout: Layout) -> pa.Table | None:
    """The block's rows if each line is one whole, well-quoted row."""
    try:
        data = block.encode()
        if '"' in block:
            separator = re.escape(layout.separator)
            cell = rf'(?:"(?:[^"\n]|"")*"| *(?:[^" \n{separator}][^\n{separator}]*)?)'
            if not pc.match_substring_regex(pa.array([data]), rf"\A{cell}(?:[\n{separator}]{cell})*\z")[0].as_py():
                return None
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=layout.columns, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(layout.columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except (UnicodeError, pa.ArrowInvalid):
        return None


def _irregular_block(lines: _Lines, layout: Layout, reject: Reject) -> pa.Table:
    width, rows, numbers = len(layout.columns), [], []
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    while lines.waiting:
        lines.taken = []
        number, fault = lines.number + 1, None
        try:
            cells = next(reader)
        except csv.Error:
            # Many exports quote nothing, so that a quotation mark is just part of the text.
            cells = lines.keep_first().rstrip("\n").split(layout.separator)
            if len(cells) != width or any(cell.count('"') % 2 for cell in cells if cell.startswith('"')):
                fault = "has a quotation mark that opens a cell and is not closed"
        if len(cells) != width:
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) < width or any(cells[width:]):
                fault = fault or f"has {len(cells)} cells where the header has {width}"
            cells = cells[:width]
        if not all(map(is_decoded, lines.taken)):
            fault = fault or UNDECODED
        if fault:
            reject(number, fault if lines.taken[-1].endswith("\n") or len(lines.taken) > 1 else f"{fault}; {CUT_OFF}")
        else:
            rows.append(cells)
            numbers.append(number)
    columns = [pa.array(cells, pa.string()) for cells in (zip(*rows, strict=True) if rows else [()] * width)]
    columns = [pc.if_else(pc.equal(column, ""), None, column) for column in columns]
    return pa.table([*columns, pa.array(numbers, pa.int64())], [*layout.columns, LINE])
