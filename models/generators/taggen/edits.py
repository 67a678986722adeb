"""Insert and delete. Chance proposes the edits, and the discriminator chooses among them."""

from typing import NamedTuple

import numpy as np
import torch

from tempoloom.models import progress
from tempoloom.models.generators.taggen.discriminator import Discriminator, Inputs, Question
from tempoloom.models.generators.taggen.occurrences import NONE, Graph
from tempoloom.models.generators.taggen.walks import WIDTH, candidates, new_edges
from tempoloom.models.log import Bools, Floats, Ints

ROUNDS = 20
INSERT_SHARE = 0.45 / (0.45 + 0.35)
CANDIDATES = 16
REFUSED = 0.25
"""The threshold ξ is this quantile of the scores of a batch's best insertions."""
BATCH = 1024
BALANCE = 1.0
TEMPERATURE = 0.0


class Edits(NamedTuple):
    """The best edit of each of some walks."""

    row: Ints
    position: Ints
    partner: Ints
    """The visit that would come to stand before the one now at `position`."""
    score: Floats

    def above(self, threshold: float) -> "Edits":
        return Edits._make(column[self.score > threshold] for column in self)


class Editor:
    """Edits walks in place, until no burst that is `due` is crossed between its two real nodes."""

    def __init__(
        self,
        graph: Graph,
        discriminator: Discriminator,
        inputs: Inputs,
        walks: Ints,
        due: Bools,
        rng: np.random.Generator,
    ) -> None:
        self.graph, self.discriminator, self.inputs, self.walks, self.rng = (
            graph,
            discriminator,
            inputs,
            walks,
            rng,
        )
        self.pending = (walks != NONE) & due[
            walks // 2
        ]  # per position: the hop into it is still to be edited
        self.pending[:, 0] = False
        self.degree = np.diff(graph.offsets)
        # Each edit takes a burst from one occurrence and gives it to another. This is what each is owed.
        self.owed = np.bincount(graph.occurrence[walks[self.pending] ^ 1], minlength=len(self.degree))

    def run(self) -> None:
        total = self.pending.sum()
        for round_ in range(ROUNDS):
            rows = self.rng.permutation(np.flatnonzero(self.pending.any(1)))
            left = self.pending.sum()
            for start in range(0, len(rows), BATCH):
                progress.report("editing walks", 1 - left / total)
                left -= self._edit(rows[start : start + BATCH], INSERT_SHARE if round_ else 1)

    def _edit(self, rows: Ints, insert_share: float) -> int:
        inserts = self.rng.random(len(rows)) < insert_share
        insertions, deletions = self.best_insertions(rows[inserts]), self.best_deletions(rows[~inserts])
        scores = np.sort(insertions.score[np.isfinite(insertions.score)])
        refused = int(REFUSED * len(scores))
        threshold = scores[refused - 1] if refused else -np.inf
        insertions, deletions = insertions.above(threshold), deletions.above(threshold)
        self.insert(insertions)
        self.delete(deletions)
        return len(insertions.row) + len(deletions.row)

    def best_insertions(self, rows: Ints) -> Edits:
        """Try candidates in one pending hop of each walk."""
        walks, each = self.walks[rows], np.arange(len(rows))
        position = (self.pending[rows] * (1 + self.rng.random(walks.shape))).argmax(1)
        after = walks[each, position]
        tried = candidates(self.graph, walks[each, position - 1], after, CANDIDATES, self.rng)
        # Where little can join both neighbours, as in any two-sided log, the walk starts anew at the insertion.
        cut = tried[:, CANDIDATES // 4] == NONE
        tried[cut] = candidates(self.graph, np.full(cut.sum(), NONE), after[cut], CANDIDATES, self.rng)
        scores = self._score(walks, np.where(cut, NONE, position - 1), position, tried) + self._need(tried)
        scores[tried == NONE] = -np.inf
        best = (scores + TEMPERATURE * self.rng.gumbel(size=scores.shape)).argmax(1)
        return Edits(rows, position, tried[each, best], scores[each, best])

    def best_deletions(self, rows: Ints) -> Edits:
        """Try every removal that edits a pending hop, except that of a walk's start."""
        which, position = np.nonzero(self.pending[rows, 2:])
        row, position = rows[which], position + 2
        possible = new_edges(self.graph, self.walks[row, position - 2], self.walks[row, position])
        row, position = row[possible], position[possible]
        partner = self.walks[row, position - 2]
        scores = self._score(self.walks[row], position - 3, position, partner[:, None])[:, 0] + self._need(
            partner
        )
        order = np.lexsort((-scores, row))
        best = order[np.diff(row[order], prepend=-1) != 0]
        return Edits(row[best], position[best], partner[best], scores[best])

    def insert(self, edits: Edits) -> None:
        self._settle(edits)
        column = np.arange(WIDTH)
        self._rearrange(edits.row, column - (column > edits.position[:, None]))
        self.walks[edits.row, edits.position] = edits.partner

    def delete(self, edits: Edits) -> None:
        self._settle(edits)
        column = np.arange(WIDTH)
        self._rearrange(edits.row, np.minimum(column + (column >= edits.position[:, None] - 1), WIDTH - 1))
        self.walks[edits.row, -1], self.pending[edits.row, -1] = NONE, False

    def _settle(self, edits: Edits) -> None:
        self.pending[edits.row, edits.position] = False
        np.subtract.at(self.owed, self.graph.occurrence[edits.partner], 1)

    def _rearrange(self, rows: Ints, columns: Ints) -> None:
        self.walks[rows] = self.walks[rows[:, None], columns]
        self.pending[rows] = self.pending[rows[:, None], columns]

    def _score(self, walks: Ints, left: Ints, right: Ints, tried: Ints) -> Floats:
        if len(walks) == 0:
            return np.zeros(tried.shape)
        with torch.inference_mode():
            return (
                Question.between(walks, left, right, tried).ask(self.discriminator, self.inputs).cpu().numpy()
            )

    def _need(self, visits: Ints) -> Floats:
        """The log of an action's own probability. Without it, hubs would gain what all other nodes lose."""
        occurrence = self.graph.occurrence[visits]
        need: Floats = BALANCE * np.log(np.maximum(self.owed[occurrence] / self.degree[occurrence], 0) + 0.02)
        return need
