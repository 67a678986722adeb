"""Each question against neighbouring logs, which are built apart, so that their numberings differ too."""

from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.differential import statistics, structure
from tempoloom.models.differential.curator import SLOPE, Curator, hub_index, tabulate, within_degree
from tempoloom.models.differential.structure import Closure, LogScale, Role, Shape, Windows
from tempoloom.models.differential.survey import survey
from tempoloom.models.differential.ties import Frame
from tempoloom.models.layout import Clock, Layout
from tempoloom.models.log import BlankEnd, EdgeLog
from tempoloom.models.options.generating import FitOptions
from tests.models.differential.support import messages, with_blank_ends

FRAME = Frame(start=0, step=1, steps=5000, two_sided=False)
times = st.sampled_from([-7, 0, 1, 2, 2.5, 60, 61, 1200, 2500, 4999, 9000])
BLANK = -1
ends = st.tuples(st.integers(BLANK, 6), st.integers(BLANK, 6)).filter(lambda pair: max(pair) > BLANK)
events = st.builds(lambda pair, *rest: (*pair, *rest), ends, times, st.sampled_from([1, 1, 1, 2, 9, 300]))
logs = st.lists(events, min_size=1, max_size=40)


def log_of(rows, seed=0):
    """With its own order of nodes and of simultaneous events, and the coarsest tick that will do."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.array([row[:3] for row in rows for _ in range(row[3])]).reshape(-1, 3))
    rows = rows[np.argsort(rows[:, 2], kind="stable")]
    blank = ((rows[:, :2] == BLANK) @ [BlankEnd.SOURCE, BlankEnd.TARGET]).astype(np.int8)
    rows[blank > 0, :2] = rows[blank > 0, :2].max(axis=1, keepdims=True)
    names = rng.permutation(np.unique(rows[:, :2]))
    number = np.argsort(names)[np.searchsorted(np.sort(names), rows[:, :2])]
    decimals = int((rows[:, 2] % 1).any())
    log = EdgeLog.of(*number.T, rows[:, 2] * 10**decimals, Layout(clock=Clock(decimals=decimals)))
    return replace(log, ids=pl.Series(names).cast(pl.String), blank_end=blank)


def ties_of(rows, frame=None, seed=0):
    ties = tabulate(log_of(rows, seed))[0]
    return ties.within(frame) if frame else ties


def moved(question, rows, frame=FRAME):
    """How far the first row's tie moves the answer, in sensitivities."""
    rest = [row for row in rows if {*row[:2]} != {*rows[0][:2]}]
    with_it, without = question.of(ties_of(rows, frame)), question.of(ties_of(rest, frame, seed=1))
    assert np.shape(with_it) == np.shape(without)
    return np.linalg.norm(np.ravel(with_it - without)) / question.sensitivity


class Recorder(Curator):
    """Notes each question, with the frame that it was asked in."""

    def __init__(self, log):
        super().__init__(log, FitOptions(epsilon=50))
        self.frame, self.asked = None, {}

    def narrow(self, frame):
        super().narrow(frame)
        self.frame = frame

    def ask(self, question, share):
        self.asked.setdefault(self.frame, []).append(question)
        return super().ask(question, share)


@pytest.fixture(scope="module", params=["directed", "undirected", "two-sided"])
def asked(request):
    layout = Layout(directed=request.param != "undirected")
    curator = Recorder(with_blank_ends(messages(layout=layout, sides=request.param == "two-sided")))
    assert survey(curator).frame.two_sided == (request.param == "two-sided")
    assert 0 <= curator.left < 0.01
    return curator.asked


@given(logs)
def test_no_question_of_a_survey_moves_by_more_than_its_sensitivity(asked, rows):
    rest = [row for row in rows if {*row[:2]} != {*rows[0][:2]}]
    for frame, questions in asked.items():
        with_it, without = ties_of(rows, frame), ties_of(rest, frame, seed=1)
        for question in questions:
            distance = np.linalg.norm(np.ravel(question.of(with_it) - question.of(without)))
            assert distance <= question.sensitivity + 1e-9, question


ALL = Closure(lambda ties: np.zeros(len(ties), np.int64))


