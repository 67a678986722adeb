"""Train the discriminator to tell a walk's real visits from the ones that an edit might put there."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from tempoloom.models import progress
from tempoloom.models.generators.taggen.discriminator import Batch, Discriminator, Inputs
from tempoloom.models.generators.taggen.occurrences import NONE, Graph
from tempoloom.models.generators.taggen.walks import candidates
from tempoloom.models.graph.arrays import Ints

BATCH = 128
NEGATIVES = 7
STEPS = 300
PASSES = 20
"""Over the walks, at most, so that a small log is done sooner."""
RATE = 0.01
HELD_OUT = 0.2
CHECK_EVERY = 25
CUT_SHARE = 0.25
"""Of examples, shown without the walk's beginning, as edits must sometimes judge them."""


def train(
    discriminator: Discriminator, inputs: Inputs, graph: Graph, walks: Ints, rng: np.random.Generator
) -> None:
    """Leave the discriminator with the weights that did best on held-out walks."""
    held, seen = np.split(rng.permutation(walks), [int(np.ceil(HELD_OUT * len(walks)))])
    validation = examples(graph, held[: 8 * BATCH], rng)
    steps = CHECK_EVERY * int(np.ceil(min(STEPS, PASSES * len(seen) / BATCH) / CHECK_EVERY))
    optimiser = torch.optim.Adam(discriminator.parameters(), fused=True)
    best, best_loss = discriminator.state_dict(), np.inf
    for step in range(steps):
        progress.report("training the discriminator", step / steps)
        batch = examples(graph, rng.choice(seen, BATCH), rng)
        optimiser.param_groups[0]["lr"] = RATE * min(1, 2 * (1 - step / steps))
        optimiser.zero_grad()
        loss(discriminator, inputs, batch).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        if (step + 1) % CHECK_EVERY == 0:
            with torch.no_grad():
                held_loss = loss(discriminator, inputs, validation).item()
            if held_loss < best_loss:
                best = {name: weight.clone() for name, weight in discriminator.state_dict().items()}
                best_loss = held_loss
    discriminator.load_state_dict(best)


def examples(graph: Graph, walks: Ints, rng: np.random.Generator) -> Batch:
    """One position of each walk. Its first candidate is the real visit, and the rest would overwrite it."""
    rows = np.arange(len(walks))
    position = rng.integers((walks != NONE).sum(1) - 1)
    left = np.where(rng.random(len(walks)) < CUT_SHARE, NONE, position - 1)
    before = np.where(left == NONE, NONE, walks[rows, left])
    fakes = candidates(graph, before, walks[rows, position + 1], NEGATIVES, rng)
    return Batch.between(walks, left, position + 1, np.column_stack([walks[rows, position], fakes]))


def loss(discriminator: Discriminator, inputs: Inputs, batch: Batch) -> Tensor:
    """Cross-entropy, with the real and the fake weighing the same."""
    odds = batch.log_odds(discriminator, inputs)
    present = torch.from_numpy(batch.candidates[:, 1:] != NONE).to(odds.device)
    on_fakes = (softplus(odds[:, 1:]) * present).sum() / present.sum().clamp(min=1)
    return (softplus(-odds[:, 0]).mean() + on_fakes) / 2
