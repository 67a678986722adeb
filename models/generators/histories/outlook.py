"""What becomes of series after the log's end."""

from typing import NamedTuple, Self

import numpy as np

from tempoloom.models.generators.histories.rows import Calendar, codes
from tempoloom.models.generators.histories.schedules import PERIODS, days_of
from tempoloom.models.generators.histories.series import Series
from tempoloom.models.graph.arrays import Bools, Ints

RUNNING = 2
"""The turns that a series with misses may miss at either end of the log, and still be running there."""
GROWTH = 2
"""The standard errors by which new series must outnumber those that ended, for the surplus to go on."""


class Outlook(NamedTuple):
    """Per series."""

    unbegun: Bools
    """Whether it was running when the log began."""
    goes_on: Bools
    """Whether it lasts for ever. The others that begin inside the log do so again in each period."""
    more: Ints
    """The turns by which it outlasts its period."""

    @classmethod
    def of(cls, series: Series, calendar: Calendar, rng: np.random.Generator) -> Self:
        """New series that are running end as the old ones did, but for those that are growth."""
        slack = 1 + RUNNING * (series.misses > 0)
        unbegun = days_of(series.schedule, series.first - slack) <= calendar.first // calendar.day
        running = days_of(series.schedule, series.last + slack) >= calendar.last // calendar.day
        sort = codes(series.kind, np.searchsorted(np.unique(PERIODS), PERIODS[series.schedule]))
        goes_on, more = running.copy(), np.zeros_like(series.last)
        for each in np.unique(sort):
            old, new = (
                rng.permutation(np.flatnonzero((sort == each) & which))
                for which in (unbegun & ~running, running & ~unbegun)
            )
            if not len(old) or len(new) - len(old) > GROWTH * np.sqrt(len(new) + len(old)):
                new = new[: len(old)]
            old = np.resize(old, len(new))
            goes_on[new], more[new] = False, (series.last - series.first + 1)[old]
        return cls(unbegun, goes_on, more)
