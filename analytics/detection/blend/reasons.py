"""An article's score, split by kind of evidence and by labelled story."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from analytics.detection.blend.kernels import KIND_OF, KINDS

_STORIES = 8


class Reasons:
    """Effects are changes in the log-odds of the class `towards`, against the mean of the other classes."""

    def __init__(self, terms: dict[str, np.ndarray], logits: np.ndarray, classes: Sequence[str], towards: int) -> None:
        """`terms` is the article's likeness to each labelled story, `logits` what a unit of it adds to a class."""
        self._towards = classes[towards]
        pull = logits[:, towards] - np.delete(logits, towards, axis=1).mean(axis=1)
        self._usable = logits.any(axis=1)
        self._likeness = {kind: np.zeros(len(pull)) for kind in KINDS}
        for name, likeness in terms.items():
            views = name.split("*")
            for view in views:
                self._likeness[KIND_OF[view]] += likeness / len(views)
        self._pull = pull

    def shares(self) -> list[dict]:
        """Each kind of evidence that the article has, the weightiest first. The effects add up to its score."""
        effects = {kind: float(likeness @ self._pull) for kind, likeness in self._likeness.items() if likeness.any()}
        total = sum(map(abs, effects.values())) or 1
        return [
            {"evidence": kind, "share": abs(effect) / total, "effect": effect, "towards": self._towards}
            for kind, effect in sorted(effects.items(), key=lambda item: -abs(item[1]))
        ]

    def nearest(self, labelled: pa.Table) -> list[dict]:
        """The most alike of the labelled stories that the score drew on, and the kind of their greatest likeness."""
        kinds, by_kind = list(self._likeness), np.array(list(self._likeness.values()))
        likeness = by_kind.sum(axis=0) * self._usable
        rows = [row for row in np.argsort(-likeness, kind="stable")[:_STORIES] if likeness[row] > 0]
        return [
            story
            | {"likeness": likeness[row], "alike_in": kinds[by_kind[:, row].argmax()]}
            | {"effect": likeness[row] * self._pull[row]}
            for row, story in zip(rows, labelled.take(np.array(rows, int)).to_pylist(), strict=True)
        ]
