"""The FANG paper's studies."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class StudiesArea(Area):
    def study(
        self,
        name: str,
        split: str = "cv",
        *,
        settings: Mapping[str, Any] | None = None,
        device: str = "auto",
        plot: str | Path | None = None,
        **protocol: Any,
    ) -> pd.DataFrame:
        """Repeat one of the FANG paper's analyses: baselines, ablations, labels, attention, embeddings or sources.

        `split` and `protocol` are as in `evaluate`, `settings` are FANG's, and `plot` names a picture to write.
        The graph and its models stay as they are.
        """
        from analytics.evaluation.protocol import Protocol
        from analytics.studies.setup import Setup, run_study

        setup = Setup(self.store, Protocol(split, **protocol), settings or {}, device)
        return to_frame(run_study(name, setup, Path(plot) if plot else None))
