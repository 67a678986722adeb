"""No scorer, nor TagGen, leaves a tensor on the wrong device."""

import numpy as np
import pytest
import torch

import tempoloom.models.generators.taggen.pipeline  # noqa: F401  # before its device is swapped
from tempoloom.models.generators.fitting import fit
from tempoloom.models.generators.taggen import training
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.scorers.evolvegcn import score as evolvegcn
from tempoloom.models.scorers.mshgat import score as mshgat
from tempoloom.models.scorers.nat import score as nat
from tempoloom.models.scorers.nat.negatives import true_pairs
from tempoloom.models.scorers.nat.stream import Stream
from tempoloom.models.scorers.nat.tasks import problem_of
from tests.models.scorers.evolvegcn.logs import communities
from tests.models.scorers.logs import noise, trial_of
from tests.models.scorers.mshgat.logs import random_log
from tests.models.scorers.simulated_gpu import GPU, simulated_gpu

TINY = evolvegcn.Hyperparameters(width=4, window=2, epochs=1)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(2),
        lambda there: torch.nn.Linear(2, 2)(there),
        lambda there: torch.ones(2)[there.long()],
        lambda there: there.index_select(0, torch.tensor([0])),
        lambda there: np.asarray(there * 2),
    ],
)
def test_the_simulation_catches_what_a_gpu_would_refuse(mistake):
    with simulated_gpu(), pytest.raises((RuntimeError, TypeError), match=r"two devices|on the GPU"):
        mistake(torch.ones(2, device=GPU))


@pytest.mark.parametrize(
    ("scorer", "task"),
    [
        ("nat", "link"),
        ("nat", "anomaly"),
        ("evolvegcn-h", "link"),
        ("evolvegcn-o", "edge"),
        ("evolvegcn-o", "node"),
        ("ms-hgat", "cascade"),
    ],
)
def test_a_scorer_trains_and_tests_on_the_device(scorer, task, monkeypatch):
    monkeypatch.setattr(nat, "MAX_EPOCHS", 1)
    trial = trial_of(
        random_log(events=100) if task == "cascade" else communities(events=200), scorer=scorer, task=task
    )
    with simulated_gpu() as gpu:
        if scorer == "ms-hgat":
            mshgat.score(trial, mshgat.Hyperparameters(epochs=1))
        else:
            nat.score(trial) if scorer == "nat" else evolvegcn.score(trial, TINY)
    assert gpu.uploads > 10


def test_taggen_fits_and_samples_on_the_device(monkeypatch):
    monkeypatch.setattr(training, "CHECK_EVERY", 2)
    monkeypatch.setattr(training, "STEPS", 2)
    with simulated_gpu() as gpu:
        fit(noise(40, 10), FitOptions(method="taggen")).sample(seed=1)
    assert gpu.uploads > 10


def test_nat_makes_two_copies_per_step():
    problem = problem_of(trial_of(noise(per_timestamp=1)))
    timeline = problem.timelines[0]
    with simulated_gpu() as gpu:
        stream = Stream(nat.Trainer(problem).model, problem.encoding, timeline, np.random.default_rng(0))
        before = gpu.uploads
        steps = len(list(stream.answers(true_pairs(timeline, np.arange(len(timeline.events.time))), 100)))
    assert gpu.uploads - before == 2 * steps > 0
