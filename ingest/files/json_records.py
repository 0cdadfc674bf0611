"""JSON as a stream of records: one on each line, the items of one array, or documents one after another."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import msgspec
import pyarrow as pa

from ingest import limits
from ingest.files.rows import LINE, Reject, column_names, to_table
from ingest.files.text import CUT_OFF, UNDECODED, UnreadableError, is_decoded, read_line

_BATCH_ROWS = 50_000
_SNIFFED_LINES, _DAMAGED_LINES = 20, 4
# A parser that fails this near the end of its text may have met a token that is cut in two.
_LONGEST_TOKEN = 16
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")


def is_json(head: str) -> bool:
    return bool(re.match(r'[\s\[]*(\{\s*["}]|\])', head)) or is_lines(io.StringIO(head))


def is_lines(text: IO[str]) -> bool:
    """Whether one of the first lines is a whole object. Unless it is the very first, the file starts damaged."""
    lines = filter(None, (text.readline(limits.LINE).strip("\ufeff \t\n") for _ in range(_SNIFFED_LINES)))
    for place, line in enumerate(islice(lines, _DAMAGED_LINES + 1)):
        if not place and (line[0] == "[" or line[-1] in "[{,:" or len(line) >= limits.LINE):
            return False
        if re.match(r'\{\s*"', line) and line.endswith("}"):
            return True
    return False


def read_lines(text: IO[str], reject: Reject, shape: Any = Any) -> Iterator[tuple[int, Any]]:
    """The record on each line, with its number. Where it fits the `TypedDict` `shape`, other keys may be left out."""
    decode = msgspec.json.Decoder(shape).decode
    number = 0
    while line := read_line(text):
        number += 1
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            if line.isspace():
                continue
            try:
                if not is_decoded(line):
                    raise UnicodeError
                # Python writes NaN, and platforms cut emoji in half; the strict parser takes neither.
                record = json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                reject(number, _reason(error) + ("" if line.endswith("\n") else f"; {CUT_OFF}"))
                continue
        yield number, record


def read_values(text: IO[str], reject: Reject) -> Iterator[tuple[int, Any]]:
    """Each item of an array, or each document, with the line on which it starts."""
    decode = json.JSONDecoder().raw_decode
    buffer, position = "", 0
    number, counted = 1, 0  # The line at the place `counted` of the buffer.
    ended = False
    clean = True  # Whether the whole buffer is decoded, which spares a check of each record.
    while True:
        position = _BETWEEN.match(buffer, position).end()  # type: ignore[union-attr]
        number += buffer.count("\n", counted, position)
        counted = position
        try:
            record, end = decode(buffer, position)
        except (ValueError, RecursionError) as error:
            rest = len(buffer) - position
            if not ended and _wants_more(error, buffer):
                if rest > limits.DOCUMENT:
                    raise UnreadableError(f"has a JSON value above {limits.DOCUMENT // limits.MEGABYTE} MB") from None
                more = text.read(max(limits.MEGABYTE, min(3 * rest, limits.DOCUMENT + 1 - rest)))
                buffer = buffer[position:] + more
                position = counted = 0
                ended = not more
                clean = is_decoded(buffer)
            elif not rest:
                return
            elif _wants_more(error, buffer):
                return reject(number, f"{_reason(error)}; {CUT_OFF}")
            else:
                line = number + buffer.count("\n", position, getattr(error, "pos", position))
                raise UnreadableError(f"{_reason(error)} at line {line}") from None
        else:
            if clean or is_decoded(buffer[position:end]):
                yield number, record
            else:
                reject(number, UNDECODED)
            position = end


def _wants_more(error: Exception, buffer: str) -> bool:
    """Whether parsing failed only because the text ends."""
    return isinstance(error, json.JSONDecodeError) and (
        error.pos > len(buffer) - _LONGEST_TOKEN or error.msg.startswith("Unterminated string")
    )


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "is nested too deeply"
    if isinstance(error, UnicodeError):
        return UNDECODED
    return f"is not valid JSON ({getattr(error, 'msg', 'a number is too long').removesuffix(' at').lower()})"


def as_tables(records: Iterator[tuple[int, Any]], reject: Reject) -> Iterator[pa.Table]:
    """Records as the rows of tables, with the line column."""
    while batch := list(islice(records, _BATCH_ROWS)):
        rows, names = [], {}
        for line, record in batch:
            if not isinstance(record, dict):
                reject(line, "is not a JSON object")
                continue
            cells = flat(record)
            if (shape := tuple(cells)) not in names:
                names[shape] = [*column_names(shape), LINE]
            rows.append(dict(zip(names[shape], [*cells.values(), line], strict=True)))
        if rows:
            yield to_table(rows)


def flat(record: dict[str, Any], prefix: str = "", depth: int = 4) -> dict[str, Any]:
    """Nested keys joined by dots."""
    cells = {}
    for name, value in record.items():
        if isinstance(value, dict) and depth:
            cells.update(flat(value, f"{prefix}{name}.", depth - 1))
        else:
            cells[prefix + name] = value
    return cells
