"""Stable 64-bit digests of content, which stand in for ids wherever a tie must be broken or an order chosen."""

import numpy as np
import pyarrow as pa

from graphdb.sql import quoted, sql


def mix(*parts: np.ndarray | int) -> np.ndarray:
    """One digest for each row of some integer columns, by SplitMix64's finaliser."""
    digest = np.zeros(1, np.uint64)
    for part in parts:
        digest = digest + np.asarray(part).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        digest = (digest ^ (digest >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        digest = (digest ^ (digest >> 27)) * np.uint64(0x94D049BB133111EB)
        digest ^= digest >> 31
    return digest


def sum_by(groups: np.ndarray, digests: np.ndarray, size: int) -> np.ndarray:
    """A digest of each group's members that ignores their order."""
    totals = np.zeros(size, np.uint64)
    np.add.at(totals, groups, digests)
    return totals


def digest_rows(table: pa.Table) -> np.ndarray:
    """A digest of each row's cells. DuckDB's own `hash` may change between versions, so this uses MD5."""
    cells = f"concat_ws(chr(31), {quoted(table.column_names)})"
    return sql(f"SELECT md5_number_lower({cells}) AS digest FROM rows", rows=table)["digest"].to_numpy()


def digest_vectors(vectors: np.ndarray) -> np.ndarray:
    """A digest of each row of a float32 matrix."""
    return mix(np.einsum("ij,j->i", vectors.view(np.uint32), mix(np.arange(vectors.shape[1])) | 1))


def top_by_digest(groups: np.ndarray, digests: np.ndarray, limit: int) -> np.ndarray:
    """A mask of the `limit` greatest digests in each group.

    Equal digests are kept or dropped together, since nothing but an id or a position could choose among them.
    """
    kept, undecided = np.zeros(len(groups), bool), np.arange(len(groups))
    groups, room = groups.astype(np.int64), np.full(groups.max(initial=0) + 1, limit)
    # Half a digest fits in one integer with its group, and sorting bare integers is many times faster than `lexsort`.
    for shift in (32, 0):
        keys = groups << 32 | (digests >> shift).astype(np.uint32)
        counts = np.bincount(groups, minlength=len(room))
        overfull, first_dropped = counts > room, np.full(len(room), -1)
        first_dropped[overfull] = np.sort(keys)[(counts.cumsum() - room - 1)[overfull]]
        above, level = keys > (cuts := first_dropped[groups]), keys == cuts
        kept[undecided[above]] = True
        room -= np.bincount(groups[above], minlength=len(room))
        undecided, groups, digests = undecided[level], groups[level], digests[level]
    return kept
