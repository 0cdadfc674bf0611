"""The settings of `blend`."""

from dataclasses import dataclass
from typing import Any

from gnn.settings import Settings, between

# Rumours and their outcomes differ so much between events that less carries over to a new one.
TASK_DEFAULTS: dict[str, dict[str, Any]] = {
    "rumour": {"content_only": True, "balance": 0.5},
    "veracity": {"content_only": True, "balance": 1.0, "caution": 25.0},
    "rumour_class": {"content_only": True, "balance": 1.0, "caution": 3.0},
}


@dataclass(frozen=True)
class BlendSettings(Settings):
    text_model: str = "auto"
    """A sentence-transformers name or folder; `auto` chooses by language, and `none` leaves only TF-IDF."""
    fang_epochs: int = between(10, 0)
    """0 leaves FANG out, and with it the embeddings and the attention."""
    weak_labels: bool = False
    """Also learn from what readers' reports say about the articles that have no label."""

    # For a story of an event that has no labels.
    content_only: bool = False
    """Leave out source, timing and shared audience, which may tell events apart rather than classes."""
    caution: float = between(0.5, 0.01, 1000)
    """The noise assumed in the labels. The higher, the less any one labelled story counts."""
    balance: float = between(0.0, 0, 1)
    """Assume the classes' shares among the labels (0), equal ones (1), or between."""
