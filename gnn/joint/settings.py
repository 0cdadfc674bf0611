"""The joint model's settings, and the paper's as a preset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from gnn.settings import Settings, between
from graphdb.errors import InputError

VARIANTS = ("single", "uniform", "enhanced")

PRESETS: dict[str, dict[str, Any]] = {
    "best": {},
    "paper": {
        "inputs": "words",
        "claim_term": False,
        "optimizer": "adagrad",
        "learning_rate": 0.05,
        "weight_decay": 1e-4,
        "batch_size": 16,
        "dropout": 0.0,
        "balance": 0.0,
        "sum_losses": True,
        "even_tasks": True,
    },
}

_CHOICES = {"preset": PRESETS, "variant": VARIANTS, "inputs": ("sentences", "words"), "optimizer": ("adam", "adagrad")}


@dataclass(frozen=True)
class JointSettings(Settings):
    preset: str = "best"
    variant: str = "enhanced"
    inputs: str = "sentences"
    """`sentences` is a sentence vector with cue words; `words` is TF-IDF over `vocabulary` words."""
    encoder: str = "auto"
    vocabulary: int = between(5_000, 1)
    width: int = between(100, 1, 4_096)
    max_steps: int = between(16, 2, 1_000)
    """The claim and the posts or sentences after it. For stance, a longer thread is read in several parts."""
    claim_term: bool = True
    """Whether the rumour head reads the claim's state beside the last one, as the stance heads always do."""
    optimizer: str = "adam"
    learning_rate: float = between(3e-3, 0, 1)
    weight_decay: float = between(1e-5, 0, 1)
    batch_size: int = between(32, 1)
    dropout: float = between(0.3, 0, 0.9)
    balance: float = between(0.7, 0, 1)
    sum_losses: bool = False
    """Sum a thread's losses, so that it outweighs a sequence with one label."""
    even_tasks: bool = False
    """Draw the tasks equally often, even if that repeats a small corpus within an epoch."""
    epochs: int = between(20, 1)
    patience: int = between(4, 1)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """A preset supplies the settings that are not given."""
        return super().of(PRESETS.get(str(values.get("preset")), {}) | dict(values))

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"There is no {name} '{getattr(self, name)}'. Choose from {', '.join(choices)}.")
