"""The one cleaning of post text."""

import html
import re

LINK = re.compile(r"(?:https?://|\bwww\.)\S+", re.IGNORECASE)
HASHTAG = re.compile(r"#\w+")
MENTION = re.compile(r"@(?<!\w@)\w+(?:[.@-]\w+)*")  # A pattern that starts with a plain character is found faster.
# Control characters, lone surrogates and non-characters, which tokenizers and language detectors refuse.
_UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
    + "]"
)


def printable(text: str | None) -> str:
    """The text on one line, with single spaces and nothing unprintable; empty for None."""
    line = " ".join((text or "").split())
    return line if line.isprintable() else " ".join(_UNPRINTABLE.sub(" ", line).split())


def clean(text: str | None) -> str:
    """Unescape HTML, and write every link as `URL` and every mention as `@user`, so that neither names a story."""
    return printable(MENTION.sub("@user", _without_links(text, "URL")))


def prose(text: str | None) -> str:
    """What the author wrote, without links and mentions."""
    return printable(MENTION.sub(" ", _without_links(text, " ")))


def _without_links(text: str | None, replacement: str) -> str:
    text = html.unescape(text or "")
    may_have_link = "://" in text or "w." in text or "W." in text  # Far quicker to tell than by the pattern.
    return LINK.sub(replacement, text) if may_have_link else text


def first_words(text: str, count: int = 40) -> str:
    return " ".join(text.split()[:count])
