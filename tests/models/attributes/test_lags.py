"""A second column of dates keeps its distance from the event's time."""

from collections import Counter
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.screen import screen
from tempoloom.models.options import CompareOptions
from tempoloom.models.report.compare import compare
from tests.models.attributes.logs import DAY, graph, redraw, with_columns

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
