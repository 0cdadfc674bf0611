"""The evidence for a score, in one shape whatever the node."""

from pkgutil import resolve_name

from analytics.content import Content
from analytics.detection.registry import EXPLAINERS
from graphdb.errors import InputError, NotFoundError
from graphdb.schema import TABLES
from graphdb.store import Store


def explain(store: Store, id: str, *, kind: str | None = None, device: str = "auto") -> Content:
    """Explain the node with this id. `kind` (article, source, user or cluster) settles an id that two share."""
    tables = {str(TABLES[table].label).lower(): table for table in EXPLAINERS}
    if kind is not None and kind not in tables:
        raise InputError(f"There is no kind '{kind}'. Choose from {', '.join(tables)}.")
    kinds = [kind] if kind else list(tables)
    with store.reading():
        found = [name for name in kinds if len(store.read(tables[name], ["id"], {"id": [id]}))]
    if not found:
        from analytics.spellings import node_meant

        if meant := node_meant(store, id, kinds):
            found, id = [meant[0]], meant[1]
    if not found:
        raise NotFoundError(
            f"No {' or '.join(kinds)} has the id '{id}'. The ranked tables, such as `articles`, list the ids."
        )
    if len(found) > 1:
        raise InputError(f"The id '{id}' is that of more than one kind: {', '.join(found)}. Choose with --kind.")
    return resolve_name(EXPLAINERS[tables[found[0]]])(store, id, device=device)
