import re
from collections import Counter, defaultdict
from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given

from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.wording import show
from tests.models.report.logs import (
    UNDIRECTED,
    as_generated,
    chatter,
    disguised,
    graph_of,
    report_on,
    rows_of,
    small_logs,
    view_of,
)

MEASURED = ()
REAL = chatter()


def shares(report):
    return {name: figure.value for name, figure in report.copying.figures.items()}


def rewired(log, seed=0):
    """Each tie keeps its times and each node its degree, but the pairs are new."""
    graph = graph_of(log)
    ties = list(graph.edges)
    nx.double_edge_swap(graph, 5 * len(ties), max_tries=10**6, seed=seed)
    new = dict(zip(map(frozenset, ties), graph.edges, strict=True))
    rows = [(*new[frozenset((u, v))], t) for u, v, t in rows_of(log) if u != v]
    return EdgeLog.of(*zip(*rows, strict=True), log.layout)


@given(small_logs(), small_logs())
def test_events_and_ties_copied_agree_with_sets(real, synthetic):
    synthetic = replace(synthetic, time=synthetic.time - synthetic.time[0] + real.time[0])
    found = shares(report_on(real, as_generated(synthetic, real, np.arange(12) % real.node_count)))
    events = {(frozenset((u, v)), t) for u, v, t in rows_of(real)}
    stand_for = {
        (u, v): frozenset((u % real.node_count, v % real.node_count)) for u, v, _ in rows_of(synthetic)
    }
    hits = [(stand_for[u, v], t) in events for u, v, t in rows_of(synthetic)]
    assert found["events_copied"] == pytest.approx(np.mean(hits))
    ties = set(map(frozenset, graph_of(real).edges))
    hits = [(stand_for.get((u, v)) or stand_for[v, u]) in ties for u, v in graph_of(synthetic).edges]
    assert found["ties_copied"] == (pytest.approx(np.mean(hits)) if hits else None)


