"""Kinds of events under differential privacy: their hours, their ends and their amounts."""

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.differential.curator import Curator
from tempoloom.models.differential.estimates import activity
from tempoloom.models.differential.kinds import denoised
from tempoloom.models.differential.questions import Axis
from tempoloom.models.differential.release import Noisy
from tempoloom.models.differential.survey import survey
from tempoloom.models.differential.ties import Frame
from tempoloom.models.generators.fitting import measure
from tempoloom.models.generators.generator import Generator
from tempoloom.models.options.generating import FitOptions

ROWS, ZONE = 3000, "Asia/Tokyo"
KINDS = {"payment": (0.55, 12, 21, 20), "salary": (0.2, 5, 8, 3000), "withdrawal": (0.25, 12, 21, 300)}
"""The share, the hours from and until, and the usual amount."""


def bank(rows=ROWS):
    rng = np.random.default_rng(0)
    share, early, late, usual = np.array(list(KINDS.values())).T
    kind = rng.choice(len(KINDS), rows, p=share)
    seconds = 86_400 * (20_000 + rng.integers(40, size=rows)) + 3600 * rng.uniform(early[kind], late[kind])
    frame = pl.DataFrame(
        {
            "payer": rng.integers(500, size=rows),
            "payee": pl.Series(rng.integers(500, 700, size=rows)).set(pl.Series(kind == 2), None),
            "time": pl.from_epoch(pl.Series(seconds.astype(int))).dt.replace_time_zone(ZONE),
            "channel_type": rng.choice(["web", "store", "phone", "mail"], rows),
            "operation": np.array(list(KINDS))[kind],
            "amount": (usual[kind] * rng.uniform(0.7, 1.4, rows)).round(2),
            "fee": pl.Series(rng.choice([1.5, 2.5], rows)).set(pl.Series(kind != 2), None),
        }
    )
    return frame.sort("time")


@pytest.fixture(scope="module")
def generator():
    return Generator.loads(tempoloom.fit(bank(), source="payer", target="payee", epsilon=30).dumps())


@pytest.fixture(scope="module")
def made(generator):
    return generator.sample(seed=1).to_frame()


def test_the_kind_is_the_category_that_has_hours_and_not_the_most_varied_or_best_named(generator):
    assert generator.description.private.kinds.column == "operation"


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_keeps_its_ends_and_its_amounts(made, kind):
    *_, usual = KINDS[kind]
    own = made.filter(pl.col("operation") == kind)
    assert own["amount"].is_between(usual / 2, usual * 2).mean() > 0.9
    assert own["payee"].is_null().mean() == pytest.approx(float(kind == "withdrawal"), abs=0.1)
    assert own["fee"].is_null().mean() == pytest.approx(float(kind != "withdrawal"), abs=0.1)


def test_a_kind_has_the_rows_of_its_hours_and_its_ends(made):
    hour, tied = pl.col("time").dt.hour(), pl.col("payee").is_not_null()
    for kind, rows in {"salary": tied & (hour == 6), "payment": tied & hour.is_between(13, 19)}.items():
        assert (made.filter(rows)["operation"] == kind).mean() > 0.9
    for kind, (share, *_) in KINDS.items():
        assert (made["operation"] == kind).mean() == pytest.approx(share, abs=0.05)


def test_blank_ends_take_their_hours_and_no_more_rows_move_than_must(generator):
    rng, blank = np.random.default_rng(0), [0.0] * 6 + [0.1] * 12 + [0.8] * 6
    private = generator.description.private
    private = private.model_copy(update={"kinds": private.kinds.model_copy(update={"blank": blank})})
    seconds, loop = np.sort(rng.integers(30 * 86_400, size=24_000)), rng.random(24_000) < 0.25
    order, hour = private.order_by_hours(seconds, loop), seconds // 3600 % 24
    assert np.array_equal(np.sort(order), np.arange(24_000))
    assert np.bincount(hour, loop[order]) / np.bincount(hour) == pytest.approx(blank, abs=0.04)
    assert np.mean(order != np.arange(24_000)) == pytest.approx(
        np.abs(np.array(blank) - 0.25).mean(), abs=0.02
    )


