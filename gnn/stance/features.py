"""What can be counted in a post without a model: its cues, its shape, and what it shares with its setting."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gnn.stance.cues import IN_POSTS, find_cues
from gnn.text.clean import LINK, MENTION, prose
from gnn.text.tfidf import word_lists
from gnn.vectors import ranges

_OPENINGS = {
    "starts_asking": r"^(?:who|what|when|where|why|how|which)",
    "starts_inverted": r"^(?:is|are|was|were|do|does|did|has|have|can|could|any\w*)",
    "starts_no": r"^(?:no|not|nope|nah)",
    "starts_yes": r"^(?:yes|yep|yeah|true)",
}
_IN_SETTING = {name: IN_POSTS[name] for name in ("false", "lie", "doubt", "negation")}
_DENIES = re.compile(rf"\b(?:{IN_POSTS['false']}|{IN_POSTS['lie']})\b")
_REPEATS = re.compile(r'\b[RM]T\b|["“]@')
_EMPTY_TEXT = 0


class _Texts:
    """Distinct texts as words. Methods take the numbers of texts, a post's beside those of its setting."""

    def __init__(self, texts: pa.Array) -> None:
        written = list(map(prose, texts.to_pylist()))
        self.words = word_lists(written)
        self.sizes = np.diff(self.words.offsets)
        encoded = self.words.values.dictionary_encode()
        word = encoded.indices.to_numpy()
        self._owner = np.repeat(np.arange(len(texts)), self.sizes)
        counted = ~_mask(pc.is_in(encoded.dictionary, pa.array(["?", "!"])))[word]
        shape = (len(texts), len(encoded.dictionary))
        self._vocabulary = sparse.csr_array((counted, (self._owner, word)), shape).astype(np.int32)
        self._vocabulary_sizes = self._vocabulary.sum(axis=1)
        self._triples = self._numbered_triples(word.astype(np.int64))

        self.links = _count(LINK, texts, r"://|(?i)www\.") > 0
        self.mentions = _count(MENTION, texts, "@")
        self.repeats = _count(_REPEATS, texts, '[RM]T|["“]@') > 0
        self.tags, self.quotes = (_mask(pc.match_substring_regex(texts, marks)) for marks in ("#", '["“]'))
        self.capitals = _share_of_capitals(written)
        self.outline = np.column_stack([_occurrences(self.words, "?") > 0, self.links, np.log1p(self.sizes)])

    def beyond(self, posts: np.ndarray, stories: np.ndarray) -> pa.ListArray:
        """The words that are not quoted from the story, in runs of three or more."""
        sizes = self.sizes[posts]
        places = ranges(self.words.offsets.to_numpy()[posts], sizes)
        triples = self._triples[places]
        # One number stands for a pair of a text and a triple.
        stride = len(self._triples)
        in_stories = (self._owner * stride + self._triples)[np.isin(self._owner, stories) & (self._triples >= 0)]
        wanted = np.repeat(stories, sizes) * stride + triples
        opens_run = _mask(pc.is_in(pa.array(wanted), pa.array(in_stories))) & (triples >= 0)
        kept = ~(opens_run | np.roll(opens_run, 1) | np.roll(opens_run, 2))
        offsets = np.append(0, np.cumsum(kept))[np.append(0, np.cumsum(sizes))]
        return pa.ListArray.from_arrays(offsets.astype(np.int32), self.words.values.take(places[kept]))

    def shares_in(self, these: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How much of each text's vocabulary the other has, and the reverse."""
        common = (self._vocabulary[these] * self._vocabulary[others]).sum(axis=1)
        return common / (self._vocabulary_sizes[these] + 1), common / (self._vocabulary_sizes[others] + 1)

    def _numbered_triples(self, word: np.ndarray) -> np.ndarray:
        """For each word, a number for the run of three that it begins, or -1 at the end of a text."""
        runs = word
        for ahead in (1, 2):
            runs = pa.array(runs * len(word) + np.roll(word, -ahead)).dictionary_encode().indices.to_numpy()
            runs = runs.astype(np.int64)
        return np.where(np.arange(len(word)) + 2 < self.words.offsets.to_numpy()[self._owner + 1], runs, -1)


def describe(exchanges: pa.Table) -> tuple[np.ndarray, pa.ListArray]:
    """A row of numbers for each exchange, and each post's own words, in lower case."""
    opens, direct, by_opener, passes_on = (
        _mask(exchanges[name]) for name in ("opens", "direct", "by_opener", "passes_on")
    )
    texts, post, story, parent = _numbered(exchanges, opens)

    own = texts.beyond(post, story)
    parents_own = pc.binary_join(texts.beyond(parent, story), " ")
    # To answer the post that brought the story is to answer the story.
    skipped = direct & (_count(_DENIES, pc.if_else(direct, parents_own, ""), ".") == 0)
    parent = np.where(skipped, _EMPTY_TEXT, parent)
    parents_own = pc.if_else(skipped, "", parents_own)
    direct = direct & ~opens & (texts.sizes[parent] == 0)

    own_text = pc.binary_join(own, " ")
    own_size = np.diff(own.offsets)
    mentions = texts.mentions[post]
    questions = _occurrences(own, "?")
    exclaims = _occurrences(own, "!") > 0
    asks = questions > 0
    cites = texts.links[post] & (opens | ~passes_on)
    own_cues = find_cues(own_text, IN_POSTS | _OPENINGS)
    parent_cues = find_cues(parents_own, _IN_SETTING)
    story_cues = find_cues(pc.binary_join(texts.words.take(story), " "), _IN_SETTING)
    # To agree with a denial is to deny the story.
    answers_denial = parent_cues["false"] | parent_cues["lie"]
    numbers = [
        *(opens, direct, by_opener, opens & asks, direct & asks),
        *(asks, _mask(pc.ends_with(own_text, "?")), np.minimum(questions, 3), exclaims),
        *(cites, texts.tags[post], texts.quotes[post], texts.repeats[post]),
        *(np.log1p(own_size), own_size == 0, np.log1p(texts.sizes[post]), np.log1p(mentions), mentions == 0),
        texts.capitals[post],
        *(*texts.shares_in(post, story), texts.shares_in(post, np.where(direct, story, parent))[0]),
        *(texts.outline[story], texts.outline[parent]),
        *(*own_cues.values(), *parent_cues.values(), *story_cues.values()),
        *(answers_denial & own_cues[name] for name in ("agree", "affirm")),
    ]
    return np.column_stack(numbers).astype(np.float32), own


def _numbered(exchanges: pa.Table, opens: np.ndarray) -> tuple[_Texts, np.ndarray, np.ndarray, np.ndarray]:
    """The distinct texts, and each exchange's post, story and parent among them. An opening post has no story."""
    stories = pc.if_else(opens, "", exchanges["story"])
    chunks = [*exchanges["text"].chunks, *stories.chunks, *exchanges["parent"].chunks]
    distinct = pa.concat_arrays([pa.array([""]), *chunks]).dictionary_encode()
    post, story, parent = np.split(distinct.indices.to_numpy()[1:].astype(np.int64), 3)
    return _Texts(distinct.dictionary), post, story, parent


def _mask(flags: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def _count(pattern: re.Pattern[str], texts: pa.Array, sign: str) -> np.ndarray:
    """The matches in each text. Python's slower patterns read only the texts in which Arrow finds the `sign`."""
    counts = np.zeros(len(texts), int)
    suspect = _mask(pc.match_substring_regex(texts, sign))
    suspects = texts.filter(suspect).dictionary_encode()
    found = np.array([len(pattern.findall(text)) for text in suspects.dictionary.to_pylist()], int)
    counts[suspect] = found[suspects.indices.to_numpy()]
    return counts


def _occurrences(lists: pa.ListArray, word: str) -> np.ndarray:
    return _sums(_mask(pc.equal(lists.values, word)), lists.offsets.to_numpy())


def _share_of_capitals(texts: list[str]) -> np.ndarray:
    sizes = np.fromiter(map(len, texts), int, len(texts))
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), "<U1")
    return _sums(np.strings.isupper(characters), np.append(0, np.cumsum(sizes))) / (sizes + 1)


def _sums(flags: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """How many flags are set between each offset and the next."""
    return np.diff(np.searchsorted(np.flatnonzero(flags), offsets))
