"""What is declared public comes out as it is, and the people around it do not."""

from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.models.errors import BadOption
from tests.models.generators.histories.tables import ENDS, bank, store, trips

pytestmark = pytest.mark.usefixtures("hasty")
STORE = store()
CATALOGUE = STORE.filter(pl.col("payee") != 7777).select("payee", "title", "price").unique()
SIZES = [
    {},
    {"scale": 0.5},
    {"scale": 3},
    {"scale": 12},
    {"scale": 3, "hub_growth": 1},
    {"duration": "2x"},
    {"id_style": "like"},
]


def fitted(frame, public, **options):
    return tempoloom.Generator.loads(tempoloom.fit(frame, public=public, seed=0, **ENDS | options).dumps())


def shares(frame, *by):
    return frame.group_by(pl.col(by).cast(pl.String)).agg(share=pl.len() / len(frame))


def misplaced(made, real, *by):
    both = shares(made, *by).join(shares(real, *by), on=by, how="full").fill_null(0)
    return (both["share"] - both["share_right"]).abs().sum() / 2


@pytest.fixture(scope="module")
def of_store():
    return fitted(STORE, ["payee", "region"])


@pytest.mark.parametrize("options", SIZES, ids=str)
def test_more_people_buy_from_the_same_catalogue(of_store, options):
    made = of_store.sample(seed=1, **options).to_frame()
    listed = made.join(
        CATALOGUE.with_columns(pl.col("payee").cast(made["payee"].dtype)), on=CATALOGUE.columns
    )
    assert len(listed) > 0.99 * len(made)
    assert misplaced(made, STORE, "payee") < (0.1 if options.get("scale", 1) < 1 else 0.06)
    if "duration" not in options:
        assert made["payer"].n_unique() == pytest.approx(240 * options.get("scale", 1), rel=0.1)
    assert not set(made["payer"]) & (set(STORE["payer"]) | set(made["payee"]))


def test_a_stream_has_the_same_catalogue(of_store, tmp_path):
    tempoloom.stream(of_store, seed=1, scale=12, duration="2x").save(tmp_path / "made.parquet")
    made = pl.read_parquet(tmp_path / "made.parquet")
    assert len(made.join(CATALOGUE, on=CATALOGUE.columns)) > 0.99 * len(made)


def test_a_public_thing_keeps_its_season_and_is_not_cut_down(of_store):
    networks = pl.concat(of_store.sample(seed=seed).to_frame() for seed in range(4))
    made = networks.filter(pl.col("payee").cast(pl.Int64) == 1000)
    assert len(made) / 4 == pytest.approx((STORE["payee"] == 1000).sum(), rel=0.08)
    assert (made["at"] < datetime(2025, 2, 15)).mean() > 0.75  # 0.80 to 0.86 by fit; without a season, 0.42


def test_a_class_meets_at_its_real_times_but_a_private_lesson_does_not():
    rng, start = np.random.default_rng(0), datetime(2025, 1, 1)
    times = [start + timedelta(minutes=int(each)) for each in rng.choice(130_000, 130, replace=False)]
    rows = [
        (f"m{member}", f"course{k % 40}", at)
        for k, at in enumerate(times)
        for member in rng.choice(300, 15 if k < 120 else 1, replace=False)
    ]
    made = fitted(pl.DataFrame(rows, [*ENDS.values()], orient="row"), ["payee"]).sample(seed=1).to_frame()
    sizes = Counter(made.select("payee", "at").rows())
    assert all(9 <= sizes[row[1:]] <= 22 for row in rows[: 120 * 15])
    assert not set(times[120:]) & set(made["at"])


def test_what_few_people_touch_stays_hidden_in_the_network_and_the_generator(of_store):
    written = of_store.sample(seed=1).to_frame().write_csv()
    assert "Elbonia" in written
    for text in (written, of_store.description.model_dump_json()):
        assert not any(each in text for each in (",7777,", '"7777"', "no. 7777", "Atlantis"))


def test_without_the_declaration_nothing_of_the_catalogue_comes_out():
    made = tempoloom.generate(STORE, seed=1, report=False, **ENDS)[0].to_frame()
    assert not set(made["title"]) & set(STORE["title"])


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (STORE.select(*ENDS.values()), {}),
        (STORE.select("payer", "payee", pl.col("at").rank("dense")), {}),
        (STORE.select(*ENDS.values()), {"undirected": True}),
        (STORE.select(*ENDS.values()), {"source": "payee", "target": "payer"}),
        (STORE.select(*ENDS.values()).filter(pl.col("payee") < 1015), {"method": "taggen"}),
    ],
    ids=["three columns", "no dates", "undirected", "public source", "TagGen"],
)
def test_any_log_can_have_a_public_end(log, options):
    made = fitted(log, ["payee"], **options).sample(seed=1).to_frame()
    assert made["payee"].cast(pl.Int64).is_in(STORE["payee"].implode()).mean() > 0.7
    assert misplaced(made, log, "payee") < (0.4 if "method" in options else 0.06)
    assert not set(made["payer"]) & set(STORE["payer"])


