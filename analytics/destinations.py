"""The files that commands write: checked before the work, and never left half written."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphdb.errors import InputError


def check_file(path: Path, suffixes: Collection[str]) -> None:
    """Refuse a file that cannot be written, before the work that would fill it."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {path} in that format. End its name with one of {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or write somewhere else.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes the file's place only once it is whole."""
    draft = path.with_name(f".draft-{path.name}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
