"""How a wiring is annealed: its rounds, the work that they get, and the weights of the statistics."""

from functools import partial

import numpy as np

from tempoloom.models import progress
from tempoloom.models.generators.search.annealing import Annealing
from tempoloom.models.generators.weave.effort import Effort
from tempoloom.models.generators.weave.wiring.changes import count, count_dear
from tempoloom.models.generators.weave.wiring.swaps import Wiring, try_classes, try_swaps
from tempoloom.models.generators.weave.wiring.tables import real_plans
from tempoloom.models.generators.weave.wiring.targets.table import TARGETS, TERMS
from tempoloom.models.generators.weave.wiring.trades import Market, try_trades
from tempoloom.models.graph.arrays import Doubles
from tempoloom.models.graph.random import new_random_state

# The first and last inverse temperature, and the rounds. Shallow ones ignore triangles, and come first.
_SHALLOW, _DEEP = (3, 100, 6), (2, 100, 20)
_TRADED = 0.2, 0.8
"""The share of the first and the last deep round's work that goes to trades, if all cells can be traded."""
_HOTTER, _HEAVY_VISITS = np.geomspace(1e-4, 1, 30), 30_000
"""The rounds that come before both where nodes have classes, and the most proposals in each."""

# Each of these trades time for closeness. Work is counted as in search/annealing.py.
_WORK, _WORK_PER_EVENT, _MOST_WORK_PER_TIE = 1.5e8, 800, 100_000
"""What a network gets however few its ties: the larger of the first two, up to the third."""
_PROPOSALS_PER_TIE, _WORK_PER_TIE = 9, 900
"""Beyond that, the deep rounds go on until they reach either of these."""
_SHALLOW_PROPOSALS_PER_TIE = 20
_FULL_TIES, _LEAST_TAPER = 200_000, 0.25
"""Beyond so many ties the work per tie falls, down to this share."""

_WEIGHTS = TARGETS.per_cell(lambda target: target.weight)
_JUMPS = TARGETS.per_cell(lambda target: target.jumps) > 0
_CEILINGS = TARGETS.per_cell(lambda target: target.is_ceiling) > 0


def anneal(wiring: Wiring, market: Market, target: Doubles, effort: Effort, rng: np.random.Generator) -> None:
    """Swap ends toward the target. The tables must be new."""
    tables, ends, dear = wiring.tables, wiring.groups.ends, slice(TARGETS.cheap, None)
    residuals, events, ties = TARGETS.residuals(count(tables), target), tables.plans["events"], len(ends) // 2
    annealing = Annealing(
        tables.graph,
        residuals,
        partial(try_swaps, wiring),
        partial(_weights, target, residuals.residual),
        # Most statistics rest on the heavy plans, so their ends are visited more often.
        visits=ends.repeat(np.rint(np.sqrt(events[ends >> 1])).astype(np.int64)),
        deep=bool(np.nan_to_num(target[dear]).any()),
        rng=rng,
    )
    taper = np.clip(np.sqrt(_FULL_TIES / ties), _LEAST_TAPER, 1)
    shallow, deep = (np.geomspace(hot, cold, effort.rounds(most)) for hot, cold, most in (_SHALLOW, _DEEP))
    for beta in shallow:
        annealing.run_shallow(beta, taper * effort.basic * _SHALLOW_PROPOSALS_PER_TIE * ties / len(shallow))
    if annealing.deep:
        residuals.residual[dear] = np.nan_to_num(count_dear(tables) - target[dear])
    least = min(effort.extra * max(_WORK, _WORK_PER_EVENT * events.sum()), _MOST_WORK_PER_TIE * ties)
    for done, (beta, trading) in enumerate(zip(deep, np.linspace(*_TRADED, len(deep)), strict=True)):
        progress.report("wiring", (1 + done) / (1 + len(deep)))
        for calibrate in (term.calibrate for term in TERMS if term.calibrate):
            calibrate(tables, done, TARGETS.named(target), TARGETS.named(residuals.residual))
        work = max(least, effort.basic * ties * min(_PROPOSALS_PER_TIE * annealing.pace, _WORK_PER_TIE))
        work, traded = taper * work / len(deep), trading * market.share**2
        annealing.run(beta, (1 - traded) * work / annealing.pace)
        try_trades(tables, market, annealing.chain, traded * work, annealing.deep, wiring.spare)


def place_heavy_ties(wiring: Wiring, rng: np.random.Generator) -> None:
    """Anneal toward the contact matrix alone, from so hot that even the heaviest tie can change classes."""
    events = real_plans(wiring.tables)["events"].repeat(2)
    ends = rng.choice(len(events), min(_HEAVY_VISITS, 10 * len(events)), p=events / events.sum())
    for beta in _HOTTER:
        try_classes(wiring, rng.permutation(ends).astype(np.int32), beta, new_random_state(rng))


def _weights(target: Doubles, residual: Doubles, stride: Doubles) -> Doubles:
    """Weights under which a typical swap costs as much as the relative error of what it changes."""
    stride = np.where(_JUMPS, np.minimum(stride, 1 + target / 100), stride)
    weight = np.nan_to_num(_WEIGHTS / ((np.abs(target) + 3 * stride) * stride))
    return np.where(_CEILINGS & (residual <= 0), 0, weight)
