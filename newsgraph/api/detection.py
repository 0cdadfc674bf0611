"""Training, scoring and explaining."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from gnn.ranks.jobs import lead
from newsgraph.api.base import Area, to_frame
from newsgraph.api.views import View

if TYPE_CHECKING:
    import pandas as pd


class DetectionArea(Area):
    def train(
        self,
        model: str | None = None,
        task: str = "fake",
        *,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> pd.DataFrame:
        """Fit a model, by default the task's best, and keep it in the store. Returns one row about the run.

        Under `torchrun` every rank must call this, and all get the table.
        """
        from analytics.detection.training import describe_run, train

        fit = partial(train, self.store, task=task, model=model, settings=settings, seed=seed, device=device)
        return to_frame(lead(lambda: describe_run(fit()), lambda _: self.store))

    def score(
        self, ids: str | Sequence[str] | None = None, *, task: str = "fake", new: bool = False, device: str = "auto"
    ) -> pd.DataFrame:
        """Apply the task's model to every item, to those named or to the `new` ones, and write the results back.

        Under `torchrun` every rank must call this, and all get the table.
        """
        from analytics.detection.scoring import score

        named = [ids] if isinstance(ids, str) else ids
        work = partial(score, self.store, task=task, ids=named, new=new, device=device)
        return to_frame(lead(work, lambda _: self.store))

    def articles(self, *, limit: int | None = None, device: str = "auto") -> pd.DataFrame:
        """The stories, most likely fake first. Trains and scores first where that is missing or out of date."""
        from analytics.detection.listing import rank_articles

        return to_frame(rank_articles(self.store, limit=limit, device=device))

    def explain(self, id: str, *, kind: str | None = None, device: str = "auto") -> View:
        """The evidence about an article, source, user or cluster. `kind` settles an id that two of them share."""
        from analytics.detection.explanation import explain

        return View(explain(self.store, id, kind=kind, device=device))
