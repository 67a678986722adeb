"""One replica of a table's histories, period after period.

Series follow the calendar. Sessions are laid down in *tiles*: the log's period, recombined anew.
"""

from functools import partial
from math import ceil

import numpy as np
import polars as pl

from tempoloom.models import progress
from tempoloom.models.generators.histories import flows, moments, peers, replicas, series, sessions
from tempoloom.models.generators.histories.choosing import chosen
from tempoloom.models.generators.histories.outlook import Outlook
from tempoloom.models.generators.histories.rows import BLANK, Rows, lives
from tempoloom.models.generators.histories.schedules import PERIODS
from tempoloom.models.generators.histories.state import Histories
from tempoloom.models.generators.joining import sharing_hubs
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.options.generating import SampleOptions

ACTIVITY = 0.25
"""What a factor of e in a node's events counts for against the whole period, when it is given a history."""
SPARE = 1.25
"""Nodes per stored one, for those that make up the number of events."""


class Replica:
    """One replica's tiles, in order. Node v of replica k is (generation * count + k) * nodes + v."""

    def __init__(
        self, stored: Histories, options: SampleOptions, place: int, rng: np.random.Generator
    ) -> None:
        self.place, self.count, self.rng = place, ceil(options.scale), rng
        self.sharing = sharing_hubs(self.count, options.scale, options.hub_growth)
        self.seed = int(rng.integers(2**31))
        self.share, self.stored_nodes = options.scale / self.count, stored.node_count
        self.nodes = ceil(SPARE * self.stored_nodes)
        self.into = replicas.substitutes(stored, self.share, rng)
        self.histories = replicas.shrunk(stored, self.into, self.share) if self.share < 1 else stored
        self.outlook = Outlook.of(self.histories.series, stored.calendar, np.random.default_rng(self.seed))
        self.has_history = np.zeros(self.nodes + 1, np.bool_)
        self.has_history[np.concatenate([*stored.rows[:2], *stored.series[:2]])] = True
        self.generation = np.zeros(self.nodes + 1, np.int64)
        self.pulls = np.zeros((self.nodes, stored.taste.shared.shape[1]), np.float32)
        """The taste that each source has had so far."""
        self.earlier: Rows | None = None
        """The sessions of the tile before."""
        self.laid: series.Series | None = None
        """The series of the tile before, with the turns that they had."""
        self.first_shift: int | None = None
        self._first_tile = Rows.joined([])
        self._hosts: Ints | None = None

    def tile(self, shift: int, window: tuple[int, int]) -> Rows:
        """The events of the log's period, later by `shift`, as far as they belong in the `window`."""
        progress.report("recombining histories", 0)
        rows, between, recurring, gatherings, taste, follow_ups, facts, calendar = self.histories
        if self.earlier is not None:
            self._turn_over(recurring.take(self.outlook.goes_on))
        ends = self._numbered(Rows(recurring.source, recurring.target, recurring.first, recurring.kind))
        recurring = recurring._replace(source=ends.source, target=ends.target)
        regular = series.unfolded(recurring, facts.hours, calendar, self.rng)
        regular = regular.take(calendar.holds(regular.time))

        between = flows.sampled(between, self.share, calendar, self.rng)
        answered = np.bincount(np.append(rows.kind, regular.kind), minlength=len(facts.fixed))
        count = round(
            self.share * int(facts.events)
            - regular.count
            - between.count
            - follow_ups.rates.sum(axis=0) @ answered
        )
        choose = partial(chosen, taste=taste, pulls=self.pulls, rng=self.rng)
        made = sessions.recombined(
            rows, facts, calendar, self.rng, count=count, nodes=self.stored_nodes, choose=choose
        )
        made = made.take(made.source < self.nodes)
        made = self.earlier = made if self.earlier is None else _loyal(made, self.earlier, facts.fixed)
        made = made._replace(time=gatherings.attended(made).time.clip(calendar.first, calendar.last) + shift)
        between = between._replace(time=between.time + shift)
        between = between.take((window[0] <= between.time) & (between.time < window[1]))
        if shift == 0 and window[0] <= calendar.first and self.first_shift is None:  # the log's own period
            regular = Rows.joined(
                [regular, self._series_in(recurring, (calendar.last + 1, window[1]), shift)]
            )
        else:
            regular = self._series_in(recurring, window, shift)
        both = Rows.joined([regular, self._numbered(self._within(made, window)).turned(facts.turned)])
        if self._hosts is None:
            self._first_tile = both
        return Rows.joined([both, between])

    def _series_in(self, recurring: series.Series, window: tuple[int, int], shift: int) -> Rows:
        """Those that go on, as far as the window does, and all of the others that begin in this tile."""
        facts, calendar = self.histories.facts, self.histories.calendar
        unbegun, goes_on, more = self.outlook
        is_first = self.first_shift is None
        self.first_shift = shift if self.first_shift is None else self.first_shift
        period = PERIODS[recurring.schedule] * calendar.day
        moved = np.rint(np.where(goes_on | unbegun, self.first_shift, shift) / period).astype(np.int64)
        low, high = (np.rint(each / period).astype(np.int64) for each in window)
        first = np.where(unbegun, low - 3, np.maximum(recurring.first + moved, low - 3))
        last = np.where(goes_on, high + 3, recurring.last + moved + more)
        if (laid := self.laid) is not None:  # or one who stays would pay twice where two tiles overlap
            is_same = (laid.source == recurring.source) & (laid.target == recurring.target)
            first = np.where(is_same & ~goes_on, np.maximum(first, laid.last + 1), first)
        recurring = self.laid = recurring._replace(first=first, last=last)
        lasting, ending = (
            series.unfolded(recurring.take(which), facts.hours, calendar, self.rng)
            for which in (goes_on, ~goes_on & (is_first | ~unbegun))
        )
        rows = Rows.joined([lasting.take(lasting.time < window[1]), ending])
        return rows.take(window[0] <= rows.time)

    def _within(self, rows: Rows, window: tuple[int, int]) -> Rows:
        """The rows in the window. A short life is in it whole, if its first row is."""
        first, last = np.full(self.nodes + 1, 2**62), np.full(self.nodes + 1, -(2**62))
        np.minimum.at(first, rows.source, rows.time)
        np.maximum.at(last, rows.source, rows.time)
        first, last, calendar = first[rows.source], last[rows.source], self.histories.calendar
        short = (last - first < moments.SHORT_LIFE * (calendar.last - calendar.first)) & (
            rows.source != BLANK
        )
        time = np.where(short, first, rows.time)
        return rows.take((window[0] <= time) & (time < window[1]))

    def _turn_over(self, running: series.Series) -> None:
        """The sources that lived shortest give way to new ones, as do the targets that only they had."""
        rows, facts = self.earlier, self.histories.facts
        assert rows is not None
        sources = np.setdiff1d(rows.source, BLANK)
        life = np.diff(lives(rows.source + 1, rows.time, self.nodes + 1)[sources + 1]).ravel()
        longest = sources[np.lexsort((self.rng.random(len(life)), -life))]
        staying = longest[: round(float(facts.staying) * len(life))]
        common = np.setdiff1d(np.flatnonzero(np.bincount(rows.target + 1)[1:] > 1), sources)
        leaves = self.has_history | (np.arange(self.nodes + 1) >= self.stored_nodes)
        leaves[np.concatenate([staying, common, running.source, running.target])] = False
        to_dependants = self.histories.series.take(replicas.to_dependants(self.histories))
        leaves[to_dependants.target] = leaves[to_dependants.source]
        self.generation += leaves
        self.pulls[leaves[:-1]] = 0

    def _numbered(self, rows: Rows) -> Rows:
        """A target that its kind decides is shared by all replicas. One in another has generation 0."""
        fixed = self.histories.facts.fixed[rows.kind]
        home = np.where(
            fixed, 0, replicas.partner_replicas(rows, self.place, self.count, self.sharing, self.seed)
        )
        generation = self.generation[rows.target] * ((home == self.place) & ~fixed)
        target = np.where(
            rows.target == BLANK, BLANK, (generation * self.count + home) * self.nodes + rows.target
        )
        return rows._replace(source=self.number(rows.source), target=target)

    def hosts(self, node: Ints, time: Ints, sends: Bools) -> Ints:
        """For these ends of the method's events, nodes that act at such times. The first cycle decides."""
        if not self.histories.facts.within_lives:
            return self.into[node]
        if self._hosts is None:
            nodes, own, count = np.unique(node, return_inverse=True, return_counts=True)
            rows = self._first_tile
            senders = np.where(rows.source == BLANK, BLANK, rows.source % self.nodes) + 1
            theirs = lives(senders, rows.time, self.nodes + 1)[self.into[nodes] + 1]
            acts = theirs[:, 0] <= theirs[:, 1]
            wanted = np.column_stack([lives(own, time, len(nodes)), np.bincount(own, sends) > 0])
            offered = np.column_stack([np.where(acts[:, None], theirs, [0, 1]), acts])
            wanted, offered = (
                np.column_stack([ACTIVITY * np.log(count), each]) for each in (wanted, offered)
            )
            self._hosts = self.into.copy()
            self._hosts[nodes] = self.into[nodes[peers.matched(wanted, offered, 0 * nodes, self.rng, 1)]]
        return self._hosts[node]

    def number(self, node: Ints) -> Ints:
        return np.where(
            node == BLANK, BLANK, (self.generation[node] * self.count + self.place) * self.nodes + node
        )


def _loyal(rows: Rows, earlier: Rows, fixed: Bools) -> Rows:
    """The rows, in which each source has its recurring partners of the tile before, rank by rank."""

    def favourites(each: Rows) -> pl.DataFrame:
        frame = pl.DataFrame(each._asdict()).filter(~fixed[each.kind] & (each.source != BLANK))
        ties = frame.group_by("source", "target").agg(pl.col("kind").min(), weight=pl.col("time").n_unique())
        ties = ties.filter(pl.col("weight") > 1).sort("source", "weight", "target", descending=True)
        return ties.with_columns(rank=pl.int_range(pl.len()).over("source", "kind"))

    swaps = (
        favourites(rows)
        .join(favourites(earlier), ["source", "kind", "rank"])
        .select("source", "target", "target_right")
    )
    found = pl.DataFrame(rows._asdict()).join(swaps, ["source", "target"], "left", maintain_order="left")
    return rows._replace(target=found["target_right"].fill_null(found["target"]).to_numpy())
