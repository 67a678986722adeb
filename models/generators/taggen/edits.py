"""Insert and delete. Chance proposes the edits, and the discriminator chooses among them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from tempoloom.models import progress
from tempoloom.models.generators.taggen.discriminator import Batch, Discriminator, Inputs
from tempoloom.models.generators.taggen.occurrences import NONE, Bursts, Graph, number_ties
from tempoloom.models.generators.taggen.walks import WIDTH, candidates, new_edges
from tempoloom.models.graph.arrays import Bools, Floats, Ints, run_starts

ROUNDS = 20
INSERT_SHARE = 0.45 / (0.45 + 0.35)
"""The odds of inserting against deleting are those of the authors' code."""
CANDIDATES = 16
REFUSED = 0.25
"""The threshold ξ is this quantile of the scores of a batch's best insertions."""
BATCH = 1024
AT_ONCE = 3072
"""Candidates in one call of the discriminator. More fall out of the cache, and fewer make more calls."""
PRIOR_FLOOR = 0.02
"""An occurrence with no deficit can still be chosen, if it fits far better than the others."""


def bursts_to_edit(bursts: Bursts, novelty: float, rng: np.random.Generator) -> Bools:
    """The bursts to edit: those of a share `novelty` of the ties, spread evenly from light to heavy."""
    tie = number_ties(*bursts.ends.T)
    weight = np.bincount(tie, np.diff(bursts.offsets))
    due = np.empty(len(weight), np.bool_)
    steps = np.floor(rng.random() + novelty * np.arange(len(due) + 1))
    due[np.lexsort((rng.random(len(due)), weight))] = np.diff(steps) > 0
    return due[tie]


def permute_loops(loops: Bursts, novelty: float, rng: np.random.Generator) -> Ints:
    """[loops, 2] nodes. Each due burst of self-loops passes to the owner of one of like size in its epoch."""
    due = np.flatnonzero(bursts_to_edit(loops, novelty, rng))
    due = due[np.lexsort((rng.random(len(due)), np.diff(loops.offsets)[due], loops.epoch[due]))]
    ends = loops.ends.copy()
    for group in np.split(due, run_starts(loops.epoch[due])[1:-1]):
        # Up the even places and down the odd ones: a cycle in which the largest never meets the smallest.
        cycle = np.concatenate([group[::2], group[1::2][::-1]])
        ends[cycle] = loops.ends[np.roll(cycle, 1)]
    return ends


class Edits(NamedTuple):
    """The best edit of each of some walks."""

    row: Ints
    position: Ints
    partner: Ints
    """The visit that would come to stand before the one now at `position`."""
    score: Floats

    def at_least(self, threshold: float) -> "Edits":
        return Edits._make(column[self.score >= threshold] for column in self)


@dataclass
class Editor:
    """Edits walks in place, until no burst that is `due` is crossed between its two real nodes."""

    graph: Graph
    discriminator: Discriminator
    inputs: Inputs
    walks: Ints
    due: Bools
    rng: np.random.Generator
    tries: int = CANDIDATES
    """Candidates for each insertion."""

    def __post_init__(self) -> None:
        graph, walks = self.graph, self.walks
        # Per position, whether the hop into it is still to be edited.
        self.pending = (walks != NONE) & self.due[walks // 2]
        self.pending[:, 0] = False
        self.degree = np.diff(graph.offsets)
        # Each edit takes a burst from one occurrence and gives it to another. This is what each lacks.
        self.deficit = np.bincount(graph.occurrence[walks[self.pending] ^ 1], minlength=len(self.degree))

    def run(self) -> None:
        total = self.pending.sum()
        for round_ in range(ROUNDS):
            rows = self.rng.permutation(np.flatnonzero(self.pending.any(1)))
            left = self.pending.sum()
            for start in range(0, len(rows), BATCH):
                progress.report("editing walks", 1 - left / total)
                left -= self._edit(rows[start : start + BATCH], INSERT_SHARE if round_ else 1)

    def _edit(self, rows: Ints, insert_share: float) -> int:
        """Offer each walk one edit, and count those that are made."""
        inserts = self.rng.random(len(rows)) < insert_share
        insertions, deletions = self.best_insertions(rows[inserts]), self.best_deletions(rows[~inserts])
        scores = insertions.score
        threshold = float(np.quantile(scores, REFUSED, method="lower")) if len(scores) else -np.inf
        insertions, deletions = insertions.at_least(threshold), deletions.at_least(threshold)
        self.insert(insertions)
        self.delete(deletions)
        return len(insertions.row) + len(deletions.row)

    def best_insertions(self, rows: Ints) -> Edits:
        """Try candidates in one pending hop of each walk."""
        position = (self.pending[rows] * (1 + self.rng.random((len(rows), WIDTH)))).argmax(1)
        after = self.walks[rows, position]
        tried = candidates(self.graph, self.walks[rows, position - 1], after, self.tries, self.rng)
        # Where little can join both neighbours, as in any two-sided log, the insertion starts the walk anew.
        cut = tried[:, self.tries // 4] == NONE
        tried[cut] = candidates(self.graph, np.full(cut.sum(), NONE), after[cut], self.tries, self.rng)

        rows, position, cut, tried = (part[tried[:, 0] != NONE] for part in (rows, position, cut, tried))
        scores = self._score(rows, np.where(cut, NONE, position - 1), position, tried)
        best = np.arange(len(rows)), scores.argmax(1)
        return Edits(rows, position, tried[best], scores[best])

    def best_deletions(self, rows: Ints) -> Edits:
        """Try every removal that edits a pending hop, except that of a walk's start."""
        which, position = np.nonzero(self.pending[rows, 2:])
        row, position = rows[which], position + 2
        possible = new_edges(self.graph, self.walks[row, position - 2], self.walks[row, position])
        row, position = row[possible], position[possible]
        partner = self.walks[row, position - 2]
        scores = self._score(row, position - 3, position, partner[:, None])[:, 0]
        order = np.lexsort((-scores, row))
        best = order[run_starts(row[order])[:-1]]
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
        np.subtract.at(self.deficit, self.graph.occurrence[edits.partner], 1)

    def _rearrange(self, rows: Ints, columns: Ints) -> None:
        for table in (self.walks, self.pending):
            table[rows] = table[rows[:, None], columns]

    def _score(self, rows: Ints, left: Ints, right: Ints, tried: Ints) -> Floats:
        """The paper's p(action) × f(walk), as log odds."""
        if len(rows) == 0:
            return np.zeros(tried.shape)
        walks, odds = self.walks[rows], np.empty(tried.shape)
        by_length = np.argsort((walks != NONE).sum(1), kind="stable")  # so that little is padding
        for part in np.array_split(by_length, 1 + tried.size // AT_ONCE):
            batch = Batch.between(walks[part], left[part], right[part], tried[part])
            with torch.inference_mode():
                odds[part] = batch.log_odds(self.discriminator, self.inputs).cpu().numpy()
        # The log of p(action). Without it, hubs would gain what all other nodes lose.
        occurrence = self.graph.occurrence[tried]
        prior = np.log(np.maximum(self.deficit[occurrence], 0) / self.degree[occurrence] + PRIOR_FLOOR)
        return np.where(tried == NONE, -np.inf, odds + prior)
