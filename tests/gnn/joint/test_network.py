import pytest
import torch

from gnn.joint.network import JointNetwork
from gnn.training import seeded

PRESENT = torch.tensor([[True, True, True], [True, True, False]])


def network(variant):
    with seeded(0):
        sizes = {"rumour": 5, "thread": 5}
        return JointNetwork(
            sizes, {"rumour": 4, "thread": 4}, with_claim={"thread"}, variant=variant, width=3, dropout=0
        )


@pytest.fixture
def inputs():
    return torch.randn(5, 5, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("variant", "common"), [("single", set()), ("uniform", {"shared"}), ("enhanced", {"shared"})])
def test_tasks_meet_only_in_the_shared_layer(variant, common, inputs):
    model, reached = network(variant), []
    for task in ("rumour", "thread"):
        model.zero_grad()
        model(task, inputs, PRESENT).square().sum().backward()
        reached.append({name for name, weight in model.named_parameters() if weight.grad is not None})
    assert {name.split(".")[0] for name in reached[0] & reached[1]} == common
    assert reached[0] | reached[1] == set(dict(model.named_parameters()))


def test_the_enhanced_variant_follows_the_equations_whatever_the_padding(inputs):
    def advance(gru, given, state):
        reset, update, new = (gru.weight_ih_l0 @ given + gru.bias_ih_l0).chunk(3)
        held_reset, held_update, held = (gru.weight_hh_l0 @ state + gru.bias_hh_l0).chunk(3)
        kept = (update + held_update).sigmoid()
        return kept * state + (1 - kept) * (new + (reset + held_reset).sigmoid() * held).tanh()

    model, shared, states = network("enhanced"), torch.zeros(3), [torch.zeros(3)]
    for embedded in inputs[3:] @ model.embeddings["thread"]:
        shared = advance(model.shared, embedded, shared)
        states.append(advance(model.private["thread"], torch.cat([embedded, shared]), states[-1]))
    expected = model.heads["thread"](states[2]) + model.claim_heads["thread"](states[1])
    torch.testing.assert_close(model("thread", inputs, PRESENT)[1, 1], expected)
