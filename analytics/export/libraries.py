"""The graph as objects of NetworkX and DGL."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analytics.arrays import as_rows
from analytics.export.selection import Tables, edges_in, nodes_in
from graphdb.schema import TABLES


def to_networkx(tables: Tables) -> Any:
    """A `MultiDiGraph` whose nodes are `(label, id)`. Each edge's type is its `relationship`."""
    import networkx

    graph = networkx.MultiDiGraph()
    for table, rows in nodes_in(tables):
        rows = rows.select([column.name for column in table.properties()])
        graph.add_nodes_from(((table.label, row["id"]), _present(row)) for row in rows.to_pylist())
    for edge, rows in edges_in(tables):
        start, end = TABLES[edge.start_table].label, TABLES[edge.end_table].label
        rows = rows.select([edge.start, edge.end, *(column.name for column in edge.properties)])
        graph.add_edges_from(
            ((start, row.pop(edge.start)), (end, row.pop(edge.end)), _present(row) | {"relationship": edge.type})
            for row in rows.to_pylist()
        )
    return graph


def to_dgl(tables: Tables) -> tuple[Any, dict[str, list[str]]]:
    """A heterograph with `embedding` as node data (zeros where a node has none), and each label's ids by number."""
    from gnn.sampling import heterograph

    nodes = {table.name: rows.sort_by("id") for table, rows in nodes_in(tables)}
    labels = {name: str(TABLES[name].label) for name in nodes}
    edges = {}
    for edge, rows in edges_in(tables):
        starts = pc.index_in(rows[edge.start], nodes[edge.start_table]["id"]).to_numpy()
        ends = pc.index_in(rows[edge.end], nodes[edge.end_table]["id"]).to_numpy()
        edges[labels[edge.start_table], edge.type, labels[edge.end_table]] = starts, ends
    features = {
        labels[name]: {"embedding": _dense(rows["embedding"])}
        for name, rows in nodes.items()
        if "embedding" in rows.column_names and rows["embedding"].null_count < len(rows)
    }
    graph = heterograph(edges, {labels[name]: len(rows) for name, rows in nodes.items()}, features)
    return graph, {labels[name]: rows["id"].to_pylist() for name, rows in nodes.items()}


def _present(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _dense(vectors: pa.ChunkedArray) -> np.ndarray:
    numbers = as_rows(vectors)
    dense = np.zeros((len(vectors), numbers.shape[1]), np.float32)
    dense[vectors.is_valid().to_numpy()] = numbers
    return dense
