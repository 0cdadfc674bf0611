"""Which reader gets which of the given files and folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from graphdb.errors import InputError
from ingest.files.tree import File, Folder
from ingest.formats.plain import PlainTable
from ingest.headings import why_not_plain
from ingest.options import Options
from ingest.plain import PLAIN
from ingest.reader import FileReader, FolderReader, Reader, readers
from ingest.report import Report

# Passed over inside a folder without a word, and without being opened.
_NOT_DATA = re.compile(
    r"^(readme|licen[cs]e|rejected-lines)|\.(md|pdf|docx?|html?|css|py|r|ipynb|lock|duckdb|jpe?g|png|gif|webp|mp[34]|wav|flac|ogg)$",
    re.IGNORECASE,
)
_LIKE_JSON = re.compile(r"\s*(?:[\w. ]+=\s*)?[\[\s]*\{")
_SHOWN_FILES = 5


@dataclass
class Job:
    input: File | Folder
    reader: Reader
    named: bool
    """Whether the user named this very file, rather than a folder around it."""


class Discovery:
    def __init__(self, options: Options, report: Report) -> None:
        self._options, self._report = options, report
        self._readers = _allowed_readers(options)
        self._strangers: list[File] = []

    def jobs(self, path: File | Folder) -> list[Job]:
        self._strangers = []
        jobs = list(self._visit(path, named=True))
        reasons = [f"{file.label} {self._why_not(file)}" for file in self._strangers[:_SHOWN_FILES]]
        if not jobs:
            raise InputError(reasons[0] if reasons else f"{path.label} holds no file to load.")
        for reason in reasons:
            self._report.warn(f"Not loaded: {reason}")
        if more := self._strangers[_SHOWN_FILES:]:
            self._report.warn(f"Not loaded: {len(more):,} more files in {path.label}, in no known format.")
        return jobs

    def _visit(self, path: File | Folder, *, named: bool) -> Iterator[Job]:
        if isinstance(path, File) and path.kind == "archive":
            path = path.contents
        reader = self._reader_of(path)
        if isinstance(path, File):
            path.release()
        if reader:
            yield Job(path, reader, named)
        elif isinstance(path, Folder):
            children: list[File | Folder] = [*path.files(), *path.folders()]
            for child in children:
                if isinstance(child, Folder) or not _NOT_DATA.search(child.name):
                    yield from self._visit(child, named=False)
        elif named or path.kind != "binary" or path.name.lower().endswith((".csv", ".tsv", ".json", ".jsonl")):
            self._strangers.append(path)

    def _reader_of(self, path: File | Folder) -> Reader | None:
        for kind in self._readers:
            if issubclass(kind, FolderReader if isinstance(path, Folder) else FileReader):
                reader = kind(self._options)
                if reader.recognises(path):  # type: ignore[arg-type]
                    return reader
        return None

    def _why_not(self, file: File) -> str:
        if file.kind == "binary":
            return "is in no known format. If it is text, name its --encoding, such as utf-16."
        if file.kind in ("delimited", "json") and not file.head.strip():
            return "is empty."
        if file.kind == "json" and not file.sample and (fault := _first_fault(file)):
            return f"has no readable record: {fault}. Mend the file, or export it again."
        if file.kind == "delimited" and _LIKE_JSON.match(file.head):
            return "looks like JSON, and is not. Its names need double quotes, and nothing may stand before it."
        if PlainTable not in self._readers:
            return f"is not in the format '{self._options.format}'. Leave --format out to have it recognised."
        return why_not_plain(file, self._options)


def _first_fault(file: File) -> str | None:
    faults: list[str] = []
    next(file.records(lambda line, reason: faults.append(f"line {line} {reason}")), None)
    return faults[0] if faults else None


def _allowed_readers(options: Options) -> list[type[Reader]]:
    every = readers()
    settings = {name for reader in every for name in reader.settings}
    if unknown := set(options.settings) - settings:
        raise InputError(f"No format has the setting '{min(unknown)}'. There are: {', '.join(sorted(settings))}.")
    if options.format in PLAIN or (options.map and not options.format):
        return [PlainTable]
    chosen = [reader for reader in every if options.format in (None, reader.name)]
    if not chosen:
        names = ", ".join([*PLAIN, *sorted(reader.name for reader in every)])
        raise InputError(
            f"There is no format '{options.format}'. CSV, Excel, JSON and the like need no --format, "
            f"which says what the rows are: {names}."
        )
    if options.map and chosen != [PlainTable]:
        raise InputError(f"--map is for plain tables, and cannot be used with --format {options.format}.")
    return chosen
