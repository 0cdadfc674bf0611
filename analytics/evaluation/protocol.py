"""The choices that define an evaluation."""

from dataclasses import dataclass
from datetime import datetime

from graphdb.errors import InputError

SPLITS = ("cv", "given", "source", "event", "time")

_LAST_SEED = 2**31
"""scikit-learn takes 32 bits, and each repeat adds 1."""


@dataclass(frozen=True)
class Protocol:
    """How the labelled items are divided, and how much of the data a model gets."""

    split: str = "cv"
    folds: int = 5
    """For `cv` and `source`; for `event`, where there are too many events to leave each out in turn."""
    repeats: int = 1
    """Each repeat has its own shuffle, draw of labels and model seed."""
    scheme: str | None = None
    """Which of the data's `given` splits."""
    cut: datetime | None = None
    """The end of training in a `time` split. By default the last fifth is tested."""
    group_similar: bool = False
    """Keep near-duplicate texts on one side of the split."""
    similarity: float = 0.8
    """The TF-IDF cosine from which two texts are near-duplicates."""
    label_share: float = 1.0
    """The share of each training part's labels that is used."""
    hours: float | None = None
    """Keep only each article's first hours of engagement."""
    seed: int = 0

    def __post_init__(self) -> None:
        rules = {
            f"There is no split '{self.split}'. Choose from {', '.join(SPLITS)}.": self.split in SPLITS,
            "An evaluation needs at least 2 folds and 1 repeat.": self.folds >= 2 and self.repeats >= 1,
            "The share of labels must be above 0 and at most 1.": 0 < self.label_share <= 1,
            "The similarity must be above 0 and at most 1.": 0 < self.similarity <= 1,
            "The hours cannot be negative.": self.hours is None or self.hours >= 0,
            f"The seed must be from 0 to {_LAST_SEED:,}.": 0 <= self.seed <= _LAST_SEED,
            "A scheme names a given split. Add --split given.": self.scheme is None or self.split == "given",
            "A cut belongs to a split in time. Add --split time.": self.cut is None or self.split == "time",
        }
        for message, holds in rules.items():
            if not holds:
                raise InputError(message)


def is_part(name: str) -> bool:
    """Whether a row of results is that of one part of a model, such as "channel: text"."""
    return ": " in name
