"""Kinds of events under differential privacy: their hours, their ends and their amounts."""

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.differential.curator import Curator
from tempoloom.models.differential.kinds import denoised
from tempoloom.models.differential.questions import Axis
from tempoloom.models.differential.release import Noisy
from tempoloom.models.differential.survey import survey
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
    """Its share is so only as right as the network's hours, in which a sharp peak loses up to half."""
    hour, tied = pl.col("time").dt.hour(), pl.col("payee").is_not_null()
    for kind, rows in {"salary": tied & (hour == 6), "payment": tied & hour.is_between(13, 19)}.items():
        assert (made.filter(rows)["operation"] == kind).mean() > 0.9
        assert 0.25 < (made["operation"] == kind).mean() / KINDS[kind][0] < 1.4
    assert (made["operation"] == "withdrawal").mean() == pytest.approx(KINDS["withdrawal"][0], abs=0.08)


@pytest.mark.parametrize("kind", ["payment", "salary"])
def test_a_kind_keeps_its_local_hours(made, kind):
    _, early, late, _ = KINDS[kind]
    hour = made.filter(pl.col("operation") == kind)["time"].dt.hour()
    assert hour.is_between(early - 1, late).mean() > 0.85


def test_a_table_that_does_not_fit_its_column_is_refused(generator):
    private = generator.description.private
    kinds, columns = private.kinds, private.columns["events"]
    assert kinds.suits(columns)
    for damage in ({"hours": 1}, {"column": "gone"}, {"kind": [9] * len(kinds.kind)}, {"kind": []}):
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
