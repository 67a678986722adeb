import fnmatch
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import ks_2samp

from tempoloom.models import VERSION, progress
from tempoloom.models.errors import Unsuitable
from tempoloom.models.layout import Clock, Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.aims import WOVEN
from tempoloom.models.report.report import Report
from tests.models.report.logs import (
    UNDIRECTED,
    as_generated,
    chatter,
    disguised,
    figures_of,
    graph_of,
    report_on,
    rows_of,
    small_logs,
    view_of,
)

REAL, ALIKE = chatter(), chatter(seed=1)


@given(small_logs(), small_logs())
def test_any_two_logs_get_a_whole_report(real, synthetic):
    report = report_on(real, synthetic, same_ids=True)
    assert 0 <= report.error <= 1
    for figure in figures_of(report).values():
        assert figure.note if figure.error is None else 0 <= figure.error <= 1 and figure.summary
    assert Report.model_validate_json(report.model_dump_json()).html() == report.html()


@pytest.mark.parametrize("layout", [Layout(), UNDIRECTED, Layout(bipartite=True)])
def test_names_and_row_order_change_no_figure(layout):
    real, synthetic = (
        replace(log, time=log.time // 3600) for log in (chatter(s, layout=layout) for s in (0, 1))
    )
    assert (
        report_on(disguised(real, 2), disguised(synthetic, 3)).sections == report_on(real, synthetic).sections
    )
    assert report_on(real, disguised(real, shift=10**9)).error == 0


def test_errors_rank_a_like_log_before_a_shuffle_and_noise():
    rng = np.random.default_rng(0)
    noise = EdgeLog.of(
        *rng.integers(150, size=(2, 3000)), rng.integers(*REAL.time[[0, -1]], 3000), REAL.layout
    )
    alike = report_on(REAL, ALIKE)
    assert alike.error < alike.shuffle_error < report_on(REAL, noise).error


def test_errors_are_what_the_docs_say():
    report = report_on(REAL, ALIKE)
    figures, graphs = figures_of(report), [graph_of(log) for log in (REAL, ALIKE)]
    degrees = [[degree for _, degree in graph.degree] for graph in graphs]
    fewer, more = sorted(graph.number_of_edges() for graph in graphs)
    assert figures["degree"].error == pytest.approx(ks_2samp(*degrees).statistic)
    assert figures["ties"].error == pytest.approx(1 - fewer / more)
    sections = [report.sections[name] for name in ("structure", "evolution", "timing", "motifs", "habits")]
    means = [np.mean([f.error for f in s.figures.values() if f.error is not None]) for s in sections]
    assert report.error == pytest.approx(np.mean(means))


def test_the_shuffle_keeps_sources_times_and_each_windows_targets():
    view = view_of(REAL.take(REAL.source != REAL.target).take(slice(0, 2400)))
    real, shuffle = view.whole, view.shuffle().whole
    assert [(u, t) for u, _, t in rows_of(shuffle)] == [(u, t) for u, _, t in rows_of(real)]
    assert (np.sort(shuffle.target.reshape(60, -1)) == np.sort(real.target.reshape(60, -1))).all()
    assert np.mean(shuffle.target == real.target) < 0.3


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [
        (Clock(), Clock(decimals=3), 1000),
        (Clock(ticks_per_second=1), Clock(ticks_per_second=1000), 1000),
        (Clock(ticks_per_second=1), Clock(decimals=9, pattern="%FT%T%.f", ticks_per_second=10**9), 10**9),
    ],
)
def test_two_clocks_are_brought_to_one(ours, theirs, factor):
    coarse = replace(REAL, layout=Layout(clock=ours))
    fine = replace(REAL, time=REAL.time * factor, layout=Layout(clock=theirs))
    for pair in ((coarse, fine), (fine, coarse)):
        report = report_on(*pair, same_ids=True)
        assert (report.error, report.copying.figures["events_copied"].value, report.notes) == (0, 1, [])


def test_clocks_too_far_apart_for_64_bits_are_coarsened():
    long = replace(REAL, time=REAL.time * 10**6, layout=Layout())
    report = report_on(long, replace(REAL, layout=Layout(clock=Clock(decimals=9))))
    assert figures_of(report)["ties"].error == 0
    assert figures_of(report)["node_lifetime"].error > 0.9


