"""The settings of the source model."""

from dataclasses import dataclass

from gnn.settings import Settings, between
from graphdb.errors import InputError

STRATEGIES = ("concatenation", "ensemble")
_CHOICES = {"combine": ("auto", *STRATEGIES), "loss": ("squared", "hinge")}


@dataclass(frozen=True)
class SourceSettings(Settings):
    seed: int = between(0, 0)
    channels: str = "all"
    """Names separated by commas. The start of a name, such as `youtube`, stands for all that begin so."""
    without: str = "none"
    """Likewise, the channels to leave out."""
    combine: str = "auto"
    """`auto` takes the strategy with the lower loss on the inner folds."""
    loss: str = "squared"
    """`squared` trains least-squares SVMs, and `hinge` the paper's."""
    balance: float = between(0.8, 0, 1)
    """At 1 the probabilities assume equally common classes, and at 0 the shares among the rated outlets."""
    text_model: str = "auto"
    fine_tune: bool = False
    fine_tune_model: str = "google-bert/bert-base-uncased"
    fine_tune_epochs: int = between(2, 1)
    items: int = between(25, 1)
    """How many articles, videos or other items of one kind are read for each outlet."""
    followers: int = between(200, 1)
    most_rated: int = between(2_000, 20, 10_000)
    """The SVMs learn from an even sample of this many outlets, since their cost grows with its cube."""

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"The setting {name} takes {' or '.join(choices)}, not {value!r}.")

    def uses(self, channel: str) -> bool:
        return (self.channels == "all" or _among(channel, self.channels)) and not _among(channel, self.without)


def _among(channel: str, names: str) -> bool:
    return any(f"{channel}.".startswith(f"{name.strip()}.") for name in names.split(","))
