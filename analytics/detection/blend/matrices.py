"""Dense and sparse matrices as one safetensors file."""

from collections.abc import Mapping

import numpy as np
import safetensors.numpy
from scipy import sparse

from analytics.detection.blend.views import Matrix

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def to_bytes(matrices: Mapping[str, Matrix]) -> bytes:
    arrays: dict[str, np.ndarray] = {}
    for name, matrix in matrices.items():
        if sparse.issparse(matrix):
            arrays |= {f"{name}/{part}": np.ascontiguousarray(getattr(matrix, part)) for part in _SPARSE_PARTS}
        else:
            arrays[name] = np.ascontiguousarray(matrix)
    return safetensors.numpy.save(arrays)


def from_bytes(content: bytes) -> dict[str, Matrix]:
    arrays = safetensors.numpy.load(content)
    matrices: dict[str, Matrix] = {name: array for name, array in arrays.items() if "/" not in name}
    for name in (key.removesuffix("/shape") for key in arrays if key.endswith("/shape")):
        *parts, shape = (arrays[f"{name}/{part}"] for part in _SPARSE_PARTS)
        matrices[name] = sparse.csr_array(tuple(parts), tuple(shape))
        matrices[name].check_format()
    return matrices
