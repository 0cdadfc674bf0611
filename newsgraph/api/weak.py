"""Weak labels from readers' reports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class WeakArea(Area):
    def annotate(
        self,
        *,
        limit: int | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int | None = None,
        device: str = "auto",
    ) -> pd.DataFrame:
        """The reported stories without a label, most likely fake first by what their reports say.

        Their weak labels are made and written back first, if they are missing or older than the data, or if
        `settings` (those of `wefend`) or a `seed` are given. No label and no trained model changes.
        """
        from analytics.weak.listing import rank_weak_labels

        return to_frame(rank_weak_labels(self.store, limit=limit, settings=settings, seed=seed, device=device))
