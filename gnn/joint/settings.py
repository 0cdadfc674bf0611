"""The joint model's settings, and the paper's as a preset."""

from dataclasses import dataclass
from typing import Any

from gnn.settings import Settings, between, one_of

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


@dataclass(frozen=True)
class JointSettings(Settings):
    presets = PRESETS

    preset: str = one_of("best", PRESETS)
    variant: str = one_of("enhanced", VARIANTS)
    inputs: str = one_of("sentences", ("sentences", "words"))
    """`sentences` is a sentence vector with cue words; `words` is TF-IDF over `vocabulary` words."""
    encoder: str = "auto"
    vocabulary: int = between(5_000, 1)
    width: int = between(100, 1, 4_096)
    max_steps: int = between(16, 2, 1_000)
    """The claim and the posts or sentences after it. For stance, a longer thread is read in several parts."""
    claim_term: bool = True
    """Whether the rumour head reads the claim's state beside the last one, as the stance heads always do."""
    optimizer: str = one_of("adam", ("adam", "adagrad"))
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
