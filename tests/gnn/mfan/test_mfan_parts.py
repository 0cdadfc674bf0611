from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional

from gnn.mfan import links
from gnn.mfan.layers import CoAttention, Rows, SignedAttention, TextCnn
from gnn.mfan.network import Mfan
from gnn.mfan.objective import attacked, story_weights
from gnn.mfan.settings import LinkSettings, MfanSettings
from gnn.mfan.surroundings import EDGE_NUMBERS, Layer
from gnn.training import seeded


@pytest.fixture(autouse=True)
def _same_draws():
    with seeded(0):
        yield


def test_signed_attention_follows_its_equation():
    layer, nodes = SignedAttention(6, 2, signed=True), torch.randn(4, 6)
    present = torch.tensor([[True, True, False], [False, False, False]])
    block = Layer(torch.tensor([[2, 3, 1], [0, 0, 0]]), torch.randn(2, 3, EDGE_NUMBERS), present)
    neighbours, heads = nodes[[2, 3]] + layer.tie(block.edges[0, :2]), []
    for head in range(2):
        scores = functional.leaky_relu(layer.own(nodes[0])[head] + layer.other(neighbours)[:, head], 0.3)
        sums = torch.cat([scores.softmax(0) @ neighbours, -(-scores).softmax(0) @ neighbours])
        heads.append(functional.elu(sums @ layer.output[head]))
    torch.testing.assert_close(layer(nodes, block)[0], torch.stack([torch.cat(heads), torch.zeros(6)]))


def test_the_text_cnn_is_a_convolution_that_ignores_padding():
    cnn, tokens = TextCnn(6), torch.randn(1, 9, 6)
    found = cnn(tokens, torch.arange(9)[None] < 7)
    for at, (size, linear) in enumerate(zip((3, 4, 5), cnn.filters, strict=True)):
        kernel = linear.weight.view(2, size, 6).transpose(1, 2)
        expected = functional.conv1d(functional.pad(tokens[:, :7].mT, (0, size - 1)), kernel, linear.bias).relu()
        torch.testing.assert_close(found[:, :7, 2 * at : 2 * at + 2], expected.mT)
    assert not found[:, 7:].any()


def test_co_attention_chooses_among_real_rows_and_ignores_padding():
    attend, queries, values = CoAttention(6, 2), torch.randn(1, 2, 6), torch.randn(1, 5, 6)
    padded = attend(queries, Rows(values, torch.arange(5)[None] < 3))
    torch.testing.assert_close(padded, attend(queries, Rows(values[:, :3], torch.ones(1, 3, dtype=torch.bool))))
    padded.sum().backward()
    assert attend.query.weight.grad.abs().sum() > 0.01


def test_alignment_pairs_each_story_with_itself_and_gains_nothing_by_shrinking():
    network = Mfan(MfanSettings(width=12), node_width=1, word_width=1, words=0, classes=2)
    network.align_graph.load_state_dict(network.align_text.state_dict())
    rows = 10 * torch.randn(50, 12)
    assert network.misalignment(rows, rows) == 0
    mixed = network.misalignment(rows, rows.flip(0)).item()
    assert mixed > 1
    assert network.misalignment(rows / 20, rows.flip(0) / 20).item() == pytest.approx(mixed, rel=0.01)


def test_an_attack_on_a_linear_loss_ends_at_its_known_worst_point():
    embeddings, slopes = torch.randn(3, 4, 5, requires_grad=True), torch.randn(3, 4, 5)

    def loss_of(pushed):
        return (pushed * slopes).sum()

    worst = loss_of(embeddings) + 0.1 * (embeddings.norm(dim=2) * slopes.norm(dim=2)).sum()
    torch.testing.assert_close(attacked(loss_of, embeddings, loss_of(embeddings), steps=3, radius=0.1), worst)
    assert embeddings.grad is None


def test_classes_weigh_the_same_overall_or_within_each_event():
    targets, events = np.array([0, 0, 0, 1, 0, 1, 1]), np.array([-1, -1, -1, -1, 4, 4, 4])
    assert story_weights(targets, events, 0) == pytest.approx(np.where(targets, 7 / 6, 7 / 8))
    assert story_weights(targets, events, 1) == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2, 1.5, 0.75, 0.75])


def clustered(size):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(size // 6, 32))[np.arange(size) % (size // 6)] + 0.3 * random.normal(size=(size, 32))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)


def finder(vectors, *kinds, **settings):
    return links.LinkFinder(SimpleNamespace(kinds=dict(enumerate(kinds))), vectors, LinkSettings(**settings))


def pairs(found):
    return set(zip(found.nodes.tolist(), found.targets.tolist(), strict=True))


def test_hidden_links_are_the_dense_matrixs_closest_within_each_kind():
    vectors = clustered(600)
    vectors[7] = 0
    cosines = vectors.astype(float) @ vectors.astype(float).T
    cosines[:500, 500:] = cosines[500:, :500] = cosines[np.diag_indices(600)] = 0
    search = finder(vectors, slice(0, 500), slice(500, 600), link_cap=3, link_threshold=0.8)
    found = search.find(np.arange(600))
    assert found.cosines == pytest.approx(cosines[found.nodes, found.targets], abs=0.005)
    cut = np.maximum(np.sort(cosines)[:, -3:-2], 0.8)
    surely, perhaps = (set(map(tuple, np.argwhere(cosines > cut + slack).tolist())) for slack in (0.01, -0.01))
    assert len(surely) > 300
    assert surely <= pairs(found) <= perhaps
    assert np.bincount(found.nodes).max() == 3
    assert pairs(search.find(np.array([3, 400]))) == {pair for pair in pairs(found) if pair[0] in (3, 400)}


def test_a_large_graph_is_searched_in_parts_and_keeps_most_links(monkeypatch):
    vectors = clustered(1200)
    exact = pairs(finder(vectors, slice(0, 1200), link_threshold=0.8).find(np.arange(1200)))
    monkeypatch.setattr(links, "LEAF", 300)
    in_parts = pairs(finder(vectors, slice(0, 1200), link_threshold=0.8).find(np.arange(1200)))
    assert in_parts < exact
    assert len(in_parts) > 0.7 * len(exact)


def test_copies_of_one_text_stay_within_the_cap(monkeypatch):
    monkeypatch.setattr(links, "LEAF", 64)
    found = finder(np.ones((200, 8), np.float16), slice(0, 200), link_cap=4).find(np.arange(200))
    assert np.bincount(found.nodes).tolist() == [4] * 200
    assert (found.nodes != found.targets).all()
