"""The one training loop of every neural model."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from gnn.checkpoint import Checkpoint, next_checkpoint
from gnn.device import half_precision
from gnn.ranks.jobs import in_step
from gnn.ranks.link import Link
from gnn.ranks.rows import average_gradients, sharing_rows
from gnn.weights import from_bytes, to_bytes
from graphdb.errors import ModelError
from graphdb.progress import step

log = logging.getLogger("newsgraph")

Batch = TypeVar("Batch")

# Checkpoints may take about this share of the time.
_CHECKPOINT_SHARE = 0.05


@dataclass(frozen=True)
class Schedule:
    """How long to train. `patience` counts epochs without a better validation score."""

    epochs: int
    patience: int
    averaging: float = 0.0
    """Above 0, what is validated and kept is a moving average of the weights, with this decay for each step."""
    mixed_precision: bool = True
    """Whether to compute in bfloat16 on a GPU that has it. Weights, gradients and validation stay in float32."""
    threads: int | None = None
    """The most CPU threads to use. For a narrow network, waking a second costs more than it saves."""


@dataclass(frozen=True)
class Outcome:
    """Epochs count from 1. `losses` are the means of the last epoch, and empty if a resumed run had none left."""

    epochs: int
    best_epoch: int
    best_score: float | None
    losses: dict[str, float]

    def metrics(self) -> dict[str, float | None]:
        """The outcome as flat numbers for a run's record."""
        losses = {f"{name}_loss": value for name, value in self.losses.items()}
        return {"epochs": self.epochs, "best_epoch": self.best_epoch, "validation_score": self.best_score, **losses}


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seed PyTorch within a block, such as one that builds a model, and leave the caller's generator as it was."""
    gpus = [device] if device and device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


