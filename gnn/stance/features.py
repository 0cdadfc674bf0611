"""What can be counted in a post without a model: its cues, its shape, and what it shares with its setting."""

import re
from functools import cache

import numpy as np
import pyarrow as pa

from gnn.stance.cues import IN_POSTS, find_cues
from gnn.text.clean import LINK, MENTION, prose
from gnn.text.tfidf import words

_OPENINGS = {
    "starts_asking": r"^(?:who|what|when|where|why|how|which)",
    "starts_inverted": r"^(?:is|are|was|were|do|does|did|has|have|can|could|any\w*)",
    "starts_no": r"^(?:no|not|nope|nah)",
    "starts_yes": r"^(?:yes|yep|yeah|true)",
}
_IN_SETTING = {name: IN_POSTS[name] for name in ("false", "lie", "doubt", "negation")}
_DENIES = re.compile(rf"\b(?:{IN_POSTS['false']}|{IN_POSTS['lie']})\b")
_REPEATS = re.compile(r'\b[RM]T\b|["“]@')


class _Text:
    """A text as words, with what a reply to it is compared against."""

    def __init__(self, text: str) -> None:
        self.prose = prose(text)
        self.words = words(self.prose)
        self.vocabulary = set(self.words) - {"?", "!"}
        self.triples = list(zip(self.words, self.words[1:], self.words[2:], strict=False))
        self.outline = ("?" in self.prose, bool(LINK.search(text)), np.log1p(len(self.words)))

    def beyond(self, story: "_Text") -> list[str]:
        """The words that are not quoted from the story, in runs of three or more."""
        known = set(story.triples)
        quoted = {start + step for start, triple in enumerate(self.triples) if triple in known for step in range(3)}
        return [word for place, word in enumerate(self.words) if place not in quoted] if quoted else self.words

    def share_in(self, other: "_Text") -> float:
        return len(self.vocabulary & other.vocabulary) / (len(self.vocabulary) + 1)


def describe(exchanges: pa.Table) -> tuple[np.ndarray, list[str]]:
    """A row of numbers for each exchange, and each post's own words, in lower case."""
    read = cache(_Text)
    shapes, own_words, stories, parents = [], [], [], []
    for exchange in exchanges.to_pylist():
        text, opens = exchange["text"], exchange["opens"]
        post, story, parent = read(text), read("" if opens else exchange["story"]), read(exchange["parent"])
        own, parents_own = post.beyond(story), parent.beyond(story)
        if exchange["direct"] and not _DENIES.search(" ".join(parents_own)):
            parent, parents_own = read(""), []  # To answer the post that brought the story is to answer the story.
        asks, mentions = "?" in own, len(MENTION.findall(text))
        direct = exchange["direct"] and not opens and not parent.words
        cites = post.outline[1] and (opens or not exchange["passes_on"])
        shapes.append(
            (
                *(opens, direct, exchange["by_opener"], opens and asks, direct and asks),
                *(asks, own[-1:] == ["?"], min(own.count("?"), 3), "!" in own),
                *(cites, "#" in text, '"' in text or "“" in text, bool(_REPEATS.search(text))),
                *(np.log1p(len(own)), not own, post.outline[2], np.log1p(mentions), not mentions),
                sum(map(str.isupper, post.prose)) / (len(post.prose) + 1),
                *(post.share_in(story), story.share_in(post), post.share_in(story if direct else parent)),
                *story.outline,
                *parent.outline,
            )
        )
        own_words.append(" ".join(own))
        stories.append(" ".join(story.words))
        parents.append(" ".join(parents_own))
    own_cues, parent_cues = find_cues(own_words, IN_POSTS | _OPENINGS), find_cues(parents, _IN_SETTING)
    # To agree with a denial is to deny the story.
    answers_denial = parent_cues["false"] | parent_cues["lie"]
    flags = [
        *own_cues.values(),
        *parent_cues.values(),
        *find_cues(stories, _IN_SETTING).values(),
        *(answers_denial & own_cues[name] for name in ("agree", "affirm")),
    ]
    return np.column_stack([np.array(shapes, np.float32), *flags]), own_words
