"""Progress of long steps. Any layer reports here; only the command line listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


@contextmanager
def step(description: str, total: int | None = None) -> Iterator[Advance]:
    """Announce a step, and yield the function that counts its finished units."""
    listen = listener.get()
    if listen is None:
        yield lambda _units: None
    else:
        with listen(description, total) as advance:
            yield advance
