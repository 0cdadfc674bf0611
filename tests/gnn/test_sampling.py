import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

from gnn.hashing import mix, top_by_digest
from gnn.sampling import Sampler, heterograph
from gnn.sparse import bag_product, sparse_product

SIZE = 30
SENDERS, RECEIVERS = np.divmod(np.random.default_rng(0).choice(SIZE * (SIZE - 1), 200, replace=False), SIZE - 1)
DIGESTS = mix(np.arange(200))
SAMPLER = Sampler(SENDERS, RECEIVERS, SIZE, DIGESTS)


@pytest.mark.parametrize("random", [None, np.random.default_rng(0)])
def test_blocks_chain_and_hold_real_edges_up_to_the_fanout(random):
    seeds = np.array([7, 29, 3])
    inner, outer = SAMPLER.blocks(seeds, [4, 2], random)
    assert outer.nodes[: outer.outputs].tolist() == seeds.tolist()
    assert inner.nodes[: inner.outputs].tolist() == outer.nodes.tolist()
    for block, fanout in ((outer, 4), (inner, 2)):
        assert block.nodes[block.senders].tolist() == SENDERS[block.edges].tolist()
        assert block.nodes[block.receivers].tolist() == RECEIVERS[block.edges].tolist()
        degrees = np.bincount(RECEIVERS, minlength=SIZE)[block.nodes[: block.outputs]]
        assert np.bincount(block.receivers, minlength=block.outputs).tolist() == np.minimum(degrees, fanout).tolist()


def test_scoring_takes_the_greatest_digests_in_any_batch():
    into_five = np.flatnonzero(RECEIVERS == 5)
    expected = set(into_five[np.argsort(DIGESTS[into_five])[-3:]])
    for seeds in ([5], [1, 5, 9]):
        [block] = SAMPLER.blocks(np.array(seeds), [3])
        assert set(block.edges[block.nodes[block.receivers] == 5]) == expected


def test_a_seed_repeats_the_draws():
    def draw(seed):
        return SAMPLER.blocks(np.arange(SIZE), [2], np.random.default_rng(seed))[0].edges.tolist()

    assert draw(1) == draw(1) != draw(2)


def test_the_mean_equals_a_dense_one():
    [block] = SAMPLER.blocks(np.arange(SIZE), [SIZE])
    values, adjacency = torch.randn(SIZE, 3), torch.zeros(SIZE, SIZE)
    adjacency[RECEIVERS, SENDERS] = 1
    torch.testing.assert_close(block.mean(values), adjacency @ values / adjacency.sum(1, keepdim=True).clamp(min=1))
    torch.testing.assert_close(block.beside_mean(values), torch.cat([values, block.mean(values)], dim=1))


def test_walks_go_against_the_messages_and_stop_at_dead_ends():
    chain = Sampler(np.array([1, 2]), np.array([0, 1]), 3, mix(np.arange(2)))
    assert chain.walk(np.arange(3), 2, np.random.default_rng(0)).tolist() == [[1, 2], [2, -1], [-1, -1]]


def test_a_typed_graph_keeps_isolated_nodes_and_features():
    edges = {("user", "engaged", "article"): (np.array([0, 1]), np.array([1, 1]))}
    graph = heterograph(edges, {"user": 3, "article": 2}, {"article": {"score": np.array([0.5, 0.25])}})
    assert (graph.num_nodes("user"), graph.in_degrees().tolist()) == (3, [0, 2])
    assert graph.nodes["article"].data["score"].tolist() == [0.5, 0.25]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), max_size=30), st.integers(1, 4))
def test_equal_digests_are_kept_or_dropped_together(rows, limit):
    groups, digests = np.array(rows, np.uint64).reshape(-1, 2).T
    expected = [sum(g == group and d >= digest for g, d in rows) <= limit for group, digest in rows]
    assert top_by_digest(groups, digests, limit).tolist() == expected


@pytest.mark.parametrize("product", [sparse_product, bag_product])
def test_sparse_products_equal_dense_ones_in_value_and_gradient(product):
    matrix = random_array((6, 9), density=0.3, format="csr", dtype=np.float32, rng=0)
    dense = torch.randn(9, 4, requires_grad=True)
    results = (product(matrix, dense), torch.from_numpy(matrix.toarray()) @ dense)
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(result.square().sum(), dense)[0] for result in results))
