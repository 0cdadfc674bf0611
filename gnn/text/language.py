"""Which language a text is in."""

import pycld2

from gnn.text.clean import HASHTAG, prose

_CHARACTERS_READ = 1_000
# Unknown, and what the detector makes of English slang: Scots, Klingon and Pig Latin.
_NO_ANSWER = ("un", "sco", "tlh", "zzp")


def language(text: str | None) -> str | None:
    """The text's language code, such as `en`, or None when it is too short or too mixed to tell."""
    written = prose((text or "")[:_CHARACTERS_READ])
    reliable, _, ranked = pycld2.detect(HASHTAG.sub(" ", written) if written.isascii() else written, isPlainText=True)
    return ranked[0][1].partition("-")[0] if reliable and ranked[0][1] not in _NO_ANSWER else None
