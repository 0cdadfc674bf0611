"""Neighbour sampling and random walks: the only module that imports DGL.

Results are plain index arrays, so layers need only PyTorch and run on any device.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array

from gnn.hashing import top_by_digest
from gnn.sparse import mean_matrix, sparse_product

# Without this, DGL's first import writes to the home folder and prints to standard output.
os.environ["DGLBACKEND"] = "pytorch"
import dgl


@dataclass(frozen=True)
class Block:
    """The edges of one layer. It reads a row for each of `nodes` and writes the first `outputs` of them."""

    nodes: np.ndarray
    outputs: int
    senders: np.ndarray
    """For each edge, a position in `nodes`."""
    receivers: np.ndarray
    """For each edge, a position in `nodes[:outputs]`."""
    edges: np.ndarray
    """For each edge, its position in the arrays that the sampler was given."""
    whole: bool = False
    """Whether it computes every node of the graph, so that a node's position is its number."""

    def mean(self, values: torch.Tensor) -> torch.Tensor:
        """For each output, the mean of its senders' rows: [nodes, width] to [outputs, width]."""
        return sparse_product(mean_matrix(self.receivers, self.senders, (self.outputs, len(self.nodes))), values)

    def beside_mean(self, values: torch.Tensor, *, by_number: bool = False) -> torch.Tensor:
        """Each output's own row and that mean, from one product: [nodes, width] to [outputs, 2 * width].

        With `by_number`, `values` has a row for every node of the graph instead.
        """
        matrix = self._own_and_mean
        if by_number:
            matrix = csr_array((matrix.data, self.nodes[matrix.indices], matrix.indptr), (matrix.shape[0], len(values)))
        return sparse_product(matrix, values).view(self.outputs, 2 * values.shape[1])

    @cached_property
    def _own_and_mean(self) -> csr_array:
        own = np.arange(self.outputs)
        rows, columns = np.append(2 * own, 2 * self.receivers + 1), np.append(own, self.senders)
        return mean_matrix(rows, columns, (2 * self.outputs, len(self.nodes)))


class Sampler:
    """A directed graph over nodes 0 to `size` - 1, along whose edges messages pass.

    `digests` rank the edges into each node for scoring, and should come from content (see `gnn.hashing`).
    """

    def __init__(self, senders: np.ndarray, receivers: np.ndarray, size: int, digests: np.ndarray) -> None:
        self._graph = dgl.graph((_indices(senders), _indices(receivers)), num_nodes=size)
        # A float64 holds 53 bits exactly.
        self._digests = digests >> 11
        self._graph.edata["digest"] = torch.from_numpy(self._digests.astype(np.float64))

    def blocks(
        self, seeds: np.ndarray, fanouts: Sequence[int], random: np.random.Generator | None = None
    ) -> list[Block]:
        """The blocks that compute distinct `seeds`, input layer first. `fanouts` starts at the seeds.

        With `random`, neighbours are drawn uniformly. Without, those with the greatest digests are taken,
        so that a node gets the same ones in every batch.
        """
        blocks: list[Block] = []
        with _repeatable(random):
            for fanout in fanouts:
                blocks.insert(0, self._block(seeds, fanout, at_random=random is not None))
                seeds = blocks[0].nodes
        return blocks

    def whole_block(self, fanout: int, random: np.random.Generator) -> Block:
        """One draw of neighbours for every node. Batches that each reach most of the graph can share it."""
        with _repeatable(random):
            frontier = dgl.sampling.sample_neighbors(self._graph, self._graph.nodes(), fanout, copy_ndata=False)
        size, (senders, receivers) = frontier.num_nodes(), (end.numpy() for end in frontier.edges())
        return Block(np.arange(size), size, senders, receivers, frontier.edata[dgl.EID].numpy(), whole=True)

    def walk(self, starts: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
        """From each start, a walk to a sender, then to one of its senders, and so on: [starts, length].

        Steps past a dead end are -1.
        """
        if not len(starts):
            return np.empty((0, length), np.int64)
        with _repeatable(random):
            return dgl.sampling.random_walk(self._reversed, _indices(starts), length=length)[0][:, 1:].numpy()

    @cached_property
    def _reversed(self) -> dgl.DGLGraph:
        return dgl.reverse(self._graph, copy_ndata=False)

    def _block(self, seeds: np.ndarray, fanout: int, *, at_random: bool) -> Block:
        outputs = _indices(seeds)
        if not (fanout and len(seeds) and self._graph.num_edges()):
            return Block(seeds, len(seeds), *np.empty((3, 0), np.int64))
        if at_random:
            frontier = dgl.sampling.sample_neighbors(self._graph, outputs, fanout, copy_ndata=False)
            edges = frontier.edata[dgl.EID].numpy()
        else:
            # One more than is wanted shows whether the cut would split equal digests.
            frontier = dgl.sampling.select_topk(self._graph, fanout + 1, "digest", outputs, copy_ndata=False)
            edges = frontier.edata[dgl.EID].numpy()
            kept = top_by_digest(frontier.edges()[1].numpy(), self._digests[edges], fanout)
            frontier = dgl.graph(tuple(end[kept] for end in frontier.edges()), num_nodes=frontier.num_nodes())
            edges = edges[kept]
        block = dgl.to_block(frontier, outputs)
        senders, receivers = (end.numpy() for end in block.edges())
        return Block(block.srcdata[dgl.NID].numpy(), len(seeds), senders, receivers, edges[block.edata[dgl.EID]])


def heterograph(
    edges: Mapping[tuple[str, str, str], tuple[np.ndarray, np.ndarray]],
    sizes: Mapping[str, int],
    features: Mapping[str, Mapping[str, np.ndarray]],
) -> dgl.DGLGraph:
    """A typed DGL graph for the user's own models. `features[node type][name]` becomes that type's node data."""
    ends = {kind: (_indices(starts), _indices(targets)) for kind, (starts, targets) in edges.items()}
    graph = dgl.heterograph(ends, num_nodes_dict=dict(sizes))
    for node_type, named in features.items():
        graph.nodes[node_type].data.update({name: torch.tensor(values) for name, values in named.items()})
    return graph


def _indices(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values.astype(np.int64))


@contextmanager
def _repeatable(random: np.random.Generator | None) -> Iterator[None]:
    """DGL's draws and node order depend on its threads, so it gets one, and a seed from the caller's generator."""
    threads = dgl.utils.get_num_threads()
    dgl.utils.set_num_threads(1)
    try:
        if random:
            dgl.seed(int(random.integers(1 << 31)))
        yield
    finally:
        dgl.utils.set_num_threads(threads)
