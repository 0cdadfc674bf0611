"""Scoring sources."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from graphdb.errors import InputError
from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class SourcesArea(Area):
    def sources(
        self, file: str | Path | Iterable[str] | None = None, *, limit: int | None = None, device: str = "auto"
    ) -> pd.DataFrame:
        """A scorecard for every outlet, least factual first. Scores first what is missing or out of date.

        `file` lists domains or links, or is such a list itself; each then gets a row, in that order.
        """
        from analytics.sources.entries import read_entries
        from analytics.sources.listing import look_up_sources, rank_sources

        if file is None:
            return to_frame(rank_sources(self.store, limit=limit, device=device))
        if getattr(file, "ndim", 1) != 1:
            raise InputError("Pass the column that holds the domains, such as frame['domain'], not the whole table.")
        entries = read_entries(Path(file)) if isinstance(file, str | Path) else [str(entry) for entry in file]
        return to_frame(look_up_sources(self.store, entries, limit=limit, device=device))
