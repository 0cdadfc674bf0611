"""Private temporary folders for users' data, which do not stay for good when a command is killed.

A command holds a lock in each of its folders. The system frees it however the command ends, so a folder whose lock
is free has been abandoned.
"""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

_PREFIX, _SUFFIX = "newsgraph-", ".scratch"
_LOCK = "lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder in `TMPDIR` that ends with the block."""
    remove_abandoned_scratch()
    folder = Path(mkdtemp(prefix=_PREFIX))
    with (folder / _LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Only now does it get the name that others look for.
            folder = folder.rename(folder.with_suffix(_SUFFIX))
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned_scratch() -> None:
    """Remove the folders that this user's killed commands have left."""
    for folder in Path(gettempdir()).glob(f"{_PREFIX}*{_SUFFIX}"):
        # The folder is in use, or has just been removed.
        with suppress(BlockingIOError, FileNotFoundError):
            if folder.lstat().st_uid == os.getuid():
                with (folder / _LOCK).open("a") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder, ignore_errors=True)


def remove_paths(paths: Iterable[Path]) -> None:
    """Remove files and whole folders alike."""
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
