"""Every neural model and encoder on a GPU, against the CPU. The CPU's text models have int8 weights."""

import pytest
import torch

from benchmarks import devices
from newsgraph import Workspace

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    with pytest.MonkeyPatch.context() as patch, Workspace(folder / "db") as workspace:
        patch.setenv("NEWSGRAPH_CACHE", str(folder / "cache"))
        devices.fill(workspace, folder / "files", 200)
        yield workspace.store


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


@pytest.mark.parametrize("name", devices.ENCODERS)
def test_an_encoder_gives_the_cpus_vectors(week, name):
    before = allocations()
    assert devices.compare_encoder(week, name, "cuda", 400).mean_cosine > 0.99
    assert allocations() > before


@pytest.mark.parametrize("name", devices.MODELS)
def test_a_model_learns_as_on_the_cpu_and_scores_alike_on_both(week, name):
    result = devices.compare_model(week, name, "cuda")
    assert result.gpu_accuracy > result.cpu_accuracy - 0.15
    assert result.mean_difference < 0.03
