"""The graph as py2neo objects, for notebooks on Neo4j. Needs the `py2neo` extra.

There is a class for each node label of the schema, such as `ogm.Article`. The objects are for reading.
"""

from datetime import UTC, datetime
from typing import Any

from graphdb.errors import InputError
from graphdb.neo4j.store import Neo4jStore
from graphdb.schema import NODE_TABLES, RELATIONSHIPS
from graphdb.tables import Table
from newsgraph.workspace import Workspace

try:
    from py2neo.ogm import Model, Property, Repository
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('newsgraph.ogm needs py2neo. In the clone, run: pip install ".[py2neo]"') from error

_READ_ONLY = "These objects are for reading. Change data with Workspace.ingest, so that results follow it."


class ReadOnlyRepository(Repository):
    """A py2neo `Repository` that refuses to write, since newsgraph would not learn of the change."""

    def save(self, *_objects: Model) -> None:
        raise InputError(_READ_ONLY)

    delete = create = merge = push = save


class _Time(Property):
    """py2neo has its own type for times, and drops their zone."""

    def __get__(self, instance: Model, owner: type) -> datetime | None:
        value = super().__get__(instance, owner)
        return None if value is None else value.to_native().replace(tzinfo=UTC)


def repository(workspace: Workspace) -> ReadOnlyRepository:
    """Connect py2neo to a workspace's database, as in `repository(workspace).get(ogm.Article, "an id")`."""
    store = workspace.store
    if not isinstance(store, Neo4jStore):
        raise InputError(f"py2neo needs Neo4j, and {store.location} is a folder. Move it with 'newsgraph copy --to'.")
    # This gives the usual one-line errors for a wrong address or password.
    store.state()
    address = store.address
    # py2neo's routing predates Neo4j 5.
    uri = address.uri.replace("neo4j", "bolt", 1) if address.uri.startswith("neo4j") else address.uri
    return ReadOnlyRepository(uri, name=address.database, auth=(address.username, address.password or ""))


def _neighbours(relationship: str, *, outgoing: bool) -> property:
    """py2neo's own `Related` would give every neighbour one class, and FOLLOWS and RATES reach several."""
    arrow = f"-[:{relationship}]->" if outgoing else f"<-[:{relationship}]-"

    def fetch(model: Model) -> list[Model]:
        node = model.__node__
        query = f"MATCH (:{model.__primarylabel__} {{id: $id}}){arrow}(other) RETURN DISTINCT other ORDER BY other.id"
        return [MODELS[min(other.labels)].wrap(other) for (other,) in node.graph.query(query, {"id": node["id"]})]

    return property(fetch, doc=f"The nodes at the far end of (this){arrow}()")


def _model(table: Table) -> type[Model]:
    members: dict[str, Any] = {"__primarykey__": "id", "__doc__": table.doc, "__module__": __name__}
    members |= {column.name: _Time() if column.type == "time" else Property() for column in table.properties()}
    for edge in RELATIONSHIPS:
        if edge.start_table == table.name:
            members[edge.type.lower()] = _neighbours(edge.type, outgoing=True)
        if edge.end_table == table.name:
            members[f"{edge.type.lower()}_by"] = _neighbours(edge.type, outgoing=False)
    return type(Model)(table.label, (Model,), members)


MODELS = {str(table.label): _model(table) for table in NODE_TABLES}
globals().update(MODELS)
