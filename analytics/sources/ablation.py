"""The paper's ablation: each channel alone, each group, and all of them, by both strategies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from analytics.detection.fitting import fit
from analytics.sources.channels.channel import group_of
from analytics.sources.settings import STRATEGIES

if TYPE_CHECKING:
    from analytics.evaluation.harness import Trial
    from analytics.evaluation.metrics import Scored
    from analytics.evaluation.splits import Fold
    from analytics.sources.combination import Combination
    from analytics.sources.detector import SourceDetector


def ablate(trial: Trial, settings: Mapping[str, Any] | None, device: str) -> dict[str, Scored]:
    """The model's row, then its parts. Each part is judged on every tested outlet, also those that lack it."""
    model, by_fold = trial.task.default_model, {}

    def predict(fold: Fold) -> np.ndarray:
        fitted, _ = fit(trial.lesson(fold), model, settings, seed=trial.protocol.seed + fold.repeat, device=device)
        detector = cast("SourceDetector", fitted)
        parts = {model: detector.combination} | _parts(detector)
        probabilities, _evidence = detector.apply(trial.graph, trial.ids(fold.test), list(parts.values()))
        by_fold[id(fold)] = dict(zip(parts, probabilities, strict=True))
        return probabilities[0]

    def part(name: str) -> Scored:
        return trial.collect(name, lambda fold: by_fold[id(fold)][name])

    whole, (first, *others) = trial.collect(model, predict), by_fold.values()
    return {name: part(name) for name in first if all(name in other for other in others)} | {model: whole}


def _parts(detector: SourceDetector) -> dict[str, Combination]:
    names, combine = tuple(detector.combination.weights), detector.workshop.combine
    groups = {group: tuple(name for name in names if group_of(name) == group) for group in map(group_of, names)}
    subsets = {"all channels": names} | {
        group: some for group, some in sorted(groups.items()) if 1 < len(some) < len(names)
    }
    for left_out, word in (("Wikipedia", "wikipedia"), ("the graph", "graph.")):
        if 0 < len(rest := tuple(name for name in names if word not in name)) < len(names):
            subsets[f"without {left_out}"] = rest
    parts = {
        f"{strategy}: {title}": combine(some, strategy) for title, some in subsets.items() for strategy in STRATEGIES
    }
    return parts | {f"channel: {name}": combine((name,), "ensemble") for name in names}
