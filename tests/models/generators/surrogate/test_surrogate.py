"""Each step of a surrogate, against networkx, plain loops, and the answers of the log that it stands for."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

from tempoloom.models.differential import structure
from tempoloom.models.differential.curator import tabulate
from tempoloom.models.differential.design import Design
from tempoloom.models.differential.release import Noisy
from tempoloom.models.differential.ties import Frame, Ties
from tempoloom.models.generators.search.annealing import Annealing
from tempoloom.models.generators.surrogate import alignment, build, shifts, wiring
from tempoloom.models.generators.surrogate.gatherings import gather
from tempoloom.models.generators.surrogate.timelines import draw_timelines
from tests.models.differential.support import messages

STEPS = 5000
sides = pytest.mark.parametrize("two_sided", [False, True])


@cache
def surveyed(two_sided):
    """A log's ties, and a design whose answers are exact, though said to have a little noise."""
    frame = Frame(start=0, step=1, steps=STEPS, two_sided=two_sided)
    log = messages(ties=500, nodes=90, span=STEPS, sides=two_sided)
    real, design = tabulate(log.take(log.source != log.target))[0].within(frame), Design(frame, True, {})
    for questions in (design.first_round, design.second_round, design.third_round):
        for name, (question, _) in questions().items():
            table = np.asarray(question.of(real), np.float64)
            design.tables[name] = Noisy(
                values=table.ravel(), shape=table.shape, sigma=0.3 * question.sensitivity
            )
    return real, design


@cache
def wired(two_sided):
    design, rng = surveyed(two_sided)[1], np.random.default_rng(0)
    planned, ties = draw_timelines(design, rng)
    return planned, wiring.wire(design, ties, rng)


def graph_of(ties):
    return nx.Graph(ties.node.reshape(-1, 2).tolist())


