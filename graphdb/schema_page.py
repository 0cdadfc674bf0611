"""The schema page of the docs: `python -m graphdb.schema_page > docs/schema.md`."""

from graphdb.schema import FORMAT_VERSION, NODE_TABLES, RELATIONSHIPS, TABLES
from graphdb.tables import Column, Relationship

_INTRODUCTION = f"""# Schema

Both stores hold this graph, in format version {FORMAT_VERSION}. Ids are text and times are UTC.
A property's role is one of:

- **given**: loaded from your files. Models may read it.
- **label**: a judgement from your files. Models learn from it, and never read it as a feature.
- **result**: written back by a run. It never overwrites a given value, and no later run reads it as a feature.

`python -m graphdb.schema_page` writes this page from `graphdb/schema.py`."""


def render() -> str:
    parts = [_INTRODUCTION, "## Nodes"]
    for table in NODE_TABLES:
        parts += [f"### {table.label}", table.doc, _properties(table.properties())]
    parts += ["## Relationships", "\n".join(["| Pattern | Meaning |", "|---|---|", *map(_pattern, RELATIONSHIPS)])]
    for relationship in {edge.type: edge for edge in RELATIONSHIPS if edge.properties}.values():
        parts += [f"### {relationship.type}", _properties(list(relationship.properties))]
    parts += ["## Side tables", "These are stored with the graph, but are no part of it in Cypher."]
    for table in (table for table in TABLES.values() if not (table.label or table.relationship)):
        parts += [f"### {table.name}", table.doc, _properties(table.properties())]
    return "\n\n".join(parts)


def _pattern(edge: Relationship) -> str:
    table = edge.table
    meaning = table.doc if table.relationship else table[edge.end if edge.start == "id" else edge.start].doc
    start, end = TABLES[edge.start_table].label, TABLES[edge.end_table].label
    return f"| `(:{start})-[:{edge.type}]->(:{end})` | {meaning.rstrip('.')} |"


def _properties(columns: list[Column]) -> str:
    lines = ["| Property | Type | Role | Meaning |", "|---|---|---|---|"]
    for column in columns:
        kind = ", ".join(f"`{choice}`" for choice in column.choices) or column.type
        lines.append(f"| `{column.name}` | {kind} | {column.role} | {column.doc or f'An id in {column.refers_to}'} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(render())
