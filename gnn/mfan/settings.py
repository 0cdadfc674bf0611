"""What can be set about MFAN. The numbers were chosen on validation data."""

from dataclasses import dataclass

from gnn.settings import Settings, between
from graphdb.errors import InputError

KERNELS = (3, 4, 5)


@dataclass(frozen=True)
class LinkSettings(Settings):
    """All that decides the graph's nodes and its hidden links."""

    text_model: str = "auto"
    """A sentence-transformers name or folder; `auto` chooses by language."""
    max_engagements: int = between(16, 1, 1000)
    """How many of each story's posts and accounts are read: its author, then the first comments, then the rest."""
    link_threshold: float = between(0.5, 0.05, 1)
    link_cap: int = between(10, 1, 100)


@dataclass(frozen=True)
class MfanSettings(LinkSettings):
    # The paper's parts.
    text_cnn: bool = True
    image: bool = True
    graph: bool = True
    hidden_links: bool = True
    signed: bool = True
    co_attention: bool = True
    alignment: bool = True
    adversarial: bool = True

    # Additions to the paper.
    sentence: bool = True
    """The story's sentence vector and wording stand before its tokens."""
    shortcut: bool = True
    """A linear reading of the story and its hidden links is mixed with the network's."""

    image_model: str = "timm/resnet50.a1_in1k"

    width: int = between(48, 3, 1200)
    heads: int = between(2, 1, 64)
    max_tokens: int = between(40, 5, 512)
    fanouts: tuple[int, ...] = between((32, 4), 1, 1024)

    epochs: int = between(6, 1)
    patience: int = between(3, 1)
    batch_size: int = between(64, 2)
    learning_rate: float = between(0.005, 1e-6, 1)
    weight_decay: float = between(0.1, 0, 100)
    dropout: float = between(0.3, 0, 0.9)
    modality_dropout: float = between(0.2, 0, 0.9)
    """How often a story is shown without its text, its picture or its neighbours in training."""
    alignment_weight: float = between(0.05, 0)
    adversarial_steps: int = between(3, 1, 100)
    adversarial_radius: float = between(0.1, 0, 10)
    """How far each text embedding may be pushed, as a share of its length."""
    event_balance: float = between(0.5, 0, 1)
    """At 1 the classes weigh the same within each event, so that recognising the event earns nothing."""
    validation_share: float = between(0.1, 0, 0.5)

    network_share: float = between(0.6, 0, 1)
    """The network's part in the logits; the shortcut has the rest."""
    balance: float = between(0.3, 0, 1)
    """Assume the classes' shares among the labels (0), equal ones (1), or between."""
    # The same two for a story of an event without labels, where less of what the network learned holds.
    new_event_network_share: float = between(0.25, 0, 1)
    new_event_balance: float = between(0.7, 0, 1)

    def __post_init__(self) -> None:
        if not (self.text or self.image or self.graph):
            raise InputError("MFAN needs at least one of text_cnn, sentence, image and graph.")
        if self.width % len(KERNELS) or self.width % self.heads:
            raise InputError(f"The width must be a multiple of {len(KERNELS)} and of the {self.heads} heads.")

    @property
    def text(self) -> bool:
        return self.text_cnn or self.sentence
