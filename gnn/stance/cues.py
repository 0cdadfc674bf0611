"""English words that mark a stance whatever the story is about."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

IN_POSTS = {
    "false": r"fake\w*|false\w*|hoax\w*|untrue|bogus|debunk\w*|myths?|fabricat\w+|photoshop\w*|shopped|doctored"
    r"|staged|(?:mis|dis)inform\w+|misleading|inaccurate|incorrect|disprove\w*|refut\w+|satir\w+|parody|scam"
    r"|baseless|unfounded|(?:not|\w+n'?t|never) (?:\w+ )?(?:true|real|correct|accurate|factual|happen\w*)"
    r"|made[ -]up|making (?:\w+ )?up|no truth",
    "lie": r"lie[sd]?|lying|liars?|bullshit|bull|bs|crap|nonsense|rubbish|garbage|propaganda|clickbait|wrong"
    r"|nope",
    "correct": r"retract\w*|correction|delete|remove|take (?:it|this) down|stop (?:\w+ing)|quit \w+ing"
    r"|check (?:your|the) \w+|fact[- ]?check\w*|snopes|politifact|irresponsible"
    r"|get (?:it|your facts) (?:right|straight)|den(?:y|ies|ied)",
    "old": r"years? (?:ago|old)|(?:from|in) (?:19|20)\d\d"
    r"|(?:old|same|different|another) (?:photo|pic\w*|video|image|story|news|footage)|last year",
    "doubt": r"doubt\w*|unconfirmed|unverified|rumou?rs?|speculat\w+|unlikely"
    r"|(?:not|\w+n'?t) (?:\w+ )?(?:believe|think|buy\w*|sure|confirmed|verified)"
    r"|no (?:\w+ )?(?:evidence|proof|sources?|way)|s[ck]eptic\w*|suspicious|conspirac\w+|disagree\w*",
    "negation": r"not|no|never|nothing|nobody|none|neither|cannot|\w+n't"
    r"|(?:do|does|did|is|was|are|were|has|have|ca|wo)nt",
    "is_not": r"(?:it|that|this|he|she|they|there)(?:'?s|'re| is| was| are| were) (?:\w+ )?(?:not|no)"
    r"|(?:is|was|are|were|did)n'?t",
    "contrast": r"but|actually|however|though|in fact|except|instead|only|just",
    "evidence": r"sources?|proofs?|prove|evidence|confirm\w*|verif\w+|links?|citation|facts?|official\w*",
    "truth": r"true|truth|real|really|legit\w*|sure|serious(?:ly)?|accurate",
    "question": r"who|what|when|where|why|how|which",
    "asks": r""
    r"(?:is|are|was|were|has|have|does|do|did|can|could) (?:this|that|it|there|you|u|we|they|he|she|any\w+|some\w+)"
    r"|any (?:\w+ )?(?:news|word|info\w*|updates?|details|idea|sources?|proof|confirmation)|anyone|wonder\w*"
    r"|curious|explain|clarify",
    "agree": r"yes|yep|yeah|yup|agreed?|exactly|absolutely|indeed|correct|right|definitely|well said|so true"
    r"|of course|i knew",
    "report": r"breaking|update[sd]?|report\w*|according|says?|said|via|just in|latest|live|watch"
    r"|confirm(?:s|ed)",
    "sympathy": r"pray\w*|thoughts|rip|sad\w*|condolences|heart\w*|tragic|tragedy|safe|bless\w*|sorry|hope\w*|poor",
    "shock": r"omg|wow|oh (?:my|no|god|dear)|god|horr\w+|terribl\w+|awful|scary|shock\w*|unbelievable|insane"
    r"|crazy|wtf|disgust\w+",
    "laugh": r"lo+l\w*|lmf?ao+|(?:ha){2,}h?|rofl|jok\w+|funny|hilarious",
    "insult": r"idiot\w*|stupid\w*|moron\w*|dumb\w*|fuck\w*|shit\w*|ass\w*|ignoran\w+|fools?|shame\w*|pathetic"
    r"|troll\w*",
    "thanks": r"thanks?|thx|please|pls|plz",
    "hedge": r"maybe|perhaps|probably|might|may|could|seems?|apparently|alleged\w*|if|guess|think",
    "you": r"you|your|you're|u|ur",
    "i": r"i|i'm|i've|me|my",
    "picture": r"photos?|pics?|pictures?|images?|videos?|footage|article|story|headline|tweet|post|news",
    "number": r"\d+",
    "request": r"debunk (?:this|that|it)|is (?:it|this|that) (?:\w+ )?(?:true|real|legit\w*|accurate|fake)"
    r"|(?:can|could) (?:some|any)\w+|any truth|help me|how (?:true|accurate)",
    "affirm": r""
    r"(?:it|that|this)(?:'?s| is| was) (?:\w+ly |all |so )?(?:true|real|right|correct|accurate|legit|confirmed)"
    r"|can confirm|(?:not|\w+n'?t) (?:an? )?(?:fake|hoax|lie|joke|rumou?r)|i (?:saw|was there)",
}

IN_NEWS = {
    "refutes": r"fake\w*|false\w*|hoax\w*|untrue|bogus|debunk\w*|myths?|fabricat\w+|photoshop\w*|staged|prank\w*"
    r"|satir\w+|parody|scam|baseless|unfounded|den(?:y|ies|ied|ying|ial)|refut\w+|dismiss\w+|retract\w*|nope"
    r"|made[ -]up|turns? out|no (?:\w+ )?(?:evidence|truth|proof)"
    r"|(?:not|\w+n't|never) (?:\w+ )?(?:true|real|actually|really|happen\w*)",
    "against": r"rebuff\w*|rebut\w*|reject\w*|dispute[sd]|wrong\w*|misinform\w+|mistake\w*|doubt\w*|s[ck]eptic\w*"
    r"|lie[sd]?|sorry|fool(?:ed|s)|dupe[sd]|stunt|joke|spoof|bunk|bullshit|no (?:such|plans?)"
    r"|(?:not|\w+n't) (?:\w+ )?(?:exist|dead|die)|alive|quash\w*|squash\w*|unlikely",
    "report": r"report(?:s|ed)?|reportedly",
    "alleged": r"alleged\w*|purport\w+|suppos\w+|apparent\w*|appear\w*|seem\w*",
    "claim": r"claim\w*",
    "rumour": r"rumou?r\w*",
    "according": r"according to|sources?|citing|cited",
    "may": r"may|might|could|possibl\w+|likely|suggest\w*|believed|expected|said to|thought to",
    "unverified": r"unconfirmed|unverified|authenticity"
    r"|(?:not|n't|unable to|yet to) (?:\w+ ){0,3}(?:confirm\w*|verif\w+)|investigat\w+|if (?:true|confirmed)",
    "confirm": r"confirm(?:s|ed)|announce[sd]|official\w*",
    "say": r"says?|said|told",
    "update": r"update[sd]?|correction|sorry|sadly|unfortunately",
    "actually": r"actually|but|however|in fact|despite",
    "viral": r"viral|internet|social media|facebook|twitter|story",
    "checks": r"snopes|fact ?check\w*|news site|website",
}


def find_cues(texts: Sequence[str] | pa.Array, cues: Mapping[str, str]) -> dict[str, np.ndarray]:
    """For each cue, whether each lower-case text has it as whole words.

    Single words are looked for in the vocabulary, and phrases only in the texts that have some cue's phrase.
    """
    distinct = pa.array(texts, pa.string()).dictionary_encode()
    vocabulary, holds = _words_held(distinct.dictionary)
    forms = {name: _words_and_phrases(pattern) for name, pattern in cues.items()}
    with_a_phrase = _matching(distinct.dictionary, [phrase for _, phrases in forms.values() for phrase in phrases])
    suspects = distinct.dictionary.take(with_a_phrase)
    found = {}
    for name, (words, phrases) in forms.items():
        has = np.zeros(len(distinct.dictionary), bool)
        has[holds[:, _matching(vocabulary, words)].indices] = True
        has[with_a_phrase[_matching(suspects, phrases)]] = True
        found[name] = has[distinct.indices.to_numpy()]
    return found


def _words_held(texts: pa.Array) -> tuple[pa.Array, sparse.csc_array]:
    """The distinct words, and the matrix [texts, words] of which text has which."""
    split = pc.split_pattern(texts, " ")
    words = split.values.dictionary_encode()
    cells = (np.ones(len(words), bool), words.indices, split.offsets)
    return words.dictionary, sparse.csr_array(cells, (len(texts), len(words.dictionary))).tocsc()


def _matching(texts: pa.Array, forms: list[str]) -> np.ndarray:
    """The places of the texts that have any of these as whole words."""
    if not forms:
        return np.zeros(0, int)
    return np.flatnonzero(pc.match_substring_regex(texts, rf"\b(?:{'|'.join(forms)})\b"))


@cache
def _words_and_phrases(pattern: str) -> tuple[list[str], list[str]]:
    """The pattern's alternatives that lie within one word, and those that hold a space or begin the text."""
    forms: list[str] = []
    for piece in pattern.split("|"):
        inside_brackets = forms and forms[-1].count("(") > forms[-1].count(")")
        forms.append(f"{forms.pop()}|{piece}" if inside_brackets else piece)
    phrases = [form for form in forms if " " in form or form.startswith("^")]
    return [form for form in forms if form not in phrases], phrases
