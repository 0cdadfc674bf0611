"""Labels as a neural model learns from them: class numbers, and the rows that only guide stopping."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import ModelError, NotFoundError

# A smaller validation set would stop training at random.
_FEWEST_VALIDATION_ROWS = 8


def positions(values: pa.Array | pa.ChunkedArray, among: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Where each string stands in `among`, or -1."""
    found = pc.index_in(values.cast(pa.string()), among.cast(pa.string()), skip_nulls=True)
    return found.fill_null(-1).to_numpy().astype(np.int64)


def article_positions(ids: pa.Array | pa.ChunkedArray, articles: pa.Table) -> np.ndarray:
    """The row of each of these articles, which must exist."""
    rows = positions(ids, articles["id"])
    if (rows < 0).any():
        raise NotFoundError(f"There is no article '{ids[int(rows.argmin())]}'; load it with 'newsgraph ingest'.")
    return rows


def class_numbers(labels: pa.Table, classes: Sequence[str]) -> np.ndarray:
    """Each row's label as a position in `classes`."""
    numbers = positions(labels["label"], pa.array(classes, pa.string()))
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
