from dataclasses import replace

import numpy as np
import pytest

from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.report.compare import compare
from tempoloom.models.report.views import periods
from tests.models.report.logs import as_generated, chatter, disguised, report_on

WEEK = 7 * 86_400
REAL = chatter(events=900)
REAL = REAL.take(REAL.time < REAL.time[0] + 4 * WEEK)
FIRST = int(REAL.time[0])


def looped(laps, shift=0):
    """The log again and again, so that any like period is the log itself."""
    time = np.concatenate([REAL.time + lap * 4 * WEEK + shift for lap in range(laps)])
    return EdgeLog.of(np.tile(REAL.source, laps), np.tile(REAL.target, laps), time, REAL.layout)


def made_for(network, start, weeks):
    network = as_generated(network, REAL)
    return replace(
        network, provenance=replace(network.provenance, period=(start, start + weeks * WEEK, 4 * WEEK))
    )


@pytest.mark.parametrize(("weeks", "shift"), [(12, 0), (1, 0), (4, 100 * WEEK), (8, -3 * WEEK)])
def test_a_longer_shorter_or_shifted_network_is_compared_over_like_periods(weeks, shift):
    network = looped(3, shift)
    network = network.take(network.time < FIRST + shift + weeks * WEEK)
    report = report_on(REAL, made_for(network, FIRST + shift, weeks))
    assert report.error == 0
    assert report.copying.figures["events_copied"].value == 1
    assert any("like ones" in note for note in report.notes) == (weeks != 4)


def test_an_outside_network_of_another_length_is_too():
    report = report_on(REAL, disguised(looped(3)))
    assert (report.error, report.synthetic.events, report.copying.verdict) == (0, len(REAL), "copy")
    assert "100% of the real events and 33% of the synthetic" in report.notes[0]


def test_the_header_gives_the_whole_of_each_log():
    report = report_on(REAL, made_for(looped(3), FIRST, 12))
    assert (report.files["synthetic"].events, report.synthetic.events) == (3 * len(REAL), len(REAL))
    assert f"Synthetic: {3 * len(REAL):,} events, " in report.html()
    assert f"({len(REAL):,} events compared)" in report.html()


def test_a_network_that_is_only_slower_is_not_cut():
    report = report_on(REAL, replace(REAL, time=FIRST + 3 * (REAL.time - FIRST)))
    assert report.synthetic.events == len(REAL)
    assert report.sections["timing"].error > 0.1


def test_a_part_of_a_large_network_is_judged_at_its_own_scale():
    report = compare(REAL, as_generated(REAL, REAL, scale=50), CompareOptions(), share=1 / 50)
    assert (report.scale, report.error, report.generator.options.scale) == (1, 0, 50)
    assert "2% of the network's nodes" in report.notes[0]


def test_a_brief_report_measures_the_first_part_of_large_logs_and_says_so(monkeypatch):
    monkeypatch.setattr(periods, "BRIEF", 400)
    rng = np.random.default_rng(0)
    real, network = (EdgeLog.of(*rng.integers(40, size=(2, 1000)), np.arange(1000)) for _ in range(2))
    report = compare(real, network, CompareOptions(), brief=True)
    assert (report.real.events, report.synthetic.events) == (201, 201)
    assert "first 20% of the real events" in report.headlines()[-1]


def test_the_first_chunk_of_a_long_network_is_not_taken_for_all_of_it():
    report = report_on(REAL, made_for(looped(1), FIRST, 40))
    assert "100% of the real events and 10% of the synthetic" in report.notes[0]
