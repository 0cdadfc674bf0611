"""newsgraph: how a story spread, whether it is likely false, and which sources and accounts to look at."""

import os

from graphdb.errors import InputError, ModelError, NewsgraphError, NotFoundError, QueryError, StoreError
from newsgraph.workspace import Workspace

# By default the threads of PyTorch and NumPy spin as they wait. Beside one other busy program, that made training
# fifteen times as slow. Each library reads its variable when it is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")

__all__ = ["InputError", "ModelError", "NewsgraphError", "NotFoundError", "QueryError", "StoreError", "Workspace"]
