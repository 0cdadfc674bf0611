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
    kind, id = _find(store, id, {name: tables[name] for name in kinds})
    return resolve_name(EXPLAINERS[tables[kind]])(store, id, device=device)


def _find(store: Store, text: str, tables: dict[str, str]) -> tuple[str, str]:
    """The kind and id of the node with this id or, where none has it, of the one that the text stands for."""
    with store.reading():
        found = [kind for kind, table in tables.items() if len(store.read(table, ["id"], {"id": [text]}))]
    if len(found) > 1:
        raise InputError(f"The id '{text}' is that of more than one kind: {', '.join(found)}. Choose with --kind.")
    if found:
        return found[0], text
    # Its rules for links take a while to import.
    from analytics.spellings import node_meant

    if meant := node_meant(store, text, tables):
        return meant
    raise NotFoundError(
        f"No {' or '.join(tables)} has the id '{text}'. The ranked tables, such as `articles`, list the ids."
    )
