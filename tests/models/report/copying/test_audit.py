from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.generators import generator
from tempoloom.models.graph.events import Events
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying.audit import advantages, split
from tests.models.report.logs import as_generated, chatter, graph_of, report_on

REAL = chatter(nodes=300, ties=2000, events=12_000)


def ties_of(log):
    return set(map(frozenset, graph_of(log).edges))


def test_a_tenth_of_the_ties_is_held_with_all_their_events():
    train, held = split(REAL)
    assert len(ties_of(held)) == round(len(ties_of(REAL)) / 10)
    assert not ties_of(train) & ties_of(held)
    assert len(train) + len(held) == len(REAL)


def test_advantages_follow_their_definitions():
    train, held = split(REAL)
    network = REAL.take(np.isin(REAL.tie, train.tie[::7]) | (REAL.source == 0))
    figures = advantages(train, held, network, np.arange(REAL.node_count))
    back, chance = (len(ties_of(part) & ties_of(network)) / len(ties_of(part)) for part in (train, held))
    assert chance > 0
    assert figures["tie_advantage"].value == pytest.approx(back - chance)
    assert figures["tie_noise"].value == pytest.approx((back * (1 - back) / len(ties_of(held))) ** 0.5)


def test_a_stranger_has_no_advantage():
    stranger = chatter(seed=1, nodes=300, ties=2000, events=12_000)
    figures = advantages(*split(REAL), stranger, np.arange(300))
    assert [figure.value for figure in figures.values()] == pytest.approx([0] * 4, abs=0.06)


def test_a_generator_that_replays_its_input_is_exposed(monkeypatch):
    replay = SimpleNamespace(
        fit=lambda log, options, rng: {"source": log.source, "target": log.target, "time": log.time},
        sample=lambda state, options, rng: Events(**state),
    )
    monkeypatch.setattr(generator, "implementation", lambda method: replay)
    report = report_on(REAL, generator.fit(REAL, FitOptions()).sample(seed=1), audit=True)
    audit = report.copying.audit
    assert audit["tie_advantage"].value == 1
    assert audit["timeline_advantage"].value > 0.9
    assert audit["matched_advantage"].value > 0.95
    assert "tie advantage is 1.000" in report.html()


def test_a_weave_network_is_close_without_being_a_copy():
    real = chatter(nodes=300, ties=1500)
    network = generator.fit(real, FitOptions()).sample(seed=1)
    report = report_on(real, network, audit=True)
    assert report.error < report.shuffle_error / 2
    assert abs(report.copying.audit["tie_advantage"].value) < 0.15
    assert (
        report.copying.verdict == report_on(real, replace(network, provenance=None)).copying.verdict == "new"
    )


def test_an_audit_needs_a_generator_and_enough_ties():
    for network in (REAL, as_generated(REAL, replace(REAL, time=2 * REAL.time))):
        with pytest.raises(BadOption, match="fits the generator again"):
            report_on(REAL, network, audit=True)
    tiny = REAL.take(slice(0, 10))
    with pytest.raises(Unsuitable, match="at least 20 ties"):
        report_on(tiny, as_generated(tiny, tiny), audit=True)
