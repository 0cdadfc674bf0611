"""An addition to the paper: a linear reading of a story and of those that hidden links join it to.

Other tellings of a claim show it better than any one does, and so plain a model carries over to a new event.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# The L2 penalties on the weights of the story's own features and of its retellings', against the summed loss.
_PENALTIES = (20.0, 1.25)
_STEPS = 50


class Shortcut(nn.Module):
    """[stories, 2, node width] to logits. It is fitted on its own, so that the network cannot crowd it out."""

    weight: Tensor
    bias: Tensor

    def __init__(self, node_width: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(classes, 2 * node_width))
        self.register_buffer("bias", torch.zeros(classes))

    def forward(self, features: Tensor) -> Tensor:
        return functional.linear(features.flatten(1), self.weight, self.bias)

    def fit(self, features: Tensor, targets: Tensor, weights: Tensor) -> None:
        scales = features.new_tensor(_PENALTIES).rsqrt()[:, None].expand(features.shape[1:]).flatten()
        scaled = features.flatten(1) * scales
        weight, bias = (torch.zeros_like(tensor, requires_grad=True) for tensor in (self.weight, self.bias))
        optimizer = torch.optim.LBFGS([weight, bias], max_iter=_STEPS, line_search_fn="strong_wolfe")

        def cost() -> Tensor:
            optimizer.zero_grad()
            errors = functional.cross_entropy(functional.linear(scaled, weight, bias), targets, reduction="none")
            total = (errors @ weights + weight.square().sum()) / len(targets)
            total.backward()
            return total

        optimizer.step(cost)
        self.weight.copy_(weight.detach() * scales)
        self.bias.copy_(bias.detach())
