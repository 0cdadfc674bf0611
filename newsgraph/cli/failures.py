"""What the command line says when the machine, or the user, stops a command."""

import errno
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, current_thread, main_thread

from graphdb.errors import NewsgraphError, NoWorkspaceError
from newsgraph.cli.output import printable

DEMO_FOLDER = "newsgraph-demo"

_INTERRUPTED_STATUS = 130
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS)


@contextmanager
def one_line_failures() -> Iterator[None]:
    """End with one line instead of a traceback, unless the fault is newsgraph's own."""
    with _noting_interrupts() as interrupted:
        try:
            try:
                yield
            finally:
                _flush_output()
        except BaseException as error:
            if isinstance(error, SystemExit) and not error.code:
                raise
            if interrupted.is_set():
                print("Interrupted. Run the same command to finish its work.", file=sys.stderr)
                sys.exit(_INTERRUPTED_STATUS)
            if not (message := _explain(error)):
                raise
            print(f"Error: {printable(message)}", file=sys.stderr)
            sys.exit(1)


@contextmanager
def _noting_interrupts() -> Iterator[Event]:
    """DuckDB turns Ctrl-C into an error of its own, which keeps no trace of its cause."""
    interrupted = Event()

    def note(*_signal: object) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    with ExitStack() as stack:
        if current_thread() is main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, note))
        yield interrupted


def _flush_output() -> None:
    """Left to the end of the process, a failure here would be printed raw."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno != errno.EPIPE:
            raise


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _explain(error: BaseException) -> str | None:
    if isinstance(error, NoWorkspaceError) and Path(DEMO_FOLDER).is_dir():
        return f"{error} For the demo's, give --db {DEMO_FOLDER}."
    if isinstance(error, NewsgraphError):
        return str(error)
    # Libraries wrap the system's errors in classes of their own.
    for cause in _causes(error):
        if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
            file = cause.filename or "the output"
            return f"Cannot write {file}: {os.strerror(cause.errno)}. Free some disk space, and run it again."
        # By name, so that a command that has not imported DuckDB need not.
        if isinstance(cause, MemoryError) or type(cause).__name__ in ("OutOfMemoryException", "OutOfMemoryError"):
            return "The memory ran out. Close other programs or use a larger machine, and run it again."
    if isinstance(error, OSError) and error.filename:
        remedy = "Check its permissions, or name" if error.errno in _NOT_ALLOWED else "Name"
        return f"Cannot use {error.filename}: {error.strerror}. {remedy} another place."
    return str(error) if isinstance(error, OSError) else None
