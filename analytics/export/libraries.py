"""The graph as objects of NetworkX and DGL."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.export.selection import Tables
from graphdb.schema import NODE_TABLES, RELATIONSHIPS, TABLES


def to_networkx(tables: Tables) -> Any:
    """A `MultiDiGraph` whose nodes are `(label, id)`. Each edge's type is its `relationship`."""
    import networkx

    graph = networkx.MultiDiGraph()
    for table in (table for table in NODE_TABLES if table.name in tables):
        rows = tables[table.name].select([column.name for column in table.properties()]).to_pylist()
        graph.add_nodes_from(((table.label, row["id"]), _present(row)) for row in rows)
    for edge in (edge for edge in RELATIONSHIPS if edge.table.name in tables):
        start, end = TABLES[edge.start_table].label, TABLES[edge.end_table].label
        rows = tables[edge.table.name].select([edge.start, edge.end, *(column.name for column in edge.properties)])
        graph.add_edges_from(
            ((start, row.pop(edge.start)), (end, row.pop(edge.end)), _present(row) | {"relationship": edge.type})
            for row in rows.filter(pc.field(edge.start).is_valid() & pc.field(edge.end).is_valid()).to_pylist()
        )
    return graph


def to_dgl(tables: Tables) -> tuple[Any, dict[str, list[str]]]:
    """A heterograph with `embedding` as node data (zeros where a node has none), and each label's ids by number."""
    from gnn.sampling import heterograph

    nodes = {table.name: tables[table.name].sort_by("id") for table in NODE_TABLES if table.name in tables}
    labels = {name: str(TABLES[name].label) for name in nodes}
    edges = {}
    for edge in (edge for edge in RELATIONSHIPS if edge.table.name in tables):
        if len(ends := tables[edge.table.name].select([edge.start, edge.end]).drop_null()):
            starts, targets = nodes[edge.start_table]["id"], nodes[edge.end_table]["id"]
            numbers = pc.index_in(ends[0], starts).to_numpy(), pc.index_in(ends[1], targets).to_numpy()
            edges[labels[edge.start_table], edge.type, labels[edge.end_table]] = numbers
    features = {
        labels[name]: {"embedding": _dense(rows["embedding"].combine_chunks())}
        for name, rows in nodes.items()
        if "embedding" in rows.column_names and rows["embedding"].null_count < len(rows)
    }
    graph = heterograph(edges, {labels[name]: len(rows) for name, rows in nodes.items()}, features)
    return graph, {labels[name]: rows["id"].to_pylist() for name, rows in nodes.items()}


def _present(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _dense(vectors: pa.Array) -> np.ndarray:
    present = vectors.is_valid().to_numpy(zero_copy_only=False)
    numbers = vectors.flatten().to_numpy().reshape(present.sum(), -1)
    dense = np.zeros((len(vectors), numbers.shape[1]), np.float32)
    dense[present] = numbers
    return dense
