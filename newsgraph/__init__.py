"""newsgraph: how a story spread, whether it is likely false, and which sources and accounts to look at."""

from graphdb.errors import InputError, ModelError, NewsgraphError, NotFoundError, QueryError, StoreError
from newsgraph.workspace import Workspace

__all__ = ["InputError", "ModelError", "NewsgraphError", "NotFoundError", "QueryError", "StoreError", "Workspace"]
