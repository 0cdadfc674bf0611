"""Perceptual hashes, which survive rescaling and recompression, and the groups of pictures that they join."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import fft, sparse
from scipy.sparse.csgraph import connected_components

from gnn.images.decoding import Fetch, decoded
from gnn.text.cache import VectorCache
from gnn.vectors import ranges

COARSE_DISTANCE, DISTANCE = 7, 56
"""Two pictures match if at most so many of the first 64 bits differ, and of all 256."""

_SIDE, _FREQUENCIES = 64, 16
_COARSE_BITS = 64
_FAINTEST = 2.0
_BAND_BITS = 16
# A flood of variants of one picture is joined through its first few, and costs no more than other pictures.
_MOST_COMPARED = 64

_ROWS, _COLUMNS = np.divmod(np.arange(_FREQUENCIES**2), _FREQUENCIES)
_COARSE_FIRST = np.argsort(np.maximum(_ROWS, _COLUMNS), kind="stable")


def fingerprints(hashes: Sequence[str], fetch: Fetch, cache_folder: Path | None = None) -> np.ndarray:
    """[pictures, 4] of uint64 for one or more content hashes, with zeros for a blank or unreadable picture."""

    def compute(missing: list[str]) -> np.ndarray:
        words = np.zeros((len(missing), _FREQUENCIES**2 // _BAND_BITS), np.uint16)
        for place, picture in decoded(missing, fetch, 4 * _SIDE):
            words[place] = np.packbits(_bits(picture)).view(np.uint16)
        return words

    cached = VectorCache("fingerprints", cache_folder).through(hashes, compute, "Comparing pictures")
    return cached.astype(np.uint16).view(np.uint64)


def group_numbers(prints: np.ndarray) -> np.ndarray:
    """A number for each fingerprint, shared by those that a chain of matches joins. Zeros match nothing."""
    distinct, place = np.unique(prints, axis=0, return_inverse=True)
    groups = np.arange(len(distinct))
    coarse_bands = np.ascontiguousarray(distinct[:, :1]).view(np.uint16)
    for first, second in _candidates(coarse_bands):
        apart = groups[first] != groups[second]
        first, second = first[apart], second[apart]
        differing = np.bitwise_count(distinct[first] ^ distinct[second])
        match = (differing[:, 0] <= COARSE_DISTANCE) & (differing.sum(axis=1) <= DISTANCE)
        if match.any():
            ends = (groups[first[match]], groups[second[match]])
            joins = sparse.coo_array((np.ones(match.sum(), bool), ends), (len(groups),) * 2)
            groups = connected_components(joins, directed=False)[1][groups]
    return np.where(prints.any(axis=1), groups[place], len(distinct) + np.arange(len(prints)))


def _bits(picture: Image.Image) -> np.ndarray:
    """The signs of the lowest cosine frequencies of the picture's brightness."""
    grey = np.asarray(picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.LANCZOS), float)
    waves = fft.dctn(grey, norm="ortho")[:_FREQUENCIES, :_FREQUENCIES].ravel()[_COARSE_FIRST]
    # Blank pictures and plain gradients have too few waves to be told apart.
    return (waves > 0) & (np.median(np.abs(waves[:_COARSE_BITS])) > _FAINTEST)


def _candidates(bands: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Pairs that differ by at most a bit in one of four bands, as all must that differ by at most seven in all."""
    for band in bands.T.astype(np.int64):
        order = np.argsort(band, kind="stable")
        starts = np.searchsorted(band[order], np.arange(2**_BAND_BITS + 1))
        sizes = np.minimum(np.diff(starts), _MOST_COMPARED)
        for flip in (0, *(1 << np.arange(_BAND_BITS))):
            sought = band ^ flip
            yield np.repeat(np.arange(len(band)), sizes[sought]), order[ranges(starts[sought], sizes[sought])]
