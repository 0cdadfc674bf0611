import numpy as np
import pyarrow as pa
import pytest
import torch
from torch import nn

from gnn import training
from gnn.checkpoint import resumable
from gnn.labels import validation_rows
from gnn.training import Schedule, seeded, shuffled_batches, train
from graphdb.errors import ModelError

INPUTS = torch.linspace(-1, 1, 40).reshape(20, 2)
TARGETS = INPUTS.sum(dim=1, keepdim=True).sin()


@pytest.fixture(autouse=True)
def _checkpoint_every_epoch(monkeypatch):
    monkeypatch.setattr(training, "_CHECKPOINT_SHARE", float("inf"))


def run(schedule=Schedule(6, 6, averaging=0.9), *, stop_at=None, scores=None, seed=0):  # noqa: B008
    """Returns the weights, the outcome, the number of steps taken and the weights at each validation."""
    with seeded(0):
        model = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 1))
    steps, validated = [], []

    def weights():
        return torch.cat([tensor.flatten() for tensor in model.state_dict().values()])

    def losses(rows, random):
        steps.append(rows)
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        return {"error": (model(INPUTS[rows]) - TARGETS[rows] + random.normal(0, 0.01)).square().mean()}

    def validate():
        validated.append(weights())
        return scores.pop(0) if scores else -(model(INPUTS) - TARGETS).square().mean().item()

    outcome = train(
        model,
        torch.optim.Adam(model.parameters(), 0.02),
        schedule,
        batches=lambda random: shuffled_batches(np.arange(20), 5, random),
        losses=losses,
        validate=validate,
        seed=seed,
        description="Training",
    )
    return weights(), outcome, len(steps), validated


def test_it_stops_early_and_keeps_the_best_epoch():
    weights, outcome, _, validated = run(Schedule(50, 2, averaging=0.9), scores=[1, 3, 2, 3, 9])
    assert (outcome.epochs, outcome.best_epoch, outcome.best_score) == (4, 2, 3)
    assert weights.equal(validated[1])


def test_the_seed_decides_the_result_and_the_callers_generator_is_left_alone():
    before = torch.get_rng_state()
    assert run()[0].equal(run()[0])
    assert not run()[0].equal(run(seed=1)[0])
    assert torch.get_rng_state().equal(before)


def resumed(folder, inputs="same", **options):
    with resumable(folder, inputs):
        return run(**options)


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        resumed(tmp_path, stop_at=15)
    assert resumed(tmp_path, "other")[2] == 24
    weights, outcome, steps, _ = resumed(tmp_path)
    assert steps == 12
    assert weights.equal(run()[0])
    assert outcome == run()[1]
    assert not list((tmp_path / "checkpoints").iterdir())


def test_a_damaged_checkpoint_means_a_fresh_start(tmp_path, caplog):
    with pytest.raises(KeyboardInterrupt):
        resumed(tmp_path, stop_at=15)
    [file] = (tmp_path / "checkpoints").iterdir()
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    assert resumed(tmp_path)[0].equal(run()[0])
    assert "damaged" in caplog.text


def test_an_unwritable_cache_warns_once_and_training_goes_on(tmp_path, caplog):
    (tmp_path / "checkpoints").touch()
    assert resumed(tmp_path)[0].equal(run()[0])
    assert caplog.text.count("Cannot write") == 1


def descend(model, batches, losses):
    options = {"validate": None, "seed": 0, "description": "Training"}
    optimizer = torch.optim.SGD(model.parameters(), 1, weight_decay=0.5)
    return train(model, optimizer, Schedule(1, 1), batches=lambda _: batches, losses=losses, **options)


def test_a_step_can_add_its_own_gradients_and_leaves_other_tasks_alone():
    model = nn.ParameterDict({name: nn.Parameter(torch.ones(())) for name in ("used", "idle")})

    def losses(task, _random):
        clean = model[task] * 2
        clean.backward()
        return {"clean": clean.detach(), "adversarial": model[task] * 3}

    assert descend(model, ["used"], losses).losses == {"clean": 2, "adversarial": 3}
    assert (model["used"].item(), model["idle"].item()) == (1 - 2 - 3 - 0.5, 1)


def test_divergence_is_an_error_not_a_model():
    model = nn.Linear(1, 1)
    with pytest.raises(ModelError, match="diverged"):
        descend(model, [0], lambda *_: {"loss": model.bias.sum() * torch.nan})


def test_validation_rows_are_stratified_and_follow_content_not_position():
    labels, targets, keys = pa.table({"id": range(100)}), np.arange(100) < 30, np.arange(100) * 7 % 100
    held_out = validation_rows(labels, targets, keys, 0.2, seed=0)
    assert (held_out[targets].sum(), held_out[~targets].sum()) == (6, 14)
    assert validation_rows(labels, targets[::-1], keys[::-1], 0.2, seed=0).tolist() == held_out[::-1].tolist()
    assert not validation_rows(labels[:20], targets[20:40], keys[:20], 0.2, seed=0).any()
    marked = labels.append_column("validation", pa.array(keys < 3))
    assert validation_rows(marked, targets, keys, 0.2, seed=0).tolist() == (keys < 3).tolist()
