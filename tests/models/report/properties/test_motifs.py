from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.properties import motifs
from tests.models.report.logs import UNDIRECTED, chatter, figures_of, report_on, rows_of, small_logs, view_of


def counted(view, window):
    return motifs.count(view, motifs.Lanes.of(view), window)


def brute_force(rows, window):
    grid = np.zeros((6, 6))
    for first, *later in combinations(rows, 3):
        nodes = {node for u, v, _ in (first, *later) for node in (u, v)}
        if len(nodes) <= 3 and later[1][2] - first[2] <= window:
            name = dict.fromkeys(nodes, "c") | {first[0]: "a", first[1]: "b"}
            grid[tuple(motifs.KINDS.index(f"{name[u]}→{name[v]}") for u, v, _ in later)] += 1
    return grid


@given(small_logs(), st.sampled_from([0, 1, 20, 300_000]))
def test_every_cell_agrees_with_brute_force(log, window):
    view = view_of(log)
    grid, sampled = counted(view, window)
    assert grid.tolist() == brute_force(rows_of(view.events), window).tolist()
    assert not sampled


def test_larger_logs_agree_with_raphtory(log):
    import raphtory

    view = view_of(
        log.take(np.unique(log.time, return_index=True)[1])
    )  # simultaneous events have no one order
    graph = raphtory.Graph()
    graph.load_edges(pl.DataFrame(view.events._asdict()), time="time", src="source", dst="target")
    theirs = raphtory.algorithms.global_temporal_three_node_motif_multi(graph, list(view.time_scales))
    for window, counts in zip(view.time_scales, theirs, strict=True):
        grid = counted(view, window)[0].ravel()
        # Raphtory lists three kinds of star, then the pair motifs as seen from either node, then triangles.
        for shape, cells in enumerate((counts[24:28], counts[:8], counts[8:16], counts[16:24], counts[32:])):
            assert sorted(grid[shape == motifs.SHAPE]) == sorted(cells)


def test_past_its_budget_the_count_is_a_close_estimate(monkeypatch):
    view = view_of(chatter(events=20_000))
    exact, _ = counted(view, 86_400)
    monkeypatch.setattr(motifs, "EXACT_STEPS", 1)
    monkeypatch.setattr(motifs, "SAMPLE_STEPS", 10**6)
    grid, sampled = counted(view, 86_400)
    assert sampled
    assert np.abs(grid - exact).sum() < 0.1 * exact.sum()


def test_without_direction_five_shapes_are_counted():
    laps = 40
    log = EdgeLog.of([0, 1, 2] * laps, [1, 2, 0] * laps, np.arange(3 * laps), UNDIRECTED)
    chart = figures_of(report_on(log, log))["long_motifs"].chart
    assert dict(zip(chart.labels, chart.real, strict=True)) == pytest.approx(
        dict.fromkeys(motifs.SHAPES, 0) | {"ab, ac, bc": 3 * laps - 2}
    )
