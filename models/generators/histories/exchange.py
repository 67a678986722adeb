"""Recombining long lives: again and again, like sources that are there at the time exchange their futures."""

import numpy as np

from tempoloom.models.generators.histories import peers
from tempoloom.models.generators.histories.crossover import Sessions
from tempoloom.models.generators.histories.rows import Calendar
from tempoloom.models.graph.arrays import Ints, offsets

EPOCHS = 200
"""The most exchanges. More leave less of a history in one piece, and take longer."""
ENDING = 8
"""What the whole period counts for in the end of a life, against a factor of e in its size."""
MOST_IDLE = 2000
"""Idle sources that take part in one exchange. More hide a pause better, and take longer."""


def exchanged(sessions: Sessions, calendar: Calendar, rng: np.random.Generator) -> Ints:
    """Per session, its new source. A source keeps its first session, and about its size and its end."""
    nodes, owner = np.unique(sessions.source, return_inverse=True)
    order, bounds = np.lexsort((sessions.start, owner)), offsets(np.bincount(owner))
    span = max(calendar.last - calendar.first, 1)
    start, ending, state = sessions.start[order], ENDING * sessions.stop[order] / span, sessions.state[order]
    sizes = np.vstack([np.ones(len(order)), sessions.sizes[:, order]])
    total = np.pad(sizes.cumsum(axis=1), ((0, 0), (1, 0)))

    # Per source: its future is the sessions from `upcoming` to `end`, and it has yet to live what is `owed`.
    upcoming, end, latest = bounds[:-1].copy(), bounds[1:].copy(), np.full(len(nodes), -1)
    owed, own_ending = np.diff(total[:, bounds]), ending[end - 1]
    heir, alive = np.empty(len(order), np.int64), np.arange(len(nodes))
    days = np.quantile(start // calendar.day, np.arange(1, EPOCHS + 1) / EPOCHS, method="higher")
    for now in (np.unique(days) + 1) * calendar.day - 1:
        acting = due = alive[start[upcoming[alive]] <= now]
        while len(due):
            heir[upcoming[due]], latest[due] = due, upcoming[due]
            owed[:, due] -= sizes[:, upcoming[due]]
            upcoming[due] += 1
            due = due[upcoming[due] < end[due]]
            due = due[start[upcoming[due]] <= now]
        alive = alive[upcoming[alive] < end[alive]]
        idle = alive[(latest[alive] >= 0) & (len(alive) * rng.random(len(alive)) < MOST_IDLE)]
        each = np.union1d(acting[upcoming[acting] < end[acting]], idle)
        pause = np.log((now - start[latest[each]]) / span + 1 / EPOCHS)
        future = total[:, end[each]] - total[:, upcoming[each]]
        wanted = np.column_stack([*np.log1p(owed[:, each].clip(0)), own_ending[each], pause])
        offered = np.column_stack([*np.log1p(future), ending[end[each] - 1], pause])
        donor = each[peers.matched(wanted, offered, state[latest[each]], rng)]
        upcoming[each], end[each] = upcoming[donor], end[donor]
    return np.asarray(nodes[heir][np.argsort(order)])
