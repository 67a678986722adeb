from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.graph.events import Events
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying import audit, membership
from tempoloom.models.report.copying.advantages import advantages
from tempoloom.models.report.copying.audit import Split
from tempoloom.models.report.copying.clues import Records, Scales, clues
from tempoloom.models.report.parts import Copying, Share
from tempoloom.models.report.sharing import advise
from tests.models.report.logs import as_generated, chatter, graph_of, report_on

MEASURED = ()
SIZE = {"nodes": 300, "ties": 1200, "events": 7000}
REAL, UNRELATED = chatter(**SIZE), chatter(seed=1, **SIZE)


def ties_of(log):
    return set(map(frozenset, graph_of(log).edges))


def events_of(log):
    return Events(log.source, log.target, log.time)


def audited(monkeypatch, generate, real=REAL, **provenance):
    """The report on a harmless network, from a generator that turns the audit's log into `generate(log)`."""

    def fit(log, options):
        made = generate(log, options)
        origin = np.arange(made.node_count) % log.node_count
        return SimpleNamespace(sample=lambda **_: as_generated(made, log, origin))

    monkeypatch.setattr(audit, "fit", fit)
    monkeypatch.setattr(membership, "TREES", 5)
    network = as_generated(UNRELATED, real, np.arange(300) % real.node_count)
    return report_on(real, replace(network, provenance=replace(network.provenance, **provenance)), audit=True)


def rewired(log):
    """Each tie's timeline, a week later, between two random nodes."""
    tie = np.unique(log.tie, return_inverse=True)[1]
    ends = np.random.default_rng(0).integers(log.node_count, size=(2, tie.max() + 1))[:, tie]
    return EdgeLog.of(*ends, log.time + 7 * 86_400, log.layout)


def test_a_quarter_of_the_nodes_and_of_the_ties_is_held_with_all_their_events():
    split = Split.of(REAL)
    held_nodes = set(np.flatnonzero(split.held_node))
    assert len(held_nodes) / len(graph_of(REAL)) == pytest.approx(0.25, abs=0.01)
    assert not held_nodes & set(graph_of(split.train))
    assert not ties_of(split.train) & ties_of(split.held)
    assert ties_of(split.train) | ties_of(split.held) == {t for t in ties_of(REAL) if not t & held_nodes}
    assert len(ties_of(split.held)) / len(ties_of(split.train)) == pytest.approx(1 / 3, abs=0.05)


def test_the_hub_of_a_star_is_never_held():
    for leaves in range(30, 40):
        assert not Split.of(EdgeLog.of(np.zeros(leaves), 1 + np.arange(leaves), range(leaves))).held_node[0]


def test_a_target_has_the_same_record_whether_it_is_held_or_not():
    split, scales = Split.of(REAL), Scales.of(events_of(REAL))

    def record(held):
        nodes = split._replace(held_node=np.where(np.arange(300) == 3, held, split.held_node)).nodes(scales)[
            0
        ]
        return nodes.time[nodes.owners[nodes.record] == 3].tolist()

    assert record(True) == record(False) != []


def test_advantages_follow_their_definitions():
    train, held = Split.of(REAL).train, Split.of(REAL).held
    network = REAL.take(np.isin(REAL.tie, train.tie[::7]) | (REAL.source % 9 == 0))
    figures = advantages(train, held, network, np.arange(REAL.node_count))
    made = ties_of(network)
    back, chance = ([tie in made for tie in ties_of(part)] for part in (train, held))
    assert any(chance)
    assert figures["tie_advantage"].value == pytest.approx(np.mean(back) - np.mean(chance))
    noise = np.std(back + chance) * (1 / len(back) + 1 / len(chance)) ** 0.5
    assert figures["tie_noise"].value == figures["tie_advantage"].noise == pytest.approx(noise)


def test_degrees_alone_are_no_leak_in_a_dense_log_but_real_ties_are():
    rng, (low, high) = np.random.default_rng(0), np.triu_indices(60, 1)
    pull = rng.uniform(0.1, 1, 60)
    seen, made = rng.random((2, len(low))) < pull[low] * pull[high]
    train, held, network = (
        EdgeLog.of(low[rows], high[rows], np.flatnonzero(rows)) for rows in (seen, ~seen, made)
    )
    by_degrees, replay = (
        advantages(train, held, each, np.arange(60))["tie_advantage"] for each in (network, train)
    )
    assert by_degrees.by_degree == pytest.approx(by_degrees.value, abs=3 * by_degrees.noise)
    assert (by_degrees.is_suspect, by_degrees.leaks, replay.leaks) == (True, False, True)


def test_a_generator_that_replays_timelines_on_new_ties_is_flagged(monkeypatch):
    report = audited(monkeypatch, lambda log, options: rewired(log))
    figures = report.copying.audit
    assert figures["tie_auc"].value > 0.9
    assert not figures["tie_advantage"].leaks
    assert report.sharing.advice == "keep"
    assert report.headlines()[0].startswith("Keep it private. The audit found a leak: membership of ties")
    assert report.sharing.reason in report.html()


