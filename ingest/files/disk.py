"""The files and folders that lie on disk."""

import io
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from graphdb.errors import InputError
from ingest.files.tree import Context, File, Folder, is_clutter


class _Directory(Folder):
    """Listed on first use."""

    def __init__(self, path: Path, context: Context) -> None:
        self.label, self.name, self._path, self._context = str(path), path.resolve().name, path, context

    @cached_property
    def children(self) -> dict[str, File | Folder]:  # type: ignore[override]
        paths = (path for path in self._path.iterdir() if not is_clutter(path.name))
        return {path.name: self._child(path) for path in paths if path.is_file() or self._descends(path)}

    def _descends(self, path: Path) -> bool:
        """A link to a folder is followed, unless it leads back up."""
        above = (self._path, *self._path.parents)
        return path.is_dir() and not (
            path.is_symlink() and any(folder.resolve().is_relative_to(path.resolve()) for folder in above)
        )

    def _child(self, path: Path) -> File | Folder:
        if path.is_dir():
            return _Directory(path, self._context)
        size = path.stat().st_size
        return File(str(path), partial(_open_counted, path, self._context), self, self._context, size=size)


def locate(path: Path, context: Context) -> File | Folder:
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"There is no file or folder {path}.")
    return _Directory(path.parent, context)._child(path)


class _CountedFile(io.FileIO):
    on_read: Callable[[int], None]

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.on_read(count)
        return count


def _open_counted(path: Path, context: Context) -> IO[bytes]:
    raw = _CountedFile(path)
    raw.on_read = context.on_read
    return io.BufferedReader(raw, 1 << 16)
