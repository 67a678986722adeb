"""A second column of dates keeps its distance from the event's time."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.report.compare import compare
from tests.models.attributes.logs import DAY, graph, redraw, screen, with_columns

LOG = graph()


def dated(pattern, step):
    ticks = (LOG.time // step + np.random.default_rng(0).integers(1, 4, len(LOG))) * step
    texts = [datetime.fromtimestamp(tick, UTC).strftime(pattern) for tick in ticks.tolist()]
    return with_columns(LOG, settled=pl.Series(texts).scatter(range(0, len(LOG), 10), None))


def lags(log, pattern, step):
    return Counter(
        text and int(datetime.strptime(text, pattern).replace(tzinfo=UTC).timestamp()) // step - time // step
        for text, time in zip(log.attributes["settled"], log.time.tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("pattern", "step"), [("%Y-%m-%d", DAY), ("%d/%m/%Y %H:%M", 60), ("%Y-%m-%dT%H:%M:%SZ", 1)]
)
def test_dates_follow_the_new_times_in_their_own_spelling(pattern, step):
    real = dated(pattern, step)
    assert [(note.action, note.reason) for note in screen(real)] == [("kept", "")]
    assert lags(redraw(real), pattern, step) == pytest.approx(lags(real, pattern, step), rel=0.05)


@pytest.mark.parametrize(("step", "ending"), [(DAY, " 00:00:00"), (3600, ":00:00")])
@pytest.mark.parametrize("zone", ["", "+05:30"])
def test_dates_stay_on_their_grid(step, ending, zone):
    drawn = redraw(dated("%Y-%m-%d %H:%M:%S" + zone, step)).attributes["settled"]
    assert drawn.drop_nulls().str.ends_with(ending + zone).all()


@pytest.mark.parametrize("mark", ["9999-12-31", "1900-01-01", "pending"])
@pytest.mark.parametrize("every", [3, 40])
def test_a_mark_for_no_date_keeps_its_share(mark, every):
    rows = np.random.default_rng(0).permutation(len(LOG))[::every]
    marked = dated("%Y-%m-%d", DAY).attributes["settled"].scatter(rows, mark)
    network = redraw(with_columns(LOG, settled=marked))
    drawn = network.attributes["settled"]
    assert network.attributes.columns == ["settled"]
    assert ((drawn == mark).sum(), drawn.count()) == pytest.approx(
        ((marked == mark).sum(), marked.count()), abs=5
    )
    assert set(lags(network.take((drawn != mark).fill_null(False).to_numpy()), "%Y-%m-%d", DAY)) == {1, 2, 3}


@pytest.mark.parametrize("pattern", ["%Y-%m", "%b %Y", "%Y-%m-01"])
def test_the_month_of_an_event_is_that_of_its_new_time(pattern):
    def months(log):
        return pl.from_epoch(pl.Series(log.time)).dt.to_string(pattern)

    network = redraw(with_columns(LOG, month=months(LOG)))
    assert network.attributes["month"].to_list() == months(network).to_list()


def test_a_date_that_belongs_to_a_source_stays_with_it():
    network = redraw(with_columns(LOG, due=pl.Series([f"2022-02-1{node % 4}" for node in LOG.source])))
    assert len(set(zip(network.source, network.attributes["due"], strict=True))) == len(set(network.source))


def test_a_report_compares_the_lags():
    real = dated("%Y-%m-%d", DAY)
    report = compare(real, redraw(real), CompareOptions())
    assert "settled is shown as the days since its event." in report.notes
    assert report.sections["attributes"].figures["events.settled"].error < 0.02


@pytest.mark.parametrize("stranger", ["soon", "01/02/2022"])
def test_another_tool_may_have_put_anything_in_the_column(stranger):
    real = dated("%Y-%m-%d", DAY)
    report = compare(real, with_columns(LOG, settled=pl.Series([stranger] * len(LOG))), CompareOptions())
    assert report.sections["attributes"].figures["events.settled"].error > 0.5
