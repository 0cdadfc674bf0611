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
