"""The reinforced selector, which goes through a bag of weakly labelled articles and keeps or drops each.

state    [p_annotator, p_detector, greatest cosine to those kept, weak label; the mean of these over those kept]
policy   p(keep) = sigmoid(w2 relu(W1 state) + leaning), where the paper has no leaning
update   REINFORCE on every decision of a bag, keeps and drops alike, by that bag's one reward
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from scipy import special
from torch import Tensor, nn

from gnn.training import Schedule, seeded, train
from gnn.wefend.settings import WefendSettings
from gnn.wefend.trials import Trials

_DESCRIPTORS = 4
_HIDDEN_UNITS = 8
_SIMILARITY = 2
_BASELINE_RATE = 0.1
_DETECTOR_SAY, _LEAST_SUPPORT = 0.5, 0.3


@dataclass(frozen=True)
class Candidates:
    annotator: np.ndarray
    detector: np.ndarray
    cosines: np.ndarray

    def __getitem__(self, bag: np.ndarray) -> "Candidates":
        return Candidates(self.annotator[bag], self.detector[bag], self.cosines[np.ix_(bag, bag)])

    def support(self) -> np.ndarray:
        """Above 0 where the annotator is sure enough, given what the detector thinks of its label."""
        sureness = 2 * self.annotator - 1
        return np.sign(sureness) * (sureness + _DETECTOR_SAY * (2 * self.detector - 1)) - _LEAST_SUPPORT


def play(policy: nn.Module, bag: Candidates, chances: np.ndarray, prior: float) -> tuple[np.ndarray, np.ndarray]:
    """Visit the bag in order, once for each row of `chances`, and keep where the policy's probability exceeds it.

    Returns the states [plays, bag, 8] and the decisions [plays, bag]. Descriptors are stretched to span -1 to 1.
    """
    hidden, output = (weight.detach().numpy().T for weight in policy.parameters())
    plays, size = chances.shape
    states = np.zeros((size, plays, 2 * _DESCRIPTORS), np.float32)
    fixed = np.column_stack([bag.annotator, bag.detector, np.zeros(size), bag.annotator > 0.5])
    states[:, :, :_DESCRIPTORS] = 2 * fixed[:, None] - 1
    thresholds = (special.logit(chances) - prior * bag.support()).T
    kept = np.zeros((size, plays), bool)
    nearest = np.zeros((plays, size))
    totals = np.zeros((plays, _DESCRIPTORS))
    counts = np.zeros((plays, 1))
    for place, state in enumerate(states):
        state[:, _SIMILARITY] = 2 * nearest[:, place] - 1
        state[:, _DESCRIPTORS:] = totals / np.maximum(counts, 1)
        keep = np.maximum(state @ hidden, 0) @ output > thresholds[place, :, None]
        kept[place] = keep[:, 0]
        totals += keep * state[:, :_DESCRIPTORS]
        counts += keep
        np.maximum(nearest, keep * bag.cosines[place], out=nearest)
    return states.swapaxes(0, 1), kept.T


class Selector:
    """Its 72 weights stay on the CPU, where the trials are."""

    def __init__(self, settings: WefendSettings, seed: int) -> None:
        self._settings = settings
        with seeded(seed):
            self.policy = nn.Sequential(
                nn.Linear(2 * _DESCRIPTORS, _HIDDEN_UNITS, bias=False),
                nn.ReLU(),
                nn.Linear(_HIDDEN_UNITS, 1, bias=False),
            )
        self.target = deepcopy(self.policy)
        self._optimizer = torch.optim.Adam(self.policy.parameters(), settings.selector_rate)
        self._baseline = 0.0

    def learn(self, games: Sequence[tuple[Candidates, Trials]], seed: int) -> None:
        """Train on one round of bags, each drawn from one of the `games`."""
        train(
            self.policy,
            self._optimizer,
            Schedule(epochs=1, patience=1),
            batches=lambda _: range(self._settings.bags),
            losses=lambda number, random: self._episode(number, games, random),
            validate=None,
            seed=seed,
            description="Training the selector",
        )

    def keep(self, bag: Candidates) -> np.ndarray:
        """The live policy's likelier decision on each candidate."""
        return play(self.policy, bag, np.full((1, len(bag.annotator)), 0.5), self._settings.prior)[1][0]

    def _episode(
        self, number: int, games: Sequence[tuple[Candidates, Trials]], random: np.random.Generator
    ) -> dict[str, Tensor]:
        settings = self._settings
        (candidates, trials) = games[int(random.integers(len(games)))]
        with torch.no_grad():
            for slow, live in zip(self.target.parameters(), self.policy.parameters(), strict=True):
                slow.lerp_(live, settings.tau)
        bag = random.permutation(len(candidates.annotator))[: settings.bag_size]
        actor = self.target if number % 2 else self.policy
        drawn = candidates[bag]
        states, kept = play(actor, drawn, random.random((settings.plays, len(bag))), settings.prior)
        rewards = trials.rewards(bag, kept)
        advantages = rewards - (rewards.mean() if settings.plays > 1 else self._baseline)
        self._baseline += _BASELINE_RATE * (rewards.mean() - self._baseline)
        learned = self.policy(torch.from_numpy(states)).squeeze(-1)
        logits = learned + torch.from_numpy(settings.prior * drawn.support())
        likelihoods = nn.functional.logsigmoid(torch.where(torch.from_numpy(kept), logits, -logits)).sum(dim=1)
        return {
            "policy": -(torch.from_numpy(advantages) * likelihoods).mean(),
            "restraint": settings.restraint * learned.square().mean(),
        }
