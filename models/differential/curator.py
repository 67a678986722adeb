"""The curator: the only code of a private fit that holds the log. All that it returns is noisy or public.

Two logs are neighbours if they have the same public form, and one has a tie (or a node) with all its events
that the other lacks. The curator turns neighbours into tables of ties that differ in at most `_group` rows.
"""

import numpy as np
import polars as pl

from tempoloom.models.differential.budget import Budget
from tempoloom.models.differential.public import describe, described_side, public_form, public_roles
from tempoloom.models.differential.questions import Axis, Question
from tempoloom.models.differential.release import Noisy, Table
from tempoloom.models.differential.statistics import context, contingency
from tempoloom.models.differential.ties import BLANK_ENDS, BLANK_SOURCE, BLANK_TARGET, NO_BLANK, Frame, Ties
from tempoloom.models.files.infer.names import differ_in_kind
from tempoloom.models.files.wall_clock import local
from tempoloom.models.graph.arrays import Bools, Doubles, Ints, grouped, offsets, run_starts
from tempoloom.models.guarantee import DELTA, Guarantee
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.profiling import schema_of

SLOPE = 3
"""The bound on degrees, over the number of nodes above it. More cuts fewer ties, and needs more noise."""
_FARTHEST_DATE = 4_550_000_000
"""In seconds from 1970."""
_BOUND_SHARE, _BOUND_RISK = 0.06, 0.5
"""Of ρ and of the risk, for the bound on degrees. More makes the bound tighter, and all else noisier."""


