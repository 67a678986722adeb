"""The trees' split in time."""

from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.periods import by_events
from tempoloom.models.scorers.trial import Split


def split(log: EdgeLog, task: Task) -> Split:
    return by_events(log)
