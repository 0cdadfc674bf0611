"""Finding accounts to review."""

from __future__ import annotations

from typing import TYPE_CHECKING

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class AccountsArea(Area):
    def accounts(self, *, limit: int | None = None, device: str = "auto") -> pd.DataFrame:
        """The accounts that most deserve a review, with reasons. They are leads, not findings."""
        from analytics.accounts.listing import rank_accounts

        return to_frame(rank_accounts(self.store, limit=limit, device=device))

    def clusters(self, *, limit: int | None = None, window: int | None = None) -> pd.DataFrame:
        """Groups of accounts that share the same things at the same moments more often than chance allows.

        `window` is the most seconds between two shares that count as together. By default several are searched.
        """
        from analytics.coordination.listing import rank_clusters

        return to_frame(rank_clusters(self.store, limit=limit, window=window))

    def coshares(self, *, kind: str | None = None, window: int = 60, min_weight: int = 2) -> pd.DataFrame:
        """How many of each account's posts another matched within the window, with no allowance for chance."""
        from analytics.coordination.coshares import count_coshares

        return to_frame(count_coshares(self.store, kind=kind, window=window, min_weight=min_weight))

    def forget(self, *ids: str) -> pd.DataFrame:
        """Erase accounts, their posts and all that was derived from them, trained models included, for good."""
        from analytics.forget import forget

        return to_frame(forget(self.store, ids))
