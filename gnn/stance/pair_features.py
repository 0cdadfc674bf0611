"""Headlines against bodies, as numbers: whether they share a topic and, if so, which side each takes."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import softmax

from gnn.labels import existing_rows
from gnn.stance.cues import IN_NEWS, IN_POSTS, find_cues
from gnn.stance.head import Features
from gnn.stance.overlap import Wording
from gnn.text.clean import first_words, prose
from gnn.text.encoder import TextEncoder
from gnn.text.entailment import CLASSES, Entailment
from gnn.text.sentences import first_sentences
from gnn.text.tfidf import Tfidf, words
from graphdb.graph import Graph

_SENTENCES = 12
_CHARACTERS_READ, _OPENING_CHARACTERS = 10_000, 400
_LATENESS_COST = 0.01
_REFUTING_BONUS = 0.4
_LAST_RESORT = -8
_CUES = IN_NEWS | {name: IN_POSTS[name] for name in ("negation", "doubt", "lie")}
_REFUTES, _AGAINST, _NEGATION = map(list(_CUES).index, ("refutes", "against", "negation"))
_ENTAILED = CLASSES.index("entailment")


def read_pairs(graph: Graph, ids: pa.Array | pa.ChunkedArray) -> tuple[list[str], list[str]]:
    """The headline and the body of each pair. Equal bodies are one string, since each may recur a hundred times."""
    pairs = graph["pairs"]
    rows = existing_rows(ids, pairs, "pair")
    bodies = pairs["body"].take(rows).fill_null("").combine_chunks().dictionary_encode()
    distinct = [body[:_CHARACTERS_READ] for body in bodies.dictionary.to_pylist()]
    headlines = pairs["headline"].take(rows).fill_null("").to_pylist()
    return headlines, [distinct[index] for index in bodies.indices.to_numpy()]


class Pairs:
    """Each distinct text is read once. `headline` and `body` give each pair's places among them."""

    def __init__(self, headlines: list[str], bodies: list[str], encoder: TextEncoder) -> None:
        distinct, self.headline = _distinct(headlines)
        self.headlines = list(map(prose, distinct))
        self.bodies, self.body = _distinct(bodies)
        by_body = [first_sentences(body, _SENTENCES) for body in self.bodies]
        self.openings = [" ".join(sentences) for sentences in by_body]
        self.sentences = [sentence for sentences in by_body for sentence in sentences]
        counts = np.array(list(map(len, by_body)))
        self.present = (np.arange(_SENTENCES) < counts[:, None])[self.body]
        self.sentence = ((counts.cumsum() - counts)[:, None] + np.arange(_SENTENCES))[self.body] * self.present
        """Of shape (pairs, sentences), like `present` and `cosines`."""
        self._encoder = encoder

    @cached_property
    def cosines(self) -> np.ndarray:
        """Between each pair's headline and its body's sentences; -1 past the body's end."""
        headlines = self._encoder.encode(self.headlines)[self.headline]
        sentences = self._encoder.encode(self.sentences)
        found = np.column_stack([np.einsum("ij,ij->i", headlines, sentences[column]) for column in self.sentence.T])
        return np.where(self.present, found, -1)

    def likeness(self, common: Mapping[str, float]) -> Features:
        """What tells related pairs from unrelated ones."""
        headlines = [Wording(text, common) for text in self.headlines]
        bodies = [(Wording(text, common), Wording(text[:_OPENING_CHARACTERS], common)) for text in self.bodies]
        shared = [
            [number for part in bodies[body] for number in headlines[headline].found_in(part)]
            for headline, body in zip(self.headline, self.body, strict=True)
        ]
        best = np.maximum(-np.sort(-self.cosines)[:, :3], 0)
        mean = self.cosines.mean(axis=1, where=self.present)
        return Features.of(np.column_stack([shared, best, mean, self.cosines[:, 0]]))

    def sides(self, entailment: Entailment, tfidf: Tfidf) -> Features:
        """What tells agreement, disagreement and discussion apart.

        A body that refutes a claim agrees with a headline that refutes it too, so the body's features come again,
        times whether the headline is negative.
        """
        cosines = self.cosines
        pairs = np.arange(len(self.body))
        places = np.arange(_SENTENCES)
        headline_cues = _cues(self.headlines)[self.headline]
        cues = _cues(self.sentences)[self.sentence]
        cues *= self.present[..., None]
        headline_false = _says_false(entailment, self.headlines)[self.headline]
        false = _says_false(entailment, self.sentences)[self.sentence] * self.present[..., None]

        closest, second = self._worth_judging(cues)
        judged = [self._judged(entailment, self.sentence[pairs, chosen]) for chosen in (closest, second)]

        relevance = softmax(np.where(self.present, 4 * cosines - 0.1 * places, -np.inf), axis=1)
        against = np.maximum(cues[..., _REFUTES], cues[..., _AGAINST])
        doubts = np.stack([false[..., _ENTAILED], against, cues[..., _NEGATION]], axis=2)
        body = np.column_stack(
            [
                np.log1p(cues.sum(axis=1)),
                cues[:, :2].max(axis=1),
                *judged,
                np.einsum("ps,psf->pf", relevance, np.dstack([false, against])),
                (doubts * np.maximum(cosines, 0)[..., None]).max(axis=1),
                *(doubts[..., 0].max(axis=1), doubts[pairs, closest, 0], doubts[:, 0, 0]),
            ]
        )
        negative = headline_cues[:, [_REFUTES, _AGAINST, _NEGATION]].max(axis=1)
        numbers = [
            *(headline_cues, headline_false, negative, body, body * negative[:, None]),
            doubts.max(axis=1) * (negative * headline_false[:, _ENTAILED])[:, None],
            *(cues[pairs, closest], cues[pairs, second, :2], np.einsum("ps,psf->pf", relevance, cues)),
            _cues(self.bodies)[self.body],
            *(cosines.max(axis=1), cosines[:, 0], np.log1p(list(map(len, self.bodies)))[self.body]),
        ]
        terms = tfidf.transform(self.openings)[self.body]
        signed = [sparse.diags(factor) @ terms for factor in (negative, 1 - negative)]
        return Features.of(np.column_stack(numbers), sparse.hstack([terms, *signed], "csr"))

    def _worth_judging(self, cues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sentence closest to each headline, and the closest other that refutes. Earlier ones are preferred."""
        places = np.arange(_SENTENCES)
        closest = (self.cosines - _LATENESS_COST * places).argmax(axis=1)
        merit = self.cosines - 2 * _LATENESS_COST * places + _REFUTING_BONUS * cues[..., _REFUTES]
        merit[~self.present] = -np.inf
        # The closest comes again only in a body of one sentence.
        merit[np.arange(len(closest)), closest] = _LAST_RESORT
        return closest, merit.argmax(axis=1)

    def _judged(self, entailment: Entailment, sentences: np.ndarray) -> np.ndarray:
        premises = [first_words(self.sentences[index]) for index in sentences]
        return _both(entailment.judge(premises, [first_words(self.headlines[index]) for index in self.headline]))


def _distinct(texts: list[str]) -> tuple[list[str], np.ndarray]:
    places: dict[str, int] = {}
    numbers = [places.setdefault(text, len(places)) for text in texts]
    return list(places), np.array(numbers)


def _cues(texts: list[str]) -> np.ndarray:
    lower = [" ".join(words(text)) for text in texts]
    return np.column_stack([*find_cues(lower, _CUES).values(), ["?" in text for text in lower]]).astype(np.float32)


def _says_false(entailment: Entailment, texts: list[str]) -> np.ndarray:
    return _both(entailment.says_false(list(map(first_words, texts))))


def _both(logits: np.ndarray) -> np.ndarray:
    """Probabilities, then logits."""
    return np.hstack([softmax(logits, axis=1), logits])
