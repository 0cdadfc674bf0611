"""Files and folders as readers see them: the same whether on disk, compressed or inside an archive."""

from __future__ import annotations

import io
import posixpath
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import IO, Any, Literal

import pyarrow as pa

from graphdb.errors import InputError
from ingest.files import delimited, json_records, parquet, unpack, workbooks
from ingest.files.rows import LINE, Reject, column_names, ignore, without_blank_rows
from ingest.files.text import UnreadableError
from ingest.files.unpack import Budget, Opener

_HEAD_BYTES = 1 << 18
_SNIFFED_CHARACTERS, _MOST_NULS_IN_TEXT = 512, 3
_SAMPLE_RECORDS = 50
_CLUTTER = ("__MACOSX", "__pycache__", "newsgraph-cache", "newsgraph-queue", "Thumbs.db")

Kind = Literal["delimited", "json", "parquet", "sheet", "archive", "binary"]


@dataclass
class Context:
    """What the files of one load share."""

    encoding: str = "utf-8-sig"
    known_columns: Collection[str] = ()
    """The names by which a header is told from a title above it."""
    keep: ExitStack = field(default_factory=ExitStack)
    """Holds archives open until the load ends."""
    on_read: Callable[[int], None] = lambda _bytes: None


class Folder:
    """A directory, an archive or a workbook. `folder["a/b.csv"]` is a file below it."""

    def __init__(self, label: str, children: dict[str, File | Folder] | None = None) -> None:
        self.label, self.name = label, posixpath.basename(label.rstrip("/"))
        self.children = {} if children is None else children

    def get(self, path: str) -> File | None:
        found = self._find(path)
        return found if isinstance(found, File) else None

    def subfolder(self, path: str) -> Folder | None:
        found = self._find(path)
        return found if isinstance(found, Folder) else None

    def __getitem__(self, path: str) -> File:
        if not (file := self.get(path)):
            raise InputError(f"{self.label} lacks {path}. Load the data set as it was published.")
        return file

    def __contains__(self, path: str) -> bool:
        return self._find(path) is not None

    def files(self) -> list[File]:
        """The files directly in this folder, in order of name."""
        return [child for _, child in sorted(self.children.items()) if isinstance(child, File)]

    def folders(self) -> list[Folder]:
        return [child for _, child in sorted(self.children.items()) if isinstance(child, Folder)]

    def walk(self) -> Iterator[File]:
        """Every file below this folder, without opening archives."""
        yield from self.files()
        for folder in self.folders():
            yield from folder.walk()

    def add(self, path: list[str], file: File) -> None:
        """Put a file at this path below the folder, and give it the label and the neighbours that it has there."""
        folder = self
        for part in path[:-1]:
            below = folder.children.get(part)
            if not isinstance(below, Folder):
                below = folder.children[part] = Folder(f"{folder.label}/{part}")
            folder = below
        file.label, file.folder = f"{folder.label}/{path[-1]}", folder
        folder.children[path[-1]] = file

    def _find(self, path: str) -> File | Folder | None:
        found: File | Folder | None = self
        for part in posixpath.normpath(path).split("/"):
            if part != ".":
                found = found.children.get(part) if isinstance(found, Folder) else None
        return found


def is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _CLUTTER


