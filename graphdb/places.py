"""Finding and taking a few rows among very many."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def place_among(values: pa.Array | pa.ChunkedArray, among: pa.ChunkedArray) -> np.ndarray:
    """Where each value is among distinct others, or -1."""
    if values.null_count == len(values):
        return np.full(len(values), -1, np.int32)
    # Hashing the values is cheaper than hashing all ids, since many posts share a parent.
    distinct = pa.chunked_array(values if isinstance(values, pa.ChunkedArray) else [values]).dictionary_encode()
    dictionary = distinct.chunks[-1].dictionary
    hits = pc.index_in(among, dictionary).fill_null(-1).to_numpy()
    places = np.full(len(dictionary) + 1, -1, np.int32)
    places[hits[hits >= 0]] = np.flatnonzero(hits >= 0)
    return places[np.concatenate([chunk.indices.fill_null(-1).to_numpy() for chunk in distinct.chunks])]


def in_one_piece(texts: pa.ChunkedArray) -> pa.LargeStringArray:
    """A column to take rows from many times: each take from several pieces would first join them all."""
    texts = texts.cast(pa.large_string())
    return texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
