"""GraphML for Gephi, NetworkX and the like, written in bulk by DuckDB."""

from collections.abc import Iterator

import pyarrow as pa

from analytics.export.selection import Tables, edges_in, nodes_in
from graphdb.schema import TABLES
from graphdb.sql import sql
from graphdb.tables import Column

_TYPES = {"int": "long", "float": "double", "bool": "boolean"}
# Gephi shows `label` as a node's caption, scales a node by `size`, and reads an edge's `kind` in its own way.
_RENAMED = {("node", "label"): "given_label", ("node", "size"): "accounts", ("edge", "kind"): "share_kind"}
_CAPTIONS = ("title", "handle", "name", "id")
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_BATCH_ROWS = 100_000


def graphml(tables: Tables) -> Iterator[str]:
    """The document in pieces. A node's id is its label and its own id, as in `User:alice`."""
    keys = {("node", "node_type"): "string", ("node", "label"): "string", ("edge", "relationship"): "string"}
    elements = []
    for table, rows in nodes_in(tables):
        caption = _escaped(f"coalesce({', '.join(name for name in _CAPTIONS if name in rows.column_names)})")
        opening = f"""'<node id="{table.label}:', {_escaped("id")}, '"><data key="node_node_type">{table.label}</data>',
                      '<data key="node_label">', {caption}, '</data>'"""
        elements.append((rows, _element("node", opening, table.properties()[1:], rows, keys)))
    for edge, rows in edges_in(tables):
        start, end = (_escaped(f'"{name}"') for name in (edge.start, edge.end))
        opening = f"""'<edge source="{TABLES[edge.start_table].label}:', {start},
                      '" target="{TABLES[edge.end_table].label}:', {end},
                      '"><data key="edge_relationship">{edge.type}</data>'"""
        elements.append((rows, _element("edge", opening, list(edge.properties), rows, keys)))

    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    for (owner, name), type in keys.items():
        yield f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{type}"/>\n'
    yield '<graph edgedefault="directed">\n'
    for rows, element in elements:
        for start_row in range(0, len(rows), _BATCH_ROWS):
            query = f"SELECT string_agg({element} || chr(10), '') AS xml FROM rows"
            yield sql(query, rows=rows.slice(start_row, _BATCH_ROWS))["xml"][0].as_py()
    yield "</graph>\n</graphml>\n"


def _element(tag: str, opening: str, columns: list[Column], rows: pa.Table, keys: dict[tuple[str, str], str]) -> str:
    """The SQL for one row's element. Each property that has values is declared in `keys`."""
    parts = [opening]
    for column in columns:
        if column.type == "vector" or column.name not in rows.column_names or rows[column.name].null_count == len(rows):
            continue
        name = _RENAMED.get((tag, column.name), column.name)
        keys[tag, name] = _TYPES.get(column.type, "string")
        parts.append(f"""'<data key="{tag}_{name}">' || {_text(column)} || '</data>'""")
    return f"concat({', '.join(parts)}, '</{tag}>')"


def _text(column: Column) -> str:
    name = f'"{column.name}"'
    if column.type in _TYPES:
        return f"{name}::VARCHAR"
    if column.type == "time":
        return f"strftime({name}::TIMESTAMP, '%Y-%m-%dT%H:%M:%SZ')"
    return _escaped(f"array_to_string({name}, '; ')" if column.type == "texts" else name)


def _escaped(value: str) -> str:
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ('"', "&quot;")):
        value = f"replace({value}, '{character}', '{entity}')"
    return f"regexp_replace({value}, '{_NOT_XML}', ' ', 'g')"
