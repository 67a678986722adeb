"""The sizes of the largest records, which must say little of any one of them."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tempoloom.models.generators.weave.calendar import find_grid
from tempoloom.models.generators.weave.constraints import find_once
from tempoloom.models.generators.weave.fitting import hide_largest
from tempoloom.models.generators.weave.recombination.tails import ceiling, draw_tail
from tempoloom.models.generators.weave.summary.ties import make_plans
from tempoloom.models.graph.events import Events
from tests.models.generators.weave.logs import log_of

NEWCOMER = 10_000


def skewed(loops=0.0, sides=False):
    """[3, events], with lognormal weights and activities."""
    rng = np.random.default_rng(0)
    pull = rng.lognormal(0, 0.7, 150)
    source, target = rng.choice(150, (2, 400), p=pull / pull.sum()).repeat(
        np.ceil(rng.lognormal(0.7, 1, 400)).astype(int), axis=1
    )
    target = target + (150 if sides else source == target)
    target = np.where(rng.random(len(source)) < loops, source, target)
    return np.array([source, target, 20 * rng.integers(10**5, size=len(source))])


def with_newcomer(rows, partners):
    time = np.random.default_rng(1).choice(rows[2], len(partners), replace=len(partners) > rows.shape[1])
    return np.hstack([rows, np.broadcast_arrays(NEWCOMER, partners, time + 20)])


def hidden(rows, seed=0):
    log, rng = log_of(*rows), np.random.default_rng(seed)
    plans, grid = make_plans(log, rng), find_grid(Events(log.source, log.target, log.time))
    plans, time = hide_largest(plans, log, grid, find_once(plans.arcs, log.time), rng)
    return np.array([plans.node[plans.arcs], plans.node[plans.arcs ^ 1], time])


def largest(kind, rows):
    pairs, weight = np.unique(rows[:2].min(0) << 32 | rows[:2].max(0), return_counts=True)
    ends = np.array(np.divmod(pairs, 1 << 32))
    loop = ends[0] == ends[1]
    sizes = {
        "tie": weight[~loop],
        "loop": weight[loop],
        "activity": np.bincount(rows[:2].ravel()),
        "degree": np.bincount(ends[:, ~loop].ravel()),
    }
    return sizes[kind].max(initial=0)


@pytest.mark.parametrize("kind", ["tie", "loop", "activity", "degree"])
def test_the_largest_size_does_not_tell_of_a_planted_record(kind):
    rows = skewed(loops=0.77, sides=True) if kind == "loop" else skewed()
    partners = {"tie": [7], "loop": [NEWCOMER], "activity": np.arange(15), "degree": np.arange(150)}[kind]
    marked = with_newcomer(rows, np.resize(partners, int(1.5 * largest(kind, rows))))
    found = [largest(kind, hidden(each, seed)) for each in (rows, marked) for seed in range(20)]
    assert roc_auc_score(np.arange(40) >= 20, found) == pytest.approx(0.5, abs=0.25)  # 3 standard errors
    assert 0.5 < np.median(found) / largest(kind, rows) < 1.4


def test_the_number_of_events_is_kept_unless_outliers_hold_much_of_it():
    rows = skewed()
    assert hidden(with_newcomer(rows, np.full(100, 7))).shape[1] == rows.shape[1] + 100
    assert hidden(with_newcomer(rows, np.full(3000, 7))).shape[1] < rows.shape[1] + 600


@pytest.mark.parametrize("seed", range(4))
def test_nodes_events_sides_and_the_grid_are_kept(seed):
    rows = skewed(loops=0.3, sides=True)
    source, target, time = result = hidden(rows, seed)
    assert result.shape == rows.shape
    assert len(np.unique(result[:2])) == len(np.unique(rows[:2]))
    assert not set(source) & set(target[source != target])
    assert not (time % 20).any()
    assert rows[2].min() <= time[0]
    assert (np.diff(time) >= 0).all()
    assert np.unique(result, axis=1).shape == result.shape


@pytest.mark.parametrize("node", [3, 153, NEWCOMER])
def test_a_lone_loop_becomes_a_tie_between_the_sides(node):
    rows = np.hstack([skewed(sides=True), np.broadcast_arrays(node, node, 20 * np.arange(30))])
    source, target, _ = hidden(rows)
    assert len(source) == rows.shape[1]
    assert not set(source) & set(target)


def test_the_drawn_tail_centres_on_the_true_quantiles():
    rng = np.random.default_rng(0)
    tops = [draw_tail(100 * rng.weibull(0.5, 2000), rng)[[0, 9]] for _ in range(200)]
    assert np.median(tops, axis=0) == pytest.approx(100 * np.log(2000 / np.array([0.7, 9.7])) ** 2, rel=0.15)


def test_two_outliers_do_not_mask_each_other_and_a_class_of_large_nodes_stays():
    sizes = np.arange(1.0, 100)
    assert 99 <= ceiling(np.append(sizes, [300, 301]), 1.1) < 300
    classed = np.append(sizes, 1000 + np.arange(10))
    assert ceiling(classed, 1.1) > 1010
    tails = [draw_tail(classed, np.random.default_rng(seed)) for seed in range(20)]
    assert np.median(tails, axis=0)[[0, 9, 10]] == pytest.approx([1000, 1000, 100], rel=0.4)


@pytest.mark.parametrize("owners", [1, 3, 8, 150])
def test_rows_with_a_blank_end_keep_their_share(owners):
    """Such as one account's cash withdrawals, or the guests of a few shops."""
    rows = skewed(sides=True)
    blank = np.random.default_rng(0).random(rows.shape[1]) < 0.3
    rows[0] %= owners
    rows[1, blank] = rows[0, blank]
    source, target, _ = hidden(rows)
    assert np.mean(source == target) == pytest.approx(blank.mean(), abs=0.01)


def test_a_short_list_that_many_use_keeps_its_sizes():
    rng = np.random.default_rng(0)
    case, step = rng.integers(300, size=4000), 300 + rng.geometric(0.3, 4000).clip(max=16)
    _, target, _ = hidden(np.array([case, step, rng.integers(10**7, size=4000)]))
    assert len(target) == 4000
    assert np.sort(np.bincount(target))[-4:] == pytest.approx(np.sort(np.bincount(step))[-4:], rel=0.05)
