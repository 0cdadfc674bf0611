"""Measures of how a text is written, in the families of NELA (Horne et al., 2018)."""

import re
from collections import Counter
from functools import cache, lru_cache

import numpy as np

from analytics.sources.channels.lexicon import WORD_LISTS
from gnn.text.clean import LINK
from gnn.text.tfidf import words

STYLE_VERSION = 1
"""Names the cache: raise it with any change to a measure or a word list."""

_MARKS = {
    "exclamations": r"!",
    "question_marks": r"\?",
    "quotation_marks": '["\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}]',
    "commas": r",",
    "colons": r"[:;]",
    "dashes": "--| - |\N{EM DASH}",
    "brackets": r"[(\[]",
    "ellipses": "\\.\\.\\.|\N{HORIZONTAL ELLIPSIS}",
    "numbers": r"\d[\d,.]*",
    "shouted_words": r"\b[A-Z]{3,}\b",
    "capitalised_words": r"\b[A-Z][a-z]",
    "links": LINK.pattern,
}
_MARK_PATTERNS = [re.compile(pattern) for pattern in _MARKS.values()]
_LIST_PATTERNS = [re.compile("|".join(entries.replace("*", ".*").split())) for entries in WORD_LISTS.values()]
_SENTENCE_END = re.compile(r"[.!?]+[\"')\N{RIGHT DOUBLE QUOTATION MARK}]*\s+|\n+|[\u3002\uff01\uff1f]")
_VOWELS = re.compile(r"[aeiouy]+")
_STRONG_VALENCE = 2
_LONG_WORD_SYLLABLES = 3
_VARIETY_WORDS = 100

_OF_WORDS = ("letters", "syllables", "long_words", "positive", "negative", "strong_feeling", "valence", *WORD_LISTS)
STYLE_NAMES = ("log_words", "log_sentence_words", "variety", "reading_grade", *_MARKS, *_OF_WORDS)


def style_vectors(texts: list[str]) -> np.ndarray:
    """A row of `STYLE_NAMES` for each text, with counts divided by its words. NaN for a text without words."""
    return np.array([_style(text) for text in texts], np.float32).reshape(len(texts), len(STYLE_NAMES))


def _style(text: str) -> np.ndarray:
    tokens = [token for token in words(LINK.sub(" ", text)) if token[0].isalnum()]
    if not tokens:
        return np.full(len(STYLE_NAMES), np.nan)
    counts = Counter(tokens)
    of_words = np.array(list(counts.values())) @ np.array([_of_word(word) for word in counts]) / len(tokens)
    sentence_words = len(tokens) / max(sum(bool(part.strip()) for part in _SENTENCE_END.split(text)), 1)
    opening = tokens[:_VARIETY_WORDS]
    flesch_kincaid = 0.39 * sentence_words + 11.8 * of_words[_OF_WORDS.index("syllables")] - 15.59
    overall = [np.log(len(tokens)), np.log(sentence_words), len(set(opening)) / len(opening), flesch_kincaid]
    return np.concatenate([overall, [len(mark.findall(text)) / len(tokens) for mark in _MARK_PATTERNS], of_words])


@lru_cache(1 << 16)
def _of_word(word: str) -> np.ndarray:
    syllables = max(len(_VOWELS.findall(word.removesuffix("e"))), 1)
    valence = _valences().get(word, 0)
    feeling = [valence > 0, valence < 0, abs(valence) >= _STRONG_VALENCE, valence]
    listed = [bool(entries.fullmatch(word)) for entries in _LIST_PATTERNS]
    return np.array([len(word), syllables, syllables >= _LONG_WORD_SYLLABLES, *feeling, *listed], np.float32)


@cache
def _valences() -> dict[str, float]:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return dict(SentimentIntensityAnalyzer().lexicon)
