"""The matrices of views, dense or sparse, and their safetensors file."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from scipy import sparse

Matrix: TypeAlias = Any
"""A dense array or a sparse CSR array, of float32."""
Views: TypeAlias = dict[str, Matrix]

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def to_bytes(matrices: Mapping[str, Matrix]) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    for name, matrix in matrices.items():
        if sparse.issparse(matrix):
            arrays |= {f"{name}/{part}": np.ascontiguousarray(getattr(matrix, part)) for part in _SPARSE_PARTS}
        else:
            arrays[name] = np.ascontiguousarray(matrix)
    return safetensors.numpy.save(arrays)


def from_bytes(content: bytes) -> Views:
    arrays = safetensors.numpy.load(content)
    matrices: Views = {name: array for name, array in arrays.items() if "/" not in name}
    for name in (key.removesuffix("/shape") for key in arrays if key.endswith("/shape")):
        *parts, shape = (arrays[f"{name}/{part}"] for part in _SPARSE_PARTS)
        matrices[name] = sparse.csr_array(tuple(parts), tuple(shape))
        matrices[name].check_format()
    return matrices
