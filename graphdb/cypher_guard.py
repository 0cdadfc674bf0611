"""What free Cypher may say. Both engines' read-only modes still let a query reach files."""

import re
from collections.abc import Collection

from graphdb.errors import QueryError

MAX_CHARACTERS = 100_000

_FIRST_WORDS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL")
_QUOTED_OR_COMMENT = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|/\*.*?\*/|//[^\r\n]*""", re.DOTALL)
_FIRST_WORD = re.compile(r"\W*(?:(?:EXPLAIN|PROFILE)\W+)?(\w*)")
_LOAD = re.compile(r"LOAD\W+(?:FROM|WITH\W+HEADERS|CSV)")
# A bracket after CALL opens a subquery; anything else names a procedure.
_CALL = re.compile(r"(?<![\w.$])CALL\b\s*+(?![({])([\w.]*)")


def check(text: str, parameters: Collection[str], procedures: Collection[str]) -> str:
    """Refuse anything but one statement that reads the graph and has all its parameters.

    Returns the statement in capitals, without its strings and comments.
    """
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"The query is over {MAX_CHARACTERS:,} characters long. Pass long lists as parameters.")
    code = _QUOTED_OR_COMMENT.sub(lambda part: " " if part[0][0] == "/" else " _ ", text)
    # Ladybug would read a missing parameter as null.
    if missing := sorted(set(re.findall(r"\$(\w+)", code)) - set(parameters)):
        raise QueryError(f"The query needs a value for ${missing[0]}. Pass it as a parameter.")
    code = code.upper().rstrip("; \t\r\n")
    if not code:
        raise QueryError("The query is empty. Try: MATCH (a:Article) RETURN a.title LIMIT 5")
    if ";" in code:
        raise QueryError("The text holds several statements. Run one at a time.")
    if _LOAD.search(code):
        raise QueryError("A query cannot read files. Load them with 'newsgraph ingest'.")
    if (first := _FIRST_WORD.findall(code)[0]) not in _FIRST_WORDS:
        raise QueryError(
            f"Cypher is read-only here, and a query cannot start with {first[:40]}. "
            f"Start it with one of {', '.join(_FIRST_WORDS)}."
        )
    if set(_CALL.findall(code)) - {name.upper() for name in procedures}:
        raise QueryError(f"A query can CALL only these procedures: {', '.join(procedures)}.")
    return code
