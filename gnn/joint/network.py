"""The recurrent network of Ma, Gao and Wong, "Detect Rumor and Stance Jointly by Neural Multi-task Learning" (2018)."""

from collections.abc import Mapping
from functools import partial

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gnn.ranks.rows import by_rows
from gnn.sparse import sparse_product


class JointNetwork(nn.Module):
    """For task m, with inputs x_t and e_t = E^m x_t:

        single     h_t = GRU^m(e_t)
        uniform    h_t = GRU(e_t)
        enhanced   h_t = GRU^m([e_t; GRU(e_t)])
        logits_t = V^m h_t + U^m h_1 + b^m

    `inputs` and `classes` give each task's sizes. Only the tasks in `with_claim` have the term in h_1.
    """

    def __init__(
        self,
        inputs: Mapping[str, int],
        classes: Mapping[str, int],
        *,
        with_claim: set[str],
        variant: str,
        width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        private_width = {"single": width, "uniform": 0, "enhanced": 2 * width}[variant]
        self.embeddings = nn.ParameterDict(
            {task: nn.init.xavier_uniform_(torch.empty(size, width)) for task, size in inputs.items()}
        )
        self.shared = None if variant == "single" else nn.GRU(width, width, batch_first=True)
        self.private = nn.ModuleDict(
            {task: nn.GRU(private_width, width, batch_first=True) for task in inputs if private_width}
        )
        self.heads = nn.ModuleDict({task: nn.Linear(width, classes[task]) for task in inputs})
        self.claim_heads = nn.ModuleDict(
            {task: nn.Linear(width, classes[task], bias=False) for task in inputs if task in with_claim}
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, task: str, inputs: Tensor | csr_array, present: Tensor) -> Tensor:
        """Logits of shape (sequences, steps, classes).

        `present` (sequences, steps) is false on the padding at each sequence's end, which a forward recurrence never
        reads before a real step. `inputs`, dense or sparse, has a row for each true cell.
        """
        product = torch.matmul if isinstance(inputs, Tensor) else sparse_product
        embedded = self.dropout(product(inputs, self.embeddings[task]))
        steps = embedded.new_zeros(*present.shape, embedded.shape[1]).index_put((present,), embedded)
        return by_rows(partial(self._logits, task), steps)

    def _logits(self, task: str, steps: Tensor) -> Tensor:
        states = steps
        if self.shared is not None:
            states = self.shared(steps)[0]
        if task in self.private:
            states = self.private[task](steps if self.shared is None else torch.cat([steps, states], dim=2))[0]
        logits = self.heads[task](states)
        return logits + self.claim_heads[task](states[:, :1]) if task in self.claim_heads else logits
