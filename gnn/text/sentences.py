"""The opening sentences of an article."""

import regex

from gnn.text.clean import prose

# Two lower-case letters must come before a full stop, which passes over initials and "U.S.".
_END = regex.compile(
    r"(?<=[\p{Ll}\d)%]{2}[.!?]|[.!?][\"”\N{RIGHT SINGLE QUOTATION MARK}])\s+"
    r"(?=[\p{Lu}\"“\N{LEFT SINGLE QUOTATION MARK}'])|(?<=\N{IDEOGRAPHIC FULL STOP})|\n"
)
_CHARACTERS_READ = 10_000
_SHORTEST = 20


def first_sentences(text: str | None, count: int) -> list[str]:
    """From one to `count` sentences. Scraps such as bylines are left out."""
    opening = (text or "")[:_CHARACTERS_READ]
    sentences = [sentence for sentence in map(prose, _END.split(opening)) if len(sentence) >= _SHORTEST]
    return sentences[:count] or [prose(opening)]
