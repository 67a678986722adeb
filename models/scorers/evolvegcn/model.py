"""What the three tasks share: the settings, the encoder, and training a window at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from tempoloom.models.device import device
from tempoloom.models.errors import Unsuitable
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.scorers.epochs import train_to_best
from tempoloom.models.scorers.evolvegcn.network import DEGREE_FLOORS, Encoder, GruCell, LstmCell, Window
from tempoloom.models.scorers.evolvegcn.split import MIN_SNAPSHOTS, Grid
from tempoloom.models.scorers.evolvegcn.timeline import Timeline
from tempoloom.models.scorers.labels import Features
from tempoloom.models.scorers.targets import training_nodes
from tempoloom.models.scorers.trial import Outcome, Trial


@dataclass(frozen=True)
class Hyperparameters:
    """`Encoder` describes those that it takes."""

    width: int = 64
    window: int = 10
    carried: bool = True
    floors: Sequence[int] = DEGREE_FLOORS
    slopes: tuple[float, float] = (0, 1)
    history: bool = True
    """Adds inputs that the paper lacks: how often and how lately a pair has met, and known labels."""
    positives: int = 512
    """The most true pairs in one step of link training."""
    negatives: int = 20
    """For each of those."""
    all_pairs: bool = True
    """False pairs stand for all pairs. Otherwise they are the paper's, which join active nodes."""
    odds: float = 50
    """The weight of all false pairs against that of all true ones. High odds stress the top ranks."""
    rate: float = 0.005
    passes: int = 1
    """Over the training data, in an epoch. More leave fewer validations to be lucky in."""
    epochs: int = 20
    patience: int = 5


class Model(nn.Module, ABC):
    """The encoder and the data of one trial. A task adds its head, its loss and its metrics."""

    def __init__(self, trial: Trial, settings: Hyperparameters, extra_inputs: int = 0) -> None:
        super().__init__()
        self.settings, self.split, self.device = settings, trial.split, device()
        self.rng = np.random.default_rng(trial.seed)
        grid = Grid.of(trial.real)
        self.real = Timeline(trial.real, grid, self.device)
        # A small share of the training period may lie in a single snapshot, which would teach nothing.
        self.timelines = [
            Timeline(log, grid.narrowed(log.time, MIN_SNAPSHOTS), self.device) for log in trial.training
        ]
        self.node_features = Features.fit(training_nodes(trial.real), "nodes")
        features = self.node_features.width + trial.real.layout.bipartite + extra_inputs
        cell = GruCell if trial.scorer == "evolvegcn-h" else LstmCell
        self.encoder = Encoder(
            cell,
            features,
            settings.width,
            settings.window,
            settings.carried,
            settings.floors,
            settings.slopes,
        )

    @abstractmethod
    def losses(self, timeline: Timeline) -> Iterator[Tensor]:
        """One for each window that has something to predict, in time order."""

    @abstractmethod
    def validate(self) -> float: ...

    @abstractmethod
    def test(self) -> Outcome: ...

    def fit(self) -> None:
        self.to(self.device)
        optimiser = torch.optim.Adam(self.parameters(), self.settings.rate, fused=True)
        train_to_best(
            self, lambda: self.epoch(optimiser), self.validate, self.settings.epochs, self.settings.patience
        )

    def epoch(self, optimiser: torch.optim.Optimizer) -> None:
        for timeline in self.timelines * self.settings.passes:
            for loss in self.losses(timeline):
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                nn.utils.clip_grad_norm_(self.parameters(), 1.0, foreach=True)
                optimiser.step()
        if not optimiser.state:
            raise Unsuitable("The training data holds nothing to predict: it is too short, or has no labels.")

    def table(self, timeline: Timeline) -> Tensor:
        """[nodes + 1, features] each node's own inputs, and zeros for absent nodes."""
        log = timeline.log
        table = self.node_features.encode(log)
        if log.layout.bipartite:
            table = np.column_stack([table, np.bincount(log.target, minlength=log.node_count) > 0])
        return self.floats(np.pad(table, [(0, 1), (0, 0)]))

    def windows(self, timeline: Timeline, table: Tensor, steps: range) -> Iterator[tuple[int, Window]]:
        """The windows that end at these snapshots."""
        for step, window in enumerate(self.encoder.windows(timeline.snapshots[: steps.stop], table)):
            if step in steps:
                yield step, window

    def floats(self, values: ArrayLike) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def ints(self, values: Ints) -> Tensor:
        return torch.as_tensor(values, device=self.device)
