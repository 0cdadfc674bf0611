"""One kind of evidence, and the paper's grouping of the kinds."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

log = logging.getLogger("newsgraph")

# The first group with a word that the channel's name contains.
_GROUPS = {
    "presence flags": ("features.has_",),
    "graph": ("graph.",),
    "who reads it": ("follower", "audience", "youtube.numbers", "youtube_numerical", "traffic", "alexa"),
    "what is written about it": ("wikipedia",),
    "what it wrote": ("",),
}


@dataclass(frozen=True)
class Channel:
    """Vectors of just the outlets that have this evidence. NaN is a number that is missing from a vector."""

    rows: np.ndarray
    """Positions among the outlets that were asked for."""
    vectors: np.ndarray
    counts: np.ndarray
    """How many items stand behind each vector."""
    comparable: bool = False
    """Whether the columns share one scale, and so must not be standardised."""

    def among(self, kept: np.ndarray, size: int) -> "Channel":
        """The channel of the outlets at the positions `kept`, out of `size`."""
        stays, rows = renumbered(self.rows, kept, size)
        return replace(self, rows=rows, vectors=self.vectors[stays], counts=self.counts[stays])


ABSENT = Channel(np.empty(0, int), np.empty((0, 0), np.float32), np.empty(0, int))


def renumbered(owners: np.ndarray, kept: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose owner is among `kept` of `size` outlets, in the order of those, and its place among them."""
    place = np.full(size, -1)
    place[kept] = np.arange(len(kept))
    stays = np.flatnonzero(place[owners] >= 0)
    stays = stays[np.argsort(place[owners[stays]], kind="stable")]
    return stays, place[owners[stays]]


def averaged(owners: np.ndarray, vectors: np.ndarray) -> Channel:
    """The mean of each outlet's items, over the numbers that they have."""
    known = np.isfinite(vectors)
    usable = known.any(axis=1)
    rows, group, counts = np.unique(owners[usable], return_inverse=True, return_counts=True)
    ends = group, np.flatnonzero(usable)
    members = sparse.csr_array((np.ones(len(group), np.float32), ends), (len(rows), len(known)))
    with np.errstate(invalid="ignore"):
        means = (members @ np.where(known, vectors, 0)) / (members @ known)
    return Channel(rows, means.astype(np.float32), counts)


def as_matrix(name: str, lists: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the lists that have the commonest length, and those lists as rows."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    width = max(int(np.bincount(lengths, weights=lengths > 0, minlength=1).argmax()), 1)
    fits = lengths == width
    if odd := int((~fits & (lengths > 0)).sum()):
        log.warning("Left out of %s: %s vectors that do not have its usual %d numbers.", name, f"{odd:,}", width)
    return fits, pc.list_flatten(lists if fits.all() else lists.filter(fits)).to_numpy().reshape(-1, width)


def group_of(channel: str) -> str:
    return next(group for group, words in _GROUPS.items() if any(word in channel for word in words))
