import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from gnn.fang import links
from gnn.fang.content import ContentReader
from gnn.fang.inputs import Inputs
from gnn.fang.network import BiLstm, Fang
from gnn.fang.objective import Objective
from gnn.fang.settings import FangSettings
from gnn.fang.social import Social

LOSSES = ("news", "stance", "proximity")


def prepared(graph, settings):
    social = Social(graph)
    reader = ContentReader.fit(social, "none", "cpu", graph.cache_folder)
    content = reader.read(social, np.arange(social.size), "cpu", graph.cache_folder)
    return Fang(reader, 2, settings), Inputs(social, np.arange(48), settings), content


def one_step(graph, **switches):
    settings, random = FangSettings(**switches), np.random.default_rng(0)
    network, inputs, content = prepared(graph, settings)
    objective = Objective(network, inputs, content, np.arange(48) % 2, settings)
    batches = objective.batches(random)
    objective.losses(next(batches), random)
    return network, objective.losses(next(batches), random)


@pytest.mark.parametrize(
    ("loss", "unreached"),
    [
        ("news", {"stances"}),
        ("stance", {"classifier"}),
        ("proximity", {"classifier", "stances", "engagements", "spread", "own"}),
    ],
)
def test_each_loss_gives_a_gradient_to_every_weight_below_it(store, load, loss, unreached):
    network, losses = one_step(load(store)[0])
    losses[loss].backward()
    for name, weight in network.named_parameters():
        reached = weight.grad is not None and bool(weight.grad.abs().sum() > 0)
        assert reached == (name.split(".")[0] not in unreached), name


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_has_a_switch(store, load, loss):
    assert set(one_step(load(store)[0], **{f"{loss}_loss": False})[1]) == set(LOSSES) - {loss}


def test_a_block_of_the_whole_graph_gives_the_vectors_of_a_batchs_own(store, load):
    graph, random = load(store)[0], np.random.default_rng(0)
    network, inputs, content = prepared(graph, FangSettings())
    own = inputs.sampler.blocks(np.array([2, 50, 70, 300]), [16, 1_000], random)
    shared = [inputs.sampler.whole_block(1_000, random), own[1]]
    expected, found = (network.structure(inputs, content, blocks) for blocks in (own, shared))
    assert found.nodes.tolist() == [2, 50, 70, 300]
    torch.testing.assert_close(found.values, expected.values)


def test_unknown_stances_teach_nothing(store, load):
    assert "stance" not in one_step(load(store, without=("stance",))[0])[1]


@pytest.mark.parametrize("lengths", [[7, 1, 4], [3, 41, 40, 9, 60]])
def test_the_padded_lstm_equals_a_packed_bidirectional_one(lengths):
    ours, packed = BiLstm(5, 8), torch.nn.LSTM(5, 4, num_layers=2, bidirectional=True)
    packed.load_state_dict(
        {
            f"{name.removesuffix('0')}{layer}{suffix}": weight
            for suffix, layers in (("", ours.forwards), ("_reverse", ours.backwards))
            for layer, lstm in enumerate(layers)
            for name, weight in lstm.state_dict().items()
        }
    )
    sequences, lengths = torch.randn(max(lengths), len(lengths), 5), torch.tensor(lengths)
    real = torch.arange(len(sequences))[:, None] < lengths
    expected = pad_packed_sequence(packed(pack_padded_sequence(sequences, lengths, enforce_sorted=False))[0])[0]
    torch.testing.assert_close(ours(sequences, real)[real], expected[real])


def test_users_hear_from_their_follows_or_else_from_a_few_co_engagers(store, load):
    graph, _ = load(store)
    social = Social(graph)
    users = np.arange(social.size)[social.spans["users"]]
    [block] = links.message_graph(social).blocks(users, [1_000])
    names = social.ids("users", block.nodes).to_pylist()
    follows = {
        pair for row in graph["follows"].to_pylist() for pair in (tuple(row.values()), tuple(row.values())[::-1])
    }
    follows = {(one, other) for one, other in follows if one != other}
    heard = [(names[receiver], names[sender]) for receiver, sender in zip(block.receivers, block.senders, strict=True)]
    followers = {user for user, _ in follows}
    assert {pair for pair in heard if pair[0] in followers} == follows

    read = graph["engagements"].to_pandas().groupby("user")["article"].agg(set)
    others = [pair for pair in heard if pair[0] not in followers]
    assert len(others) > 100
    assert all(read[user] & read[sender] for user, sender in others)
    assert np.unique([user for user, _ in others], return_counts=True)[1].max() <= 2 * links.ANCHOR_ENGAGEMENTS