class Curator:
    def __init__(self, log: EdgeLog, options: FitOptions) -> None:
        assert options.epsilon is not None
        self.layout, self.two_sided = public_form(log.layout), _stated_sides(log)
        self.roles = public_roles(self.layout, schema_of(log))
        self.guarantee = Guarantee(
            epsilon=options.epsilon,
            protect=options.protect or "tie",
            public=describe(self.layout, self.roles, self.two_sided, log.form),
            keep_values=list(dict.fromkeys(options.keep_values)),
            two_sided=bool(self.two_sided),
        )
        self._budget, self._group = Budget(options.epsilon, DELTA), 1
        secret = np.random.default_rng()  # the proof holds whatever it draws
        if log.layout.clock.pattern:  # one date in nanoseconds makes the reader skip those beyond
            log = log.take(np.abs(log.time // (log.layout.clock.ticks_per_second or 1)) < _FARTHEST_DATE)
        ties, rows = tabulate(log)
        if options.protect == "node":
            hubs = max(self._budget.upper_bound(hub_index(ties), _BOUND_SHARE, _BOUND_RISK), 0)
            bound = SLOPE * (hubs + 1)
            kept = within_degree(ties, bound, secret.permutation(len(ties)))[ties.tie]
            ties, rows, self._group = ties.take(kept), rows[kept], bound + hubs
        self._ties, self._whole, self._rows = ties, ties, rows
        # A tie votes with one of its events, and a node that has a tie with its row.
        self._voters = {
            "events": (log.attributes, rows[secret.integers(ties.starts[:-1], ties.starts[1:])], 1),
            "nodes": (log.nodes, _described(log, rows, described_side(self.layout, self.two_sided)), 2),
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

    def count(
        self, table: Table, column: str, cell: pl.Expr, cells: int, share: float, cap: int = 1
    ) -> Noisy:
        chosen, votes = self._votes(table, column, cell)
        valid = chosen.is_between(0, cells - 1).fill_null(False)
        weights = (self._whole.weight.clip(max=cap) / cap)[valid.to_numpy()] if table == "events" else None
        counts = np.bincount(chosen.filter(valid).cast(pl.Int64).to_numpy(), weights, cells)
        return self._budget.add_noise(counts, votes, share)

    def cross(self, axis: Axis, by: Axis | int, cap: float, share: float) -> Noisy:
        ties = self._whole
        if isinstance(by, Axis):
            second, cells = self._cells(by), by.cells
        else:
            second, cells = context(ties.time, ties.blank_ends, by), len(BLANK_ENDS) * by
        question = contingency(self._cells(axis), second, (axis.cells, cells), cap)
        return self._budget.add_noise(
            np.asarray(question.of(ties)), self._group * question.sensitivity, share
        )

    def frequent(self, table: Table, column: str, key: pl.Expr, share: float, risk: float) -> dict[str, int]:
        chosen, votes = self._votes(table, column, key)
        counts = dict(chosen.drop_nulls().value_counts().iter_rows())
        return self._budget.frequent(counts, votes, share, risk * (1 - _BOUND_RISK))

    def _votes(self, table: Table, column: str, choice: pl.Expr) -> tuple[pl.Series, int]:
        """Each voter's choice, and in how many votes neighbours can differ."""
        frame, rows, per_tie = self._voters[table]
        return _chosen(frame, column, rows, choice), per_tie * self._group

    def _cells(self, axis: Axis) -> Ints:
        """Per event of the ties, or -1."""
        cells = _chosen(self._voters["events"][0], axis.column, self._rows, axis.cell)
        return cells.cast(pl.Int64).fill_null(-1).to_numpy()


def _chosen(frame: pl.DataFrame | None, column: str, rows: Ints, choice: pl.Expr) -> pl.Series:
    assert frame is not None
    return frame[column].gather(rows).to_frame("value").select(vote=choice).to_series()


def _stated_sides(log: EdgeLog) -> bool | None:
    """Whether there are two sides, if an option, the strict reader or the columns' names say so."""
    if log.form or log.read_with.bipartite is not None:
        return log.read_with.bipartite
    return differ_in_kind(log.layout.name_of("source"), log.layout.name_of("target")) or None


def _described(log: EdgeLog, rows: Ints, side: int | None) -> Ints:
    """The nodes of these events: those of one side, or all."""
    blank = _blank_ends(log)[rows]
    ends = log.source[rows][blank != BLANK_SOURCE], log.target[rows][blank != BLANK_TARGET]
    return np.unique(np.concatenate(ends) if side is None else ends[side])


def _blank_ends(log: EdgeLog) -> Ints:
    return np.zeros(len(log), np.int64) if log.blank_end is None else log.blank_end.astype(np.int64)


def tabulate(log: EdgeLog) -> tuple[Ties, Ints]:
    """The log's ties, and the row that each event came from. A tie's first end sent its first event.

    The numbers of nodes, the order of simultaneous events and the length of a tick may all depend on other
    ties. So simultaneous events are ordered by their senders' ids, and times are put in a fixed unit.
    In a named zone they are as its clocks show them.
    """
    clock, blank = log.layout.clock, _blank_ends(log)
    ticks = local(log.time, clock) if clock.time_zone else log.time
    tie = 2 * log.tie + (blank != NO_BLANK)
    rows = np.lexsort((blank, log.ids.rank("min").to_numpy()[log.source], ticks, tie))
    source, starts = log.source[rows], run_starts(tie[rows])
    node = np.column_stack([source, log.target[rows]])[starts[:-1]].ravel()
    reply = (source != node[::2].repeat(np.diff(starts))) & log.layout.directed
    time = _in_units(ticks[rows], clock.ticks_per_second or 10**clock.decimals)
    return Ties(node, starts, time, reply.astype(np.int64), blank[rows]), rows


def _in_units(ticks: Ints, per_unit: int) -> Doubles:
    """To the microsecond first, and exactly, so that the result does not depend on the length of a tick."""
    whole, rest = np.divmod(ticks, per_unit)
    micros = rest * (10**6 // per_unit) if per_unit <= 10**6 else rest // (per_unit // 10**6)
    return np.asarray(whole + micros / 1e6)


def hub_index(ties: Ties) -> int:
    """The largest h for which h nodes have `SLOPE` · h ends or more. One node changes it by at most 1."""
    degree = np.sort(np.bincount(ties.node[_counted(ties)]))[::-1]
    return int(np.sum(degree >= SLOPE * np.arange(1, len(degree) + 1)))


def within_degree(ties: Ties, bound: int, priority: Ints) -> Bools:
    """The ties that are among the first `bound` by priority at both of their nodes.

    A node that goes takes at most `bound` of them along, and lets in at most one more at each node whose
    degree is above the bound. For any h from the hub index up, at most h are above `SLOPE` · (h + 1).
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