@pytest.mark.parametrize("width", [13_170, 86_400])
def test_activity_has_the_measured_hours_whatever_the_cells_of_the_trend(width):
    frame, rate = Frame(start=7200.0, step=1.0, steps=20 * 86_400, two_sided=False), np.zeros(24)
    rate[5:8], rate[12:21] = 1, 2
    hour = (7200 + np.arange(0, frame.steps, 60)) // 3600 % 24
    counts = {
        "hours": np.bincount(hour, rate[hour]),
        "trend": np.bincount(np.arange(len(hour)) * 60 // width, rate[hour]),
    }
    tables = {name: Noisy(values=each, shape=each.shape, sigma=20) for name, each in counts.items()}
    times = activity(tables, frame, width, 86_400).time_at(np.linspace(0, 1, 50_000))
    found = np.bincount((7200 + times.astype(int)) // 3600 % 24, minlength=24) / len(times)
    assert found == pytest.approx(rate / rate.sum(), abs=0.004)


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_keeps_its_local_hours(made, kind):
    _, early, late, _ = KINDS[kind]
    hour = made.filter(pl.col("operation") == kind)["time"].dt.hour()
    assert hour.is_between(early - 1, late).mean() > 0.9


def test_a_table_that_does_not_fit_its_column_is_refused(generator):
    private = generator.description.private
    kinds, columns = private.kinds, private.columns["events"]
    assert kinds.suits(columns)
    for damage in (
        {"hours": 1},
        {"column": "gone"},
        {"kind": [9] * len(kinds.kind)},
        {"kind": []},
        {"blank": [0.5]},
    ):
        assert not kinds.model_copy(update=damage).suits(columns)


def test_kinds_take_nothing_from_the_graph_and_a_faint_log_spends_nothing_on_them():
    class Recorder(Curator):
        def frequent(self, *question):
            self.for_columns = getattr(self, "for_columns", self.left)
            return super().frequent(*question)

    log = tempoloom.read(bank(), source="payer", target="payee")
    curator = Recorder(log, FitOptions(epsilon=5))
    assert survey(curator).kinds
    assert curator.for_columns < 0.301
    assert measure(log, FitOptions(epsilon=0.15)).kinds is None


@pytest.mark.parametrize("by", [24, Axis("fee", pl.col("value").is_null(), 2)])
@pytest.mark.parametrize("copies", [1, 3, 500])
def test_a_tie_moves_a_table_of_kinds_by_at_most_its_sensitivity(monkeypatch, by, copies):
    def table(frame):
        curator = Curator(tempoloom.read(frame, source="payer", target="payee"), FitOptions(epsilon=1))
        monkeypatch.setattr(
            curator._budget,
            "add_noise",
            lambda values, sensitivity, share: Noisy(
                values=values.ravel(), shape=values.shape, sigma=sensitivity
            ),
        )
        return curator.cross(Axis("amount", (pl.col("value") // 200).cast(pl.Int64), 4), by, 3, 0.1)

    rest = bank(200)
    tie = pl.concat([rest.filter(pl.col("amount") < 800).head(4)] * copies).with_columns(payer=999, payee=998)
    without, with_it = table(rest), table(pl.concat([tie, rest], how="vertical_relaxed"))
    moved = np.linalg.norm(with_it.table - without.table) / with_it.sigma
    assert 0.6 < moved <= 1 + 1e-9


def test_noise_is_cleared_and_a_faint_run_is_kept():
    rng, truth = np.random.default_rng(0), np.r_[np.zeros(8), 50, np.zeros(7), np.full(8, 2.5)]
    found = np.array([denoised(truth + rng.normal(size=24), 1, np.ones(24)) for _ in range(200)])
    assert (found[:, :8] > 0).mean() < 0.03
    assert found[:, 8].mean() == pytest.approx(50, abs=0.5)
    assert found[:, 16:].sum(axis=1).mean() == pytest.approx(20, rel=0.25)