def test_nodes_are_found_when_only_their_own_times_come_back():
    split, scales = Split.of(REAL), Scales.of(events_of(REAL))
    network = replace(split.train, target=np.random.default_rng(0).permutation(split.train.target))
    targets, member = split.nodes(scales)
    found = clues(targets, Records.of_nodes(events_of(network), scales))
    assert membership.infer(found, member, targets.rank, targets.twin).value > 0.9


def test_a_generator_that_ignores_its_input_may_be_shared_and_is_refitted_with_its_options(monkeypatch):
    asked, fitting = [], FitOptions(seed=5)
    report = audited(monkeypatch, lambda log, options: asked.append(options) or UNRELATED, fitting=fitting)
    assert asked == [fitting]
    assert report.sharing.advice == "share"
    for name in ("tie_auc", "node_auc", "person_auc"):
        figure = report.copying.audit[name]
        assert not figure.is_suspect
        assert figure.replay > 0.9


def test_couples_do_not_pass_for_a_leak():
    """Where each node has one partner, two members have the same record and a held node has no double."""
    couple = np.random.default_rng(0).integers(400, size=4000)
    real = EdgeLog.of(couple, 400 + couple, np.random.default_rng(1).integers(10**6, size=4000))
    targets, member = Split.of(real).nodes(Scales.of(events_of(real)))
    same_for_couples = np.random.default_rng(2).normal(size=(400, 20))[targets.owners % 400]
    auc = membership.infer(same_for_couples, member, targets.rank, targets.twin)
    assert auc.value < 0.5 + 2 * auc.noise


def test_the_standard_error_covers_what_chance_gives(monkeypatch):
    monkeypatch.setattr(membership, "TREES", 3)
    rng, scores = np.random.default_rng(0), []
    for _ in range(12):
        auc = membership.infer(rng.normal(size=(140, 30)), rng.random(140) < 0.75, *[np.arange(140)] * 2)
        scores.append((auc.value - 0.5) / auc.noise)
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_each_seed_holds_out_other_nodes():
    assert (Split.of(REAL, 1).held_node == Split.of(REAL, 1).held_node).all()
    assert (Split.of(REAL, 1).held_node & Split.of(REAL, 2).held_node).mean() < 0.1


def test_about_one_in_a_hundred_audits_accuses_a_generator_at_its_limits():
    tried = 3 * len(membership.STRATA) + 4
    values = np.random.default_rng(0).normal(0.55, 0.02, (4000, tried)).max(1)
    figures = [
        Share(title="", reading="", value=each, shuffle=0.5, noise=0.02, limit=0.05) for each in values
    ]
    assert np.mean([figure.leaks for figure in figures]) <= 0.015
    assert np.mean([figure.is_suspect for figure in figures]) > 0.15


@pytest.mark.parametrize(("value", "advice"), [(0.58, "share"), (0.6, "unchecked"), (0.62, "keep")])
def test_a_figure_that_may_be_chance_neither_accuses_nor_passes(value, advice):
    audit = {"tie_auc": Share(title="Ties", reading="", value=value, shuffle=0.5, noise=0.02, limit=0.05)}
    copying = Copying(verdict="new", title="", summary="", recognition="", figures={}, audit=audit)
    assert advise(copying, copies=False, real_ids=False, doubt=None).advice == advice


@pytest.mark.parametrize(
    ("value", "chance", "noise", "leaks"),
    [
        (0.59, 0.5, 0.01, True),
        (0.58, 0.5, 0.02, False),
        (0.78, 0.5, 0.1, False),
        (0.2, 0.5, 0.01, False),
        (-0.2, 0, 0.01, True),
    ],
)
def test_a_leak_is_beyond_both_its_limit_and_its_noise(value, chance, noise, leaks):
    assert Share(title="", reading="", value=value, shuffle=chance, noise=noise, limit=0.05).leaks == leaks


def test_a_log_too_small_to_show_a_leak_stays_unchecked(monkeypatch):
    report = audited(monkeypatch, lambda log, options: UNRELATED, chatter(nodes=25, ties=60, events=300))
    assert report.sharing.advice == "unchecked"
    assert "too few ties and nodes" in report.sharing.reason
    assert report.copying.audit["node_auc"].note == "The log has too few nodes."


@pytest.mark.parametrize("error", [Unsuitable("No walks."), MemoryError()])
def test_an_audit_that_fails_costs_only_itself(monkeypatch, error):
    def fail(log, options):
        raise error

    report = audited(monkeypatch, fail, chatter(events=300))
    assert (report.sharing.advice, report.copying.audit) == ("unchecked", None)
    assert report.sharing.reason.startswith(f"The audit failed ({str(error)[:-1] or 'MemoryError'})")


def test_an_audit_needs_a_generator_and_enough_ties():
    for network in (REAL, as_generated(REAL, replace(REAL, time=2 * REAL.time))):
        with pytest.raises(BadOption, match="fits the generator again"):
            report_on(REAL, network, audit=True)
    tiny = REAL.take(slice(0, 10))
    with pytest.raises(Unsuitable, match="at least 20 ties"):
        report_on(tiny, as_generated(tiny, tiny), audit=True)
