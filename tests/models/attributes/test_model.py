"""Columns keep their form, their distribution and their dependence on each other."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp, spearmanr

from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import OTHER
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.categories import is_made_up
from tests.models.attributes.logs import DAY, graph, redraw, screen, with_columns

LOG = graph()
N = len(LOG)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_log_without_columns_gives_a_network_without_any(rng):
    model = AttributeModel.fit(LOG, rng)
    network = model.draw(LOG, rng)
    assert (network.attributes, network.nodes, network.layout) == (None, None, LOG.layout)


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, tempoloom.models.attributes.model; print({'numba', 'torch', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("scale", [0.5, 1, 5])
def test_numbers_keep_type_range_precision_blanks_and_distribution(rng, scale):
    real = with_columns(
        LOG,
        amount=np.where(rng.random(N) < 0.1, np.nan, rng.lognormal(4, 1.5, N).round(2)),
        stars=rng.choice([0.5, 1, 3.5, 5], N),
        notes=20 * rng.geometric(0.01, N),
        change=np.where(rng.random(N) < 0.3, 0, rng.normal(0, 500, N).astype(int)),
        wei=pl.Series([int(x * 1e21) + 1 for x in rng.lognormal(size=N)], dtype=pl.Int128),
        tiny=rng.normal(0, 1e-9, N),
        empty=pl.Series([None] * N, dtype=pl.Float64),
    )
    drawn = redraw(real, graph(int(N * scale), int(200 * scale), seed=5)).attributes
    assert drawn.schema == real.attributes.schema
    for ours, theirs in zip(drawn, real.attributes, strict=True):
        assert ours.null_count() / len(ours) == pytest.approx(theirs.null_count() / N, abs=0.002)
        if theirs.count():
            assert theirs.min() <= ours.min() < ours.max() <= theirs.max()
            assert ks_2samp(*(c.drop_nulls().cast(float) for c in (ours, theirs)), method="asymp")[0] < 0.02
    assert all(value == round(value, 2) for value in drawn["amount"].drop_nulls())
    assert set(drawn["stars"]) == {0.5, 1, 3.5, 5}
    assert (drawn["notes"] % 20 == 0).all()


def test_categories_and_booleans_keep_their_shares(rng):
    real = with_columns(
        LOG,
        kind=rng.choice(["card", "cash", "wire", None], N, p=[0.6, 0.25, 0.1, 0.05]).tolist(),
        ok=rng.choice([True, False, None], N).tolist(),
    )
    for ours, theirs in zip(redraw(real).attributes, real.attributes, strict=True):
        assert dict(ours.value_counts().rows()) == pytest.approx(dict(theirs.value_counts().rows()), abs=5)


def test_a_log_of_four_nodes_keeps_its_everyday_numbers(rng):
    real = with_columns(graph(200, 4), stars=rng.integers(1, 6, 200), price=rng.choice([9.99, 19.99], 200))
    assert [set(column) for column in redraw(real).attributes] == [{1, 2, 3, 4, 5}, {9.99, 19.99}]


def test_a_category_decides_a_range_a_blank_and_a_subcategory(rng):
    kind = rng.choice(3, N, p=[0.7, 0.29, 0.01])
    names = np.array(["fee", "rent", "loan"])
    real = with_columns(
        LOG,
        amount=(rng.uniform(1, 2, N) * 100.0**kind).round(2),
        rate=np.where(kind == 1, np.nan, rng.random(N).round(3)),
        detail=np.char.add(names[kind], rng.choice([" a", " b"], N)),
        kind=names[kind],
    )
    drawn = redraw(real).attributes
    unit = drawn["kind"].replace_strict({"fee": 1, "rent": 100, "loan": 10_000})
    assert (drawn["amount"] / unit).is_between(1, 2).all()
    assert (drawn["rate"].is_null() == (drawn["kind"] == "rent")).all()
    assert drawn.select(pl.col("detail").str.starts_with(pl.col("kind")).all()).item()


def test_a_rare_label_and_its_alert_number_agree(rng):
    flagged = rng.random(N) < 0.015
    drawn = redraw(with_columns(LOG, alert_id=np.where(flagged, rng.integers(4, size=N), -1), is_sar=flagged))
    assert drawn.attributes["is_sar"].sum() == pytest.approx(flagged.sum(), abs=2)
    assert (drawn.attributes["is_sar"] == (drawn.attributes["alert_id"] >= 0)).all()


@pytest.mark.parametrize("events", [300, N])
def test_numbers_keep_their_correlations(rng, events):
    x, y, z = rng.normal(size=(3, events))
    real = with_columns(
        graph(events),
        a=np.exp(x).round(4),
        fee=np.exp(x - 2).round(4),
        b=(y - x).round(4),
        c=(y + z).round(4),
    )
    tolerance = 4 / events**0.5
    assert spearmanr(redraw(real).attributes)[0] == pytest.approx(
        spearmanr(real.attributes)[0], abs=tolerance
    )


def test_a_curved_dependence_is_kept(rng):
    x = rng.normal(size=N).round(2)
    drawn = redraw(with_columns(LOG, x=x, y=(x**2 + rng.random(N) / 10).round(4))).attributes
    assert spearmanr(drawn["x"] ** 2, drawn["y"])[0] > 0.85


def calendar(log):
    dates = pl.from_epoch(pl.Series(log.time))
    return {
        "day": log.time // DAY - 18_990,
        "date": dates.dt.strftime("%Y-%m-%d"),
        "hour": dates.dt.hour().cast(pl.Int64),
        "weekday": dates.dt.strftime("%A"),
    }


def test_columns_that_the_time_decides_follow_the_new_times():
    network = redraw(with_columns(LOG, **calendar(LOG)))
    assert network.attributes.equals(pl.DataFrame(calendar(network)))


def test_a_category_that_changes_at_set_times_does_so_in_a_network():
    def timed(log):
        turn = np.searchsorted([6.5, 14.5, 22.5], log.time % DAY / 3600, "right")
        shift = np.array(["night", "morning", "evening", "night"])[turn]
        return {"shift": shift, "status": np.where(log.time < 19_011 * DAY, "open", "closed")}

    network = redraw(with_columns(LOG, **timed(LOG)))
    assert network.attributes.equals(pl.DataFrame(timed(network)))


def test_a_second_time_stays_just_after_the_first(rng):
    network = redraw(with_columns(LOG, ended=LOG.time + rng.integers(1, 600, N)))
    assert (network.attributes["ended"] - network.time).is_between(1, 600).all()


def test_values_drift_with_time_and_follow_the_hour(rng):
    def by_night(log):
        return log.time % DAY < DAY / 4

    real = with_columns(LOG, price=np.arange(N) / N + rng.random(N), fare=rng.random(N) + 5 * by_night(LOG))
    network = redraw(real)
    assert spearmanr(network.time, network.attributes["price"])[0] == pytest.approx(0.7, abs=0.05)
    assert np.mean((network.attributes["fare"] > 3).to_numpy() == by_night(network)) > 0.99


def test_every_column_comes_out_and_one_that_cannot_pass_is_empty(rng):
    real = with_columns(
        graph(label="memo"),
        nodes={"bio": [f"person {i} was born and then went to school" for i in range(200)]},
        tran_id=np.arange(N) + 70_000,
        memo=[f"please call me back about order {number} today" for number in rng.integers(N, size=N)],
        digest=[rng.bytes(16).hex() for _ in range(N)],
        amount=rng.random(N),
    )
    network = redraw(real)
    assert (network.attributes.columns, network.layout.columns) == (
        real.attributes.columns,
        real.layout.columns,
    )
    assert network.attributes.row(1)[:3] == (2, None, "row-2")
    assert (network.attributes["memo"].count(), network.nodes["bio"].count(), network.layout.label) == (
        0,
        0,
        None,
    )


def test_the_seed_decides_the_values(rng):
    real = with_columns(LOG, nodes={"age": rng.integers(90, size=200)}, amount=rng.random(N))
    first, again, other = (redraw(real, seed=seed) for seed in (1, 1, 2))
    assert first.attributes.equals(again.attributes)
    assert first.nodes.equals(again.nodes)
    assert not first.attributes.equals(other.attributes)


VALUES = {
    pl.Int64: st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3),
    pl.Int128: st.integers(2**64, 10**37),
    pl.Float64: st.floats() | st.floats(-9, 9).map(lambda x: round(x, 1)),
    pl.Boolean: st.booleans(),
    pl.String: st.text(max_size=3) | st.just(OTHER),
}


@st.composite
def tables(draw, rows):
    columns = {}
    for name in "abc"[: draw(st.integers(0, 3))]:
        dtype = draw(st.sampled_from(list(VALUES)))
        pool = pl.Series(draw(st.lists(VALUES[dtype] | st.none(), min_size=1, max_size=30)), dtype=dtype)
        picks = np.random.default_rng(draw(st.integers(0, 9))).geometric(draw(st.floats(0.01, 0.9)), rows)
        columns[name] = pool.gather(picks % len(pool))
    return columns


@settings(max_examples=60, phases=["generate"])
@given(st.data(), st.sampled_from([1, 2, 7, 40, 300]), st.sampled_from([1, 2, 6, 50]), st.booleans())
def test_any_table_comes_back_in_its_own_form(data, events, nodes, directed):
    log = graph(events, nodes, directed=directed)
    real = with_columns(log, data.draw(tables(log.node_count)), **data.draw(tables(events)))
    other = data.draw(st.sampled_from([graph(200, 12, seed=3), EdgeLog.of([0], [1], [5])]))
    network = redraw(real, other)
    for note in screen(real):
        theirs, ours = (
            (each.attributes if note.table == "events" else each.nodes) for each in (real, network)
        )
        assert note.action != "left out" or ours[note.name].count() == 0
        if note.action == "kept":
            ours, theirs = ours[note.name], theirs[note.name]
            assert len(ours) == (len(other) if note.table == "events" else other.node_count)
            assert ours.dtype == theirs.dtype or (ours.dtype.is_integer() and theirs.dtype.is_integer())
            assert ours.dtype != pl.String or all(map(is_made_up, set(ours) - {*theirs, None}))
            assert not ours.has_nulls() or theirs.has_nulls() or theirs.dtype.is_float()


def test_kinds_that_are_given_whole_keep_their_blanks_and_lead_the_other_columns(rng):
    kind = pl.Series(rng.choice(["fee", "rent", None], N).tolist())
    real = with_columns(
        LOG, urgent=kind.is_null(), type=kind, amount=rng.random(N) + 10 * kind.is_null().to_numpy()
    )
    model, wanted = AttributeModel.fit(real, rng, kinds=["type"]), kind.sort().alias("type")
    drawn = model.draw(real, rng, given={"events": wanted.to_frame()}, whole=["type"]).attributes
    assert drawn["type"].equals(wanted)
    assert drawn["urgent"].to_list() == (drawn["amount"] > 5).to_list() == wanted.is_null().to_list()
