"""The plain tables: what users can write by hand, and what every reader translates into."""

from dataclasses import dataclass

from graphdb.schema import TABLES
from graphdb.tables import Column


@dataclass(frozen=True)
class Plain:
    name: str
    stored_as: str
    columns: dict[str, Column]
    required: tuple[str, ...]


def _plain(name: str, required: str, *extra: Column, stored_as: str | None = None, only: str | None = None) -> Plain:
    table = TABLES[stored_as or name]
    columns = [table[column] for column in (only.split() if only else table.names("given", "label"))]
    return Plain(name, table.name, {column.name: column for column in (*columns, *extra)}, tuple(required.split()))


_ARTICLE = Column("article", doc="The article that it is about", refers_to="articles")

PLAIN = {
    plain.name: plain
    for plain in (
        _plain("sources", "id"),
        _plain("articles", "id"),
        _plain("users", "id"),
        _plain("posts", "id", _ARTICLE),
        _plain("reports", "article", _ARTICLE, stored_as="posts", only="id text user created_at"),
        _plain("engagements", "user article", only="user article stance sentiment created_at delay post_id"),
        _plain("follows", "user target"),
        _plain("citations", "source target"),
        _plain("audiences", "source target"),
        _plain("ratings", ""),
        _plain("wordings", "aspect original value"),
        _plain("splits", "item part"),
        _plain("features", "node vector"),
        _plain("source_items", "source"),
        _plain("pairs", "headline body"),
    )
}