def overlap(ties, width, role, cap):
    """Σ a - √Σ a² over nodes' windows, where each of a tie's events brings a share of 1."""
    boxes = {}
    for sender, time in zip(ties.sender.tolist(), ties.time.tolist(), strict=True):
        for end in ([sender], [sender ^ 1], [sender, sender ^ 1])[role]:
            box = boxes.setdefault((ties.node[end], time // width), Counter())
            box[end] += 1 / max(ties.weight[end >> 1], cap)
    return sum(box.total() - np.linalg.norm(list(box.values())) for box in boxes.values())


@sides
def test_timelines_have_the_weights_lifetimes_and_period_of_the_log(two_sided):
    real, design = surveyed(two_sided)
    for ties in draw_timelines(design, np.random.default_rng(0)):
        assert np.array_equal(ties.weight, design.weights)
        assert len(ties.time) == pytest.approx(len(real.time), rel=0.05)
        assert np.median(ties.last - ties.first) == pytest.approx(np.median(real.last - real.first), rel=0.35)
        assert np.quantile(ties.time, [0.1, 0.5, 0.9]) == pytest.approx(
            np.quantile(real.time, [0.1, 0.5, 0.9]), abs=250
        )
        assert 0 <= ties.time.min() <= ties.time.max() < STEPS
        assert (np.diff(ties.time)[np.diff(ties.tie) == 0] >= design.least_gap).all()
        assert ties.reply.any() != two_sided


@sides
def test_wiring_gives_a_simple_graph_with_the_measured_degrees(two_sided):
    design, ties = surveyed(two_sided)[1], wired(two_sided)[1]
    graph = graph_of(ties)
    assert (graph.number_of_edges(), nx.number_of_selfloops(graph)) == (len(design.weights), 0)
    assert sorted(degree for _, degree in graph.degree) == sorted(np.concatenate(design.degrees))
    assert set(ties.node[::2]).isdisjoint(ties.node[1::2]) == two_sided


def test_wiring_gives_the_clustering_that_chance_would_not():
    real, ours = graph_of(surveyed(False)[0]), graph_of(wired(False)[1])
    assert nx.average_clustering(ours) == pytest.approx(nx.average_clustering(real), rel=0.15)
    assert nx.average_clustering(real) > 1.5 * nx.density(real)


@sides
def test_wiring_gives_the_measured_answers(two_sided):
    design, ties = surveyed(two_sided)[1], wired(two_sided)[1]
    for name, question in (design.traits | design.snapshots | design.turnover | design.closures).items():
        noisy = design.tables[name]
        assert question.of(ties) == pytest.approx(noisy.table, rel=0.15, abs=5 * noisy.sigma), name


@sides
def test_the_residuals_of_wiring_follow_the_exact_answers(two_sided, monkeypatch):
    design, rng, rounds = surveyed(two_sided)[1], np.random.default_rng(0), []
    ties, run = draw_timelines(design, rng)[1], Annealing.run
    questions = [*(design.traits | design.snapshots | design.turnover).values()]
    questions += [structure.assortativity(design.degree_scale), structure.component_starts()]
    # The others divide by degrees that a swap changes, and so are counted anew after each round.
    questions += [each for name, each in design.closures.items() if name in ("clustering", "triangles")]

    def watched(annealing, beta, proposals):
        def state():
            answers = np.hstack([each.of(replace(ties, node=annealing.graph.node)) for each in questions])
            return np.array([answers, annealing.residuals.residual[: len(answers)]])

        before = state()
        run(annealing, beta, proposals)
        rounds.append(state() - before)

    monkeypatch.setattr(Annealing, "run", watched)
    monkeypatch.setattr(wiring, "_FORCES", [0.01, 10])
    wiring.wire(design, ties, rng)
    assert np.mean(np.any(rounds, axis=(0, 1))) > 0.9
    for exact, accounted in rounds:
        assert accounted == pytest.approx(exact, abs=1e-3)


def test_the_histograms_of_alignment_are_those_of_plain_loops():
    ties, expected = wired(False)[1], np.zeros(shifts.CELLS)
    for time in ties.time:
        expected[[shifts.HOURS + time % 240 // 10, shifts.TREND + time // 50]] += 1
    for (first, sender), (second, next_sender) in pairwise(zip(ties.time, ties.sender, strict=True)):
        if sender >> 1 == next_sender >> 1:
            expected[2 * int(np.log2((second - first + 1) ** 2)) + (sender != next_sender)] += 1
    rules = shifts.Rules(np.array([1]), 0, 0, STEPS, 240, 50)
    assert np.array_equal(alignment._histograms(ties, rules), expected)


@sides
def test_alignment_makes_a_nodes_ties_overlap_as_measured(two_sided):
    (real, design), (planned, ties) = surveyed(two_sided), wired(two_sided)
    # The same log, but that each node's events come together: no wiring could give its overlaps.
    source = real.node[real.sender]
    time = real.time // 60 * 60 + source % 60
    real = replace(real, time=time[np.lexsort((time, real.tie))])
    asked = [(width, role) for width in design.widths[1:] for role in design.roles]
    wanted = np.array([overlap(real, *each, design.event_cap) for each in asked])
    tables = {
        f"moment {width} {role.name}": Noisy(values=[value], shape=(1,), sigma=0.3)
        for (width, role), value in zip(asked, wanted, strict=True)
    }
    aligned = alignment.align(
        replace(design, tables=design.tables | tables), ties, planned, np.random.default_rng(0)
    )
    before, after = ([overlap(own, *each, design.event_cap) for each in asked] for own in (ties, aligned))
    assert np.abs(after - wanted).sum() < 0.5 * np.abs(before - wanted).sum()
    assert (np.diff(aligned.time)[np.diff(aligned.tie) == 0] >= design.least_gap).all()


def test_gathering_brings_the_ties_of_triangles_together():
    design, node, rng = surveyed(False)[1], wired(False)[1].node, np.random.default_rng(0)
    time = np.sort(rng.integers(STEPS, size=(len(node) // 2, 10))).ravel()
    ties = Ties(node, np.arange(0, len(time) + 1, 10), time, 0 * time)

    def together(ties):
        graph, width = nx.Graph(), design.gathering_widths[1]
        for tie, pair in enumerate(ties.node.reshape(-1, 2).tolist()):
            graph.add_edge(*pair, windows=set(ties.time[ties.tie == tie] // width))
        triangles = (nodes for nodes in nx.enumerate_all_cliques(graph) if len(nodes) == 3)
        return sum(
            len(set.intersection(*(graph[a][b]["windows"] for a, b in combinations(nodes, 2))))
            for nodes in triangles
        )

    often = design.tables | {"gatherings": Noisy(values=[100], shape=(1,), sigma=0.01)}
    gathered = gather(replace(design, tables=often), ties, rng)
    assert together(gathered) > 2 * together(ties)
    assert np.array_equal(gathered.node, ties.node)


def test_the_seed_alone_decides_a_surrogate():
    design = surveyed(True)[1]
    first, second = (np.array(build(design, np.random.default_rng(1))) for _ in range(2))
    assert np.array_equal(first, second)
    assert first.shape[1] == design.weights.sum()