@dataclass(eq=False)
class File:
    label: str
    """The path, fit to print."""
    opener: Opener
    folder: Folder
    """Where its neighbours are."""
    context: Context
    size: int = 0
    """Its bytes on disk; 0 inside an archive."""
    budget: Budget | None = None
    depth: int = 0
    sheet: pa.Table | None = None
    headless: bool = False
    """Whether a reader has supplied its column names."""
    cut_off: bool = False
    """Whether its compression was found to end too early."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.label)

    @property
    def workbook(self) -> str | None:
        """For a sheet, the name of its workbook."""
        return None if self.sheet is None else self.label.split("/")[-2]

    @property
    def stem(self) -> str:
        """Its name without endings. That of a sheet starts with its workbook's, since most are called Sheet1."""
        return f"{self.workbook.partition('.')[0]} {self.name}" if self.workbook else self.name.partition(".")[0]

    # To recognise a format.

    @cached_property
    def kind(self) -> Kind:
        if self.sheet is not None:
            return "sheet"
        start = self._start
        if unpack.is_zip(start) or unpack.is_tar(start) or start.startswith(workbooks.OLD_EXCEL):
            return "archive"
        if start.startswith(b"PAR1"):
            return "parquet"
        if self.head[:_SNIFFED_CHARACTERS].count("\0") > _MOST_NULS_IN_TEXT:
            return "binary"
        return "json" if json_records.is_json(self.head) else "delimited"

    @cached_property
    def head(self) -> str:
        """The start of its text."""
        with io.TextIOWrapper(io.BytesIO(self._start), self.context.encoding, "replace") as text, self._reading():
            return text.read().lstrip("\ufeff")

    @cached_property
    def sample(self) -> list[dict[str, Any]]:
        """Its first JSON objects; none if it is not JSON."""
        if self.kind != "json":
            return []
        records = islice(self.records(ignore), _SAMPLE_RECORDS)
        return [record for _, record in records if isinstance(record, dict)]

    @cached_property
    def columns(self) -> list[str]:
        """Its header, in lower case with underscores. Nested JSON keys are joined by dots."""
        match self.kind:
            case "delimited":
                return self.layout.columns
            case "json":
                return list(dict.fromkeys(name for row in self.sample for name in column_names(json_records.flat(row))))
            case "parquet" | "sheet":
                return [name for name in next(self._typed_tables()).column_names if name != LINE]
        return []

    @cached_property
    def layout(self) -> delimited.Layout:
        return delimited.find_layout(self.head, self.context.known_columns)

    @cached_property
    def is_json_lines(self) -> bool:
        with self.text() as text:
            return json_records.is_lines(text)

    def release(self) -> None:
        """Let go of its first bytes and records, which add up over a folder of many files."""
        for name in ("_start", "head", "sample"):
            vars(self).pop(name, None)

    # To read it.

    def open(self) -> IO[bytes]:
        """Its bytes, decompressed."""
        return unpack.decompressed(self.opener(), self._budget, self.depth, partial(setattr, self, "cut_off", True))

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Its text. Bytes that do not decode are escaped, so that only their own rows are lost."""
        with io.TextIOWrapper(self.open(), self.context.encoding, "surrogateescape") as text, self._reading():
            yield text

    def records(self, reject: Reject, shape: Any = Any) -> Iterator[tuple[int, Any]]:
        """Its JSON records, each with its line. See `RecordReader.shape`."""
        read = partial(json_records.read_lines, shape=shape) if self.is_json_lines else json_records.read_values
        with self.text() as text:
            yield from read(text, reject)

    def tables(self, reject: Reject, layout: delimited.Layout | None = None) -> Iterator[pa.Table]:
        """Its rows in batches, with the line column and without blank rows. Give a layout if it has no header."""
        self.headless = bool(layout)
        if layout or self.kind == "delimited":
            with self.text() as text:
                yield from map(without_blank_rows, delimited.read_tables(text, layout or self.layout, reject))
        elif self.kind == "json":
            yield from json_records.as_tables(self.records(reject), reject)
        else:
            yield from self._typed_tables()

    @cached_property
    def contents(self) -> Folder:
        """The members of an archive, or the sheets of a workbook."""
        budget, root = self._budget, Folder(self.label)
        member = replace(self, size=0, budget=budget, depth=unpack.deeper(self.depth, budget))
        stream = unpack.seekable(self.open(), self.context.keep)
        old_excel = self._start.startswith(workbooks.OLD_EXCEL)
        list_members = unpack.zip_members if unpack.is_zip(self._start) else unpack.tar_members
        members = {} if old_excel else list_members(stream, budget)
        if old_excel or workbooks.is_workbook(members):
            with self._reading():
                workbooks.check_size(members)
                for name, rows in workbooks.read_sheets(stream, self.context.known_columns):
                    root.children[name] = replace(member, label=f"{self.label}/{name}", sheet=rows)
            return root
        for path, opener in members.items():
            parts = [part for part in path.replace("\\", "/").split("/") if part.strip(".")]
            if parts and not any(map(is_clutter, parts)):
                root.add(parts, replace(member, opener=opener))
        return root

    @cached_property
    def _budget(self) -> Budget:
        return self.budget or Budget.of(self.label, self.size)

    @cached_property
    def _start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except UnreadableError as error:
            raise InputError(f"{self.label} {error}. Mend or split the file.") from error
        except UnicodeError as error:
            raise InputError(f"{self.label} is not {self.context.encoding} text. Name its own --encoding.") from error

    def _typed_tables(self) -> Iterator[pa.Table]:
        if self.sheet is not None:
            yield self.sheet
            return
        with ExitStack() as keep, self._reading():
            yield from parquet.read_tables(unpack.seekable(self.open(), keep))
