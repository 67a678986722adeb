"""MS-HGAT as a scorer: training, ranking, and the popularity baseline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from tempoloom.models.device import device, seeded
from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.scorers.epochs import MovingAverage, train_to_best
from tempoloom.models.scorers.metrics import Ranks, jackknife
from tempoloom.models.scorers.mshgat.network import STATE_WIDTH, Memory, Network
from tempoloom.models.scorers.mshgat.timeline import MAX_TOKENS, SPANS, Batch, Timeline, equal_cuts
from tempoloom.models.scorers.sparse import Adjacency
from tempoloom.models.scorers.trial import Outcome, Trial

CUTOFF = 10
MAX_STEPS = 64
"""Per timeline and epoch. Each step rebuilds the memory, so steps must not grow with the log."""
MAX_TARGETS = 20_000
"""Of validation, and of the test. More narrow the sampling error, and each ranks every user."""
PROTOCOL = {
    "negatives": "All users who are not yet in the cascade.",
    "history": "Each join is predicted from its cascade so far, and from all events at earlier times.",
}


@dataclass(frozen=True)
class Hyperparameters:
    """Evaluations use the defaults. The benchmark varies them, to compare with the paper."""

    rate: float = 0.006
    warm_up: int = 20
    """Steps until the rate peaks."""
    epochs: int = 30
    patience: int = 5


class Model(nn.Module):
    """The network and the data of one trial."""

    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        super().__init__()
        self.settings, self.device, self.rng = settings, device(), np.random.default_rng(trial.seed)
        self.real = real_timeline(trial, self.device)
        self.validation = self.real.batches(wanted(self.real, trial.split.validation))
        self.timelines = [
            Timeline(log, equal_cuts(log.time), np.unique(log.source), self.device) for log in trial.training
        ]
        self.training_sets = [each.batches(np.ones(len(each.user), dtype=bool)) for each in self.timelines]
        if not any(self.training_sets):
            raise Unsuitable("The training data has no cascade with a second user, so nothing to learn from.")
        pairs = np.empty((0, 2), np.int64) if trial.friends is None else np.unique(trial.friends, axis=0)
        receiver, sender = pairs[pairs[:, 0] != pairs[:, 1]].T
        self.friends = Adjacency.of(receiver, sender, trial.real.node_count, self.device)
        joiners = np.concatenate([timeline.user for timeline in self.timelines])
        self.network = Network(torch.as_tensor(np.bincount(joiners, minlength=trial.real.node_count)))
        # Mixes the paper's prediction with the users who were active lately.
        self.mixture = None if trial.paper_only else nn.Linear(STATE_WIDTH, 1 + len(SPANS))
        self.to(self.device)

    def schedule(self) -> LambdaLR:
        """Adam, at a rate that rises linearly and then falls as 1 / √step."""
        settings = self.settings
        optimiser = torch.optim.Adam(
            self.parameters(), settings.rate, betas=(0.9, 0.98), eps=1e-9, fused=True
        )
        return LambdaLR(
            optimiser, lambda step: min((step + 1) / settings.warm_up, (settings.warm_up / (step + 1)) ** 0.5)
        )

    def epoch(self, schedule: LambdaLR) -> None:
        steps = [
            (timeline, batches[index])
            for timeline, batches in zip(self.timelines, self.training_sets, strict=True)
            for index in self.rng.permutation(len(batches))[:MAX_STEPS]
        ]
        for index in self.rng.permutation(len(steps)):
            schedule.optimizer.zero_grad()
            self.loss(*steps[index]).backward()  # type: ignore[no-untyped-call]
            schedule.optimizer.step()
            schedule.step()

    def loss(self, timeline: Timeline, batch: Batch) -> Tensor:
        """Cross-entropy of the next user, summed over positions: the network's own, plus the mixture's.

        By the mixture's alone, the network would hardly learn once its weight in the mixture had fallen.
        """
        state, logits = self._read(timeline, self.network.remember(self.friends, timeline.hypergraphs), batch)
        choice = torch.as_tensor(timeline.choice[batch.targets, None], device=self.device)
        own = logits.log_softmax(1).gather(1, choice)
        if self.mixture is None:
            return -own.sum()
        shares = torch.as_tensor(timeline.shares(batch.targets)).to(state)
        parts: Tensor = torch.cat([own, shares.log()], dim=1) + self.mixture(state).log_softmax(1)
        return -own.sum() - parts.logsumexp(1).sum()

    def predict(self, batches: Iterable[Batch]) -> Iterator[tuple[Ints, Tensor]]:
        """Joins of the real log, and for each the chance [joins, candidates] of every user."""
        memory = self.network.remember(self.friends, self.real.hypergraphs)
        for batch in batches:
            state, logits = self._read(self.real, memory, batch)
            chance = logits.softmax(1)
            if self.mixture is not None:
                weights = self.mixture(state).softmax(1)
                chance = weights[:, :1] * chance + self.real.activity(batch.targets, weights[:, 1:])
            yield batch.targets, chance

    def validate(self) -> float:
        # With no cutoff, every target has a say, which makes it steadier than Hits@10.
        return float(rank(self.real, self.predict(self.validation)).reciprocal().mean())

    def _read(self, timeline: Timeline, memory: Memory, batch: Batch) -> tuple[Tensor, Tensor]:
        state = self.network(memory, batch)
        logits = self.network.logits(state, timeline.candidates)
        return state, logits.masked_fill_(timeline.taken(batch.targets), -torch.inf)


def real_timeline(trial: Trial, where: torch.device) -> Timeline:
    """The training period has its usual intervals. Validation and test are one more each."""
    log, split = trial.real, trial.split
    cuts = np.append(
        equal_cuts(log.time[: split.train[-1] + 1]), log.time[[split.validation[0], split.test[0]]]
    )
    return Timeline(log, cuts, np.setdiff1d(np.arange(log.node_count), log.target), where)


def wanted(timeline: Timeline, rows: Ints) -> Bools:
    """Per join: whether it is scored. All in these rows but roots are, or evenly spaced ones if too many."""
    followers = np.flatnonzero(np.isin(timeline.rows, rows) & (timeline.user != timeline.root))
    mask = np.zeros(len(timeline.rows), dtype=bool)
    mask[followers[:: len(followers) // MAX_TARGETS + 1]] = True
    return mask


def rank(timeline: Timeline, predictions: Iterable[tuple[Ints, Tensor]]) -> Ranks:
    """Where each true user stands among those who are not yet in the cascade."""
    counts = []
    for targets, scores in predictions:
        others = scores.masked_fill(timeline.taken(targets), -torch.inf)
        own = scores.gather(1, torch.as_tensor(timeline.choice[targets, None], device=scores.device))
        counts.append(torch.stack([(others > own).sum(1), (others == own).sum(1)]))
    return Ranks(*torch.cat(counts, dim=1).double().cpu().numpy())


def measure(ranks: Ranks) -> dict[str, float]:
    return {"hits@10": float(ranks.hits(CUTOFF).mean()), "map@10": float(ranks.reciprocal(CUTOFF).mean())}


DEFAULT = Hyperparameters()


def train(trial: Trial, settings: Hyperparameters = DEFAULT) -> Model:
    with seeded(trial.seed, len(trial.real)):
        model = Model(trial, settings)
        schedule = model.schedule()
        epoch, average = partial(model.epoch, schedule), MovingAverage(schedule.optimizer)
        train_to_best(model, epoch, model.validate, settings.epochs, settings.patience, average=average)
    return model


def score(trial: Trial, settings: Hyperparameters = DEFAULT) -> Outcome:
    model = train(trial, settings)
    batches = model.real.batches(wanted(model.real, trial.split.test))
    with seeded(trial.seed, len(trial.real)), torch.no_grad():
        ranks = rank(model.real, model.predict(batches))
    cascade = model.real.cascade[np.concatenate([batch.targets for batch in batches])]
    return Outcome(
        metrics=measure(ranks),
        protocol={**PROTOCOL, "targets": f"{len(cascade):,} joins."},
        jackknife=jackknife(lambda kept: ranks.hits(CUTOFF)[kept].mean(), cascade),
    )


def baseline(trial: Trial) -> Outcome:
    """Popularity, with the same history as the model has: a user's mean share of the latest joins."""
    real = real_timeline(trial, torch.device("cpu"))
    targets = np.flatnonzero(wanted(real, trial.split.test))
    chunks = np.split(targets, range(MAX_TOKENS, len(targets), MAX_TOKENS))
    ranks = rank(real, ((each, real.activity(each, torch.ones(len(each), len(SPANS)))) for each in chunks))
    return Outcome(metrics=measure(ranks), protocol={"baseline": "recent popularity", **PROTOCOL})
