from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tempoloom.models import progress
from tempoloom.models.errors import Unsuitable
from tempoloom.models.generators import fitting, generator
from tempoloom.models.generators.taggen import pipeline
from tempoloom.models.generators.taggen.discriminator import Discriminator
from tempoloom.models.generators.taggen.state import weights_of
from tempoloom.models.options.generating import FitOptions
from tests.models.generators.taggen.logs import (
    communities,
    fit,
    fitted_communities,
    log_of,
    rows,
    sample,
    share_in_community,
    triples,
)


def copied(log, network):
    real = set(triples(log))
    return np.mean([event in real for event in triples(network)])


def test_without_novelty_the_log_comes_back():
    assert sorted(triples(sample(fitted_communities(), novelty=0))) == sorted(triples(communities()))


@pytest.mark.parametrize(("novelty", "share"), [(0.5, 0.5), (1, 0)])
def test_novelty_is_the_share_of_events_that_are_not_real(novelty, share):
    assert copied(communities(), sample(fitted_communities(), novelty=novelty)) == pytest.approx(
        share, abs=0.03
    )


def test_the_trained_discriminator_keeps_the_communities_that_an_untrained_one_mixes():
    torch.manual_seed(0)
    untrained = fitted_communities() | weights_of(Discriminator())
    ours, theirs = (
        share_in_community(sample(state, novelty=1)) for state in (fitted_communities(), untrained)
    )
    assert 1 - ours < (1 - theirs) / 3


@pytest.mark.parametrize("many", [pipeline.MANY_BURSTS, 0], ids=["small log", "large log"])
def test_ties_communities_and_novelty_are_kept(many, monkeypatch):
    monkeypatch.setattr(pipeline, "MANY_BURSTS", many)
    network = sample(fitted_communities())
    assert copied(communities(), network) == pytest.approx(0.15, abs=0.03)
    assert share_in_community(network) > 0.9
    assert len({frozenset(event[:2]) for event in triples(network)}) == pytest.approx(
        len(set(communities().tie)), rel=0.03
    )


@settings(max_examples=8)
@given(rows, st.booleans(), st.sampled_from([0.4, 1, 2.5]))
def test_any_log_keeps_its_size_grid_roles_and_self_loops(events, directed, scale):
    log = log_of([(u, v, 5 * t) for u, v, t in events], directed)
    source, target, time = sample(fit(log), scale=scale)
    assert len(time) == round(len(log) * scale)
    assert (np.diff(time) >= 0).all()
    assert (time % 5 == 0).all()
    assert np.sum(source == target) == pytest.approx(np.sum(log.source == log.target) * scale, abs=1.5)
    if directed:
        assert set(source % log.node_count) <= set(log.source)
        assert set(target % log.node_count) <= set(log.target)


@pytest.mark.parametrize("directed", [True, False])
def test_ratings_keep_their_two_sides_and_stay_single(directed):
    pairs = np.random.default_rng(0).choice(30 * 40, 400, replace=False)
    log = log_of([(pair // 40, 30 + pair % 40, time) for time, pair in enumerate(pairs)], directed)
    state = fit(log)
    assert copied(log, sample(state)) < 0.25
    for scale in (0.5, 1, 2.5):
        source, target, _ = sample(state, scale=scale)
        assert (source % 70).max() < 30 <= (target % 70).min()
        assert len(set(zip(source, target, strict=True))) == len(source)


def test_contacts_never_repeat_within_a_timestamp_but_repeated_rows_do():
    rng = np.random.default_rng(0)
    contacts = sorted({(*sorted(rng.choice(12, 2, replace=False)), t // 8) for t in range(600)})
    for repeats in (1, 2):
        network = sample(fit(log_of(contacts * repeats, directed=False)))
        assert set(Counter((min(u, v), max(u, v), t) for u, v, t in triples(network)).values()) == {repeats}


@pytest.mark.parametrize("leaves", [40, 200])
def test_a_star_of_equal_ties_stays_one_and_is_not_copied(leaves):
    log = log_of([(0, 1 + time % leaves, time) for time in range(200)])
    network = sample(fit(log))
    assert set(network.source) == {0}
    assert len(set(network.target)) == leaves
    assert copied(log, network) < 0.6


def test_pairs_that_meet_once_are_not_copied():
    log = log_of([(2 * time, 2 * time + 1, time) for time in range(200)])
    network = sample(fit(log))
    assert len(np.union1d(network.source, network.target)) > 0.9 * 400
    assert copied(log, network) < 0.25


def test_one_timestamp_is_enough():
    log = log_of([(u, v, 9) for u, v in np.random.default_rng(0).integers(50, size=(150, 2))])
    network = sample(fit(log))
    assert network.time.tolist() == [9] * 150
    assert copied(log, network) < 0.3


def test_ten_rows_are_enough():
    log = log_of(
        [
            (int(u), int(v), 10**18 + t)
            for t, (u, v) in enumerate(zip("0120314021", "1203142130", strict=True))
        ]
    )
    network = sample(fit(log))
    assert network.time.tolist() == log.time.tolist()
    assert copied(log, network) <= 0.6


@pytest.mark.parametrize("events", [[(0, 1, 0), (1, 0, 5)], [(0, 0, 0), (1, 1, 1)], [(0, 1, 0), (2, 2, 1)]])
def test_a_log_that_could_only_be_copied_is_refused(events):
    with pytest.raises(Unsuitable, match="two ties"):
        fit(log_of(events))


def test_a_log_that_no_edit_fits_is_refused_rather_than_copied():
    with pytest.raises(Unsuitable, match="no edit"):
        sample(fit(log_of([(0, leaf, 0) for leaf in range(1, 9)])))


def test_a_scale_that_leaves_no_event_is_refused():
    with pytest.raises(Unsuitable, match="leaves none"):
        sample(fit(log_of([(0, 1, 0), (1, 2, 1)])), scale=0.1)


def test_progress_only_rises():
    state, heard = fitted_communities(), []
    with progress.watch(lambda step, done: heard.append((step, done))):
        sample(state, scale=2)
    assert {step for step, _ in heard} == {"editing walks", "assembling"}
    assert np.diff([0, *(done for _, done in heard), 1]).min() > -1e-9


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_same_seed_gives_the_same_bytes(where, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", where)
    log = communities().take(slice(150))
    first, second = (fitting.fit(log, FitOptions(method="taggen")) for _ in range(2))
    assert first.dumps() == second.dumps()
    loaded = generator.Generator.loads(second.dumps())
    assert triples(first.sample(seed=1)) == triples(loaded.sample(seed=1)) != triples(first.sample(seed=2))


@pytest.mark.gpu
def test_a_generator_trained_on_a_gpu_samples_as_well_without_one(monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_DEVICE", "cuda")
    torch.cuda.reset_peak_memory_stats()
    state = fitted_communities.__wrapped__()
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    assert share_in_community(sample(state, novelty=1)) > 0.97
    monkeypatch.setenv("TEMPOLOOM_DEVICE", "cpu")
    assert share_in_community(sample(state, novelty=1)) > 0.97
