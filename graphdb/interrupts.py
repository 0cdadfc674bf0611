"""Ctrl-C in the middle of a DuckDB query.

DuckDB runs Python's signal handler, but then waits for its other threads, which it has not told to stop. Once they
have finished, it raises an error of its own in place of the handler's.
"""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread
from types import FrameType

from duckdb import DuckDBPyConnection


@contextmanager
def interruptible(connection: DuckDBPyConnection) -> Iterator[None]:
    """Have Ctrl-C stop this connection's query at once, and raise `KeyboardInterrupt` as it does anywhere else."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or current_thread() is not main_thread():
        yield
        return
    interrupts: list[BaseException] = []

    def stop(number: int, frame: FrameType | None) -> None:
        try:
            usual(number, frame)
        except BaseException as interrupt:
            interrupts.append(interrupt)
            connection.interrupt()
            raise

    try:
        signal.signal(signal.SIGINT, stop)
        yield
    except Exception:
        if interrupts:
            raise interrupts[0] from None
        raise
    finally:
        signal.signal(signal.SIGINT, usual)
