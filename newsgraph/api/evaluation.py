"""Measuring models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newsgraph.api.base import Area, to_frame

if TYPE_CHECKING:
    import pandas as pd


class EvaluationArea(Area):
    def evaluate(
        self,
        model: str | Sequence[str] | None = None,
        task: str = "fake",
        split: str = "cv",
        *,
        settings: Mapping[str, Any] | None = None,
        device: str = "auto",
        plot: str | Path | None = None,
        predictions: str | Path | None = None,
        drift: bool = False,
        **protocol: Any,
    ) -> pd.DataFrame:
        """Measure one or more models on held-out labels: a row of figures for each, then for each baseline.

        `protocol` takes `folds`, `repeats`, `scheme`, `cut`, `group_similar`, `similarity`, `label_share`, `hours`
        and `seed`. `plot` and `predictions` name files to write. The graph and its models stay as they are.
        `drift` instead measures `wefend`'s content model and report model, on the training period and on a later one.
        """
        from analytics.evaluation.harness import evaluate
        from analytics.evaluation.protocol import Protocol
        from newsgraph.table_files import check_destination, write_table

        if plot:
            from analytics.evaluation.plots import check_plot_destination, plot_evaluation

            check_plot_destination(Path(plot))
        if predictions:
            check_destination(Path(predictions))
        models = [model] if isinstance(model, str) else model or []
        if drift:
            from analytics.weak.drift import check_request, drift_study

            check_request(models, split, predictions)
            picture = Path(plot) if plot else None
            return to_frame(
                drift_study(self.store, task, Protocol("time", **protocol), settings or {}, device, picture)
            )
        evaluation = evaluate(
            self.store, task=task, models=models, protocol=Protocol(split, **protocol), settings=settings, device=device
        )
        table = evaluation.table()
        if plot:
            plot_evaluation(evaluation, table, Path(plot))
        if predictions:
            write_table(to_frame(evaluation.predictions()), Path(predictions))
        return to_frame(table)