def test_a_public_key_keeps_its_ids_and_a_hidden_one_beside_it_does_not():
    number = pl.col("payer").str.slice(1).cast(pl.Int64)
    log = STORE.select(
        *ENDS.values(),
        store_id=pl.format("S{}", pl.when(number > 0).then(100 + number % 12).otherwise(999)),
        clerk_id=pl.format("E{}", 500 + number % 12 * 2 + pl.col("at").dt.day() % 2),
    )
    made = fitted(log, ["store_id"]).sample(seed=1).to_frame()
    assert misplaced(made, log, "store_id") < 0.1
    assert "S999" not in made["store_id"]
    assert not set(made["clerk_id"]) & set(log["clerk_id"])


@pytest.mark.parametrize("options", [{}, {"scale": 3}, {"duration": "2x"}], ids=str)
def test_between_public_ends_the_flows_stay_and_the_key_is_the_person(options):
    real = trips()
    made = fitted(real, ["payer", "payee"]).sample(seed=1, **options).to_frame()
    assert misplaced(made, real, "payer", "payee") < 0.03
    assert "Clinic" not in made["payee"]
    assert not set(made["card_id"]) & set(real["card_id"])
    assert len(made.join(real, on=["payer", "payee", "at"])) < 0.01 * len(made)
    mornings = made.filter(pl.col("at").dt.hour() < 12)
    assert mornings["payer"].str.contains("^[A-E] ").mean() > 0.95


def test_a_stations_other_name_is_not_taken_for_the_person():
    real = trips().select(*ENDS.values(), dock_id=pl.format("D{}", 1000 + 37 * pl.col("payer").rank("dense")))
    made = fitted(real, ["payer", "payee"]).sample(seed=1).to_frame()
    assert misplaced(made, real, "payer", "dock_id", "payee") < 0.03


def test_a_route_keeps_the_range_of_a_number_that_seldom_repeats():
    real, rng = trips(), np.random.default_rng(0)
    usual = 300 + 200 * pl.struct("payer", "payee").rank("dense")
    real = real.with_columns(seconds=usual + pl.Series(rng.integers(-20, 20, len(real))))
    made = fitted(real, ["payer", "payee"]).sample(seed=1).to_frame()
    both = made.join(real.group_by("payer", "payee").agg(usual=pl.mean("seconds")), on=["payer", "payee"])
    assert ((both["seconds"] - both["usual"]).abs() < 60).mean() > 0.95


@pytest.mark.parametrize("options", [{}, {"scale": 3}], ids=str)
def test_a_class_of_the_node_table_keeps_its_ids_and_its_rows(options):
    real = bank()
    ids = pl.concat([real["payer"], real["payee"]]).unique().sort()
    is_shop = pl.col("id").str.starts_with("shop")
    nodes = pl.DataFrame({"id": ids}).with_columns(
        kind=pl.when(is_shop).then(pl.lit("merchant")).otherwise(pl.lit("other")),
        slogan=pl.when(is_shop).then("Wares of " + pl.col("id")).otherwise("Home of " + pl.col("id")),
    )
    network = fitted(real, ["kind=merchant"], nodes=nodes).sample(seed=1, **options)
    made, table = network.to_frame(), network.node_frame()
    assert misplaced(made.filter(type="payment"), real.filter(type="payment"), "payee") < 0.12
    assert not set(table["id"]) & set(nodes.filter(~is_shop)["id"])
    assert len(table.join(nodes, on=nodes.columns)) == table.filter(is_shop).height >= 38
    assert not table["slogan"].str.contains("Home").any()


def test_the_advice_names_what_was_declared_and_can_be_to_share():
    log = tempoloom.read(STORE, **ENDS)
    sharing = tempoloom.generate(log, public=["payee"], seed=1, audit=True)[1].sharing
    assert (sharing.advice, sharing.public) == ("share", ["payee"])
    assert "payee, with their title, price" in sharing.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"public": ["paye"]}, "no such column of the log"),
        ({"public": ["amount"]}, "whose role is number"),
        ({"public": ["payee"]}, "at the other end too"),
        ({"public": ["kind=merchant"]}, "no such column of the node table"),
        ({"public": ["type"], "epsilon": 1}, "cannot go with differential privacy"),
    ],
)
def test_a_declaration_that_cannot_hold_is_refused(options, message):
    with pytest.raises(BadOption, match=message) as refusal:
        tempoloom.fit(bank(30), **ENDS, **options)
    assert refusal.value.field == "public"


def test_declaring_is_the_same_in_any_order():
    first, second = (
        tempoloom.generate(STORE, public=names, seed=1, report=False, **ENDS)[0].to_frame()
        for names in (["payee", "region"], ["region", "payee", "region"])
    )
    assert np.array_equal(first, second)
