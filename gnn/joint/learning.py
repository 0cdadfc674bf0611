"""Training the joint network: batches of several tasks in turn."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gnn.joint.corpus import Corpus
from gnn.joint.network import JointNetwork
from gnn.joint.settings import JointSettings
from gnn.scores import balanced_weights, macro_f1
from gnn.training import Outcome, Schedule, shuffled_batches, train

Batch = tuple[str, np.ndarray]


@dataclass(frozen=True)
class Labelled:
    """A corpus with a class number for each item, and a mask of the sequences that only guide stopping."""

    corpus: Corpus
    targets: np.ndarray
    held_out: np.ndarray

    def validation_f1(self, network: JointNetwork) -> float:
        checked = self.held_out[self.corpus.sequences.sequence]
        predicted = self.corpus.probabilities(network, np.flatnonzero(self.held_out)).argmax(axis=1)
        return macro_f1(self.targets[checked], predicted[checked])


def learn(network: JointNetwork, tasks: Mapping[str, Labelled], settings: JointSettings, seed: int) -> Outcome:
    """An epoch is one pass over the first task, whose macro-F1 decides when to stop. No other gets more batches."""
    device = next(network.parameters()).device
    first_name, first = next(iter(tasks.items()))
    weights = {
        name: torch.tensor(balanced_weights(task.targets, len(task.corpus.task.members), settings.balance)).float()
        for name, task in tasks.items()
    }

    def batches(random: np.random.Generator) -> list[Batch]:
        def one_pass(task: Labelled) -> list[np.ndarray]:
            return shuffled_batches(np.flatnonzero(~task.held_out), settings.batch_size, random)

        passes = {name: one_pass(task) for name, task in tasks.items()}
        most = len(passes[first_name])
        for name, listed in passes.items():
            while settings.even_tasks and len(listed) < most:
                listed += one_pass(tasks[name])
        mixed = [(name, batch) for name, listed in passes.items() for batch in listed[:most]]
        return [mixed[place] for place in random.permutation(len(mixed))]

    def losses(batch: Batch, _: np.random.Generator) -> dict[str, Tensor]:
        name, sequences = batch
        items, logits = tasks[name].corpus.logits(network, sequences)
        targets = torch.from_numpy(tasks[name].targets[items]).to(device)
        total = cross_entropy(logits, targets, weights[name].to(device), reduction="sum")
        return {name: total / len(sequences if settings.sum_losses else items)}

    optimizer = {"adam": torch.optim.Adam, "adagrad": torch.optim.Adagrad}[settings.optimizer]
    return train(
        network,
        optimizer(network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, foreach=True),
        Schedule(settings.epochs, settings.patience, mixed_precision=False),
        batches=batches,
        losses=losses,
        validate=(lambda: first.validation_f1(network)) if first.held_out.any() else None,
        seed=seed,
        description="Training the joint model",
    )
