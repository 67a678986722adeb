"""Contact matrices, a rare label and rules: kept, and then broken on purpose."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.log import EdgeLog
from tests.models.report.logs import (
    DATED,
    UNDIRECTED,
    chatter,
    figures_of,
    laundering,
    report_on,
    with_columns,
)

MEASURED = ("contacts", "transfer", "rules")
TEAMS = np.array(["blue", "green", "red"])


def school(seed, inside, layout=UNDIRECTED):
    rng = np.random.default_rng(seed)
    source = rng.integers(90, size=1500)
    other = np.where(rng.random(1500) < inside, source // 30, rng.integers(3, size=1500))
    log = EdgeLog.of(source, other * 30 + (source + rng.integers(1, 30, 1500)) % 30, range(1500), layout)
    return replace(log, nodes=pl.DataFrame({"team": TEAMS[np.arange(90) // 30]}))


def on_events(log):
    ends = {"own": log.nodes["team"].gather(log.source), "other": log.nodes["team"].gather(log.target)}
    return with_columns(replace(log, nodes=None), **ends)


@pytest.mark.parametrize(("form", "name"), [(lambda log: log, "team"), (on_events, "own and other")])
def test_a_contact_matrix_is_shown_and_its_loss_is_named(form, name):
    real, mixed = school(0, 0.8), school(1, 0.4)
    report = report_on(form(real), form(mixed))
    figure = figures_of(report)[f"contacts.{name}"]
    ours, theirs = (
        np.histogram2d(*np.sort([log.source // 30, log.target // 30], axis=0), bins=3)[0].ravel() / 1500
        for log in (real, mixed)
    )
    assert figure.chart.labels == list(TEAMS)
    assert figure.chart.real + figure.chart.synthetic == pytest.approx([*ours, *theirs], abs=1e-4)
    assert figure.error == pytest.approx(np.abs(ours - theirs).sum() / 2)
    assert f"\nContact matrix by {name}: " in str(report)
    assert not figures_of(report_on(form(real), form(school(1, 0.8))))[f"contacts.{name}"].lost


def test_a_cell_with_few_ties_is_not_shown():
    real = school(0, 1, DATED)
    real = replace(real, target=np.where(np.arange(1500) == 0, (real.source[0] + 30) % 90, real.target))
    assert figures_of(report_on(real, real))["contacts.team"].chart.real.count(None) == 1


def test_a_detector_transfers_from_planted_schemes_and_not_from_scattered_labels():
    real, alike = laundering(0), laundering(1)
    kept = figures_of(report_on(real, alike))["transfer"]
    assert (kept.synthetic > 0.85 * kept.real > 0.5, kept.lost) == (True, False)
    scattered = replace(alike, attributes=alike.attributes.with_columns(pl.col("is_fraud").shuffle(0)))
    report = report_on(real, scattered)
    assert figures_of(report)["transfer"].synthetic < 0.2
    assert "\nDetection of is_fraud fails: trained on the network" in str(report)
    assert report.html().index("is_fraud fails") < report.html().index("What you would miss")


def test_rules_are_listed_as_kept_or_broken():
    def orders(seed, wrong=0):
        rng, log = np.random.default_rng(seed), chatter(seed, events=400)
        price, quantity = rng.integers(100, 9000, 400) / 100, rng.integers(1, 20, 400)
        total = (price * quantity).round(2)
        return with_columns(
            log, price=price, quantity=quantity, total=total + (np.arange(400) < wrong), paid=total
        )

    assert figures_of(report_on(orders(0), orders(1)))["rules"].summary == "2 of 2 are kept."
    report = report_on(orders(0), orders(1, wrong=40))
    rules = figures_of(report)["rules"]
    assert rules.chart.labels[0].startswith("Broken: ")
    assert (rules.chart.real[0], rules.chart.synthetic[0]) == (1, 0.9)
    assert "\nRules between columns: " in str(report)
