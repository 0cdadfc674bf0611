"""Scoring sources."""

from __future__ import annotations

from typing import TYPE_CHECKING

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class SourcesArea(Area):
    def sources(self, *, limit: int | None = None, device: str = "auto") -> pd.DataFrame:
        """The outlets, least factual first. Scores first what is missing or out of date."""
        from analytics.sources.listing import rank_sources

        return to_frame(rank_sources(self.store, limit=limit, device=device))
