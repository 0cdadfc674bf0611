"""A constant sparse matrix times a learned dense one: the core of message passing and of TF-IDF layers."""

from typing import Any

import numpy as np
import pyarrow as pa
import torch
from scipy.sparse import csr_array, get_index_dtype

_CROWDED = 4
"""With more cells than this for each column, few columns are empty."""


def sparse_product(matrix: csr_array, dense: torch.Tensor) -> torch.Tensor:
    """`matrix @ dense`, with a gradient for `dense`."""
    if dense.device.type == "cpu":
        return _CpuProduct.apply(matrix, dense)
    return bag_product(matrix, dense)


def bag_product(matrix: csr_array, dense: torch.Tensor) -> torch.Tensor:
    """The same product in PyTorch alone, for any device."""
    columns, starts = (torch.from_numpy(part).to(dense.device) for part in (matrix.indices, matrix.indptr))
    weights = torch.from_numpy(matrix.data).to(dense.device, torch.float32)
    return torch.nn.functional.embedding_bag(
        columns, dense.float(), starts, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


def mean_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """The matrix that averages, for each row, the columns paired with it. A row without any gives zeros."""
    counts = np.bincount(rows, minlength=shape[0])
    order = np.argsort(rows, kind="stable")
    weights = 1 / np.repeat(counts.astype(np.float32), counts)
    indices = get_index_dtype(maxval=max(len(rows), *shape))
    return csr_array((weights, columns[order].astype(indices), np.append(0, counts.cumsum()).astype(indices)), shape)


def take_rows(values: torch.Tensor, rows: np.ndarray) -> torch.Tensor:
    """`values[rows]`, with zeros where `rows` is -1."""
    present = rows >= 0
    starts = np.concatenate([[0], present.cumsum()])
    selection = csr_array((np.ones(starts[-1], np.float32), rows[present], starts), (len(rows), len(values)))
    return sparse_product(selection, values)


def distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order of appearance, and each value's position among them, without sorting."""
    encoded = pa.array(values).dictionary_encode()
    return encoded.dictionary.to_numpy(), encoded.indices.to_numpy(zero_copy_only=False, writable=True)


def used_columns(matrix: csr_array) -> tuple[csr_array, np.ndarray]:
    """The matrix without its empty columns, and the columns that remain. A crowded one is left as it is."""
    if matrix.nnz > _CROWDED * matrix.shape[1]:
        return matrix, np.arange(matrix.shape[1])
    columns, positions = distinct(matrix.indices)
    return csr_array((matrix.data, positions, matrix.indptr), (matrix.shape[0], len(columns))), columns


class _CpuProduct(torch.autograd.Function):
    """On a CPU and at small widths, SciPy gives the gradient several times faster than `embedding_bag` does."""

    @staticmethod
    def forward(context: Any, matrix: csr_array, dense: torch.Tensor) -> torch.Tensor:
        context.matrix = matrix
        return bag_product(matrix, dense.detach())

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, torch.from_numpy(context.matrix.T @ gradient.numpy())
