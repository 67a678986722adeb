"""What is always true of a log is true of its networks, under every option and whichever step made them."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.generators.hard_rules import HardRules
from tempoloom.models.generators.pipeline.mending import Mender
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tests.models.generators.weave.logs import log_of
from tests.models.generators.weave.test_constraints import habits, odd_logs

pytestmark = pytest.mark.usefixtures("hasty")
WITH_FIXTURES = {"suppress_health_check": [HealthCheck.function_scoped_fixture]}
DAY = 86_400


def with_episodes(log):
    """The log, with every 40th event and the next two marked as one episode."""
    row = np.arange(len(log))
    columns = {"source": log.source, "target": log.target, "time": log.time, "is_fraud": row % 40 < 3}
    frame = pl.DataFrame(columns | {"alert_id": np.where(row % 40 < 3, row // 40, -1)})
    ends = {"source": "source", "target": "target", "time": "time"}
    return tempoloom.read(frame, **ends, undirected=not log.layout.directed, bipartite=False)


@settings(max_examples=60, **WITH_FIXTURES)
@given(
    odd_logs(),
    st.booleans(),
    st.fixed_dictionaries(
        {
            "scale": st.sampled_from([0.1, 0.5, 1, 1.5, 4]),
            "duration": st.sampled_from([None, "0.4x", "2x", "5.5x"]),
            "start": st.sampled_from([None, 10**8 + 7]),
            "hub_growth": st.sampled_from([0, 0.5, 1]),
            "oversample": st.sampled_from([1, 10]),
        }
    ),
    st.sampled_from([10**6, 1]),
)
def test_any_log_keeps_its_rules_under_all_options(divide_above, log, labelled, options, whole):
    divide_above(whole, whole)
    generator = tempoloom.fit(log := with_episodes(log) if labelled and len(log) > 50 else log)
    if generator.description.outline.no_episodes:
        options["oversample"] = 1
    try:
        network = generator.sample(seed=1, **options)
    except (BadOption, Unsuitable) as refusal:
        assert refusal.field == "duration"  # noqa: PT017 (a period may be too short, or silent)
    else:
        assert habits(log) <= habits(network)


@settings(max_examples=120, **WITH_FIXTURES)
@given(odd_logs(), st.integers(0, 2**16))
def test_mending_gives_any_events_the_rules_of_any_log(log, seed):
    rng, rules = np.random.default_rng(seed), HardRules.of(log, exact=True)
    mender, nodes, parts = Mender(rules), 12, []
    for chunk in range(3):
        time = 100 * chunk + np.sort(rng.integers(30, size=100))
        events = Events(*rng.integers(rng.integers(1, 13), size=(2, 100)), time)
        mended, peers = mender.mend(events, rng.random(100) < 0.1, np.zeros(nodes, bool))
        assert (peers < nodes).all()
        nodes += len(peers)
        assert max(mended.source.max(), mended.target.max()) < nodes
        assert mended.time.tolist() == time.tolist()
        parts.append(mended)
    promised = habits(log) - {"only loops"}
    if "only loops" in habits(log):
        promised -= {"two sides", "sources never receive"}
    assert promised <= habits(EdgeLog.of(*np.hstack(parts), log.layout))


@given(odd_logs())
def test_events_that_keep_the_rules_stay_as_they_are(log):
    events = Events(log.source, log.target, log.time)
    mended, peers = Mender(HardRules.of(log, exact=True)).mend(
        events, log.time % 3 == 0, np.zeros(log.node_count, bool)
    )
    assert (np.array_equal(mended, events), len(peers)) == (True, 0)


def test_an_episode_keeps_its_shape_and_the_other_event_gives_way():
    events = Events(np.array([0, 1, 0, 2]), np.array([5, 6, 5, 5]), np.arange(4))
    mended, _ = Mender(HardRules(once="tie")).mend(
        events, np.array([False, False, True, True]), np.zeros(7, bool)
    )
    assert list(zip(*mended[:2], strict=True)) == [(1, 5), (1, 6), (0, 5), (2, 5)]


@pytest.mark.parametrize("stray", [(0, 100, 5000), (7, 7, 5000)], ids=["repeat", "loop"])
def test_a_stored_rule_does_not_tell_of_one_record(stray):
    rows = [(k % 40, 100 + k // 40, k) for k in range(1000)]
    without, canary = (log_of(*np.array(each).T) for each in (rows, [*rows, stray]))
    assert HardRules.of(canary, exact=False) == HardRules.of(without, exact=False)
    assert HardRules.of(canary, exact=True) != HardRules.of(without, exact=True)


def test_when_pairs_run_out_new_nodes_come_and_act_like_the_old():
    rng = np.random.default_rng(0)
    pair = rng.choice(20 * 30, 200, replace=False)
    log = log_of(pair // 30, 20 + pair % 30, rng.integers(10 * DAY, size=200))
    network = tempoloom.fit(log).sample(seed=1, duration="20x")
    assert len(set(network.tie.tolist())) == len(network) == pytest.approx(20 * 200, rel=0.05)
    last = network.take(slice(-200, None))
    assert len(Counter([*last.source, *last.target])) == pytest.approx(log.node_count, rel=0.5)


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("each_pair_once", {"duration": "20x"}, 20_000),
        ("once_with_fraud", {}, 697),
        ("once_with_fraud", {"oversample": 100}, None),
        ("two_bursts", {"start": "2027-03-24"}, 400),
    ],
)
def test_the_failing_cases(shared, name, options, rows):
    log = tempoloom.read(shared / "data" / "cases" / f"{name}.csv")
    network = tempoloom.fit(log).sample(seed=1, **options)
    assert habits(log) <= habits(network)
    assert rows is None or len(network) == pytest.approx(rows, rel=0.05)
