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
    model = trial.task.default_model
    by_fold: dict[int, dict[str, np.ndarray]] = {}

    def predict(fold: Fold) -> np.ndarray:
        """The model's probabilities. Those of its parts come from the same pass, and are kept."""
        fitted, _ = fit(trial.lesson(fold), model, settings, seed=trial.protocol.seed + fold.repeat, device=device)
        detector = cast("SourceDetector", fitted)
        parts = {model: detector.model.combination} | _parts(detector)
        votes = detector.votes(trial.graph, trial.ids(fold.test), list(parts.values()))
        by_fold[id(fold)] = dict(zip(parts, votes.probabilities(), strict=True))
        return by_fold[id(fold)][model]

    def part(name: str) -> Scored:
        return trial.collect(name, lambda fold: by_fold[id(fold)][name])

    whole = trial.collect(model, predict)
    first, *others = by_fold.values()
    in_every_fold = [name for name in first if all(name in other for other in others)]
    return {name: whole if name == model else part(name) for name in in_every_fold}


def _parts(detector: SourceDetector) -> dict[str, Combination]:
    names, combine = tuple(detector.model.kernels), detector.workshop.combine
    parts: dict[str, Combination] = {}
    for title, some in _subsets(names).items():
        parts |= {f"{strategy}: {title}": combine(some, strategy) for strategy in STRATEGIES}
    return parts | {f"channel: {name}": combine((name,), "ensemble") for name in names}


def _subsets(names: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """By title. A subset that another row already shows is left out."""
    subsets = {"all channels": names}
    for group in sorted(set(map(group_of, names))):
        if 1 < len(some := tuple(name for name in names if group_of(name) == group)) < len(names):
            subsets[group] = some
    for left_out, word in (("Wikipedia", "wikipedia"), ("the graph", "graph.")):
        if 0 < len(rest := tuple(name for name in names if word not in name)) < len(names):
            subsets[f"without {left_out}"] = rest
    return subsets
