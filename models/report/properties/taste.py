"""What a recommender can learn from a two-sided log, beyond which targets are popular."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from tempoloom.models.graph.arrays import Bools, Floats, Ints, firsts, grouped
from tempoloom.models.report.metrics.kinds import Measurement, Number
from tempoloom.models.report.views.arrays import mix, spaced
from tempoloom.models.report.views.view import View

TARGETS, ASKED, TOP = 1000, 3000, 10
"""The most popular targets that count, the most questions, and the guesses for each."""
MOST_TIES = 200_000
"""Of a larger log, only some of the sources are looked at."""
TWO_SIDED = 0.05
"""The most nodes that both send and receive, as a share."""
FEWEST, LEARNABLE = 200, 0.03
"""The questions, and the gain in the real log, below which there is nothing to lose."""
SHRINKAGE = 10

TASTE = Number(
    "taste",
    "Who chooses the same things",
    "A fifth of the ties are hidden. This is how much more of a source's hidden targets ten guesses find, by "
    "item-to-item cosines with its others, than the ten most popular do.",
    unit="share",
    phrase="A recommender beats the most popular choices by {synthetic} in the synthetic log, against "
    "{real} in the real one.",
    floor=LEARNABLE,
    tolerance=0.4,
)
SEQUELS = Number(
    "sequels",
    "What is chosen next",
    "How much more often a source's next new target is among ten guesses from its last one than among the "
    "ten most popular. Four fifths of the sources teach the guesses, and the others are asked.",
    unit="share",
    phrase="A guess from the last choice beats the most popular ones by {synthetic} in the synthetic log, "
    "against {real} in the real one.",
    floor=LEARNABLE,
    tolerance=0.5,
)


def measure(log: View, real: View) -> Iterator[Measurement]:
    for metric, ours, theirs in zip((TASTE, SEQUELS), real.once(_gains), log.once(_gains), strict=True):
        if ours is None:
            yield metric.skip("It takes two sides, and a few hundred sources that choose among many targets.")
        elif ours[0] < LEARNABLE:
            yield metric.skip("Even in the real log, no guess beats the most popular targets.")
        else:
            yield metric.of(theirs[0] if theirs else 0, estimate=True, among=ours[1])


def _gains(log: View) -> tuple[tuple[float, int] | None, ...]:
    """Of both recommenders, each with the number of its questions."""
    source, target, _ = log.events
    sends, receives = (np.bincount(end, minlength=log.node_count) > 0 for end in (source, target))
    if (sends & receives).mean() > TWO_SIDED or receives.sum() < 5 * TOP:
        return None, None
    rows = np.flatnonzero(source % (len(log.graph) // MOST_TIES + 1) == 0)
    rows = rows[firsts(source[rows] << 32 | target[rows])]
    rank = np.argsort(np.argsort(-np.bincount(target[rows]), kind="stable"))
    rows = rows[rank[target[rows]] < TARGETS]
    rows = rows[grouped(source[rows])]
    source, item = np.unique(source[rows], return_inverse=True)[1], rank[target[rows]]
    return _by_others(source, item), _by_last(source, item)


def _by_others(source: Ints, item: Ints) -> tuple[float, int] | None:
    """Ties are in the order of their sources and times."""
    is_hidden, shape = mix(source, item) % 5 == 0, (source.max(initial=0) + 1, TARGETS)
    known, hidden = (
        sparse.csr_array((np.ones(rows.sum(), np.float32), (source[rows], item[rows])), shape)
        for rows in (~is_hidden, is_hidden)
    )
    size = known.sum(axis=0)
    cosine = (known.T @ known).toarray() / (np.sqrt(np.outer(size, size)) + SHRINKAGE)
    asked = np.flatnonzero(known.sum(axis=1) * hidden.sum(axis=1))
    asked = asked[spaced(len(asked), ASKED)]
    taken = np.where(known[asked].toarray() > 0, -np.inf, 0)
    return _gain(known[asked] @ cosine**2 + taken, size + taken, hidden[asked].toarray() > 0)


def _by_last(source: Ints, item: Ints) -> tuple[float, int] | None:
    later = np.flatnonzero(np.diff(source) == 0) + 1
    taught, asked = later[source[later] % 5 > 0], later[source[later] % 5 == 0]
    asked = asked[spaced(len(asked), ASKED)]
    counts = np.bincount(item[taught - 1] * TARGETS + item[taught], minlength=TARGETS**2).reshape(TARGETS, -1)
    popular = np.broadcast_to(counts.sum(axis=0) / (len(taught) + 1), (len(asked), TARGETS))
    return _gain(counts[item[asked - 1]] + popular, popular, item[asked, None] == np.arange(TARGETS))


def _gain(scores: Floats, popular: Floats, wanted: Bools) -> tuple[float, int] | None:
    """In the share of the possible hits that the top guesses make. All three are [question, item]."""
    if len(wanted) < FEWEST:
        return None
    model, baseline = (
        np.take_along_axis(wanted, np.argpartition(-each, TOP, axis=1)[:, :TOP], axis=1).sum(axis=1)
        for each in (scores, popular)
    )
    return float(np.mean((model - baseline) / wanted.sum(axis=1).clip(max=TOP))), len(wanted)
