"""Training on several ranks that gives the model of one process.

Every rank draws the same batch, neighbours and dropout. A network passes its heavy layers through `by_rows`, where
each rank computes only its share of the batch, forwards and backwards. Gradients are then averaged.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnn.ranks.link import Link

_link: ContextVar[Link | None] = ContextVar("rows", default=None)


@contextmanager
def sharing_rows(link: Link | None) -> Iterator[None]:
    token = _link.set(link)
    try:
        yield
    finally:
        _link.reset(token)


def by_rows(layer: Callable[..., Tensor], *inputs: Tensor | np.ndarray, axis: int = 0) -> Tensor:
    """`layer(*inputs)`, for a layer that treats each place along `axis` by itself and keeps that axis."""
    link, count = _link.get(), inputs[0].shape[axis]
    if link is None or count < link.size:
        return layer(*inputs)
    share = link.share(count)
    own = (*[slice(None)] * axis, share)
    inputs = tuple(_Given.apply(each, link) if isinstance(each, Tensor) else each for each in inputs)
    with sharing_rows(None):
        part = layer(*(each[own] for each in inputs))
    return _Joined.apply(part, link, own, (*part.shape[:axis], count, *part.shape[axis + 1 :]))


def average_gradients(link: Link, weights: Sequence[Tensor]) -> None:
    """A weight that no rank has used stays without a gradient."""
    used = np.any(link.gather("used", [weight.grad is not None for weight in weights]), axis=0)
    if weights := [weight for weight, is_used in zip(weights, used, strict=True) if is_used]:
        own = [weight.new_zeros(weight.numel()) if weight.grad is None else weight.grad.flatten() for weight in weights]
        means = link.add_up(torch.cat(own)).div_(link.size).split(list(map(len, own)))
        for weight, mean in zip(weights, means, strict=True):
            weight.grad = mean.view_as(weight)


class _Given(torch.autograd.Function):
    """Each rank knows the gradient of only its own rows of an input, and the layers before need all."""

    @staticmethod
    def forward(context: Any, values: Tensor, link: Link) -> Tensor:
        context.link = link
        return values.view_as(values)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.link.add_up((gradient / context.link.size).contiguous()), None


class _Joined(torch.autograd.Function):
    """All ranks' rows. A rank's own count for every rank's in the gradient, which the mean then undoes."""

    @staticmethod
    def forward(context: Any, part: Tensor, link: Link, own: tuple[slice, ...], shape: tuple[int, ...]) -> Tensor:
        context.own, context.ranks = own, link.size
        whole = part.new_zeros(shape)
        whole[own] = part
        return link.add_up(whole)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return gradient[context.own] * context.ranks, None, None, None
