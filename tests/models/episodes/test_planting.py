from collections import Counter

import networkx as nx
import numpy as np
import polars as pl
import pytest

import tempoloom
from tests.models.episodes.logs import FEE, ODD, SHAPES, alerts, graph, kind_of, payments, schemes

pytestmark = pytest.mark.usefixtures("hasty")

REAL = payments([*schemes(), ODD])


@pytest.fixture(scope="module")
def generator():
    return tempoloom.Generator.loads(tempoloom.fit(REAL).dumps(with_ids=True))


@pytest.fixture(scope="module")
def many(generator):
    return generator.sample(seed=1, oversample=5, keep_ids=True).to_frame()


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_episodes_follow_the_scale(generator, scale):
    frame = generator.sample(seed=1, scale=scale).to_frame()
    assert frame.schema == REAL.schema
    assert frame.height == pytest.approx(REAL.height * scale, abs=1)
    assert len(alerts(frame)) == round(17 * scale)
    assert frame["is_fraud"].equals(frame["alert_id"] != -1)


def test_episodes_fill_a_longer_period_that_starts_elsewhere(generator):
    frame = generator.sample(seed=1, duration=3_000_000, start=5_000_000).to_frame()
    assert frame["time"].is_between(5_000_000, 8_000_000, closed="left").all()
    thirds = Counter(each["time"][0] // 10**6 for each in alerts(frame))
    assert thirds.total() == pytest.approx(3 * 17, abs=3)
    assert min(thirds[third] for third in (5, 6, 7)) > 8


def test_oversampling_multiplies_episodes_and_nothing_else(many):
    assert len(alerts(many)) == 5 * 17
    assert (~many["is_fraud"]).sum() == (~REAL["is_fraud"]).sum()
    assert len({tuple(each["amount"]) for each in alerts(many)}) == 5 * 17


def test_shapes_order_pace_and_the_ratio_of_amounts_are_kept(many):
    kinds = Counter(map(kind_of, alerts(many)))
    assert all(kinds[name] >= 10 for name in SHAPES)
    for cycle in (each for each in alerts(many) if kind_of(each) == "cycle"):
        assert cycle["source"][1:].equals(cycle["target"][:-1])
    steps = many.filter("is_fraud").select(
        ratio=(pl.col("amount") / pl.col("amount").shift()).over("alert_id"),
        wait=pl.col("time").diff().over("alert_id"),
    )
    assert steps["ratio"].is_between(FEE - 0.002, FEE + 0.002).mean() > 0.95
    assert steps["wait"].is_between(50, 330).mean() > 0.95


def test_no_real_episode_comes_back_or_is_stored(generator, many):
    stored = [graph(template.shape) for template in generator.description.episodes.templates]
    assert not any(nx.is_isomorphic(each, graph(ODD)) for each in stored)
    real, made = (frame.filter("is_fraud") for frame in (REAL, many))
    assert len(made.join(real, on=["source", "target"], how="semi")) <= 2
    assert len(made.join(real, on=["time"], how="semi")) <= 2
    assert not {tuple(each["amount"][:2]) for each in alerts(real)} & {
        tuple(each["amount"][:2]) for each in alerts(made)
    }
    assert not set(real["alert_id"]) & set(made["alert_id"])


def test_nodes_that_exist_only_for_an_episode_get_ids_that_are_not_real():
    mules = pl.when("is_fraud").then(pl.col("target") + 1000).otherwise("target")
    real = payments([SHAPES["many to many"](4)] * 6, events=800, accounts=100).with_columns(target=mules)
    frame = tempoloom.fit(real).sample(seed=1, keep_ids=True).to_frame()
    receivers = set(frame.filter("is_fraud")["target"])
    assert not receivers & {*real["source"], *real["target"], *frame.filter(~pl.col("is_fraud"))["target"]}


def test_what_only_labelled_nodes_do_stays_among_them():
    real = payments([[(1, 0)] * 5 + [(2, 0)] * 5 + [(3, 0)] * 5] * 15, events=2000)
    crooks = {*real.filter("is_fraud")["source"], *real.filter("is_fraud")["target"]}
    nodes = pl.DataFrame({"id": range(600), "is_fraud": [node in crooks for node in range(600)]})
    network = tempoloom.fit(real.drop("is_fraud", "alert_id"), nodes=nodes).sample(seed=1)
    marked = network.nodes["is_fraud"].to_numpy()
    _, tie, weight = np.unique(network.tie, return_inverse=True, return_counts=True)
    heavy = weight[tie] >= 5
    assert heavy.sum() > 150
    assert (marked[network.source] & marked[network.target])[heavy].mean() > 0.95
    assert marked.sum() == pytest.approx(len(crooks), abs=4)


def test_labels_on_single_events_can_be_oversampled_too():
    real = payments([[(0, 1)]] * 30, events=800).drop("alert_id")
    frame = tempoloom.fit(real).sample(seed=1, oversample=3).to_frame()
    assert frame.height == real.height + 60
    assert frame["is_fraud"].sum() == pytest.approx(90, abs=8)


def test_oversampling_is_refused_without_a_rare_label():
    with pytest.raises(tempoloom.TempoloomError, match="no rare label") as refusal:
        tempoloom.generate(REAL.drop("is_fraud", "alert_id"), oversample=2)
    assert refusal.value.field == "oversample"


def test_each_kind_of_episode_keeps_its_share(generator):
    kinds = Counter(kind_of(alert) for alert in alerts(generator.sample(seed=3).to_frame()))
    assert [count for kind, count in kinds.items() if kind] == pytest.approx([4] * 4, abs=1)