def test_a_network_from_another_era_is_moved_to_the_real_one():
    moved = report_on(REAL, replace(ALIKE, time=ALIKE.time - ALIKE.time[0]))
    assert "shifted" in moved.notes[0]
    assert figures_of(moved)["growing_wedges"].error < 0.2


@pytest.mark.parametrize("known", [False, True])
def test_another_scale_is_compared_on_size_free_figures(known):
    tiles = [(u + k * 150, v + k * 150, t) for u, v, t in rows_of(REAL) for k in range(3)]
    triple = EdgeLog.of(*zip(*tiles, strict=True), REAL.layout)
    report = report_on(REAL, as_generated(triple, REAL, np.arange(450) % 150, scale=3) if known else triple)
    figures = figures_of(report)
    assert (report.scale, report.synthetic.events) == (3, 3 * len(REAL))
    for name in ("nodes", "ties", "triangles", "degree", "growing_claws", "tie_gap", "long_motifs"):
        assert figures[name].error == pytest.approx(0, abs=0.005), name
    for name in ("events", "effective_diameter", "reach"):
        assert "scale" in figures[name].note
    assert report.copying.verdict == "copy"


def test_lost_events_are_an_error_and_not_a_scale():
    report = report_on(REAL, ALIKE.take(slice(0, None, 2)))
    assert (report.scale, figures_of(report)["events"].error) == (1, 0.5)


@pytest.mark.parametrize(
    ("log", "names"),
    [
        (chatter(layout=Layout(bipartite=True)), {"triangles", "clustering", "reciprocity", "reply_delay"}),
        (chatter(layout=UNDIRECTED), {"sent", "reciprocity", "reply_delay", "hour", "weekday"}),
        (
            replace(REAL, time=0 * REAL.time),
            {"activity", "node_gap", "reach", "short_motifs", "window_claws"},
        ),
        (EdgeLog.of([0, 1], [0, 1], [0, 1]), {"modularity", "effective_diameter", "growing_wedges"}),
    ],
    ids=["bipartite", "undirected", "one time", "only loops"],
)
def test_a_figure_that_does_not_apply_says_why(log, names):
    report = report_on(log, log)
    for name in names:
        figure = figures_of(report)[name]
        assert (figure.error, figure.shuffle_error) == (None, None)
        assert figure.note in report.html().replace("&#39;", "'")


def test_what_only_one_log_has_is_a_difference():
    two_sided = replace(chatter(layout=Layout(bipartite=True)), layout=REAL.layout)
    for pair in ((REAL, two_sided), (two_sided, REAL)):
        figures = figures_of(report_on(*pair))
        assert figures["triangles"].error == figures["reply_delay"].error == 1


def test_options_seed_and_version_are_recorded_and_bytes_repeat():
    network = as_generated(ALIKE, REAL, keep_ids=True)
    report = report_on(REAL, network)
    assert (report.version, report.generator.method, report.generator.options.seed) == (VERSION, "weave", 7)
    assert "seed 7" in report.html()
    assert "real ids" in report.copying.recognition
    assert report.model_dump_json() == report_on(REAL, network).model_dump_json()


def test_the_figures_that_the_generator_aims_at_are_marked_and_the_others_have_an_error_of_their_own():
    report = report_on(REAL, as_generated(ALIKE, REAL))
    figures = figures_of(report)
    others = {name for name, figure in figures.items() if not figure.aimed}
    assert {"reach", "max_core", "growing_largest_component", "detection"} <= others
    assert not {"degree", "window_claws", "short_motifs"} & others
    assert all(fnmatch.filter(figures, pattern) for pattern in WOVEN if "." not in pattern)
    errors = [
        [figures[name].error for name in others & section.figures.keys() if figures[name].error is not None]
        for section in report.sections.values()
    ]
    assert report.other_error == pytest.approx(np.mean([np.mean(each) for each in errors if each]))
    assert f"<b>{report.other_error:.3f}</b>" in report.html()
    assert report_on(REAL, ALIKE).other_error is None


def test_progress_only_rises():
    seen = []
    with progress.watch(lambda step, done: seen.append(done)):
        report_on(REAL, ALIKE)
    assert seen == sorted(seen)
    assert 0.8 < seen[-1] <= 1


def test_an_empty_log_is_refused():
    with pytest.raises(Unsuitable, match="no events"):
        report_on(REAL, REAL.take(slice(0, 0)))
