import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.properties import snapshots
from tests.models.report.logs import figures_of, graph_of, measured, report_on, rows_of, small_logs, view_of


def six_statistics(graph):
    degrees = [degree for _, degree in graph.degree]
    sizes = [len(part) for part in nx.connected_components(graph)]
    least = max(1, min(degrees, default=1))
    logs = [math.log(degree / least) for degree in degrees if degree >= least]
    return {
        "mean_degree": sum(degrees) / max(len(degrees), 1),
        "wedges": sum(math.comb(degree, 2) for degree in degrees),
        "claws": sum(math.comb(degree, 3) for degree in degrees),
        "largest_component": max(sizes, default=0),
        "components": len(sizes),
        "power_law": 1 + len(logs) / sum(logs) if sum(logs) else math.nan,
    }


def check_snapshots(log):
    got = measured(snapshots, view_of(log))
    cuts, rows = snapshots.cuts(log.time).tolist(), rows_of(log)
    growing = nx.empty_graph(graph_of(log))
    for i, (start, stop) in enumerate(zip([-math.inf, *cuts], cuts, strict=False)):
        window = nx.Graph((u, v) for u, v, t in rows if start < t <= stop and u != v)
        growing.update(window)
        for kind, graph in (("growing", growing), ("window", window))[: len(cuts)]:
            for name, value in six_statistics(graph).items():
                assert got[f"{kind}_{name}"][i] == pytest.approx(value, nan_ok=True), (kind, name)
    assert cuts[-1] == log.time[-1]


@given(small_logs())
def test_small_logs_agree_with_networkx(log):
    check_snapshots(log)


def test_larger_logs_agree_with_networkx(log):
    check_snapshots(log)


def test_a_coarse_clock_gets_a_snapshot_per_step_and_a_fine_one_twenty_equal_ones():
    assert snapshots.cuts(np.repeat(np.arange(15), 2 ** np.arange(15))).tolist() == list(range(15))
    assert snapshots.cuts(np.arange(1, 201)).tolist() == list(range(10, 201, 10))


def test_mean_and_median_errors_are_the_papers():
    star = EdgeLog.of([0, 0, 0, 0], [1, 2, 3, 4], range(4))  # wedges: 0, 1, 3, 6
    path = EdgeLog.of([0, 1, 2, 3], [1, 2, 3, 4], range(4))  # wedges: 0, 1, 2, 3
    wedges = figures_of(report_on(star, path))["growing_wedges"]
    assert (wedges.chart.real, wedges.chart.synthetic) == ([0, 1, 3, 6], [0, 1, 2, 3])
    assert wedges.mean_error == pytest.approx((0 + 1 / 3 + 1 / 2) / 3)
    assert wedges.median_error == pytest.approx(1 / 3)
