"""The named queries: one `NAME.cypher` file each, in Neo4j's dialect.

The file's opening comment describes the query, and declares each parameter as `$name: meaning` (text, required) or
`$name = default: meaning`. Where the dialects differ, `ladybug/NAME.cypher` holds the embedded store's text.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphdb.errors import InputError, NotFoundError

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdb.store import Store

_FOLDER = Path(__file__).parent
_PARAMETER = re.compile(r"\$(\w+)(?: = (.+?))?: (.+)")
_TABLE_OF = {"story": "articles", "source": "sources", "account": "users", "other": "users", "cluster": "clusters"}


@dataclass(frozen=True)
class Parameter:
    name: str
    default: int | float | None
    doc: str

    def accept(self, value: Any) -> Any:
        """An id is text however it was typed; a number has the type of the default."""
        if self.default is None:
            return str(value)
        try:
            number = type(self.default)(value)
        except (TypeError, ValueError, OverflowError):
            number = 0
        if not 0 < number < 2**53:
            raise InputError(f"The parameter {self.name} takes a positive number like {self.default}, not {value!r}.")
        return number


@dataclass(frozen=True)
class NamedQuery:
    name: str
    doc: str
    parameters: tuple[Parameter, ...]
    text: str

    def describe(self) -> dict[str, str]:
        declared = (p.name if p.default is None else f"{p.name}={p.default}" for p in self.parameters)
        return {"name": self.name, "parameters": " ".join(declared), "description": self.doc}

    def text_for(self, store: Store) -> str:
        variant = _FOLDER / store.dialect / f"{self.name}.cypher"
        return variant.read_text() if variant.exists() else self.text

    def for_browser(self, given: Mapping[str, Any]) -> str:
        """The text to paste into Neo4j Browser, with a placeholder for each id that is not given."""
        placeholders = {p.name: f"<{p.name} id>" for p in self.parameters if p.default is None}
        values = ", ".join(f"{k}: {json.dumps(v)}" for k, v in self.bind(placeholders | dict(given)).items())
        return f":param {{{values}}};\n// {self.doc}\n{self.text};"

    def bind(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The given values, checked, and the defaults."""
        names = [parameter.name for parameter in self.parameters]
        if unknown := [name for name in given if name not in names]:
            raise InputError(f"The query {self.name} has no parameter '{unknown[0]}'. It takes: {', '.join(names)}.")
        if missing := [p for p in self.parameters if p.default is None and p.name not in given]:
            raise InputError(f"The query {self.name} needs the parameter '{missing[0].name}': {missing[0].doc}.")
        return {p.name: p.accept(given.get(p.name, p.default)) for p in self.parameters}

    def run(self, store: Store, given: Mapping[str, Any], **limits: Any) -> pa.Table:
        """`limits` are those of `Store.cypher`. An id that names no node is an error, not an empty answer."""
        from graphdb.schema import TABLES

        values = self.bind(given)
        rows = store.cypher(self.text_for(store), values, **limits)
        if len(rows):
            return rows
        for name in (name for name in values if name in _TABLE_OF):
            label = TABLES[_TABLE_OF[name]].label
            if not len(store.cypher(f"MATCH (n:{label} {{id: $id}}) RETURN n.id", {"id": values[name]}, **limits)):
                raise NotFoundError(
                    f"No {label} has the id '{values[name]}'. Take one from the id column of a ranking."
                )
        return rows


@cache
def named_queries() -> dict[str, NamedQuery]:
    return {query.name: query for query in sorted(map(_parse, _FOLDER.glob("*.cypher")), key=lambda q: q.name)}


def find_query(name: str) -> NamedQuery:
    if name not in named_queries():
        raise NotFoundError(f"There is no query '{name}'. Choose from {', '.join(named_queries())}.")
    return named_queries()[name]


def _parse(path: Path) -> NamedQuery:
    header, _, text = path.read_text().partition("\n\n")
    lines = [line.removeprefix("// ") for line in header.splitlines()]
    declared = [found.groups() for line in lines if (found := _PARAMETER.fullmatch(line))]
    parameters = tuple(Parameter(name, json.loads(default or "null"), doc) for name, default, doc in declared)
    return NamedQuery(path.stem, " ".join(line for line in lines if line[0] != "$"), parameters, text.strip())
