"""The vocabulary in which `schema` is written: columns, tables and the relationships they imply."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pyarrow as pa

Type = Literal["text", "int", "float", "bool", "time", "texts", "vector", "bytes"]
Role = Literal["given", "label", "result"]

SQL_TYPES: dict[Type, str] = {
    "text": "VARCHAR",
    "int": "BIGINT",
    "float": "DOUBLE",
    "bool": "BOOLEAN",
    "time": "TIMESTAMPTZ",
    "texts": "VARCHAR[]",
    "vector": "FLOAT[]",
    "bytes": "BLOB",
}


@dataclass(frozen=True)
class Column:
    """One property. A `label` is a judgement to learn from; a `result` is written back by a run."""

    name: str
    type: Type = "text"
    doc: str = ""
    role: Role = "given"
    choices: tuple[str, ...] = ()
    refers_to: str | None = None
    """The node table whose ids this column holds. A missing node is created as a stub."""
    relationship: str | None = None
    """On a node table, the relationship that this column stands for in Cypher."""
    inbound: bool = False
    """Whether that relationship points at this row's node instead of away from it."""


@dataclass(frozen=True)
class Table:
    """Nodes (`label` is set), edges (`relationship` is set, first two columns are the ends) or a side table."""

    name: str
    doc: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ("id",)
    label: str | None = None
    relationship: str | None = None
    computed: bool = False
    """Whether runs fill this table, so that changing it makes no result out of date."""

    def __getitem__(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise KeyError(f"{self.name} has no column {name!r}")

    def names(self, *roles: Role) -> list[str]:
        """The names of the columns in any of these roles, or of all columns."""
        return [column.name for column in self.columns if not roles or column.role in roles]

    def arrow_schema(self, names: Iterable[str] | None = None) -> pa.Schema:
        """The Arrow schema in which the named columns, or all, enter and leave a store."""
        import pyarrow as pa

        types = {
            "text": pa.string(),
            "int": pa.int64(),
            "float": pa.float64(),
            "bool": pa.bool_(),
            "time": pa.timestamp("us", "UTC"),
            "texts": pa.list_(pa.string()),
            "vector": pa.list_(pa.float32()),
            "bytes": pa.binary(),
        }
        return pa.schema((name, types[self[name].type]) for name in (self.names() if names is None else names))

    def relationships(self) -> list[Relationship]:
        """The relationships that this table's rows stand for."""
        if self.relationship:
            start, end, *properties = self.columns
            return [Relationship(self.relationship, self, start.name, end.name, tuple(properties))]
        return [
            Relationship(link.relationship, self, *((link.name, "id") if link.inbound else ("id", link.name)))
            for link in self.columns
            if link.relationship
        ]

    def properties(self) -> list[Column]:
        """The columns that Cypher shows as properties of the node or relationship."""
        if self.relationship:
            return list(self.columns[2:])
        return [column for column in self.columns if not column.relationship]


@dataclass(frozen=True)
class Relationship:
    """One relationship type between two labels: the rows of `table` in which both end columns are set."""

    type: str
    table: Table
    start: str
    end: str
    properties: tuple[Column, ...] = ()

    @property
    def start_table(self) -> str:
        return self.table[self.start].refers_to or self.table.name

    @property
    def end_table(self) -> str:
        return self.table[self.end].refers_to or self.table.name
