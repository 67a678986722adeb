"""New numbers of events for the heaviest ties and loops and the busiest nodes."""

from typing import NamedTuple

import numpy as np

from tempoloom.models.generators.weave.recombination.noise import resample
from tempoloom.models.generators.weave.recombination.outliers import (
    SURPLUS,
    allowance,
    secret_ends,
    secret_loops,
)
from tempoloom.models.generators.weave.recombination.tails import (
    draw_leeway,
    draw_tail,
    impose,
    without_outliers,
)
from tempoloom.models.generators.weave.state import Side
from tempoloom.models.generators.weave.summary.ties import Plans, loop_kinds
from tempoloom.models.graph.arrays import Doubles, Index, Ints

_RAKINGS = 8
_EVEN_RANK = 10
"""No tie makes up for more than that of this rank. Less shows the total at the top, more bends the rest."""
_TRACE = 1e-9
"""The repeats of a plan that has none, so that it takes some only if no other can."""


class _Margin(NamedTuple):
    """Sums of events over plans, such as those of each node."""

    plan: Ints
    owner: Ints | Index

    def sizes(self, weight: Doubles | Ints) -> Doubles:
        return np.asarray(np.bincount(self.owner, weight[self.plan]), np.float64)

    def scale(self, repeats: Doubles, least: Ints, wanted: Doubles) -> None:
        """Change the repeats toward these sizes. A plan with two owners follows the one that changes more."""
        free = self.sizes(repeats)
        factor = np.where(free > 0.5, (wanted - self.sizes(least)).clip(_TRACE) / free.clip(0.5), 1)
        items = np.flatnonzero(~np.isclose(factor, 1)[self.owner])
        items = items[np.argsort(np.abs(np.log(factor[self.owner[items]])))]
        repeats[self.plan[items]] *= factor[self.owner[items]]


def draw_weights(plans: Plans, weight: Ints, least: Ints, total: int, rng: np.random.Generator) -> Ints:
    """Per plan, `least` and a number of *repeats*, raked toward the tails of nodes, loops and ties.

    They sum to `total`, and loops keep their share, unless the outliers had too much of it.
    """
    loops, kind = secret_loops(plans), loop_kinds(plans)
    kinds = [*(loops[kind[loops] == side] for side in Side), np.flatnonzero(plans.side[::2] != Side.LOOP)]
    kinds = [each for each in kinds if len(each)]
    margins = [_Margin(ends >> 1, plans.node[ends]) for ends in secret_ends(plans)]
    margins += [_Margin(each, np.arange(len(each))) for each in kinds]
    repeats = weight - least + _TRACE
    for margin in margins[::-1]:  # ties first, or a heavy one would make outliers of its nodes
        margin.scale(repeats, least, without_outliers(margin.sizes(least + repeats), draw_leeway(rng)))
    loop = (plans.side[::2] == Side.LOOP).astype(np.int64)
    spare = _spare(plans, loop, repeats, least, total)
    tails = [draw_tail(margin.sizes(least + repeats), rng) for margin in margins]
    for _ in range(_RAKINGS):
        for margin, tail in zip(margins, tails, strict=True):
            margin.scale(repeats, least, impose(margin.sizes(least + repeats), tail))
        share = repeats.copy()
        for each in kinds:
            share[each] = share[each].clip(max=np.sort(share[each])[-_EVEN_RANK:][0])
        share /= np.bincount(loop, share)[loop]
        repeats = (repeats + (spare - np.bincount(loop, repeats, 2))[loop] * share).clip(_TRACE)
    return least + resample(loop, repeats, spare, rng)


def _spare(plans: Plans, loop: Ints, repeats: Doubles, least: Ints, total: int) -> Ints:
    """The repeats of ties and of loops: what they had, as far as others make up for their outliers."""
    had = np.bincount(loop, np.bincount(plans.arcs >> 1) - least, 2)
    left = np.bincount(loop, repeats, 2)
    both = min(total - least.sum(), left.sum() + allowance(total))
    loops = min(had[1], left[1] + SURPLUS * had[1]) if had[0] else min(had[1], both)
    return np.rint([(both - np.rint(loops)) * (had[0] > 0), loops]).clip(0).astype(np.int64)
