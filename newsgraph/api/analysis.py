"""The whole job in one call."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import to_frame
from newsgraph.api.loading import LoadingArea, account_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Analysis:
    """What was `loaded`, as `ingest` reports it, and the ranked tables that the methods of the same names give."""

    loaded: pd.DataFrame
    articles: pd.DataFrame
    cascades: pd.DataFrame
    communities: pd.DataFrame
    pictures: pd.DataFrame
    sources: pd.DataFrame
    clusters: pd.DataFrame
    accounts: pd.DataFrame


class AnalysisArea(LoadingArea):
    def analyze(self, *paths: str | Path, device: str = "auto", **options: Any) -> Analysis:
        """Load any files with the `options` of `ingest`, then run every analysis that the data allows."""
        import pandas as pd

        return self._analyse(self.ingest(*paths, **options) if paths else pd.DataFrame(), device)

    def demo(self, *, stories: int = 150, seed: int = 0, device: str = "auto") -> Analysis:
        """Analyse a synthetic news week. The workspace must be empty, or hold an earlier demo."""
        from analytics.demo import load_sample

        return self._analyse(account_of(load_sample(self.store, stories=stories, seed=seed)), device)

    def _analyse(self, loaded: pd.DataFrame, device: str) -> Analysis:
        from analytics.pipeline import analyse

        tables = {name: to_frame(table) for name, table in analyse(self.store, device=device).items()}
        return Analysis(loaded, **tables)