def test_timelines_and_shapes_agree_with_plain_versions():
    real = chatter(nodes=900, ties=700)
    part = real.take((real.source + real.target) % 23 > 0).take(slice(0, -300))
    tick = view_of(real).time_scales[0]

    def timelines(log):
        moments = defaultdict(set)
        for u, v, t in rows_of(log):
            moments[frozenset((u, v))].add((t - real.time[0]) // tick)
        return [tuple(sorted(ts)[:4]) for tie, ts in moments.items() if len(ts) >= 4 and len(tie) == 2]

    def shapes(log):
        graph = graph_of(log)
        nx.set_node_attributes(graph, {node: f"{degree};" for node, degree in graph.degree}, "degree")
        marks = nx.weisfeiler_lehman_subgraph_hashes(graph, node_attr="degree", iterations=2)
        counts = Counter(mark[-1] for node, mark in marks.items() if graph.degree[node] >= 3)
        return {mark for mark, count in counts.items() if count == 1}

    found, kept = shares(report_on(real, part)), set(timelines(part))
    assert 0 < found["shapes_copied"] == pytest.approx(len(shapes(real) & shapes(part)) / len(shapes(real)))
    assert 1 > found["timelines_copied"] == pytest.approx(np.mean([line in kept for line in timelines(real)]))


def test_matching_by_behaviour_agrees_with_brute_force():
    real = chatter(events=6000)
    part = real.take(np.random.default_rng(0).random(len(real)) < 0.8)

    def points(log, growth):
        log = log.take(log.source != log.target)
        rank = 10 * (pl.Series(log.time).rank().to_numpy() - 0.5) / len(log)
        counted = np.isin(np.arange(len(log)), np.unique(log.tie, return_index=True)[1]) | (not growth)
        found = {}
        for node, degree in graph_of(log).degree:
            own = (log.source == node) | (log.target == node)
            when = np.quantile(rank[own & counted], np.linspace(0, 1, 5))
            found[node] = np.array([np.log(own.sum()), (10 if growth else 1) * np.log(degree), *when])
        return found

    def nearest(point, among):
        return sorted(zip(np.linalg.norm(point - list(among.values()), axis=1), among, strict=True))

    singled_out, mirrored = [], []
    for growth in (True, False):
        ours, theirs = points(real, growth), points(part, growth)
        closest = {node: nearest(point, theirs)[0] for node, point in ours.items()}
        singled_out.append(np.mean([closest[node][1] == node for node in ours]))
        mirrored.append(np.mean([2 * closest[node][0] < nearest(ours[node], ours)[1][0] for node in ours]))
    twin = {node: nearest(point, ours)[0][1] for node, point in theirs.items()}
    graph, found = graph_of(real), shares(report_on(real, part, same_ids=True))
    matched = [graph.has_edge(twin[u], twin[v]) for u, v in graph_of(part).edges]
    assert found["ties_matched"] == pytest.approx(np.mean(matched))
    assert found["nodes_singled_out"] == pytest.approx(max(singled_out))
    assert found["nodes_mirrored"] == pytest.approx(max(mirrored))


def test_nodes_that_behave_alike_are_not_singled_out():
    pairs = EdgeLog.of(np.arange(50), 50 + np.arange(50), np.zeros(50))
    found = shares(report_on(pairs, pairs, same_ids=True))
    assert found["nodes_singled_out"] == found["nodes_mirrored"] == 0


@given(small_logs())
def test_a_disguised_copy_is_called_a_copy(log):
    report = report_on(log, disguised(log, shift=12_345))
    assert report.copying.verdict == "copy"
    assert report.headlines()[0] == "Keep it private. It is a copy of the real log."


def test_other_people_with_the_same_monthly_dates_are_no_copy():
    def standing_orders(seed):
        rng, payer = np.random.default_rng(seed), np.repeat(np.arange(200), 6)
        return EdgeLog.of(
            payer, 200 + payer, rng.integers(10, size=200)[payer] + np.tile(30 * np.arange(6), 200)
        )

    copying = report_on(standing_orders(0), standing_orders(1)).copying
    assert (copying.figures["events_matched"].value > 0.9, copying.verdict) == (True, "new")


NEAR_COPIES = {
    "a few events dropped": lambda log, rng: log.take(rng.random(len(log)) < 0.95),
    "half the events": lambda log, rng: log.take(rng.random(len(log)) < 0.5),
    "the last third": lambda log, rng: log.take(slice(2 * len(log) // 3, None)),
    "jittered": lambda log, rng: EdgeLog.of(
        log.source, log.target, log.time + rng.integers(600, size=len(log)), log.layout
    ),
    "times redrawn": lambda log, rng: EdgeLog.of(
        log.source, log.target, rng.permutation(log.time), log.layout
    ),
    "reversed": lambda log, rng: EdgeLog.of(log.target, log.source, log.time, log.layout),
    "in another unit": lambda log, rng: EdgeLog.of(log.source, log.target, log.time * 1000),
}


@pytest.mark.parametrize("change", NEAR_COPIES)
def test_a_renamed_near_copy_is_called_a_copy(log, change):
    near = NEAR_COPIES[change](log, np.random.default_rng(0))
    assert report_on(log, disguised(near)).copying.verdict == "copy"


def test_half_of_a_log_on_a_daily_clock_is_called_a_copy():
    daily = replace(REAL, time=REAL.time // 86_400 * 86_400)
    assert report_on(daily, disguised(daily.take(slice(0, None, 2)))).copying.verdict == "copy"


def test_verbatim_rows_are_a_copy_even_where_times_tell_nothing():
    still = replace(REAL, time=np.zeros(len(REAL), np.int64))
    report = report_on(still, still.take(slice(0, 1000)))
    assert report.copying.verdict == "copy"
    assert report.copying.figures["events_copied"].value is None


def test_a_blend_is_partly_copied():
    cut, other = len(REAL) // 3, rewired(REAL)
    blend = EdgeLog.of(*zip(*rows_of(REAL)[:cut], *rows_of(other)[cut:], strict=True), REAL.layout)
    assert report_on(REAL, blend, same_ids=True).copying.verdict == "partial"


def test_the_same_degrees_with_new_ties_are_not_a_copy():
    network = rewired(REAL)
    network = replace(network, time=network.time + np.arange(len(network)))
    assert report_on(REAL, as_generated(network, REAL)).copying.verdict == "new"
    assert report_on(REAL, disguised(network)).copying.verdict == "new"


@pytest.mark.parametrize("same_ids", [False, True])
@pytest.mark.parametrize("shape", ["dense", "dense and coarse", "star"])
def test_overlap_that_chance_explains_is_not_a_copy(shape, same_ids):
    def draw(seed):
        rng = np.random.default_rng(seed)
        source, target = rng.integers(25, size=(2, 4000))
        if shape == "star":
            source, target = rng.permuted([np.zeros_like(source), 1 + target], axis=0)
        return EdgeLog.of(
            source, target, rng.integers(5 if "coarse" in shape else 10**6, size=4000), UNDIRECTED
        )

    report = report_on(draw(1), draw(2), same_ids=same_ids)
    assert report.copying.figures["ties_matched"].value > 0.85
    assert report.copying.verdict == "new"


def mostly_loops(rng):
    source = rng.integers(300, size=3000)
    return source, np.where(rng.random(3000) < 0.9, source, rng.integers(300, size=3000))


UNSHUFFLED = {
    "self-loops": mostly_loops,
    "into a hub": lambda rng: (1 + rng.integers(300, size=3000), np.zeros(3000, int)),
    "out of a hub": lambda rng: (np.zeros(3000, int), 1 + rng.integers(300, size=3000)),
}


@pytest.mark.parametrize("shape", UNSHUFFLED)
def test_events_that_permuting_targets_would_leave_are_not_put_down_to_chance(shape):
    real, fresh = (
        EdgeLog.of(*UNSHUFFLED[shape](np.random.default_rng(seed)), 60 * np.arange(3000)) for seed in (0, 1)
    )
    copied = np.arange(3000) % 10 < 3
    blend = EdgeLog.of(
        np.where(copied, real.source, fresh.source), np.where(copied, real.target, fresh.target), real.time
    )
    copying = report_on(real, as_generated(blend, real)).copying
    assert copying.verdict == "partial"
    assert re.match(r"30% of the synthetic events are real, where chance gives [12]\.?\d?%", copying.summary)
    assert f"gives {show(copying.figures['events_copied'].shuffle, 'share')}." in copying.summary
    assert report_on(real, as_generated(fresh, real)).copying.verdict == "new"


def test_one_real_event_in_seven_is_partly_copied():
    other, real_rows = rewired(REAL.take(REAL.source != REAL.target)), rows_of(REAL)[::7]
    rows = [(u, v, t + 1) for u, v, t in rows_of(other)[len(real_rows) :]] + real_rows
    blend = EdgeLog.of(*zip(*rows, strict=True), REAL.layout)
    summary = report_on(REAL, as_generated(blend, REAL)).headlines()[2]
    assert summary.startswith("Partly copied. 15% of the synthetic events")


def test_a_renamed_part_of_a_mailbox_is_called_a_copy():
    real = EdgeLog.of(*UNSHUFFLED["into a hub"](np.random.default_rng(0)), 60 * np.arange(3000))
    assert report_on(real, disguised(real.take(slice(0, 2500)))).copying.verdict == "copy"


def test_a_star_is_no_copy_although_all_its_ties_match_one_real_tie():
    pairs = np.arange(0, 2000, 2)
    real = EdgeLog.of([*pairs, *[2000] * 5], [*pairs + 1, *range(2001, 2006)], np.zeros(1005))
    real = real.take(np.repeat(np.arange(1005), np.where(real.source == 2000, 3, 1)))
    star = EdgeLog.of(np.zeros(900), np.arange(1, 301).repeat(3), np.zeros(900))
    copying = report_on(real, disguised(star)).copying
    assert (copying.figures["ties_matched"].value, copying.verdict) == (1, "new")


def test_ids_count_only_with_same_ids_or_the_right_provenance():
    unrelated = as_generated(REAL, chatter(seed=5))
    for synthetic in (REAL, unrelated):
        report = report_on(REAL, synthetic)
        assert report.generator is None
        assert [name for name, value in shares(report).items() if value is None] == [
            "events_copied",
            "ties_copied",
            "nodes_singled_out",
        ]
        assert "not measurable" in report.html()
    assert shares(report_on(REAL, unrelated, same_ids=True))["events_copied"] == 1


def test_copying_is_measured_before_renumbering():
    name = np.random.default_rng(0).permutation(REAL.node_count)
    renumbered = EdgeLog.of(name[REAL.source], name[REAL.target], REAL.time, REAL.layout)
    found = shares(report_on(REAL, as_generated(renumbered, REAL, np.argsort(name))))
    assert found["events_copied"] == found["ties_copied"] == 1


def test_the_two_sides_of_a_bipartite_log_may_share_ids():
    log = chatter(layout=Layout(bipartite=True))
    log = replace(log, ids=pl.Series(np.arange(log.node_count) % 150).cast(pl.String))
    assert shares(report_on(log, log, same_ids=True))["ties_copied"] == 1


def test_a_wrong_claim_of_same_ids_is_pointed_out():
    for synthetic in (replace(disguised(REAL), ids=REAL.ids), disguised(REAL)):
        report = report_on(REAL, synthetic, same_ids=True)
        assert "seem not to mean the same nodes" in report.notes[0]
        assert report.copying.verdict == "copy"
    assert report_on(REAL, REAL, same_ids=True).notes == []
