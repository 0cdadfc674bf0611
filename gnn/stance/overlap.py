"""The words that a headline shares with a body, rare ones counting most."""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from math import hypot, log, log1p

from gnn.text.tfidf import words

_STEM_LETTERS = 5
_RARE_SHARE = 0.01
_RAREST = log(1 / _RARE_SHARE)


def _stems(text: str) -> list[str]:
    return [word[:_STEM_LETTERS] for word in words(text) if word[0].isalnum()]


def common_stems(bodies: list[str]) -> dict[str, float]:
    """The inverse document frequency of each common stem. Any other, such as a new story's names, is rare."""
    counts = Counter(stem for body in bodies for stem in set(_stems(body)))
    return {stem: log((len(bodies) + 1) / count) for stem, count in counts.items() if count > _RARE_SHARE * len(bodies)}


class Wording:
    """A text's stems with their TF-IDF `weights`, and its `twos`: neighbouring stems, without the commonest."""

    def __init__(self, text: str, common: Mapping[str, float]) -> None:
        stems = _stems(text)
        self.weights = {stem: common.get(stem, _RAREST) * (1 + log(count)) for stem, count in Counter(stems).items()}
        self.length = hypot(*self.weights.values()) or 1.0
        self.twos = set(pairwise(stem for stem in stems if common.get(stem, _RAREST) > 1))

    def found_in(self, other: "Wording") -> list[float]:
        """How much of this text the other has: by weight, by cosine, in twos and in number."""
        shared = [(weight, other.weights[stem]) for stem, weight in self.weights.items() if stem in other.weights]
        return [
            sum(own * own for own, _ in shared) / self.length**2,
            sum(own * theirs for own, theirs in shared) / (self.length * other.length),
            len(self.twos & other.twos) / max(len(self.twos), 1),
            log1p(sum(own for own, _ in shared)),
            log1p(len(other.weights)),
        ]
