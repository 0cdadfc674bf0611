"""Which language a text is in."""

import pycld2

from gnn.text.clean import prose

_CHARACTERS_READ = 1_000


def language(text: str | None) -> str | None:
    """The text's language code, such as `en`, or None when it is too short or too mixed to tell."""
    reliable, _, ranked = pycld2.detect(prose((text or "")[:_CHARACTERS_READ]), isPlainText=True)
    return ranked[0][1] if reliable and ranked[0][1] != "un" else None
