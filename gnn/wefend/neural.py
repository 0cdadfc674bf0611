"""The paper's CNN and LSTM as classifiers."""

import json
import math
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy import sparse, special
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from gnn.device import resolve_device
from gnn.scores import balanced_weights
from gnn.text.tfidf import Tfidf, words
from gnn.training import Schedule, seeded, shuffled_batches, train
from gnn.wefend.classifier import Classifier, Course, Encodings, Examples, TextSets
from gnn.wefend.network import WORD_WIDTH, TextNetwork
from gnn.weights import from_bytes, to_bytes
from graphdb.errors import InputError

_MOST_WORDS, _MOST_STEPS = 30_000, 120
_UNKNOWN, _FIRST_WORD = 1, 2
_STOPPING_FOLDS = 5
_ENTROPY_WEIGHT = 0.1
_SETS_AT_ONCE = 200


@dataclass(frozen=True)
class Tokens:
    texts: np.ndarray
    """[texts, steps], padded with 0."""
    members: sparse.csr_array
    """[sets, texts]"""

    def __len__(self) -> int:
        return self.members.shape[0]

    def __getitem__(self, rows: np.ndarray) -> "Tokens":
        return Tokens(self.texts, self.members[rows])

    def tensors(self, device: torch.device) -> tuple[Tensor, Tensor, int]:
        owners, texts = self.members.nonzero()
        return torch.from_numpy(self.texts[texts]).to(device), torch.from_numpy(owners).long().to(device), len(self)


class NeuralClassifier(Classifier):
    learns_encodings = True

    _words: list[str]
    _network: TextNetwork

    def prepare(self, texts: TextSets, cache_folder: Path | None) -> None:
        self._words = Tfidf(words=(1, 1), max_features=_MOST_WORDS).fit(chain.from_iterable(texts)).terms
        path = self.settings.word_vectors
        known = read_word_vectors(Path(path), self._words) if path else {}
        self._build(len(next(iter(known.values()))) if known else WORD_WIDTH)
        for place, vector in known.items():
            self._network.words.weight.data[_FIRST_WORD + place] = torch.from_numpy(vector)

    def read(self, texts: TextSets, cache_folder: Path | None) -> Tokens:
        numbers = {word: number for number, word in enumerate(self._words, _FIRST_WORD)}
        ends = np.cumsum([0, *map(len, texts)])
        tokens = np.zeros((ends[-1], _MOST_STEPS), np.int32)
        for row, text in zip(tokens, chain.from_iterable(map(sorted, texts)), strict=True):
            found = [numbers.get(word, _UNKNOWN) for word in words(text)[:_MOST_STEPS]] or [_UNKNOWN]
            row[: len(found)] = found
        members = np.ones(len(tokens), bool), np.arange(len(tokens)), ends
        return Tokens(tokens, sparse.csr_array(members, (len(texts), len(tokens))))

    def fitted(self, inputs: Tokens, course: Course) -> Self:
        settings, fitted = self.settings, copy(self)
        network = fitted._network = deepcopy(self._network)
        if network.lstm:
            network.lstm.flatten_parameters()  # Copying scatters the weights that cuDNN wants in one block.
        if not len(course.validation):
            stopping = course.given.folds(_STOPPING_FOLDS, self.seed) == 0
            course = replace(course, given=course.given[~stopping], validation=course.given[stopping])
        examples, weights = course.weighted(settings)
        weights = weights / weights.mean()
        device = network.output.weight.device

        def losses(batch: np.ndarray, random: np.random.Generator) -> dict[str, Tensor]:
            logits = network(*inputs[examples.rows[batch]].tensors(device)).float()
            targets = logits.new_tensor(examples.targets[batch])
            terms = {"class": cross_entropy(logits, targets, weight=logits.new_tensor(weights[batch]))}
            if len(course.unlabelled):
                unsure = network(*inputs[random.choice(course.unlabelled, len(batch))].tensors(device)).float()
                terms["entropy"] = _ENTROPY_WEIGHT * cross_entropy(unsure, unsure.sigmoid())
            return terms

        train(
            network,
            torch.optim.Adam(network.parameters(), settings.learning_rate),
            Schedule(settings.epochs, settings.patience),
            batches=lambda random: shuffled_batches(np.arange(len(examples)), settings.batch_size, random),
            losses=losses,
            validate=lambda: fitted._likelihood(inputs, course.validation),
            seed=self.seed,
            description=f"Training the {self.kind.upper()} {'annotator' if self.of_reports else 'detector'}",
        )
        return fitted

    def probabilities(self, inputs: Tokens) -> np.ndarray:
        output = self._network.output
        weight, bias = (part.detach().cpu().numpy().astype(float) for part in (output.weight[0], output.bias))
        return special.expit(self._encode(inputs) @ weight + bias)

    def encodings(self, inputs: Tokens) -> Encodings:
        return Encodings.dense(self._encode(inputs))

    def save(self) -> dict[str, bytes]:
        weights = to_bytes(self._network.state_dict())
        return {"words.json": json.dumps(self._words).encode(), "network.safetensors": weights}

    def restore(self, files: Mapping[str, bytes]) -> None:
        self._words = json.loads(files["words.json"])
        weights = from_bytes(files["network.safetensors"])
        self._build(weights["words.weight"].shape[1])
        self._network.load_state_dict(weights)

    def _build(self, word_width: int) -> None:
        with seeded(self.seed):
            network = TextNetwork(self.kind, _FIRST_WORD + len(self._words), word_width, of_reports=self.of_reports)
        self._network = network.to(resolve_device(self.device)).eval()

    @torch.no_grad()
    def _encode(self, inputs: Tokens) -> np.ndarray:
        network = self._network
        batches = np.array_split(np.arange(len(inputs)), math.ceil(len(inputs) / _SETS_AT_ONCE))
        parts = [network.encode(*inputs[rows].tensors(network.output.weight.device)) for rows in batches]
        return torch.cat(parts).cpu().numpy()

    def _likelihood(self, inputs: Tokens, examples: Examples) -> float:
        """With the classes weighing the same."""
        truth = (examples.targets > 0.5).astype(int)
        second = self.probabilities(inputs[examples.rows])
        of_truth = np.where(truth, second, 1 - second).clip(1e-6)
        return float(np.mean(balanced_weights(truth, 2)[truth] * np.log(of_truth)))


def read_word_vectors(path: Path, wanted: Sequence[str]) -> dict[int, np.ndarray]:
    """The vectors of a word2vec or GloVe text file, by their words' places in `wanted`."""
    places = {word: place for place, word in enumerate(wanted)}
    try:
        with path.expanduser().open(encoding="utf-8") as file:
            rows = (line.split() for line in file)
            # A line of two cells is word2vec's header.
            found = {places[row[0]]: np.array(row[1:], np.float32) for row in rows if len(row) > 2 and row[0] in places}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read word vectors from {path} ({error}). Give a word2vec text file.") from error
    if len(set(map(len, found.values()))) != 1:
        raise InputError(f"{path} has no vectors of one length for these texts' words. Give a word2vec text file.")
    return found
