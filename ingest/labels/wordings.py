"""What raters' words mean. A `wordings` table that the user loads extends and overrules this."""

import re

from graphdb.schema import ACCOUNT_LABELS, BIASES, FACTUALITIES, VERACITIES

CLASSES = {"veracity": VERACITIES, "factuality": FACTUALITIES, "bias": BIASES, "account": ACCOUNT_LABELS}
NEITHER = "neither"
"""Understood, and in no class: half true, satire, or political slant where reliability is asked."""

_WORDS = {
    "veracity": {
        "fake": """false, mostly false, pants on fire, incorrect, wrong, fabricated, hoax, scam, fake news, not true,
            four pinocchios, really false, falso, falsa, faux, falsch, fałsz, onwaar, salah, hoaks, фейк, ложь,
            زائف, خطأ, 錯誤, 错误, 谣言, गलत, misinformed or potentially misleading""",
        "real": "true, mostly true, correct, accurate, verdadero, verdadeiro, vrai, wahr, richtig, vero, 正確, 正确",
        "unverified": "unproven, unsupported, unsubstantiated, no evidence, unfounded, sin evidencia, 證據不足",
        NEITHER: """half true, mixture, mixed, partly false, partly true, misleading, missing context, outdated, satire,
            labeled satire, exaggerated, engañoso, enganoso, trompeur, irreführend, not misleading, undecided""",
    },
    "factuality": {
        "low": "very low, l, vl, fake, fake news, unreliable, conspiracy, junksci, rumor, low credibility",
        "mixed": "m, medium, medium credibility",
        "high": "very high, mostly factual, h, vh, mf, reliable, high credibility",
        NEITHER: "satire, bias, political, clickbait, hate, state, not rated, unrated, undecided",
    },
    "bias": {
        "left": "far left, extreme left, left biased, far left bias, l",
        "center": "centre, least biased, neutral, left center, right center, lean left, lean right, c, lc, rc",
        "right": "far right, extreme right, right biased, far right bias, r",
        NEITHER: """pro science, conspiracy, pseudoscience, conspiracy pseudoscience, cp, fn, not rated, unrated,
            undecided""",
    },
    "account": {"malicious": "bot, troll", "benign": "genuine", NEITHER: "undecided"},
}
_MEANINGS = {
    (aspect, words.strip()): value
    for aspect, values in _WORDS.items()
    for value, listed in values.items()
    for words in (value, *listed.split(","))
}
_SLANTED_CONSPIRACY = re.compile(r"(?:far |extreme |alt )?(left|right) (?:conspiracy|pseudoscience)")


def plain(words: str) -> str:
    """Without case and punctuation, but for a number's sign and point."""
    words = words.strip().lower()
    return words if re.fullmatch(r"-?[\d.]+", words) else re.sub(r"[\s_.,:;!\"'“”«»()/=\u2013-]+", " ", words).strip()


def meaning(aspect: str, words: str) -> str | None:
    """A class, `NEITHER`, or None for unknown words. A verdict may be followed by a colon and its reasons."""
    if aspect == "bias" and (slant := _SLANTED_CONSPIRACY.match(plain(words))):
        return slant[1]
    return _MEANINGS.get((aspect, plain(words))) or _MEANINGS.get((aspect, plain(words.partition(":")[0])))
