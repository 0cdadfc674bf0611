"""Which languages a stance model has learned, and which a post is in."""

from collections import Counter
from functools import cache

import pyarrow as pa
import regex

from gnn.text.clean import prose
from gnn.text.language import language

_FEWEST_SHARE = 0.05
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[^\P{L}\p{Latin}]")


def learned_languages(texts: list[str]) -> list[str]:
    """Those of at least a twentieth of the training texts that can be told; English if none can."""
    counts = Counter(filter(None, map(language, texts)))
    return sorted(name for name, count in counts.items() if count >= _FEWEST_SHARE * counts.total()) or ["en"]


def unknown_languages(exchanges: pa.Table, known: list[str]) -> list[str | None]:
    """For each post, its language if that is not `known`.

    A post too short to tell takes the language of the post that it answers, or of the story.
    """
    told = cache(language)
    found = []
    for text, parent, story in zip(*(exchanges[name].to_pylist() for name in ("text", "parent", "story")), strict=True):
        name = told(text) or _foreign_script(text, known) or told(parent) or told(story)
        found.append(None if name in known else name)
    return found


def _foreign_script(text: str, known: list[str]) -> str | None:
    if text.isascii() or known != ["en"]:
        return None
    written = prose(text)
    return "other" if len(_OTHER_SCRIPT.findall(written)) > len(_LATIN.findall(written)) else None
