"""What annealing aims at: sums of scores over a network's events or ties, by the classes of their ends."""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.graph.arrays import Doubles, Ints


class Goal(NamedTuple):
    """Each pair of classes adds its score to one cell, and each cell's mean should meet its target."""

    class_of_row: Ints
    cell: Ints
    """[source's class, target's class]"""
    score: Doubles
    target: Doubles
    weight: Doubles
    """Per cell, the cost of a miss."""
    of_ties: bool = False
    """Each tie counts once, and not once for each event."""

    @classmethod
    def mean_score(cls, class_of_row: Ints, score: Doubles, target: float) -> Self:
        return cls(class_of_row, np.zeros(score.shape, np.int64), score, np.array([target]), np.ones(1))
