"""Keeps a catalog in step with its store."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from analytics.verdicts import apply_queued_verdicts
from analytics.views.catalog import Catalog
from graphdb.errors import NewsgraphError
from graphdb.store import Store

log = logging.getLogger("newsgraph")

POLL_SECONDS = 2.0


class LiveCatalog:
    """Safe to share between threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._catalog: Catalog | None = None
        self._following = False
        self._lock = Lock()

    def get(self) -> Catalog:
        """The present version; while `following`, the last one read, so that no request waits for a writer."""
        return self._catalog if self._following and self._catalog else self._refresh()

    @contextmanager
    def following(self) -> Iterator[None]:
        """Read each new version in the background."""
        self._refresh()
        stop = Event()
        Thread(target=self._follow, args=[stop], daemon=True).start()
        self._following = True
        try:
            yield
        finally:
            self._following = False
            stop.set()

    def _follow(self, stop: Event) -> None:
        fault = None
        while not stop.wait(POLL_SECONDS):
            try:
                self._refresh()
                fault = None
            except (NewsgraphError, OSError) as error:
                if str(error) != fault:
                    log.warning("Showing the last data that could be read. %s", error)
                fault = str(error)

    def _refresh(self) -> Catalog:
        with self._lock:
            apply_queued_verdicts(self._store)
            state, last = self._store.state(), self._catalog
            # A write that is under way would show half done.
            if last and (state.unfinished or (last.state.id, last.state.version) == (state.id, state.version)):
                return last
            self._catalog = Catalog(self._store)
            return self._catalog
