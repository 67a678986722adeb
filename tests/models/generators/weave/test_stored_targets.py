"""Targets are stored by name, so a file outlives changes to their tables."""

import numpy as np
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.generators import weave
from tempoloom.models.generators.search.targets import Cost, Growth, Target, Targets
from tempoloom.models.generators.weave.storage import summary_of
from tempoloom.models.options.generating import SampleOptions
from tests.models.generators.weave.logs import chats, fitted

pytestmark = pytest.mark.usefixtures("hasty")


@pytest.fixture(scope="module")
def state():
    return fitted(chats(nodes=40, talks=120))


def sampled(state, scale=1):
    weave.check(state)
    return np.array(next(weave.sample(state, SampleOptions(scale=scale), None, np.random.default_rng(0))))


def test_another_table_reads_each_target_under_its_own_name():
    first = Targets([Target("a", 2, cost=Cost.DEAR), Target("b"), Target("gone", 3)])
    second = Targets([Target("new"), Target("a", 2), Target("b", rescale=lambda growth: growth.wedges)])
    vectors = np.zeros((1, first.width))
    first.named(vectors[0])["a"], first.named(vectors[0])["b"] = (1, 2), 3
    assert (vectors.tolist(), first.cheap) == ([[3, 0, 0, 0, 1, 2]], 4)
    read = second.joined(first.split(vectors, "x."), "x.", 1)
    np.testing.assert_equal(read, [[np.nan, 1, 2, 3]])
    np.testing.assert_equal(second.rescaled(read, Growth(0.5, wedges=4)), [[np.nan, 0.5, 1, 6]])


def test_a_network_can_be_made_without_any_one_target_or_all(state):
    names = [name for name in state if "." in name]
    for gone in (*([name] for name in names), names):
        fewer = {name: array for name, array in state.items() if name not in gone}
        summary = summary_of(fewer)
        assert np.isnan([*summary.structure[0], *summary.timing[0]]).sum() == sum(state[n].size for n in gone)
        assert sampled(fewer, 0.5).shape[1] == round(len(summary.time) / 2)


def test_a_missing_target_is_not_taken_for_zero(state):
    def wedges(state):
        degree = np.bincount(np.unique(np.sort(sampled(state)[:2, :100], axis=0), axis=1).ravel())
        return degree @ (degree - 1) / 2

    rest = {name: array for name, array in state.items() if not name.startswith("structure.")}
    assert wedges(rest) > 1.2 * wedges(rest | {"structure.wedges": 0 * state["structure.wedges"]})


def test_a_target_of_a_later_version_is_passed_over_with_a_warning(state, caplog):
    assert np.array_equal(sampled(state | {"structure.four_cycles": np.ones((1, 5))}), sampled(state))
    assert caplog.text.count("does not know 1 of") == 1


@pytest.mark.parametrize(
    "edit",
    [
        {"structure.wedges": np.ones((1, 39))},
        {"structure.wedges": np.ones((2, 40))},
        {"structure.triangles": np.ones(1)},
        {"timing.own_hours": np.array([[np.inf]])},
        {"timing.own_hours": np.ones((1, 1), np.int64)},
        {"other.thing": np.ones((1, 1))},
    ],
)
def test_a_misshapen_target_is_refused(state, edit):
    with pytest.raises(BadFile, match="damaged"):
        weave.check(state | edit)
