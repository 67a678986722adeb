"""Columns keep their dependence on the graph, on a graph that the model has never seen."""

import networkx as nx
import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import activity
from tests.models.attributes.logs import graph, redraw, with_columns

LOG = graph(8000, 400)
N = len(LOG)


@pytest.fixture
def rng():
    return np.random.default_rng(2)


def frame(log):
    return log.attributes.with_columns(source=log.source, target=log.target, tie=log.tie)


def variance_between(log, group):
    return frame(log).select(pl.col("x").rank().mean().over(group).var() / pl.col("x").rank().var()).item()


@pytest.mark.parametrize("owner", ["source", "target", "tie"])
@pytest.mark.parametrize("values", [np.exp, np.round, np.sign], ids=["amounts", "ratings", "signs"])
def test_typical_values_of_senders_receivers_and_ties(rng, owner, values):
    key = np.ravel_multi_index(tie_nodes(LOG.tie), (400, 400)) if owner == "tie" else getattr(LOG, owner)
    real = with_columns(LOG, x=values(rng.normal(size=400**2)[key] + rng.normal(0, 0.7, N)))
    network = redraw(real)
    for group in ("source", "target", "tie"):
        assert variance_between(network, group) == pytest.approx(variance_between(real, group), abs=0.06)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_reply_is_rated_like_its_message(rng, sign):
    def correlation(log):
        arcs = frame(log).group_by("source", "target").first()
        both = arcs.join(arcs, left_on=["source", "target"], right_on=["target", "source"])
        return np.corrcoef(both["x"], both["x_right"])[0, 1]

    liking = rng.normal(size=(400, 400))[tie_nodes(LOG.tie)] * np.where(LOG.source < LOG.target, 1, sign)
    real = with_columns(LOG, x=np.round(liking + rng.normal(0, 0.6, N)).astype(int))
    assert correlation(redraw(real)) == pytest.approx(correlation(real), abs=0.06)


