from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.copying.episodes import recognised
from tests.models.report.logs import laundering

REAL, FRESH = laundering(0), laundering(1)


def test_fresh_episodes_of_a_common_shape_are_not_recognised():
    figure = recognised(REAL, FRESH)
    assert figure.value < 0.1
    assert not figure.leaks


@pytest.mark.parametrize("trait", ["amounts", "gaps"])
def test_an_episode_is_recognised_by_one_trait_alone_though_blurred(trait):
    rng = np.random.default_rng(0)
    if trait == "amounts":
        amount = pl.col("amount") * rng.uniform(0.997, 1.003, len(REAL))
        network = replace(REAL, time=3 * REAL.time, attributes=REAL.attributes.with_columns(amount))
    else:
        network = replace(
            REAL, time=REAL.time + 10**7, attributes=REAL.attributes.with_columns(pl.col("amount") * 3)
        )
    figure = recognised(REAL, network)
    assert figure.value > 0.9
    assert figure.leaks


def test_short_gaps_on_a_daily_clock_recognise_nothing():
    real, other = (replace(log, time=np.cumsum(np.diff(log.time, prepend=0) > 2000)) for log in (REAL, FRESH))
    assert recognised(real, other).value < 0.1


def test_a_rare_shape_is_recognised_by_itself():
    def planted(seed, arcs):
        rng = np.random.default_rng(seed)
        schemes = np.vstack([np.array(arcs), np.array([(0, 1), (1, 2), (2, 0)]) + 10])
        source, target = np.vstack([rng.integers(50, size=(300, 2)), schemes]).T
        alert = np.repeat([0, 1, 2], [300, len(arcs), 3])
        log = EdgeLog.of(source, target, np.sort(rng.integers(10**6, size=len(alert))))
        return replace(log, attributes=pl.DataFrame({"is_fraud": alert > 0, "alert": alert}))

    rare = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 0), (3, 4), (4, 1)]
    assert recognised(planted(0, rare), planted(1, rare)).value == 0.5
    assert recognised(planted(0, rare), planted(1, rare[:-1])).value == 0


def test_more_episodes_leave_chance_less_certain():
    """Chance is estimated among the real episodes, and its error is multiplied along with it."""
    lap, row = np.divmod(np.arange(4 * len(FRESH)), len(FRESH))
    ends = (end[row] + 400 * lap for end in (FRESH.source, FRESH.target))
    many = EdgeLog.of(*ends, FRESH.time[row] + lap * (np.ptp(FRESH.time) + 1))
    many = replace(many, attributes=FRESH.attributes[row])
    assert recognised(REAL, many).noise > 2 * recognised(REAL, FRESH).noise
