"""What the annotator and the detector both are: a two-class model of a set of texts.

The annotator's set is an article's reports, and the detector's is its one text.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from gnn.vectors import unit_rows
from gnn.wefend.settings import WefendSettings

TextSets = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Examples:
    """Rows of a classifier's inputs, each with its probability of the second class."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    targets: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: np.ndarray) -> "Examples":
        return Examples(self.rows[which], self.targets[which])

    def hard(self) -> "Examples":
        return Examples(self.rows, (self.targets > 0.5).astype(float))

    def sureness(self) -> np.ndarray:
        """From nearly 0, for a target of one half, to 1."""
        return np.maximum(np.abs(2 * self.targets - 1), 1e-3)

    def folds(self, count: int, seed: int) -> np.ndarray:
        """A fold for each example, with the classes spread evenly."""
        shuffled = np.random.default_rng(seed).permutation(len(self))
        by_class = shuffled[np.argsort(self.targets[shuffled] > 0.5, kind="stable")]
        return np.argsort(by_class) % count


@dataclass(frozen=True)
class Course:
    """What one fit learns from."""

    given: Examples
    weak: Examples = field(default_factory=Examples)
    validation: Examples = field(default_factory=Examples)
    """They only stop a network's training. Without them, a network sets some of `given` aside."""
    unlabelled: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    """The rows on which a network is penalised for being unsure."""

    def weighted(self, settings: WefendSettings) -> tuple[Examples, np.ndarray]:
        """The given examples and then the weak ones, with their weights. An unsure label counts for less."""
        given, weak = self.given, self.weak
        weight = settings.weak_weight * (len(given) / max(len(weak), 1) if settings.even_losses else 1)
        joined = Examples(np.append(given.rows, weak.rows), np.append(given.targets, weak.targets))
        return joined, np.append(np.ones(len(given)), weight * weak.sureness())


@dataclass(frozen=True)
class Encodings:
    """A row for each set of texts, in a dense and a sparse block."""

    vectors: np.ndarray
    terms: sparse.csr_matrix

    @classmethod
    def dense(cls, vectors: np.ndarray) -> Self:
        """The vectors at unit length."""
        return cls(unit_rows(vectors), sparse.csr_matrix((len(vectors), 0), dtype=np.float32))

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: np.ndarray) -> "Encodings":
        return Encodings(self.vectors[rows], self.terms[rows])

    def products(self) -> np.ndarray:
        """[rows, rows]: every dot product."""
        return self.vectors @ self.vectors.T + (self.terms @ self.terms.T).toarray()


def cosines(products: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-9))
    return products / lengths / lengths[:, None]


@dataclass
class Classifier(ABC):
    """`prepare` fixes the vocabulary, `read` turns texts into inputs, and any number of fits can share both."""

    kind: str
    settings: WefendSettings
    seed: int = 0
    device: str = "auto"
    of_reports: bool = False

    learns_encodings: ClassVar[bool] = False

    @abstractmethod
    def prepare(self, texts: TextSets, cache_folder: Path | None) -> None:
        """Learn whatever needs no labels."""

    @abstractmethod
    def read(self, texts: TextSets, cache_folder: Path | None) -> Any:
        """The inputs, which an array of rows can index. The order within a set makes no difference."""

    @abstractmethod
    def fitted(self, inputs: Any, course: Course) -> Self:
        """A fitted copy. A network goes on from the weights that it has."""

    @abstractmethod
    def probabilities(self, inputs: Any) -> np.ndarray:
        """Of the second class."""

    def scores(self, inputs: Any) -> np.ndarray:
        """The same on the scale of a regression on -1 and 1."""
        return 2 * self.probabilities(inputs) - 1

    @abstractmethod
    def encodings(self, inputs: Any) -> Encodings:
        """What the last layer sees."""

    @abstractmethod
    def save(self) -> dict[str, bytes]:
        """The vocabulary and the weights."""

    @abstractmethod
    def restore(self, files: Mapping[str, bytes]) -> None:
        """Take up what `save` gave."""
