"""Reused pictures and hidden links."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class LikenessArea(Area):
    def pictures(self, *, limit: int | None = None) -> pd.DataFrame:
        """The pictures that several stories show, the same or nearly so, those that span most events first."""
        from analytics.likeness.pictures import rank_pictures

        return to_frame(rank_pictures(self.store, limit=limit))

    def links(self, *, settings: Mapping[str, Any] | None = None, device: str = "auto") -> pd.DataFrame:
        """Write `RESEMBLES` edges between stories, posts and accounts whose texts are alike, and count them.

        `settings` are MFAN's `link_threshold`, `link_cap`, `max_engagements` and `text_model`.
        """
        from analytics.likeness.links import write_links

        return to_frame(write_links(self.store, settings, device=device))
