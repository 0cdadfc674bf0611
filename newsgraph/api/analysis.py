"""The whole job in one call."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd

    from ingest.report import Report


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


class AnalysisArea(Area):
    def analyze(self, *paths: str | Path, device: str = "auto", **options: Any) -> Analysis:
        """Load any files with the `options` of `ingest`, then run every analysis that the data allows."""
        from ingest.load import load_files
        from ingest.options import Options

        return self._analyse(load_files(self.store, paths, Options(**options)) if paths else None, device)

    def demo(self, *, stories: int = 150, seed: int = 0, device: str = "auto") -> Analysis:
        """Analyse a synthetic news week. The workspace must be empty, or hold an earlier demo."""
        from analytics.pipeline import load_sample

        return self._analyse(load_sample(self.store, stories=stories, seed=seed), device)

    def _analyse(self, loaded: Report | None, device: str) -> Analysis:
        import pandas as pd

        from analytics.pipeline import analyse

        tables = {name: to_frame(table) for name, table in analyse(self.store, device=device).items()}
        return Analysis(pd.DataFrame(loaded.rows() if loaded else []), **tables)
