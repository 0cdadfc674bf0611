"""Ids, yes and no, and words from a fixed list."""

import pyarrow as pa
import pyarrow.compute as pc

from ingest.cells.column import each_distinct, holds, matches, only
from ingest.files.rows import column_name
from ingest.limits import ID_BYTES

_AS_FLOAT = r"\d+[.,]0+|\d([.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+"
_WITH_THOUSANDS = "\\d{1,3}(([,\u00a0\u202f]\\d{3})+|(\\.\\d{3}){4,})"
_SHEET_ERROR = r"#(DIV/0!|REF!|VALUE!|NUM!|NAME\?|N/A|#+)"
_SPOILED = rf"^([a-z]+:)?-?({_AS_FLOAT}|{_WITH_THOUSANDS}|{_SHEET_ERROR})$"
_BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "rumour", "rumor"), True)
_BOOLEANS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "non_rumour"), False)
_SYNONYMS = {"false": "fake", "true": "real", "centre": "center", "val": "validation", "dev": "validation"}
_SYNONYMS |= {"valid": "validation", "training": "train", "retweet": "repost", "report": "share"}


def ids(cells: pa.Array) -> pa.Array:
    """Null for an id that is too long, or that a spreadsheet has taken for a number and may have rounded."""
    if pa.types.is_floating(cells.type):
        digits = 15 if cells.type == pa.float64() else 7
        cells = cells.cast(pa.float64())
        exact = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 10.0**digits))
        return only(cells, exact).cast(pa.int64()).cast(pa.string())
    cells = cells.cast(pa.string())
    if holds(cells, b".,+#\xa0\xaf"):
        cells = only(cells, pc.invert(matches(cells, _SPOILED)))
    lengths = pc.binary_length(cells)
    return cells if (pc.max(lengths).as_py() or 0) <= ID_BYTES else only(cells, pc.less_equal(lengths, ID_BYTES))


def booleans(cells: pa.Array) -> pa.Array:
    return each_distinct(cells.cast(pa.string()), lambda word: _BOOLEANS.get(column_name(word)), pa.bool_())


def choices(cells: pa.Array, allowed: tuple[str, ...]) -> pa.Array:
    def choice(cell: str) -> str | None:
        word = column_name(cell)
        return next((option for option in (word, _SYNONYMS.get(word)) if option in allowed), None)

    return each_distinct(cells.cast(pa.string()), choice, pa.string())
