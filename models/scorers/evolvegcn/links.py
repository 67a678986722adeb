"""Link prediction: which pairs meet in the next snapshot."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from tempoloom.models.graph.arrays import Floats, Ints
from tempoloom.models.scorers.evolvegcn.model import Hyperparameters, Model
from tempoloom.models.scorers.evolvegcn.network import PairHead, Window
from tempoloom.models.scorers.evolvegcn.ranking import (
    PANEL,
    Forecast,
    average_precision,
    mean_reciprocal_rank,
)
from tempoloom.models.scorers.evolvegcn.split import Grid
from tempoloom.models.scorers.evolvegcn.timeline import HALF_LIVES, Timeline, among
from tempoloom.models.scorers.metrics import jackknife
from tempoloom.models.scorers.trial import Outcome, Trial

CHUNK = 8192
"""Listed pairs that are scored at once."""
BASELINE_HALF_LIFE = 4
LATELY = 10
"""Snapshots before the latest, as in the paper's window."""
PROTOCOL = {
    "negatives": (
        f"All pairs of nodes, in each test snapshot. Where over {PANEL} nodes were active in the snapshot "
        "before, a weighted sample stands for the pairs that have never met."
    )
}


class Links(Model):
    def __init__(self, trial: Trial, settings: Hyperparameters) -> None:
        super().__init__(trial, settings)
        self.head = PairHead(settings.width, len(HALF_LIVES) if settings.history else 0, 1)

    def losses(self, timeline: Timeline) -> Iterator[Tensor]:
        table, odds = self.table(timeline), self.settings.odds
        for step, window in self.windows(timeline, table, range(len(timeline.events) - 1)):
            true = self.rng.permutation(timeline.ties.at(step + 1))[: self.settings.positives]
            draw = negatives if self.settings.all_pairs else active_negatives
            false, weight = draw(timeline, step, window, len(true) * self.settings.negatives, self.rng)
            embedding = self.encoder(window, table)
            logit = self._logits(timeline, step, embedding, np.concatenate([true, false])) - np.log(odds)
            missed, mistaken = softplus(-logit[: len(true)]), softplus(logit[len(true) :])
            yield missed.mean() + odds * mistaken @ self.floats(weight / weight.sum())

    def validate(self) -> float:
        forecasts = self.forecasts(self.real.steps_of(self.split.validation))
        return float(np.mean([average_precision(forecast, *self.real.sides) for forecast in forecasts]))

    def test(self) -> Outcome:
        return measure(self.real, self.forecasts(self.real.steps_of(self.split.test)))

    def forecasts(self, steps: range) -> Iterator[Forecast]:
        """Of each of these snapshots of the real log, from the snapshots before it."""
        real, table = self.real, self.table(self.real)
        for step, window in self.windows(real, table, range(steps.start - 1, steps.stop - 1)):
            embedding, keys = self.encoder(window, table), real.ties.until(step + 1)
            chunks = np.split(keys, range(CHUNK, len(keys), CHUNK))
            score = torch.cat([self._logits(real, step, embedding, chunk) for chunk in chunks])
            source, target = np.divmod(keys, real.log.node_count)
            true = among(real.ties.at(step + 1), keys)
            kind = real.snapshots[step].rows(np.arange(real.log.node_count))
            yield Forecast(source, target, _rounded(score), true, kind, partial(self._grid, embedding))

    def _logits(self, timeline: Timeline, step: int, embedding: Tensor, keys: Ints) -> Tensor:
        ends = np.divmod(keys, timeline.log.node_count)
        source, target = (self.ints(timeline.snapshots[step].rows(nodes)) for nodes in ends)
        history = timeline.ties.history(keys, step) if self.settings.history else np.empty((len(keys), 0))
        return torch.squeeze(self.head(embedding, source, target, self.floats(history)), 1)

    def _grid(self, embedding: Tensor, sources: Ints, targets: Ints) -> Floats:
        return _rounded(self.head.grid(embedding[self.ints(sources)], embedding[self.ints(targets)])[..., 0])


def negatives(
    timeline: Timeline, step: int, window: Window, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Distinct pairs that do not meet in the next snapshot, and how many such pairs each stands for.

    A third are the paper's: the source of a true pair, and a node that is active in the window. A third have
    met before, and a third are uniform. The weights undo this preference for hard cases.
    """
    nodes, true, past = timeline.log.node_count, timeline.ties.at(step + 1), timeline.ties.until(step)
    sources, targets = timeline.sides
    recent = np.zeros(nodes, dtype=bool)
    for snapshot in window.snapshots:
        recent[snapshot.active] = True
    near, each = targets[recent[targets]], count // 3 + 1
    drawn = [
        rng.choice(true // nodes, each) * nodes + rng.choice(near, each),
        rng.choice(past, each),
        rng.choice(sources, each) * nodes + rng.choice(targets, each),
    ]
    keys = np.unique(np.concatenate(drawn))
    keys = keys[(keys // nodes != keys % nodes) & ~among(true, keys)]
    source, target = np.divmod(keys, nodes)
    chance = np.bincount(true // nodes, minlength=nodes)[source] / len(true) * recent[target] / len(near)
    chance += among(past, keys) / len(past) + 1 / (len(sources) * len(targets))
    return keys, -1 / np.expm1(-each * chance)  # 1 / the chance to be drawn at least once


def active_negatives(
    timeline: Timeline, step: int, window: Window, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The paper's, all of one weight: the source of a true pair, and a node as often as it was active lately.

    Activity hardly tells these from true pairs, which drives the network to learn who is next to whom.
    """
    nodes, true = timeline.log.node_count, timeline.ties.at(step + 1)
    active = np.concatenate([each.active for each in timeline.snapshots[max(step - LATELY, 0) : step + 1]])
    targets = active[among(timeline.sides[1], active)]
    keys = np.unique(rng.choice(true // nodes, count) * nodes + rng.choice(targets, count))
    keys = keys[(keys // nodes != keys % nodes) & ~among(true, keys)]
    return keys, np.ones(len(keys))


def measure(timeline: Timeline, forecasts: Iterable[Forecast]) -> Outcome:
    sources, targets = timeline.sides
    precision, rank = np.transpose(
        [
            (average_precision(each, sources, targets), mean_reciprocal_rank(each, targets))
            for each in forecasts
        ]
    )
    left_out = jackknife(lambda kept: precision[kept].mean(), np.arange(len(precision)))
    return Outcome(
        metrics={"map": precision.mean(), "mrr": rank.mean()}, protocol=PROTOCOL, jackknife=left_out
    )


def recency(trial: Trial) -> Outcome:
    """The baseline: pairs that have met come first, the more often and the more lately the higher."""
    real = Timeline(trial.real, Grid.of(trial.real), torch.device("cpu"))
    kind = np.zeros(trial.real.node_count, dtype=np.int64)

    def forecast(step: int) -> Forecast:
        keys = real.ties.until(step)
        score = real.ties.history(keys, step - 1)[:, HALF_LIVES == BASELINE_HALF_LIFE].ravel()
        source, target = np.divmod(keys, len(kind))
        true = among(real.ties.at(step), keys)
        return Forecast(source, target, score, true, kind, lambda rows, _: np.zeros((len(rows), 1)))

    metrics = measure(real, map(forecast, real.steps_of(trial.split.test))).metrics
    return Outcome(metrics=metrics, protocol={"baseline": "EdgeBank, ordered by recency", **PROTOCOL})


def _rounded(score: Tensor) -> Floats:
    """Equal embeddings must tie, though a listed pair and a grid cell are summed in different orders."""
    return np.asarray(score.cpu().numpy(), dtype=np.float64).round(4)
