"""Progress bars and warnings on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from graphdb import progress
from newsgraph.cli.output import printable

if TYPE_CHECKING:
    from rich.progress import Progress


def show_status() -> None:
    """Send newsgraph's log to standard error, with progress bars when that is a terminal."""
    log = logging.getLogger("newsgraph")
    log.handlers, log.propagate = [_LineHandler()], False
    log.setLevel(logging.INFO)
    if sys.stderr.isatty():
        progress.listener.set(_bar)


class _LineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up for each line, because a live progress bar swaps the stream.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    return Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[progress.Advance]:
    bars = _bars()
    with nullcontext() if bars.tasks else bars:
        task = bars.add_task(printable(description), total=total)
        try:
            yield lambda units: bars.advance(task, units)
        finally:
            bars.remove_task(task)
