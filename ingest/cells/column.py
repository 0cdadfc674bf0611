"""What the parsers of cells share. Each returns null for a cell that it cannot read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import InputError
from ingest.options import Options
from ingest.report import Origin

NO_TEXT = pa.scalar(None, pa.string())

_NO_VALUE = pa.array(["", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n"])


@dataclass
class Dialect:
    """How one file writes dates and numbers: as the options say, or as its earlier rows have shown."""

    options: Options
    label: str
    origin: Callable[[int], Origin] | None = None
    shown: dict[str, str] = field(default_factory=dict)
    assumed_utc: bool = False

    def choose(self, option: str, evidence: dict[str, pa.Array], unclear: pa.Array, cells: pa.Array) -> str | None:
        """Settle `option` from the cells that can be read in one way only, or refuse if any needs it."""
        if chosen := getattr(self.options, option):
            return chosen
        seen = {choice for choice, mask in evidence.items() if any_of(mask)}
        seen |= {self.shown[option]} if option in self.shown else set()
        if len(seen) == 1:
            return self.shown.setdefault(option, *seen)
        if any_of(unclear):
            self._refuse(option, list(evidence), pc.index(unclear, True).as_py(), cells)
        return None

    def _refuse(self, option: str, choices: list[str], place: int, cells: pa.Array) -> NoReturn:
        file, line = self.origin(place) if self.origin else (None, place + 1)
        doubt = "day first or month first" if option == "date_order" else "a decimal or a thousands separator"
        flag = "--" + option.replace("_", "-")
        raise InputError(
            f"{file.label if file else self.label}, line {line}: '{cells[place]}' can be read two ways ({doubt}). "
            f"Give {flag} {choices[0]} or {flag} {choices[1]}."
        )


def text_cells(cells: pa.ChunkedArray) -> pa.Array | None:
    """A column of text, or of nothing, as one plain array; None if it holds anything else."""
    if cells.type not in (pa.string(), pa.large_string(), pa.null()):
        return None
    return one_array(cells).cast(pa.string())


def one_array(cells: pa.ChunkedArray) -> pa.Array:
    """Combining would copy even a single chunk."""
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def any_of(mask: pa.Array) -> bool:
    return bool(pc.any(mask).as_py())


def matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern).fill_null(False)


def only(cells: pa.Array, mask: pa.Array) -> pa.Array:
    """The cells where the mask holds, and null elsewhere."""
    return pc.if_else(mask, cells, pa.scalar(None, cells.type))


def holds(cells: pa.Array, characters: bytes) -> bool:
    """Whether any of these bytes may occur in the text: a look at the buffer, far cheaper than a pattern."""
    data = cells.buffers()[2]
    return data is not None and any((np.frombuffer(data, np.uint8) == byte).any() for byte in characters)


def trimmed(cells: pa.Array) -> pa.Array:
    """Text without surrounding space, and null where none is left."""
    offsets = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset : cells.offset + len(cells) + 1]
    filled = offsets[1:] > offsets[:-1]
    data = np.frombuffer(cells.buffers()[2] or b"", np.int8)
    # Most columns need nothing: each cell starts and ends with visible ASCII. Other bytes are negative here.
    ends = np.concatenate([data[offsets[:-1][filled]], data[offsets[1:][filled] - 1]])
    if len(ends) == 2 * (len(cells) - cells.null_count) and ends.min(initial=127) > ord(" "):
        return cells
    cells = pc.utf8_trim_whitespace(cells)
    return cells if pc.min(pc.binary_length(cells)).as_py() else only(cells, pc.not_equal(cells, ""))


def says_nothing(cells: pa.Array) -> pa.Array:
    """Which cells hold one of the words that programs write for a missing value."""
    return pc.is_in(pc.utf8_lower(cells), _NO_VALUE)


def each_distinct(cells: pa.Array, parse: Callable[[Any], Any], type: pa.DataType) -> pa.Array:
    """Apply a Python function once to each distinct value."""
    encoded = cells.dictionary_encode()
    return pa.array([parse(value) for value in encoded.dictionary.to_pylist()], type).take(encoded.indices)