def conversations(seed):
    """Ties with several exchanges of a few quick events. Also gives each event's exchange."""
    rng = np.random.default_rng(seed)
    exchange = np.sort(rng.integers(N // 3, size=N))
    opening = rng.integers(600, size=N)[exchange]
    source, target = rng.permuted([LOG.source[opening], LOG.target[opening]], axis=0)
    return EdgeLog.of(source, target, 10**5 * exchange + np.arange(N)), exchange


@pytest.mark.parametrize("kind", ["category", "amount", "flag"])
@pytest.mark.parametrize("lasting", [0, 1], ids=["runs alone", "and typical values"])
def test_like_values_come_in_runs_within_a_tie(rng, kind, lasting):
    def likeness(log):
        """Of a tie's consecutive events, after a short pause and after a long one."""
        rows = frame(log).with_columns(time=log.time).sort("tie", "time")
        x, same_tie, soon = pl.col("x"), pl.col("tie").diff() == 0, pl.col("time").diff() < 10**4
        rows = rows.select(x, last=x.shift(), soon=soon, same_tie=same_tie).filter("same_tie")
        alike = pl.corr("x", "last", method="spearman") if kind == "amount" else (x == pl.col("last")).mean()
        return [rows.filter(soon=soon).select(alike).item() for soon in (True, False)]

    log, exchange = conversations(0)
    parts = (
        rng.normal(size=N)[exchange],
        lasting * rng.normal(size=(400, 400))[tie_nodes(log.tie)],
        rng.normal(0, 0.3, N),
    )
    hidden = sum(parts)
    x = {"category": np.array(list("bdac"))[np.digitize(hidden, [-1, 0, 1])], "amount": np.exp(hidden)}
    real = with_columns(log, x=x.get(kind, hidden > 0))
    assert likeness(redraw(real, conversations(1)[0])) == pytest.approx(likeness(real), abs=0.06)


def test_prompt_replies_being_more_alike_takes_nothing_from_replies_overall(rng):
    asker, asked = rng.integers([[200], [200]], size=(2, 3000)) + np.array([[0], [200]])
    prompt, time = rng.random(3000) < 0.7, 10**4 * np.arange(3000)
    later = time + np.where(prompt, 1, rng.integers(2, 9999, 3000))
    log = EdgeLog.of(np.append(asker, asked), np.append(asked, asker), np.append(time, later))
    noise = rng.normal(size=6000) * np.where(prompt, 0.05, 0.8).repeat(2)
    x = 0.6 * rng.normal(size=400)[log.source] + rng.normal(size=3000).repeat(2) + noise
    expected, found = (
        np.corrcoef(each.attributes["x"].to_numpy().reshape(-1, 2).T)[0, 1]
        for each in (with_columns(log, x=x), redraw(with_columns(log, x=x), log))
    )
    assert found == pytest.approx(expected, abs=0.07)


def test_a_senders_favourite_category(rng):
    def loyalty(log):
        counts = frame(log).group_by("source", "x").len()
        return counts.group_by("source").agg(pl.col("len").max())["len"].sum() / N

    choice = np.where(rng.random(N) < 0.7, rng.integers(12, size=400)[LOG.source], rng.integers(12, size=N))
    real = with_columns(LOG, x=np.char.add("type ", choice.astype(str)))
    assert loyalty(redraw(real)) == pytest.approx(loyalty(real), abs=0.05)


@pytest.mark.parametrize("kinds", [[False, True], [0, 1], ["normal", "cycle", "fan-in"]])
@pytest.mark.parametrize("senders", [12, 400])
def test_a_rare_label_stays_on_as_few_nodes(rng, senders, kinds):
    flagged = (LOG.source < senders) & (rng.random(N) < 6 / senders)
    real = with_columns(LOG, x=np.array(kinds)[flagged * rng.integers(1, len(kinds), N)])
    network = redraw(real, graph(3 * N, 1200, seed=4))
    drawn = (network.attributes["x"] != kinds[0]).to_numpy()
    assert drawn.mean() == pytest.approx(flagged.mean(), rel=0.05)
    assert len(set(network.source[drawn])) / 3 == pytest.approx(len(set(LOG.source[flagged])), rel=0.25)


def test_busy_senders_send_more(rng):
    real = with_columns(LOG, x=activity(LOG)[LOG.source] * rng.lognormal(0, 0.3, N))
    expected, found = (
        spearmanr(activity(log)[log.source], log.attributes["x"])[0] for log in (real, redraw(real))
    )
    assert found == pytest.approx(expected, abs=0.05)


def test_what_is_constant_on_a_tie_stays_so(rng):
    real = with_columns(LOG, x=rng.choice(["kin", "friend", "colleague"], (400, 400))[tie_nodes(LOG.tie)])
    drawn = frame(redraw(real))
    assert drawn.n_unique(["tie", "x"]) == drawn["tie"].n_unique()
    assert drawn["x"].value_counts()["count"].to_list() == pytest.approx([N / 3] * 3, rel=0.1)


def grouped(seed, nodes=120, groups=4, inside=0.75):
    """Most events fall inside a node's group, which is its number modulo `groups`."""
    rng = np.random.default_rng(seed)
    source, target = rng.integers(nodes, size=(2, 5 * nodes))
    target = np.where(rng.random(len(source)) < inside, target - target % groups + source % groups, target)
    tie = rng.choice(np.flatnonzero(source != target), 30 * nodes)
    return EdgeLog.of(source[tie], target[tie], np.arange(len(tie)))


def multigraph(log, name):
    network = nx.MultiGraph(zip(log.source.tolist(), log.target.tolist(), strict=True))
    nx.set_node_attributes(network, dict(enumerate(log.nodes[name])), name)
    return network


@pytest.mark.parametrize("nodes", [120, 600])
def test_like_meets_like_as_often_and_node_columns_stay_together(nodes):
    team = np.arange(120) % 4
    real = with_columns(
        grouped(0),
        nodes={"team": np.array(["sales", "legal", "finance", "support"])[team], "floor": team // 2},
    )
    network = redraw(real, grouped(1, nodes, inside=0.85))
    expected, found = (
        nx.attribute_assortativity_coefficient(multigraph(g, "team"), "team") for g in (real, network)
    )
    assert found == pytest.approx(expected, abs=0.03)
    assert set(network.nodes.rows()) == set(real.nodes.rows())
    assert network.nodes["team"].value_counts()["count"].to_list() == pytest.approx([nodes / 4] * 4, abs=2)


def test_many_groups_form_on_a_large_network():
    real = with_columns(grouped(0, 600, 20), nodes={"team": [f"t{node % 20}" for node in range(600)]})
    logs = real, redraw(real, grouped(1, 3000, 20, inside=0.85))
    expected, found = (
        (log.nodes["team"][log.source] == log.nodes["team"][log.target]).mean() for log in logs
    )
    assert found == pytest.approx(expected, abs=0.04)


def test_numbers_on_nodes_stay_assortative(rng):
    real = with_columns(
        grouped(0), nodes={"age": (np.arange(120) % 4 * 10 + rng.normal(30, 6, 120)).round(1)}
    )
    ages = [
        (g.nodes["age"][g.source], g.nodes["age"][g.target])
        for g in (real, redraw(real, grouped(1, inside=0.85)))
    ]
    assert spearmanr(*ages[1])[0] == pytest.approx(spearmanr(*ages[0])[0], abs=0.05)


def test_two_columns_that_describe_the_ends_become_one_trait():
    log, classes = grouped(0), np.array(list("abcd"))
    real = with_columns(log, first=classes[log.source % 4], second=classes[log.target % 4])
    drawn = frame(redraw(real, grouped(1, inside=0.85)))
    held = {*drawn.select("source", "first").rows(), *drawn.select("target", "second").rows()}
    assert len(held) == len(dict(held))
    inside = (real.attributes["first"] == real.attributes["second"]).mean()
    assert (drawn["first"] == drawn["second"]).mean() == pytest.approx(inside, abs=0.03)


def test_an_amount_follows_the_label_of_its_sender(rng):
    firm = rng.random(400) < 0.3
    network = redraw(with_columns(LOG, nodes={"firm": firm}, x=rng.random(N) + 10 * firm[LOG.source]))
    assert ((network.attributes["x"] > 5) == network.nodes["firm"][network.source]).all()


def test_each_side_of_a_bipartite_log_keeps_its_own_columns(rng):
    def shoppers(seed):
        users, items = np.random.default_rng(seed).integers([[80], [40]], size=(2, 2000))
        return EdgeLog.of(users, 80 + items, np.arange(2000))

    ages, genres = rng.integers(18, 80, 80).tolist(), rng.choice(["jazz", "folk"], 40).tolist()
    real = with_columns(shoppers(0), nodes={"age": ages + [None] * 40, "genre": [None] * 80 + genres})
    drawn = redraw(real, shoppers(1)).nodes
    assert drawn.select(pl.all().is_null()).equals(real.nodes.select(pl.all().is_null()))
