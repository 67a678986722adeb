import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.episodes.mixture import Mixture
from tempoloom.models.episodes.shapes import family, fingerprint, resized, shape_of
from tempoloom.models.episodes.steps import Steps, positions
from tests.models.episodes.logs import SHAPES, graph, kind_of

shapes = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=12)


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_changes_its_size_and_keeps_its_kind(name):
    rng = np.random.default_rng(0)
    varied = [resized(tuple(SHAPES[name](6)), rng) for _ in range(20)]
    assert {kind_of(shape) for shape in varied} == {name}
    assert len({len(shape) for shape in varied}) >= 3


def test_each_kind_is_one_family_whatever_its_size():
    families = [{family(tuple(make(size))) for size in (3, 5, 9)} for make in SHAPES.values()]
    assert [len(each) for each in families] == [1] * len(SHAPES)
    assert len(set.union(*families)) == len(SHAPES)


@given(shapes, st.permutations(range(7)))
def test_a_fingerprint_ignores_names_order_and_repeats(arcs, names):
    other = [(names[u], names[v]) for u, v in reversed(arcs)] * 2
    assert fingerprint(*zip(*arcs, strict=True)) == fingerprint(*zip(*other, strict=True))


@given(shapes, st.integers(0, 99))
def test_resizing_any_shape_keeps_its_parts_and_its_self_loops(arcs, seed):
    shape = shape_of(*zip(*arcs, strict=True))
    before, after = graph(shape), graph(resized(shape, np.random.default_rng(seed)))
    assert nx.number_weakly_connected_components(after) == nx.number_weakly_connected_components(before)
    assert nx.number_of_selfloops(after) == nx.number_of_selfloops(before)


def test_a_mixture_keeps_a_common_value_and_hides_one_episodes_own():
    values = np.repeat([0.5] * 20 + [0.7123] + [0.9] * 20, 10)
    mixture, rng = Mixture.fit(values, np.repeat(np.arange(41), 10)), np.random.default_rng(0)
    drawn = np.array([mixture.draw(rng) for _ in range(2000)])
    assert np.isin(drawn, [0.5, 0.9]).mean() > 0.85
    assert np.mean(abs(drawn - 0.7123) < 0.002) < 0.005


def test_an_amount_that_is_often_repeated_exactly_stays_so_among_large_jumps():
    rng, places = np.random.default_rng(0), positions(((0, 1),) * 6, family=0)
    fresh = np.maximum.accumulate(np.arange(6) * (rng.random((100, 6)) < 0.55), axis=1)
    values = np.take_along_axis(rng.normal(size=(100, 6)), fresh, axis=1)
    steps = Steps.fit([(places, each) for each in values], relative=True)
    drawn = np.array([steps.draw(places, rng) for _ in range(200)])
    assert np.mean(np.diff(drawn) == 0) == pytest.approx(np.mean(np.diff(values) == 0), abs=0.12)
