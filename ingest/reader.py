"""How to write a reader.

A format is one module under `ingest/formats/`, found without being listed anywhere. It holds a subclass of one of:

    RecordReader   JSON: lines, an array or a document        recognises_record(record), read_record(record, out)
    TableReader    CSV, TSV, Excel, Parquet, flat JSON        columns = (...), read(file, out)
    FileReader     any other single file                      recognises(file), read(file, out)
    FolderReader   a whole folder or archive                  recognises(folder), read(folder, out)

A reader only translates into the plain tables of `ingest.plain` and hands them to `out`, an `ingest.sink.Sink`:

    class Chirper(RecordReader):
        name = "chirper"

        def recognises_record(self, record):
            return "chirp_id" in record

        def read_record(self, record, out):
            if record["type"] == "like":
                return out.skip("likes")
            out.row("posts", id=f"chirper:{record['chirp_id']}", text=record["body"], created_at=record["time"])

The core does the rest. It unpacks, holds the limits, parses ids, times (most spellings, Unix time, `datetime`),
numbers and lists, rejects by line, and counts. It sets each post's `kind`, makes stubs of missing nodes, turns `urls`
into articles and sources, and derives the stance edges. A post that is given an `article` is about that alone: its
`urls` are kept but make no articles. `ingest.derive.claims.claim_id` names the article that a post itself is.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from ingest import formats
from ingest.files.tree import File, Folder
from ingest.options import Options

if TYPE_CHECKING:
    from ingest.sink import Sink

_READERS: dict[str, type[Reader]] = {}


class Reader:
    """One instance reads one file or folder, so it can keep what it has seen there."""

    name: ClassVar[str]
    """What `--format` calls it."""
    table: str = "posts"
    """The table under which lines that yield no row are counted."""
    columns: ClassVar[tuple[str, ...]] = ()
    """Column names that its files have, as `File.columns` spells them. They tell a header from a title."""
    settings: ClassVar[Mapping[str, str]] = {}
    """`{name: meaning}` of what it takes through `--set name=value`, and finds in `out.options.settings`."""
    rank: ClassVar[int] = 0
    """Of the readers that recognise something, the lowest rank gets it."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            _READERS[cls.name] = cls


class FileReader(Reader):
    def recognises(self, file: File) -> bool:
        """Judge by `file.columns`, `file.sample` or `file.head`."""
        raise NotImplementedError

    def read(self, file: File, out: Sink) -> None:
        raise NotImplementedError


class FolderReader(Reader):
    def recognises(self, folder: Folder) -> bool:
        """Asked of each folder from the top down. The first to be recognised is the reader's, with all below it."""
        raise NotImplementedError

    def read(self, folder: Folder, out: Sink) -> None:
        raise NotImplementedError


class RecordReader(FileReader):
    shape: ClassVar[Any] = Any
    """A `TypedDict` of all the keys that `read_record` uses, so that the parser can skip the rest."""

    def recognises_record(self, record: dict[str, Any]) -> bool:
        """Asked of the file's first records; one yes is enough."""
        raise NotImplementedError

    def read_record(self, record: dict[str, Any], out: Sink) -> None:
        """A missing key or a value of the wrong type may simply raise: that rejects the record's line."""
        raise NotImplementedError

    def recognises(self, file: File) -> bool:
        return any(map(self.recognises_record, file.sample))

    def read(self, file: File, out: Sink) -> None:
        for record in out.records(file, self.shape):
            with out.guard:
                self.read_record(record, out)


class TableReader(FileReader):
    """Recognises a table that has all of its `columns`."""

    def recognises(self, file: File) -> bool:
        return set(self.columns) <= set(file.columns)


@cache
def readers() -> tuple[type[Reader], ...]:
    """Every reader under `ingest/formats/`, in the order in which they are asked."""
    for module in pkgutil.walk_packages(formats.__path__, f"{formats.__name__}."):
        import_module(module.name)
    return tuple(sorted(_READERS.values(), key=lambda reader: (reader.rank, reader.name)))
