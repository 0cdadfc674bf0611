"""What can be set about FANG. Widths and fan-outs default to the authors'; the rest was chosen on validation data."""

from dataclasses import dataclass

from gnn.settings import Settings, between


@dataclass(frozen=True)
class FangSettings(Settings):
    # The paper's ablations.
    news_loss: bool = True
    stance_loss: bool = True
    proximity_loss: bool = True
    time: bool = True
    attention: bool = True

    shortcuts: bool = True
    """An addition to the paper: an article's content, its spread and what else its users read reach it directly."""
    text_model: str = "auto"
    """A sentence-transformers name or folder; `auto` chooses by language, and `none` leaves only TF-IDF."""

    width: int = between(16, 2, 1024)
    fanouts: tuple[int, ...] = between((16, 4), 1, 1024)
    max_engagements: int = between(100, 1, 10_000)

    epochs: int = between(10, 1)
    patience: int = between(4, 1)
    batch_size: int = between(256, 1)
    learning_rate: float = between(0.012, 1e-6, 1)
    weight_decay: float = between(5e-4, 0, 1)
    content_decay: float = between(0.006, 0, 1)
    """The weight decay of the layers that map text and precomputed vectors straight to an article's vector."""
    node_content_decay: float = between(0.03, 0, 1)
    """The same where they enter the graph layers."""
    dropout: float = between(0.2, 0, 0.9)
    stance_weight: float = between(0.2, 0)
    proximity_weight: float = between(0.02, 0)
    validation_share: float = between(0.15, 0, 0.5)
