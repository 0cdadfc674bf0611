"""WeFEND's settings, and the paper's as a preset."""

from dataclasses import dataclass
from typing import Any

from gnn.settings import Settings, between, one_of
from graphdb.errors import InputError

NETWORKS = ("cnn", "lstm")
COUNTERS = ("logistic", "svm", "forest")
CLASSIFIERS = ("sentences", "terms", *NETWORKS, *COUNTERS)

PRESETS: dict[str, dict[str, Any]] = {
    "best": {},
    "paper": {
        "annotator": "cnn",
        "detector": "cnn",
        "max_reports": 20,
        "soft": False,
        "even_losses": True,
        "reward": "accuracy",
        "rounds": 3,
        "plays": 1,
        "prior": 0.0,
        "restraint": 0.0,
        "tau": 0.001,
    },
}


@dataclass(frozen=True)
class WefendSettings(Settings):
    presets = PRESETS

    preset: str = one_of("best", PRESETS)

    reports: str = one_of("auto", ("auto", "given", "replies"))
    """`given` are posts of the kind `report`; `auto` takes `replies` where there is none."""
    reply_hours: float = between(0.0, 0)
    """Above 0, only replies known to have come this soon after the article count."""
    max_reports: int = between(100, 1)

    annotator: str = one_of("terms", CLASSIFIERS)
    detector: str = one_of("sentences", CLASSIFIERS)
    text_model: str = "auto"
    supervision: str = one_of("both", ("both", "labelled", "semi", "weak"))
    soft: bool = True
    """Learn from the annotator's probability, the more the surer it is. Otherwise from the class that it favours."""
    weak_weight: float = between(1.0, 0.001, 1_000)
    even_losses: bool = False
    """Let the weak labels together weigh `weak_weight` times the given ones together, instead of one by one."""

    selection: str = one_of("selector", ("all", "selector", "confidence", "random"))
    share: float = between(0.0, 0, 1)
    """What the confidence and random filters keep. At 0, as much as the selector does."""
    reward: str = one_of("auc", ("auc", "accuracy"))
    rounds: int = between(1, 1, 1_000)
    bags: int = between(200, 1)
    bag_size: int = between(100, 2, 1_000)
    plays: int = between(16, 1, 1_000)
    """How often each bag is played. The plays are each other's baseline."""
    prior: float = between(6.0, 0, 100)
    """How firmly the selector starts from keeping labels that are confident and that the detector does not dispute."""
    restraint: float = between(1e-4, 0)
    """The penalty on straying from that start. Without it, a few hundred labels' noise makes it keep all or nothing."""
    tau: float = between(0.05, 0, 1)
    selector_rate: float = between(0.02, 0, 1)

    # The CNN and the LSTM.
    word_vectors: str = ""
    """A word2vec text file to start from."""
    learning_rate: float = between(2e-3, 0, 1)
    batch_size: int = between(50, 1)
    epochs: int = between(12, 1)
    patience: int = between(3, 1)

    def __post_init__(self) -> None:
        if self.supervision == "semi" and self.detector not in NETWORKS:
            raise InputError("The entropy penalty of supervision=semi needs a network. Set detector to cnn or lstm.")
