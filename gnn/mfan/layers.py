"""MFAN's building blocks. Each ignores padding, so a story's result does not depend on its batch."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gnn.mfan.settings import KERNELS
from gnn.mfan.surroundings import EDGE_NUMBERS, Layer
from gnn.ranks.rows import by_rows

_SLOPE = 0.3
_HEAD_WIDTH = 16
_NEVER = -1e9


class Rows(NamedTuple):
    """One modality of some stories. The first row sums it up; tokens, regions or neighbours follow."""

    values: Tensor
    """[stories, rows, width]"""
    present: Tensor
    """[stories, rows]. The first row always is."""

    @classmethod
    def of(cls, summary: Tensor, details: Tensor, present: Tensor) -> "Rows":
        return cls(torch.cat([summary[:, None], details], dim=1), functional.pad(present, (1, 0), value=True))

    def only_for(self, stories: Tensor) -> "Rows":
        """The same, but a single row of zeros for each story that is not marked."""
        present = self.present & stories[:, None]
        present[:, 0] = True
        return Rows(self.values * stories[:, None, None], present)


class TextCnn(nn.Module):
    """Convolutions over 3, 4 and 5 tokens: [stories, tokens, width] to the same, with zeros past a text's end."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Linear(size * width, width // len(KERNELS)) for size in KERNELS)

    def forward(self, tokens: Tensor, present: Tensor) -> Tensor:
        length, width = tokens.shape[1:]
        padded = functional.pad(tokens * present[..., None], (0, 0, 0, max(KERNELS) - 1))
        windows = torch.cat([padded[:, shift : shift + length] for shift in range(max(KERNELS))], dim=2)
        found = [apply(windows[..., : size * width]) for size, apply in zip(KERNELS, self.filters, strict=True)]
        return torch.cat(found, dim=2).relu() * present[..., None]


class SignedAttention(nn.Module):
    """Graph attention that also hears the neighbours that it scores lowest.

    For each head, with x_j the neighbour plus a vector for its tie:

        e_ij = LeakyReLU(a' [W x_i; W x_j])
        x_i' = ELU(W_n [sum_j softmax(e_ij) x_j; -sum_j softmax(-e_ij) x_j])

    [inputs, width] to [outputs, width]. Unsigned, the second sum is left out.
    """

    def __init__(self, width: int, heads: int, *, signed: bool) -> None:
        super().__init__()
        self.signs = (1, -1) if signed else (1,)
        self.tie = nn.Linear(EDGE_NUMBERS, width, bias=False)
        # W meets nothing but a, so their product is learned as one.
        self.own = nn.Linear(width, heads)
        self.other = nn.Linear(width, heads, bias=False)
        inputs = len(self.signs) * width
        self.output = nn.Parameter(torch.randn(heads, inputs, width // heads) / inputs**0.5)

    def forward(self, nodes: Tensor, layer: Layer) -> tuple[Tensor, Tensor]:
        """The new rows, and the neighbours as they were read: [outputs, fan-out, width]."""
        neighbours = functional.embedding(layer.senders, nodes) + self.tie(layer.edges)
        scores = functional.leaky_relu(self.own(nodes[: len(neighbours), None]) + self.other(neighbours), _SLOPE)
        present = layer.present[..., None]
        weights = [sign * (sign * scores).masked_fill(~present, _NEVER).softmax(dim=1) * present for sign in self.signs]
        sums = torch.stack(weights, dim=3).flatten(2).transpose(1, 2) @ neighbours
        heads = torch.einsum("nhi,hio->nho", sums.reshape(len(sums), *self.output.shape[:2]), self.output)
        return functional.elu(heads.flatten(1)), neighbours


class CoAttention(nn.Module):
    """Multi-head attention from `queries` to a modality's rows, then a feed-forward layer, both residual."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, inner = heads, heads * _HEAD_WIDTH
        self.query = nn.Linear(width, inner)
        self.key_value = nn.Linear(width, 2 * inner)
        self.output = nn.Linear(inner, width, bias=False)
        self.feed_forward = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width, bias=False))

    def forward(self, queries: Tensor, rows: Rows) -> Tensor:
        return by_rows(self._attend, queries, *rows)

    def _attend(self, queries: Tensor, rows: Tensor, present: Tensor) -> Tensor:
        asked = self.query(queries).unflatten(2, (self.heads, -1)).transpose(1, 2)
        keys, values = self.key_value(rows).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        heard = functional.scaled_dot_product_attention(asked, keys, values, present[:, None, None])
        queries = queries + self.output(heard.transpose(1, 2).flatten(2))
        return queries + self.feed_forward(queries)
