"""One task's sequences, ready to pass through the network."""

import numpy as np
import torch
from torch import Tensor

from gnn.joint.inputs import SentenceInputs, WordInputs
from gnn.joint.network import JointNetwork
from gnn.joint.sequences import Sequences
from gnn.joint.tasks import HEADS, JointTask
from gnn.vectors import ranges

_SEQUENCES_PER_PASS = 512


class Corpus:
    def __init__(self, task: JointTask, sequences: Sequences, inputs: WordInputs | SentenceInputs) -> None:
        self.task, self.sequences, self.inputs = task, sequences, inputs
        self._items = np.lexsort((sequences.step, sequences.sequence))
        self._starts = np.searchsorted(sequences.sequence[self._items], np.arange(len(sequences.steps) + 1))
        covers = [[name in members for name in HEADS[task.head]] for members in task.members.values()]
        self._log_covers = torch.tensor(covers).float().log()
        """[task's classes, head's classes]: 0 where the first covers the second, and otherwise minus infinity."""

    def logits(self, network: JointNetwork, batch: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """The items of these sequences, and their logits over the task's classes."""
        counts = self._starts[batch + 1] - self._starts[batch]
        row = np.repeat(np.arange(len(batch)), counts)
        items = self._items[ranges(self._starts[batch], counts)]
        step = self.sequences.step[items]
        steps = self.sequences.steps[batch, : step.max() + 1]
        device = next(network.parameters()).device
        inputs = self.inputs.take(steps)
        given = torch.from_numpy(inputs).to(device) if isinstance(inputs, np.ndarray) else inputs
        logits = network(self.task.head, given, torch.from_numpy(steps >= 0).to(device))[row, step]
        return items, (logits[:, None, :].float() + self._log_covers.to(device)).logsumexp(dim=2)

    @torch.no_grad()
    def probabilities(self, network: JointNetwork, among: np.ndarray) -> np.ndarray:
        """A row for each item: zeros, unless its sequence is `among` these."""
        found = np.zeros((len(self._items), len(self.task.members)), np.float32)
        for start in range(0, len(among), _SEQUENCES_PER_PASS):
            items, logits = self.logits(network, among[start : start + _SEQUENCES_PER_PASS])
            found[items] = logits.softmax(dim=1).cpu().numpy()
        return found
