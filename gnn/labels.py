"""Labels as a model learns from them: their items' rows, class numbers, and the rows that only guide stopping."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from graphdb.errors import ModelError, NotFoundError
from graphdb.places import place_among

# A smaller validation set would stop training at random.
_FEWEST_VALIDATION_ROWS = 8


def existing_rows(ids: pa.Array | pa.ChunkedArray, table: pa.Table, noun: str) -> np.ndarray:
    """The row of each of these ids, which must all be in the table. `noun` says what a row is."""
    rows = place_among(ids, table["id"])
    if (rows < 0).any():
        raise NotFoundError(f"There is no {noun} '{ids[int(rows.argmin())]}'; load it with 'newsgraph ingest'.")
    return rows


def article_positions(ids: pa.Array | pa.ChunkedArray, articles: pa.Table) -> np.ndarray:
    """The row of each of these articles, which must exist."""
    return existing_rows(ids, articles, "article").astype(np.int64)


def class_numbers(labels: pa.Table, classes: Sequence[str]) -> np.ndarray:
    """Each row's label as a position in `classes`."""
    numbers = place_among(labels["label"], pa.array(classes, pa.string())).astype(np.int64)
    if (numbers < 0).any():
        raise ModelError(f"The label '{labels['label'][int(numbers.argmin())]}' is none of {', '.join(classes)}.")
    if len(np.unique(numbers)) < 2:
        raise ModelError(f"Training needs examples of at least two of {', '.join(classes)}; load more labels.")
    return numbers


def validation_rows(labels: pa.Table, targets: np.ndarray, keys: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of the rows to hold out: those that `labels` marks or, without that column, `share` of each class.

    `keys` must order the rows by content, so that ids and file order do not affect the choice.
    """
    if "validation" in labels.column_names:
        held_out = labels["validation"].fill_null(False).to_numpy()
        if held_out.all():
            raise ModelError("Every label is set aside for validation; mark some for training.")
        return held_out
    held_out = np.zeros(len(targets), bool)
    shuffled = np.random.default_rng(seed).permutation(np.argsort(keys, kind="stable"))
    for target in np.unique(targets):
        members = shuffled[targets[shuffled] == target]
        held_out[members[: int(share * len(members))]] = True
    return held_out & (held_out.sum() >= _FEWEST_VALIDATION_ROWS)
