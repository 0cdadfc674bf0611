"""Where a reader puts what it finds. The sink knows the file and line of every row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ingest.cells.column import Dialect
from ingest.files.delimited import Layout
from ingest.files.rows import LINE, to_table
from ingest.files.tree import File
from ingest.media import Media
from ingest.rejects import REASON, restored
from ingest.report import Origin, Tally
from ingest.validate import validate
from ingest.writer import Load

_BATCH_ROWS = 20_000
RECORD_FAULTS = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
"""What a reader raises on a record that lacks a key, or has a value of another type."""


class Sink:
    """Everything is counted under the file or folder that the reader was given."""

    def __init__(self, load: Load, label: str, format: str, table: str) -> None:
        self.options = load.options
        self.guard = _Guard(self)
        """`with out.guard:` rejects the current line if the block raises, and takes back its counted rows."""
        self.main_table = table
        """The table under which rejections and skips are counted."""
        self.corrects = False
        """Whether the file is the user's own, so that its links and undated ratings replace those loaded earlier.

        Two exports of one post differ only in how much they show of it.
        """
        self._load, self._label, self._format = load, label, format
        self._dialect = Dialect(load.options, label)
        self._media = Media(load)
        self._origin: Origin
        self._rows: list[tuple[str, bool, dict[str, Any], Origin]] = []
        """Waiting rows, each as its table, whether it is implied, its cells and its origin."""

    # Reading. These keep track of the file and line, and reject what cannot be parsed.

    def records(self, file: File, shape: Any = Any) -> Iterator[Any]:
        """The file's JSON records. A file that is one object gives one."""
        self.at(file)
        for line, record in file.records(self._rejecter(file), shape):
            self.at(file, line)
            yield record
        self._check_whole(file)

    def tables(self, file: File, columns: Sequence[str] | None = None, separator: str = "\t") -> Iterator[pa.Table]:
        """The file's rows in batches, with the line column. Name the `columns` of a file that has no header."""
        self.at(file)
        for rows in file.tables(self._rejecter(file), Layout(separator, list(columns)) if columns else None):
            if len(rows):
                self.at(file)
                yield restored(rows) if REASON in rows.column_names else rows
        self._check_whole(file)

    def rows(self, file: File, columns: Sequence[str] | None = None, separator: str = "\t") -> Iterator[dict[str, Any]]:
        """As `tables`, one row at a time."""
        for rows in self.tables(file, columns, separator):
            for row in rows.to_pylist():
                self.at(file, row.pop(LINE))
                yield row

    def at(self, file: File, line: int = 1) -> None:
        """Say where the next rows come from, when reading by other means."""
        self._origin = (file, line)
        if len(self._rows) >= _BATCH_ROWS and not self.guard.depth:
            self.flush()

    # Writing.

    def row(self, table: str, /, **cells: Any) -> None:
        """Give one row of a plain table."""
        self._rows.append((table, False, cells, self._origin))

    def implied_row(self, table: str, /, **cells: Any) -> None:
        """Give a row that the input only mentions, such as a quoted post in short form.

        It is not counted, and fills empty cells without replacing any.
        """
        self._rows.append((table, True, cells, self._origin))

    def table(self, table: str, rows: pa.Table, *, implied: bool = False) -> np.ndarray:
        """Give many rows of a plain table, and learn the places of those accepted.

        With the line column, rejections name their lines.
        """
        file, line = self._origin
        lines = rows[LINE] if LINE in rows.column_names else None
        return self._take(table, rows, implied, lambda place: (file, line if lines is None else lines[place].as_py()))

    def reject(self, reason: str, line: int | None = None) -> None:
        """Refuse the current line, or another of the current file. The reason reads on from "line 7 ..."."""
        file, current = self._origin
        self._rejecter(file)(current if line is None else line, reason)

    def skip(self, what: str, count: int = 1) -> None:
        """Count sound records that the graph has no place for, such as "likes"."""
        if count:
            self._tally(self.main_table).skips[what] += count

    def delete_post(self, id: str) -> None:
        """Honour a platform's notice of deletion, wherever in the load the post itself comes."""
        self._tally("posts").deletions += 1
        self._load.deleted_posts.add(id)

    def note(self, message: str) -> None:
        """Tell the user something about this input, once."""
        self._load.report.note(f"{self._label}: {message}")

    def warn(self, message: str) -> None:
        self._load.report.warn(f"{self._label}: {message}")

    def flush(self) -> None:
        groups: dict[tuple[str, bool], tuple[list[dict[str, Any]], list[Origin]]] = defaultdict(lambda: ([], []))
        for table, implied, cells, origin in self._rows:
            rows, origins = groups[table, implied]
            rows.append(cells)
            origins.append(origin)
        self._rows = []
        for (table, implied), (rows, origins) in groups.items():
            self._take(table, to_table(rows), implied, origins.__getitem__)

    def _take(self, table: str, rows: pa.Table, implied: bool, origin: Callable[[int], Origin]) -> np.ndarray:
        if not len(rows):
            return np.zeros(0, int)
        self._dialect.origin = origin
        valid, places, faults = validate(table, rows, self._dialect)
        if self._dialect.assumed_utc:
            self.note("times without a zone were read as UTC; --timezone names another.")
        tally = None if implied else self._tally(table)
        if tally:
            for place, reason in faults.items():
                self._load.report.reject(tally, origin(place), reason)
        valid = self._media.stored(table, valid, lambda place: origin(places[place]))
        if self.corrects and tally and table in ("posts", "ratings") and len(valid):
            self._load.correcting[table].add(valid["id"])
        self._load.add(table, valid, tally)
        return places

    def _tally(self, table: str) -> Tally:
        return self._load.report.tally(self._label, self._format, table)

    def _rejecter(self, file: File) -> Callable[[int, str], None]:
        return lambda line, reason: self._load.report.reject(self._tally(self.main_table), (file, line), reason)

    def _check_whole(self, file: File) -> None:
        if file.cut_off:
            self._load.report.warn(f"{file.label} is cut off: its compression ends early. All before that was read.")


class _Guard:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._marks: list[int] = []

    @property
    def depth(self) -> int:
        return len(self._marks)

    def __enter__(self) -> None:
        self._marks.append(len(self._sink._rows))

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        mark = self._marks.pop()
        if not isinstance(error, RECORD_FAULTS):
            return False
        # What the record mentioned is sound by itself, and readers give it only once in a file.
        rows = self._sink._rows
        rows[mark:] = [(table, implied, cells, origin) for table, implied, cells, origin in rows[mark:] if implied]
        self._sink.reject(f"lacks {error}" if isinstance(error, KeyError) else f"has an unexpected shape ({error})")
        return True
