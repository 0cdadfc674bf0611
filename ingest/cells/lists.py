"""Lists in one cell: JSON, Python's spelling, or items with spaces or marks between them."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.cells.column import any_of, each_distinct, holds, matches, only
from ingest.cells.numbers import NUMBER
from ingest.files.rows import as_text

TEXTS = pa.list_(pa.string())

_HASHTAG = re.compile(r"(?<![\w&/#])#((?:[^\W\d]|\d+[^\W\d])[\w\u0900-\u0dff]*)")
_LINK = re.compile(r"https?://[^\s<>\"]+", re.IGNORECASE)


def texts(cells: pa.Array, *, links: bool) -> pa.Array:
    """Links can hold commas, so there a mark separates only when the next link follows it."""
    if not pa.types.is_string(cells.type):
        return _without_empty_items(cells.cast(TEXTS))
    spaced = cells
    if holds(cells, b",;|"):
        marks = (r"[,;|](\s|$|https?://)", r" \1") if links else ("[,;|]", " ")
        spaced = pc.replace_substring_regex(cells, *marks)
    lists = pc.ascii_split_whitespace(spaced)
    if any_of(bracketed := pc.starts_with(cells, "[")):
        lists = pc.if_else(bracketed, each_distinct(only(cells, bracketed), _bracketed, TEXTS), lists)
    return _without_empty_items(lists)


def vectors(cells: pa.Array) -> pa.Array:
    """Null for a vector that has anything but finite numbers."""
    if pa.types.is_string(cells.type):
        inner = pc.utf8_trim(cells, "[]() \t\n")
        # Where spaces or semicolons separate the numbers, a comma between digits is a decimal one.
        decimal_commas = pc.match_substring_regex(inner, r"^[^.]*(;|\d\s+[-\d])[^.]*$")
        inner = pc.if_else(decimal_commas, pc.replace_substring_regex(inner, r"(\d),(\d)", r"\1.\2"), inner)
        cells = _without_empty_items(pc.ascii_split_whitespace(pc.replace_substring_regex(inner, "[,;|]", " ")))
    elif not hasattr(cells.type, "value_type"):
        cells = pa.ListArray.from_arrays(np.arange(len(cells) + 1, dtype=np.int32), cells, mask=cells.is_null())
    cells = cells.cast(pa.list_(cells.type.value_type))
    items = cells.flatten()
    try:
        numbers = items.cast(pa.float32(), safe=False)
    except pa.ArrowInvalid:
        numbers = only(items, matches(items, NUMBER)).cast(pa.float32())
    lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
    owners = np.repeat(np.arange(len(cells)), lengths)
    unusable = lengths == 0
    unusable[owners[~np.isfinite(numbers.to_numpy(zero_copy_only=False))]] = True
    return pa.ListArray.from_arrays(_offsets(lengths), numbers, mask=pa.array(unusable))


def hashtags_in(text: pa.Array) -> pa.Array:
    if not holds(text, b"#"):
        return pa.nulls(len(text), TEXTS)
    tagged = only(text, pc.match_substring(text, "#"))
    return each_distinct(tagged, lambda words: list(dict.fromkeys(_HASHTAG.findall(words))) or None, TEXTS)


def links_in(text: pa.Array) -> pa.Array:
    def links(words: str) -> list[str] | None:
        found = (link.rstrip(".,;:!?'" + ("" if "(" in link else ")]")) for link in _LINK.findall(words))
        # A link that ends in an ellipsis was shortened for display.
        return [link for link in found if not link.endswith("…")] or None

    return each_distinct(only(text, pc.match_substring(text, "://")), links, TEXTS)


def without_hash_signs(lists: pa.Array) -> pa.Array:
    return _without_empty_items(lists, "# ")


def _bracketed(text: str) -> list[str] | None:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError):
        items = [quoted or plain for _, quoted, plain in re.findall(r"""(['"])(.*?)\1|([^\s,\[\]]+)""", text)]
    return [as_text(item) for item in items if isinstance(item, str | int)]


def _without_empty_items(lists: pa.Array, padding: str = " ") -> pa.Array:
    items = pc.utf8_trim(lists.flatten(), padding)
    kept = pc.not_equal(items, "").fill_null(False)
    owners = np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0).to_numpy())
    lengths = np.bincount(owners[kept.to_numpy(zero_copy_only=False)], minlength=len(lists))
    return pa.ListArray.from_arrays(_offsets(lengths), items.filter(kept), mask=pa.array(lengths == 0))


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
