"""What MFAN minimises: classification, misalignment, and classification under attack."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gnn.mfan.inputs import Inputs
from gnn.mfan.network import GRAPH, TEXT, Mfan

_PATH_LENGTH = 1.5
"""An attack's steps add up to this many times its radius, so that it can reach the edge by a bent path."""


class Objective:
    """`targets` and `weights` have a row for each of the inputs' stories."""

    def __init__(self, network: Mfan, inputs: Inputs, targets: np.ndarray, weights: np.ndarray) -> None:
        self._network, self._inputs = network, inputs
        self._targets = targets
        self._weights = weights.astype(np.float32)

    def fit_shortcut(self, places: np.ndarray) -> None:
        network, inputs = self._network, self._inputs
        rows = (inputs.own, inputs.retold, inputs.present, torch.tensor(self._targets), torch.tensor(self._weights))
        own, retold, present, targets, weights = (each[places].to(network.centre.device) for each in rows)
        network.shortcut.fit(network.shortcut_features(own, retold, present), targets, weights)

    def losses(self, places: np.ndarray, random: np.random.Generator) -> dict[str, Tensor]:
        network, settings = self._network, self._network.settings
        batch = self._inputs.batch(places, random)
        kept = random.random(batch.present.shape) >= settings.modality_dropout
        targets, weights, shown = (
            torch.from_numpy(array).to(batch.present.device)
            for array in (self._targets[places], self._weights[places], kept)
        )
        shown &= batch.present

        def error(logits: Tensor) -> Tensor:
            return (functional.cross_entropy(logits, targets, reduction="none") * weights).mean()

        text = network.embed_text(batch)
        context = network.context(batch)
        fused = network.fuse(batch, text, context, shown)
        terms = {"class": error(fused.logits)}
        if settings.alignment and (both := shown[:, TEXT] & shown[:, GRAPH]).sum() > 1:
            misalignment = network.misalignment(fused.summaries[TEXT][both], fused.summaries[GRAPH][both])
            terms["alignment"] = settings.alignment_weight * misalignment
        if settings.adversarial and settings.text:
            terms["adversarial"] = attacked(
                lambda embeddings: error(network.fuse(batch, embeddings, context, shown).logits),
                text,
                terms["class"],
                steps=settings.adversarial_steps,
                radius=settings.adversarial_radius,
            )
        return terms


def attacked(
    loss_of: Callable[[Tensor], Tensor], embeddings: Tensor, loss: Tensor, *, steps: int, radius: float
) -> Tensor:
    """The loss after projected gradient ascent on the embeddings, starting from their own `loss`.

    Each embedding stays within `radius` times its length, so no story's attack depends on the rest of the batch,
    and growing the embeddings is no defence.
    """
    reach = radius * embeddings.detach().norm(dim=-1, keepdim=True)
    stride = min(_PATH_LENGTH / steps, 1)
    pushed = embeddings
    delta = torch.zeros_like(embeddings)
    for _ in range(steps):
        (gradient,) = torch.autograd.grad(loss, pushed, retain_graph=pushed is embeddings)
        delta = delta + stride * reach * functional.normalize(gradient.float(), dim=-1, eps=1e-20)
        delta = delta * (reach / delta.norm(dim=-1, keepdim=True).clamp(min=1e-20)).clamp(max=1)
        pushed = embeddings + delta
        loss = loss_of(pushed)
    return loss


def story_weights(targets: np.ndarray, events: np.ndarray, event_balance: float) -> np.ndarray:
    """Weights of mean 1 under which the classes count equally: overall and, by `event_balance`, within each event."""
    event = np.unique(events, return_inverse=True)[1]
    cell = event * (targets.max() + 1) + targets
    weights = (np.bincount(event)[event] / np.bincount(cell)[cell]) ** event_balance
    weights /= np.bincount(targets, weights)[targets]
    return weights / weights.mean()
