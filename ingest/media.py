"""Pictures and audio that a table names, copied into the store."""

import io
import re
import warnings
from collections.abc import Callable
from functools import cache

import pyarrow as pa

from graphdb.errors import InputError
from graphdb.files import put_media
from ingest import limits
from ingest.files.tree import File, Folder
from ingest.report import Origin
from ingest.writer import Load

_COLUMNS = {"articles": "image", "source_items": "media"}
_PICTURE_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
_AUDIO_START = re.compile(rb"RIFF....WAVE|fLaC|OggS|ID3|\xff[\xe0-\xff]|....ftyp|FORM....AIF|\x1aE\xdf\xa3", re.DOTALL)
_ARCHIVE_NAME = re.compile(r"\.(zip|tar|tgz|tar\.\w+)$", re.IGNORECASE)
_WAITING_BYTES = 64 * limits.MEGABYTE
_SHOWN_FAULTS = 5


class _UnusableError(Exception):
    pass


class Media:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._members = cache(_members_of_archives)

    def stored(self, table: str, rows: pa.Table, origin: Callable[[int], Origin]) -> pa.Table:
        """The rows with content hashes in place of paths. One whose file is unusable is reported and loses it."""
        if (column := _COLUMNS.get(table, "")) not in rows.column_names:
            return rows
        store, paths = self._load.store, rows[column].to_pylist()
        known = set(store.read("files", ["owner"], {"owner": rows[column]})["owner"].to_pylist())
        hashes = [path if path in known else None for path in paths]
        waiting: dict[int, bytes] = {}
        faults, waiting_bytes = [], 0
        for place, path in enumerate(paths):
            if path and path not in known:
                file, line = origin(place)
                try:
                    waiting[place] = _content(self._find(file.folder, path), column)
                    waiting_bytes += len(waiting[place])
                except _UnusableError as fault:
                    faults.append(f"{file.label}, line {line}: the {column} '{path[:200]}' {fault}.")
            if waiting and (waiting_bytes > _WAITING_BYTES or place == len(paths) - 1):
                for done, content_hash in zip(waiting, put_media(store, list(waiting.values())), strict=True):
                    hashes[done] = content_hash
                waiting, waiting_bytes = {}, 0
        for message in faults[:_SHOWN_FAULTS]:
            self._load.report.warn(f"{message} The row is loaded without it.")
        if more := faults[_SHOWN_FAULTS:]:
            self._load.report.warn(f"{len(more):,} more rows of {file.label} are loaded without their {column}.")
        return rows.set_column(rows.column_names.index(column), column, pa.array(hashes, pa.string()))

    def _find(self, folder: Folder, path: str) -> File:
        """Only at or below the table's folder: a table from elsewhere must not pull in any file of the user's."""
        if "://" in path:
            raise _UnusableError("is a web address; download it and give its path")
        path = path.replace("\\", "/").removeprefix("./")
        if path.startswith("/") or ".." in path.split("/"):
            raise _UnusableError("is not a path below the table's folder")
        if not (file := folder.get(path) or self._members(folder).get(path)):
            raise _UnusableError("is missing")
        return file


def _members_of_archives(folder: Folder) -> dict[str, File | None]:
    """Each member by every ending of its path. An ending that several share gives None."""
    members: dict[str, File | None] = {}
    for archive in (file for file in folder.files() if _ARCHIVE_NAME.search(file.name) and file.kind == "archive"):
        for member in archive.contents.walk():
            parts = member.label.removeprefix(archive.label.removesuffix(archive.name)).split("/")
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                members[ending] = None if ending in members else member
    return members


def _content(file: File, column: str) -> bytes:
    limit = limits.PICTURE if column == "image" else limits.AUDIO
    try:
        with file.open() as stream:
            content = stream.read(limit + 1)
    except (OSError, InputError) as error:
        raise _UnusableError(f"cannot be read ({error})") from error
    if len(content) > limit:
        raise _UnusableError(f"is larger than {limit // limits.MEGABYTE} MB")
    if column == "image":
        _check_picture(content)
    elif not _AUDIO_START.match(content):
        raise _UnusableError("is not WAV, FLAC, Ogg, MP3, MP4, AIFF or WebM audio")
    return content


def _check_picture(content: bytes) -> None:
    from PIL import Image

    too_large = _UnusableError(f"has more than {limits.PICTURE_PIXELS:,} pixels")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(content), formats=_PICTURE_FORMATS) as image,
        ):
            if image.width * image.height > limits.PICTURE_PIXELS:
                raise too_large
            image.draft(None, (32, 32))
            image.load()
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise _UnusableError("is corrupt, or no picture") from error
