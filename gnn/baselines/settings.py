"""The settings that the neural baselines share with FANG."""

from dataclasses import dataclass

from gnn.fang.settings import FangSettings
from gnn.settings import between, fixed


@dataclass(frozen=True)
class BaselineSettings(FangSettings):
    """They learn from labels alone, and on a schedule of their own."""

    epochs: int = between(24, 1)
    patience: int = between(5, 1)
    batch_size: int = between(32, 1)
    learning_rate: float = between(0.005, 1e-6, 1)
    content_decay: float = between(0.008, 0, 1)

    news_loss: bool = fixed(True)
    stance_loss: bool = fixed(False)
    proximity_loss: bool = fixed(False)
    stance_weight: float = fixed(0.0)
    proximity_weight: float = fixed(0.0)
    attention: bool = fixed(False)
    shortcuts: bool = fixed(False)