def shuffled_batches(items: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Every item once, in batches of nearly equal length and at most `size`."""
    return np.array_split(random.permutation(items), math.ceil(len(items) / size)) if len(items) else []


def train(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    schedule: Schedule,
    *,
    batches: Callable[[np.random.Generator], Iterable[Batch]],
    losses: Callable[[Batch, np.random.Generator], Mapping[str, Tensor]],
    validate: Callable[[], float] | None,
    seed: int,
    description: str,
    carried: dict[str, Tensor] | None = None,
) -> Outcome:
    """Train `model` on the device where it is, and leave it in evaluation mode with its best weights.

    `batches` gives one epoch, and may alternate tasks: a parameter that a batch does not use is left alone.
    `losses` gives a batch's named terms, whose sum is minimised. It may also call `backward` itself, as
    adversarial training does; those gradients are added, and a detached term is only reported.
    `validate` scores held-out data, higher being better. Without it, the last epoch is kept.

    Each epoch's randomness follows from `seed` and its number, so a run that resumes (see `resumable`)
    ends exactly as an unbroken one would, provided that the callbacks draw only on their generator and PyTorch's,
    and keep in `carried` whatever they take from one epoch to the next.

    Ranks that are in step share the layers that the model passes through `by_rows`. Only rank 0 has a checkpoint.
    """
    state = _State(model, optimizer, schedule, {} if carried is None else carried)
    checkpoint = next_checkpoint(model) if schedule.epochs > 1 else None
    if saved := _saved_state(checkpoint, state.link):
        state.restore(saved)
        log.info("%s: resuming after epoch %d.", description, state.epoch)
    means: dict[str, float] = {}
    next_save = 0.0
    with step(description, schedule.epochs) as advance, sharing_rows(state.link), _threads(schedule.threads):
        advance(state.epoch)
        while state.epoch < schedule.epochs and state.epoch - state.best_epoch < schedule.patience:
            random = np.random.default_rng([seed, state.epoch])
            with seeded(int(random.integers(1 << 62)), state.device):
                means = state.run_epoch(batches(random), losses, random)
                state.judge(validate)
            if checkpoint and (start := time.monotonic()) >= next_save:
                checkpoint.write(state.tensors())
                next_save = start + (time.monotonic() - start) / _CHECKPOINT_SHARE
            advance(1)
    model.load_state_dict(state.best)
    model.eval()
    if checkpoint:
        checkpoint.remove()
    return Outcome(state.epoch, state.best_epoch, state.best_score if validate else None, means)


def _saved_state(checkpoint: Checkpoint | None, link: Link | None) -> dict[str, Tensor] | None:
    """What an interrupted run left. Rank 0 reads it, and sends it to the others."""
    saved = checkpoint.read() if checkpoint else None
    if link and (sent := link.from_first("checkpoint", saved and to_bytes(saved))):
        return from_bytes(sent)
    return saved


@contextmanager
def _threads(most: int | None) -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(min(usual, most or usual))
    try:
        yield
    finally:
        torch.set_num_threads(usual)


class _State:
    """All that changes from one epoch to the next."""

    def __init__(
        self, model: nn.Module, optimizer: torch.optim.Optimizer, schedule: Schedule, carried: dict[str, Tensor]
    ) -> None:
        self.model, self.optimizer, self.schedule, self.carried = model, optimizer, schedule, carried
        self.weights: list[Tensor] = [weight for weight in model.parameters() if weight.requires_grad]
        self.device = self.weights[0].device
        self.link = in_step()
        self.averages = [weight.detach().clone() for weight in self.weights] if schedule.averaging else []
        self.best = self._snapshot()
        self.epoch = self.steps = self.best_epoch = 0
        self.best_score = -math.inf

    def run_epoch(
        self,
        batches: Iterable[Batch],
        losses: Callable[[Batch, np.random.Generator], Mapping[str, Tensor]],
        random: np.random.Generator,
    ) -> dict[str, float]:
        self.model.train()
        # bfloat16 has float32's range, so losses need no scaling.
        mixed = self.schedule.mixed_precision and self.device.type == "cuda"
        seen = defaultdict(list)
        for batch in batches:
            self.optimizer.zero_grad()
            with half_precision(self.device) if mixed else nullcontext():
                terms = losses(batch, random)
            if live := [term.float() for term in terms.values() if term.requires_grad]:
                torch.stack(live).sum().backward()
            if self.link:
                average_gradients(self.link, self.weights)
            self.optimizer.step()
            self._average()
            for name, term in terms.items():
                seen[name].append(term.detach().float())
        self.epoch += 1
        means = {name: torch.stack(values).mean().item() for name, values in seen.items()}
        if not all(map(math.isfinite, means.values())):
            raise ModelError(f"Training diverged in epoch {self.epoch}; lower the learning rate.")
        return means

    @torch.no_grad()
    def judge(self, validate: Callable[[], float] | None) -> None:
        self.model.eval()
        self._swap_averages()
        score = validate() if validate else float(self.epoch)
        if self.link:
            # Rounding can differ between ranks, and all must stop together.
            score = self.link.from_first("validation", float(score))
        if score > self.best_score or not self.best_epoch:
            self.best = self._snapshot()
            self.best_epoch = self.epoch
            self.best_score = score
        self._swap_averages()

    def tensors(self) -> dict[str, Tensor]:
        progress = torch.tensor([self.epoch, self.steps, self.best_epoch, self.best_score], dtype=torch.float64)
        groups = {
            "run": {"progress": progress},
            "model": self.model.state_dict(),
            "best": self.best,
            "carried": self.carried,
            "average": dict(enumerate(self.averages)),
            **{f"optimizer{index}": slots for index, slots in self.optimizer.state_dict()["state"].items()},
        }
        return {f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor
        *counts, self.best_score = groups.pop("run")["progress"].tolist()
        self.epoch, self.steps, self.best_epoch = map(int, counts)
        self.model.load_state_dict(groups.pop("model"))
        self.best = groups.pop("best")
        self.carried.update(groups.pop("carried", {}))
        for index, average in groups.pop("average", {}).items():
            self.averages[int(index)].copy_(average)
        slots = {int(group.removeprefix("optimizer")): named for group, named in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": slots})

    @torch.no_grad()
    def _average(self) -> None:
        self.steps += 1
        if self.averages:
            # The warm-up forgets the random start, however short the run.
            decay = min(self.schedule.averaging, self.steps / (self.steps + 4))
            torch._foreach_lerp_(self.averages, self.weights, 1 - decay)

    def _swap_averages(self) -> None:
        for weight, average in zip(self.weights, self.averages, strict=False):
            held = weight.clone()
            weight.copy_(average)
            average.copy_(held)

    def _snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.model.state_dict().items()}
