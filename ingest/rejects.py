"""Rejected rows, copied to files that can be mended and loaded again."""

import csv
import io
import json
import re
from collections.abc import Iterator
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.store import Store
from ingest.files.rows import LINE, as_text, ignore
from ingest.files.text import read_line
from ingest.files.tree import File
from ingest.report import Report

REASON = "rejected_because"
_LISTING = "rejected-lines.tsv"

_ORIGINAL_LINE = "rejected_line"
_SHOWN = 5
_FORMULA = r"'*(?:\s*[=+@-]|\t)"


def save_rejects(report: Report, folder: Path | None, store: Store, description: str) -> None:
    """Write one list of all rejected lines, and a copy of those lines for each file. Show the first few."""
    if not (rejected := report.rejected_rows()):
        return
    for row in rejected[:_SHOWN]:
        report.warn(f"Rejected {row['file']}, line {row['line']}: it {row['reason']}.")
    folder = folder or store.cache_folder() / "rejected" / sha256(description.encode()).hexdigest()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    lines = [["file", "line", "reason"], *(list(row.values()) for row in rejected)]
    listing = _save(folder / _LISTING, _delimited(lines, "\t"), "utf-8")
    copies = {file.label: _copy(file, reasons, folder) for file, reasons in report.rejections.items()}
    for tally in (tally for tally in report.tallies.values() if tally.rejected):
        tally.rejected_to = str(copies.get(tally.file) or listing)
    many = f"{len(rejected):,} rejected {'line is' if len(rejected) == 1 else 'lines are'}"
    report.warn(f"{many} in {folder}, with the reasons, to be mended and loaded again.")


def restored(rows: pa.Table) -> pa.Table:
    """Rows of a copy, without the apostrophes that kept a spreadsheet from running their text."""
    cells = [
        pc.replace_substring_regex(c, f"^'({_FORMULA})", r"\1") if c.type == pa.string() else c for c in rows.columns
    ]
    return pa.table(cells, rows.column_names).drop_columns([REASON, _ORIGINAL_LINE])


def _copy(file: File, reasons: dict[int, str], folder: Path) -> Path | None:
    """In the file's own encoding, so that the same options load it. None where rows mean nothing apart from it."""
    stem = re.sub(r"[^\w-]+", "_", file.stem)[:100]
    encoding = file.context.encoding if file.kind in ("json", "delimited") else "utf-8-sig"
    if file.kind == "json":
        if file.is_json_lines:
            lines = list(_lines(file, set(reasons)).values())
        else:
            lines = [json.dumps(record) for line, record in file.records(ignore) if line in reasons]
        text = "".join(f"{line}\n" for line in lines)
        return _save(folder / f"{stem}.jsonl", text, encoding.removesuffix("-sig")) if lines else None
    if file.headless or not file.columns:
        return None
    names = [name for name in file.columns if name not in (REASON, _ORIGINAL_LINE)]
    rows = ([line, reasons[line], *cells] for line, cells in sorted(_cells(file, names, set(reasons))))
    return _save(folder / f"{stem}.csv", _delimited([[_ORIGINAL_LINE, REASON, *names], *rows], ","), encoding)


def _cells(file: File, names: list[str], lines: set[int]) -> Iterator[tuple[int, list[Any]]]:
    unparsed, wanted = set[int](), pa.array(lines, pa.int64())
    for rows in file.tables(lambda line, _reason: unparsed.add(line)):
        rows = rows.filter(pc.is_in(rows[LINE], wanted))
        for row in (restored(rows) if REASON in rows.column_names else rows).to_pylist():
            yield row[LINE], [row[name] for name in names]
    for line, text in _lines(file, unparsed & lines).items():
        yield line, next(csv.reader([text], delimiter=file.layout.separator))


def _lines(file: File, numbers: set[int]) -> dict[int, str]:
    if not numbers:
        return {}
    with file.text() as text:
        numbered = zip(range(1, max(numbers) + 1), iter(lambda: read_line(text), ""), strict=False)
        return {number: line.rstrip("\n") for number, line in numbered if number in numbers}


def _delimited(rows: list[list[Any]], separator: str) -> str:
    def defused(cell: Any) -> str:
        text = "" if cell is None else cell if isinstance(cell, str) else as_text(cell)
        return f"'{text}" if re.match(_FORMULA, text) else text

    csv.writer(text := io.StringIO(), delimiter=separator).writerows([map(defused, row) for row in rows])
    return text.getvalue()


def _save(path: Path, text: str, encoding: str) -> Path:
    """An earlier copy may hold the user's corrections, so one that differs is never overwritten."""
    content = text.encode(encoding, "surrogateescape")
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    path = next(name for name in names if not name.exists() or name.read_bytes() == content)
    path.write_bytes(content)
    return path
