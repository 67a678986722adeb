"""The audit's attack on people, against networks that each give away one thing."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.layout import Clock, Column, Layout
from tempoloom.models.log import BlankEnd, EdgeLog
from tempoloom.models.report.copying import audit, membership
from tempoloom.models.report.copying.audit import Split, attack_on_people
from tests.models.report.logs import as_generated, report_on

PEOPLE, SHOPS, DAY = 300, 80, 86_400
LAYOUT = Layout(
    columns=(
        *(Column(name=role, role=role) for role in ("source", "target", "time")),
        Column(name="type"),
        Column(name="amount", kind="decimal", decimals=2),
    ),
    clock=Clock(ticks_per_second=1),
    bipartite=True,
)
NOBODY = np.full(PEOPLE + SHOPS, -1)


def bank(orders, baskets, amounts):
    """Weekly withdrawals, which have no target, and baskets. Each part follows a seed of its own."""
    rng = np.random.default_rng([orders, 0])
    count = rng.integers(4, 12, PEOPLE)
    payer, week = np.arange(PEOPLE).repeat(count), np.concatenate([np.arange(each) for each in count])
    due = rng.integers(200, size=PEOPLE)[payer] + 7 * week
    rng = np.random.default_rng([baskets, 1])
    size = rng.integers(1, 9, 3 * PEOPLE)
    buyer, day = (rng.integers(top, size=len(size)).repeat(size) for top in (PEOPLE, 280))
    rng = np.random.default_rng([orders, baskets, amounts])
    source, target = np.r_[payer, buyer], np.r_[payer, PEOPLE + rng.integers(SHOPS, size=len(buyer))]
    time = 1_600_041_600 + np.r_[due, day] * DAY + rng.integers(DAY, size=PEOPLE)[source]
    amount = np.random.default_rng([amounts, 2]).lognormal(5, 1, (2, PEOPLE, 3)).round(2)
    order, own = np.argsort(time, kind="stable"), source == target
    columns = {
        "type": np.where(own, "cash", "card"),
        "amount": amount[own * 1, source, rng.integers(3, size=len(own))],
    }
    blank = (own[order] * BlankEnd.TARGET).astype(np.int8)
    log = EdgeLog.of(source, target, time, LAYOUT)
    return replace(log, attributes=pl.DataFrame(columns)[order], blank_end=blank)


REAL, OTHERS = bank(0, 0, 0), bank(1, 1, 1)
SPLIT = Split.of(REAL)


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(membership, "TREES", 5)


def of_members(log):
    return log.take(~SPLIT.held_node[log.source] & ~SPLIT.held_node[log.target])


def with_amounts(log, amounts):
    return replace(log, attributes=log.attributes.with_columns(amount=pl.Series(amounts)))


def dealt(log, real):
    """With the real amounts on any rows."""
    return with_amounts(log, np.random.default_rng(0).choice(real.attributes["amount"], len(log)))


@pytest.mark.parametrize("seed", range(1, 5))
def test_other_people_pass(seed):
    figure = attack_on_people(Split.of(REAL, seed), bank(seed, seed, seed), np.arange(PEOPLE + SHOPS))
    assert not figure.is_suspect
    assert figure.replay > 0.95


@pytest.mark.parametrize("seeds", [(0, 1, 1), (1, 0, 1), (1, 1, 0)], ids=["schedules", "baskets", "amounts"])
def test_each_real_part_is_found_by_itself_on_fresh_ids(seeds):
    assert attack_on_people(SPLIT, of_members(bank(*seeds)), NOBODY).leaks


def test_a_shuffle_is_found():
    train = SPLIT.train
    shuffle = replace(train, source=np.random.default_rng(0).permutation(train.source), blank_end=None)
    assert attack_on_people(SPLIT, dealt(shuffle, train), NOBODY).leaks


def test_a_network_that_avoids_real_numbers_gives_them_away_too():
    rng = np.random.default_rng(0)
    real = with_amounts(REAL, rng.integers(10**4, size=len(REAL)) / 100)
    split, every = Split.of(real), np.arange(10**4) / 100
    avoiding, blind = (
        attack_on_people(split, with_amounts(OTHERS, rng.choice(pool, len(OTHERS))), NOBODY)
        for pool in (np.setdiff1d(every, split.train.attributes["amount"]), every)
    )
    assert (avoiding.leaks, blind.is_suspect) == (True, False)


def test_the_list_prices_of_shops_name_no_sender():
    price = np.random.default_rng(0).lognormal(3, 1, PEOPLE + SHOPS).round(2)
    real, others = (
        with_amounts(each, np.where(each.has("target"), price[each.target], 50)) for each in (REAL, OTHERS)
    )
    guest = real.has("target") & (np.arange(len(real)) % 2 == 0)
    source, blank = (
        np.where(guest, real.target, real.source),
        np.where(guest, BlankEnd.SOURCE, real.blank_end),
    )
    split = Split.of(replace(real, source=source, blank_end=blank.astype(np.int8)))
    assert not attack_on_people(split, others.take(~split.held_node[others.target]), NOBODY).is_suspect


def test_a_real_row_of_the_node_table_is_found():
    layout = LAYOUT.model_copy(update={"node_columns": (Column(name="income", kind="decimal"),)})
    income = pl.DataFrame({"income": np.random.default_rng(0).lognormal(10, 1, PEOPLE + SHOPS).round(2)})
    real, others = (replace(each, nodes=income, layout=layout) for each in (REAL, OTHERS))
    assert attack_on_people(Split.of(real), of_members(others), NOBODY).leaks


def test_real_amounts_keep_a_network_private_though_its_times_pass(monkeypatch):
    def fit(log, options):
        return SimpleNamespace(sample=lambda **_: as_generated(dealt(OTHERS, log), log))

    monkeypatch.setattr(audit, "fit", fit)
    report = report_on(REAL, as_generated(OTHERS, REAL), audit=True)
    assert [name for name, figure in report.copying.audit.items() if figure.is_suspect] == ["person_auc"]
    assert report.headlines()[0].startswith("Keep it private. The audit found a leak: membership of people")
    assert "on people" in report.copying.summary


def test_the_popularity_of_partners_is_kept_on_purpose_and_is_no_leak():
    errors = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        split = Split.of(EdgeLog.of(*rng.integers(200, size=(2, 1500)), rng.integers(10**6, size=1500)))
        train = split.train
        network = EdgeLog.of(
            train.source, rng.permutation(train.target), rng.integers(10**6, size=len(train))
        )
        figure = attack_on_people(split, network, np.arange(200))
        errors.append((figure.value - 0.5) / figure.noise)
    assert np.mean(errors) < 1.5
