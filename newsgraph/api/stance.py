"""Reading stance from text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class StanceArea(Area):
    def stance(self, *, effort: str | None = None, redo: bool = False, device: str = "auto") -> pd.DataFrame:
        """Label the stance of new posts and their edges, and count the posts of each stance.

        Your own model is used once you have trained one for the task `stance`. `effort` (fast or standard)
        picks one of the shipped models instead. `redo` labels every post again.
        """
        from analytics.stance.labelling import label_stances

        return to_frame(label_stances(self.store, effort=effort, redo=redo, device=device))
