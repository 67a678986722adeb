"""The split in time of the scorers that take a log event by event. No torch."""

import numpy as np

from tempoloom.models.errors import Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.trial import Split

MIN_EVENTS = 100


def by_events(log: EdgeLog) -> Split:
    """Validation and test begin at the changes of timestamp nearest to 70% and 85% of the events."""
    if len(log) < MIN_EVENTS:
        raise Unsuitable(f"This scorer needs at least {MIN_EVENTS} events, and the log has {len(log)}.")
    changes = np.flatnonzero(np.diff(log.time)) + 1
    if len(changes) < 2:
        raise Unsuitable(
            "This scorer needs at least 3 different times, to train, validate and test on, and the log has "
            f"{len(changes) + 1}.",
            field="time",
        )
    first = np.abs(changes[:-1] - 0.70 * len(log)).argmin()
    later = changes[first + 1 :]
    cuts = changes[first], later[np.abs(later - 0.85 * len(log)).argmin()]
    train, validation, test = np.split(np.arange(len(log)), cuts)
    return Split(
        train, validation, test, "By time, at 70% and 85% of the events, and never inside a timestamp."
    )
