from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import contingency, ks_2samp

from tempoloom.models.attributes.screen import Screen
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.properties.columns import cramers_v
from tempoloom.models.report.views.binning import Reuse
from tests.models.report.logs import as_generated, chatter, figures_of, report_on, with_columns

MEASURED = ("columns",)
BARE = chatter()


def payments(seed, cards=0.7):
    """Card payments are the small ones."""
    rng = np.random.default_rng(seed)
    by_card = rng.random(len(BARE)) < cards
    amount = rng.lognormal(np.where(by_card, 3, 7)).round(2)
    return with_columns(BARE, kind=np.where(by_card, "card", "wire"), amount=amount)


def test_errors_are_the_usual_distances():
    real, synthetic = payments(1), payments(2, cards=0.5)
    figures = figures_of(report_on(real, synthetic))
    ours, theirs = real.attributes, synthetic.attributes
    assert figures["events.amount"].error == pytest.approx(
        ks_2samp(ours["amount"], theirs["amount"]).statistic
    )
    moved = (ours["kind"] == "card").mean() - (theirs["kind"] == "card").mean()
    assert figures["events.kind"].error == pytest.approx(moved)


def test_cramers_v_agrees_with_scipy_and_is_not_inflated_by_few_rows():
    rng = np.random.default_rng(0)
    a = rng.integers(5, size=50_000)
    b = (a + rng.integers(3, size=len(a))) % 4
    assert cramers_v(a, b) == pytest.approx(
        contingency.association(contingency.crosstab(a, b).count), abs=1e-3
    )
    assert np.mean([cramers_v(*rng.integers(8, size=(2, 60))) for _ in range(50)]) < 0.1


def test_a_lost_dependence_is_found_though_each_column_is_right():
    real = payments(1)
    loose = replace(real, attributes=real.attributes.with_columns(pl.col("amount").shuffle(seed=0)))
    figures = figures_of(report_on(real, loose))
    assert figures["events.amount"].error == 0
    assert min(figures["dependence"].error, figures["dependence"].shuffle_error) > 0.8
    assert "kind and amount" in figures["dependence"].summary
    assert figures_of(report_on(real, payments(2)))["dependence"].error < 0.2


def test_node_columns_are_compared_across_ties():
    log = BARE.take(BARE.source % 2 == BARE.target % 2)
    team = pl.Series("team", ["red", "blue"]).gather(np.arange(log.node_count) % 2)
    real, mixed = (replace(log, nodes=column.to_frame()) for column in (team, team.shuffle(seed=0)))
    figures = figures_of(report_on(real, mixed))
    assert figures["nodes.team"].error < 0.05
    assert figures["dependence"].chart.labels[0] == "team at a tie's two ends"
    assert figures["dependence"].chart.real[0] == pytest.approx(1, abs=0.02)


def test_columns_may_be_absent_or_of_another_kind():
    real = payments(1)
    other = with_columns(BARE, amount=real.attributes["amount"].cast(pl.String), extra=BARE.time)
    figures = figures_of(report_on(real, other))
    assert figures["events.amount"].error == 0
    assert figures["events.kind"].error is None
    assert "no such column" in figures["events.kind"].note
    assert report_on(real, BARE).sections["attributes"].error is None


def test_missing_values_count():
    real = payments(1)
    holes = replace(real, attributes=real.attributes.select(pl.when(pl.row_index() % 4 > 0).then(pl.all())))
    figures = figures_of(report_on(real, holes))
    assert figures["events.kind"].error == pytest.approx(0.25)
    assert figures["events.amount"].error == pytest.approx(0.25)


def test_identifiers_rare_categories_and_extreme_amounts_stay_out():
    rng = np.random.default_rng(0)
    owned = BARE.source == 0  # one node's habit, though it fills over 1% of the rows
    log = with_columns(
        BARE,
        email=[f"person{node}@example.org" for node in BARE.source],
        kind=np.where(owned, "oncology", rng.choice(["card", "wire"], len(BARE))),
        amount=np.where(owned, 7_700_000, rng.lognormal(3, size=len(BARE)).round(2)),
        level=np.where(owned, 93, rng.integers(3, size=len(BARE))),
    )
    report = report_on(log, log)
    figures = figures_of(report)
    assert owned.mean() > 0.02
    for text in (report.html(), report.model_dump_json()):
        assert not [secret for secret in ("example.org", "oncology", "7700000", "7.7M") if secret in text]
    assert set(figures["events.email"].chart.labels) <= set(Reuse.labels)
    assert max(figures["events.amount"].chart.x) < 1000
    assert figures["events.level"].chart.labels == ["0", "1", "2", "(other)"]


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([None], dtype=pl.Float64),
        pl.Series([None], dtype=pl.String),
        pl.Series([1.5]),
        pl.Series([True, False, None]),
        pl.Series([float("nan"), float("inf"), *range(20)], dtype=pl.Float64),
        pl.Series([10**30 * n for n in range(50)], dtype=pl.Int128),
        pl.Series(np.linspace(-1e-9, 1e-9, 50)),
        pl.Series(51.5 + np.arange(50) * 1e-4),
        pl.Series([0.0] * 2000 + list(range(1, 15)), dtype=pl.Float64),
        pl.Series([f"type {a}{b}" for a in "abcdef" for b in "uvwxyz"]),
    ],
    ids=lambda values: str(values.dtype),
)
def test_odd_columns_match_themselves(values):
    log = with_columns(BARE, value=values.gather(np.arange(len(BARE)) % len(values)))
    report = report_on(log, log)
    assert report.error == 0
    assert "events.value" in figures_of(report)
    assert report.html().endswith("</html>")


def test_screened_values_are_shown_as_stand_ins_and_make_a_network_one_to_keep():
    names = np.random.default_rng(0).choice(["Zorblax", "Quenthor"], len(BARE), p=[0.7, 0.3])
    real, other = with_columns(BARE, client=names), chatter(seed=1)
    masked = with_columns(other, client=Screen(real, "events").masked("client"))
    for network, advice in ((masked, "unchecked"), (with_columns(other, client=names), "keep")):
        report = report_on(real, network)
        assert (figures_of(report)["events.client"].error, report.sharing.advice) == (0, advice)
        assert "Zorblax" not in report.html() + report.model_dump_json()
    kept = as_generated(network, real)
    kept = replace(kept, provenance=replace(kept.provenance, fitting=FitOptions(keep_values=["client"])))
    report = report_on(real, kept)
    assert report.sharing.reason.startswith("It holds real values of client")
    assert "Zorblax" in figures_of(report)["events.client"].chart.labels