@given(logs, st.integers(1, 4), st.floats(0, 2), st.floats(0.2, 2))
def test_nor_with_parameters_at_which_a_small_graph_is_clipped(rows, small, centre, width):
    scale, windows = LogScale(centre, width), Windows.even(50, FRAME.steps)
    questions = [
        *(structure.degrees(small, small, side) for side in (None, 0, 1)),
        structure.assortativity(scale),
        ALL._replace(floor=small),
        Closure(lambda ties: ties.weight % 2, layers=2, eras=2),
        *(structure.overlap(windows, role, small)._replace(eras=3) for role in Role),
        *(
            structure.presence(windows, role, small, shape, 2)
            for role in Role
            for shape in (Shape.ANY, Shape.CROWD)
        ),
        *(
            structure.trait(lambda ties: ties.sent - 1.5, shape, scale, ends)
            for shape in (Shape.SIZE, Shape.BY_DEGREE)
            for ends in (1, 2)
        ),
    ]
    rest = [row for row in rows if {*row[:2]} != {*rows[0][:2]}]
    with_it, without = ties_of(rows, FRAME), ties_of(rest, FRAME, seed=1)
    for question in questions:
        distance = np.linalg.norm(np.ravel(question.of(with_it) - question.of(without)))
        assert distance <= question.sensitivity + 1e-9, question


def rows_of(pairs):
    return [(a, b, time, 1) for time, (a, b) in enumerate(pairs)]


def test_worst_cases_reach_their_sensitivities():
    book = rows_of([(0, 1), *((hub, page) for hub in (0, 1) for page in range(2, 40))])
    heavy = [(0, 1, 0, 1000), (2, 3, 0, 1)]
    assert moved(ALL, book) == pytest.approx(38 / 39)
    assert moved(structure.degrees(3, 3, None), rows_of([(0, 1), (2, 3)])) == 1
    assert moved(statistics.activity(2, np.zeros_like, 3), heavy) == 1
    assert moved(statistics.gaps(np.array([0, 1, 9]), turns=False), heavy) == 1
    assert moved(statistics.reach(5, np.array([0, 9.0])), [(0, 1, 0, 1), (0, 1, 9, 1), (2, 3, 0, 1)]) == 1


def test_a_bridge_between_two_cliques_moves_their_triangles_by_less_than_one():
    cliques = [pair for start in (0, 1) for pair in combinations(range(start, 80, 2), 2)]
    leaves = [
        (node, 100 + node) for node in range(2, 80) if node % 4 < 2
    ]  # so that 0 and 1 are in the middle
    leaves += [(node, 200 + node) for node, _ in leaves]
    assert 0.4 < moved(ALL, rows_of([(0, 1), *cliques, *leaves])) < 1


@pytest.mark.parametrize("seed", range(3))
def test_closure_and_component_starts_agree_with_networkx(seed):
    graph = nx.powerlaw_cluster_graph(60, 3, 0.6, seed)
    pairs = [tuple(pair) for pair in np.random.default_rng(seed).permutation(list(graph.edges))]
    ties = ties_of(rows_of(pairs), FRAME)
    triangles = [clique for clique in nx.enumerate_all_cliques(graph) if len(clique) == 3]
    middles = np.array([sorted(graph.degree[node] for node in each)[1] for each in triangles])
    assert ALL._replace(floor=8).of(ties) == pytest.approx([np.sum(1 / middles.clip(8))])
    fresh = sum(not {a, b} & {node for pair in pairs[:k] for node in pair} for k, (a, b) in enumerate(pairs))
    assert structure.component_starts().of(ties) == fresh


@given(
    st.lists(st.tuples(st.integers(0, 4), st.integers(0, 29)), min_size=30, max_size=120),
    st.booleans(),
    st.randoms(),
)
def test_a_node_changes_the_hub_index_by_one_and_the_kept_ties_by_a_group(pairs, hub, random):
    pairs = sorted(
        {(min(pair), max(pair)) for pair in [(0, 1), (1, 2), *pairs, *((0, k) for k in range(30 * hub))]}
    )
    random.shuffle(pairs)

    def kept(rows, bound):
        ties = ties_of(rows, FRAME)
        return set(
            ties.first[within_degree(ties, bound, ties.first)]
        )  # a tie's time is its name and priority

    rows = rows_of(pairs)
    rest = [row for row in rows if 0 not in row[:2]]
    h = hub_index(ties_of(rows))
    assert 0 <= h - hub_index(ties_of(rest)) <= 1
    for hubs in (h, h + 1):
        bound = SLOPE * (hubs + 1)
        assert len(kept(rows, bound) ^ kept(rest, bound)) <= bound + hubs
