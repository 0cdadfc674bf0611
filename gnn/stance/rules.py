"""The two steps of FANG's stance pipeline that need no training: spotting a bare share, and the tone of support."""

import re
from functools import cache, lru_cache
from string import punctuation

import numpy as np
import pyarrow as pa
import regex
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from gnn.stance.cues import IN_POSTS
from gnn.text.clean import HASHTAG, prose
from gnn.text.tfidf import words

# No usual list of stop words will do, because those hold "not", "never" and "why".
_FILLER = frozenset(
    words("a an the and or of in on at to for by from with as is are was were be has have had it its")
    + words("rt mt via breaking news update video watch read more here !")
)
_NEGATIONS = frozenset(words("no not never isn't wasn't won't didn't doesn't"))
_AGREEMENT = frozenset(words("yes yeah yep true truth agree agreed sure"))
_DOUBTING_TAG = regex.compile(rf"#(?:{IN_POSTS['false']}|{IN_POSTS['lie']})\b", regex.IGNORECASE)
_CUT_WORD = regex.compile(r"(?<=\s)(\w+)(?:…|\.\.\.)\s*$")
_DASH = re.compile(" [-|\N{EN DASH}\N{EM DASH}]")
_OUTLET = regex.compile(_DASH.pattern + r"(?:\s\p{Lu}[\w.']*){1,4}$")
_DOUBT = regex.compile(rf"\b(?:{IN_POSTS['false']}|{IN_POSTS['lie']}|{IN_POSTS['negation']})\b", regex.IGNORECASE)

_LEAST_OF_HEADLINE = 0.6
_LONGEST_OUTLET = 60
_NEGATIVE_FROM = -0.3


def only_shares(exchanges: pa.Table) -> np.ndarray:
    """Which posts repeat the story's headline, or pass the story on, and add no words of their own."""
    columns = (exchanges[name].to_pylist() for name in ("text", "story", "opens", "passes_on"))
    return np.fromiter(map(_only_shares, *columns), bool, len(exchanges))


def sentiments(exchanges: pa.Table) -> list[str]:
    """`negative` or `neutral`, by the VADER lexicon. Neither the headline's bad news nor a "yes" is a tone."""
    columns = (exchanges[name].to_pylist() for name in ("text", "story", "opens"))
    return ["negative" if negative else "neutral" for negative in map(_is_negative, *columns)]


def _is_negative(text: str, story: str, opens: bool) -> bool:
    written = prose(text)
    said = written.split()
    if written.isascii() and not any(map(_has_tone, said)):
        return False
    toneless = _AGREEMENT if opens else _AGREEMENT | _headline(story)
    own = [word for word in said if toneless.isdisjoint(words(word))]
    return _vader().polarity_scores(" ".join(own))["compound"] <= _NEGATIVE_FROM


def _has_tone(word: str) -> bool:
    """Whether the lexicon can hold the word. Without any such word or an emoji, a text scores 0."""
    lower, lexicon = word.lower(), _vader().lexicon
    return lower in lexicon or lower.strip(punctuation) in lexicon


def _only_shares(text: str, story: str, opens: bool, passes_on: bool) -> bool:
    headline = frozenset() if opens else _headline(story)
    # A text has no more words than characters, which spares reading most Chinese replies.
    if not (passes_on or (headline and len(text) >= _LEAST_OF_HEADLINE * len(headline))):
        return False
    written = _without_outlet(prose(text))
    said = headline.intersection(words(written)) if headline else frozenset()
    repeats = bool(headline) and len(said) >= _LEAST_OF_HEADLINE * len(headline)
    if not (repeats or passes_on) or ("#" in written and _DOUBTING_TAG.search(written)):
        return False
    untagged = HASHTAG.sub(" ", written)
    if repeats:
        cut = _CUT_WORD.search(untagged)
        if cut and any(word.startswith(cut[1].lower()) for word in headline | _FILLER):
            untagged = untagged[: cut.start()]
        return _content(untagged) <= headline and headline & _NEGATIONS <= said
    return not _content(untagged)


def _without_outlet(text: str) -> str:
    """Drop an ending such as "- Daily Example", unless it reads as a verdict."""
    ending = _DASH.search(text) and _OUTLET.search(text[-_LONGEST_OUTLET:])
    return text[: -len(ending[0])] if ending and not _DOUBT.search(ending[0]) else text


def _content(text: str) -> frozenset[str]:
    return frozenset(word for word in words(text) if word[0].isalnum() or word == "?") - _FILLER


@lru_cache(maxsize=10_000)
def _headline(story: str) -> frozenset[str]:
    return _content(_without_outlet(prose(story)))


@cache
def _vader() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()
