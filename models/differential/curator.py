"""The curator: the only code of a private fit that holds the log. All that it returns is noisy or public.

Two logs are neighbours if they have the same public form, and one has a tie (or a node) with all its events
that the other lacks. The curator turns neighbours into tables of ties that differ in at most `_group` rows.
"""

import numpy as np
import polars as pl

from tempoloom.models.differential.budget import Budget
from tempoloom.models.differential.public import describe, public_form
from tempoloom.models.differential.questions import Question
from tempoloom.models.differential.release import Noisy, Table
from tempoloom.models.differential.ties import Frame, Ties
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped, offsets, run_starts
from tempoloom.models.guarantee import DELTA, Guarantee
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions

_BOUND_SHARE, _BOUND_RISK = 0.06, 0.5
"""Of ρ and of the risk, for the bound on degrees. More makes the bound tighter, and all else noisier."""


class Curator:
    def __init__(self, log: EdgeLog, options: FitOptions) -> None:
        assert options.epsilon is not None
        self.layout, self.two_sided = public_form(log.layout), log.read_with.bipartite
        self.guarantee = Guarantee(
            epsilon=options.epsilon, protect=options.protect or "tie", public=describe(self.layout)
        )
        self._budget, self._group = Budget(options.epsilon, DELTA), 1
        secret = np.random.default_rng()  # the proof holds whatever it draws
        ties, rows = tabulate(log)
        if options.protect == "node":
            bound = max(self._budget.upper_bound(h_index(ties), _BOUND_SHARE, _BOUND_RISK), 1)
            kept = within_degree(ties, bound, secret.permutation(len(ties)))[ties.tie]
            ties, rows, self._group = ties.take(kept), rows[kept], 2 * bound
        self._ties = ties
        # A tie votes with one of its events, and a node that has a tie with its row.
        self._voters = {
            "events": (log.attributes, rows[secret.integers(ties.starts[:-1], ties.starts[1:])], 1),
            "nodes": (log.nodes, np.unique(ties.node), 2),
        }

    @property
    def left(self) -> float:
        return self._budget.left

    def sigma(self, share: float) -> float:
        return self._group * self._budget.sigma(share)

    def narrow(self, frame: Frame) -> None:
        self._ties = self._ties.within(frame)

    def ask(self, question: Question, share: float) -> Noisy:
        values = np.asarray(question.of(self._ties), np.float64)
        return self._budget.add_noise(values, self._group * question.sensitivity, share)

    def count(self, table: Table, column: str, cell: pl.Expr, cells: int, share: float) -> Noisy:
        chosen, votes = self._votes(table, column, cell)
        chosen = chosen.filter(chosen.is_between(0, cells - 1)).cast(pl.Int64)
        return self._budget.add_noise(np.bincount(chosen.to_numpy(), minlength=cells), votes, share)

    def frequent(self, table: Table, column: str, key: pl.Expr, share: float, risk: float) -> dict[str, int]:
        chosen, votes = self._votes(table, column, key)
        counts = dict(chosen.drop_nulls().value_counts().iter_rows())
        return self._budget.frequent(counts, votes, share, risk * (1 - _BOUND_RISK))

    def _votes(self, table: Table, column: str, choice: pl.Expr) -> tuple[pl.Series, int]:
        """Each voter's choice, and in how many votes neighbours can differ."""
        frame, rows, per_tie = self._voters[table]
        assert frame is not None
        chosen = frame[column].gather(rows).to_frame("value").select(vote=choice).to_series()
        return chosen, per_tie * self._group


def tabulate(log: EdgeLog) -> tuple[Ties, Ints]:
    """The log's ties, and the row that each event came from. A tie's first end sent its first event.

    The numbers of nodes, the order of simultaneous events and the length of a tick may all depend on other
    ties. So simultaneous events are ordered by their senders' ids, and times are put in a fixed unit.
    """
    clock = log.layout.clock
    rows = np.lexsort((log.ids.rank("min").to_numpy()[log.source], log.time, log.tie))
    source, starts = log.source[rows], run_starts(log.tie[rows])
    node = np.column_stack([source, log.target[rows]])[starts[:-1]].ravel()
    reply = (source != node[::2].repeat(np.diff(starts))) & log.layout.directed
    time = _in_units(log.time[rows], clock.ticks_per_second or 10**clock.decimals)
    return Ties(node, starts, time, reply.astype(np.int64)), rows


def _in_units(ticks: Ints, per_unit: int) -> Doubles:
    """To the nanosecond first, and exactly, so that the result does not depend on the length of a tick."""
    whole, rest = np.divmod(ticks, per_unit)
    nanos = rest * (10**9 // per_unit) if per_unit <= 10**9 else rest // (per_unit // 10**9)
    return np.asarray(whole + nanos / 1e9)


def h_index(ties: Ties) -> int:
    """The largest h for which h nodes have h ends or more. One node with its ties changes it by at most 1."""
    degree = np.sort(np.bincount(ties.node[_counted(ties)]))[::-1]
    return int(np.sum(degree > np.arange(len(degree))))


def within_degree(ties: Ties, bound: int, priority: Ints) -> Bools:
    """The ties that are among the first `bound` by priority at both of their nodes.

    A node that goes takes at most `bound` of them along, and lets in at most one more at each node whose
    degree is above the bound. If the bound is at least the h-index, there are at most `bound` such nodes.
    """
    ends = np.flatnonzero(_counted(ties))
    ends = ends[grouped(priority[ends >> 1])]
    ends = ends[grouped(ties.node[ends])]
    place = np.zeros(len(ties.node), np.int64)
    place[ends] = np.arange(len(ends)) - offsets(np.bincount(ties.node[ends]))[ties.node[ends]]
    return np.asarray(place.reshape(-1, 2).max(axis=1) < bound)


def _counted(ties: Ties) -> Bools:
    """The ends that count towards a degree: a loop has one."""
    return np.column_stack([np.ones(len(ties), np.bool_), ~ties.is_loop]).ravel()
