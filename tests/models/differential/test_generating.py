import json
from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
import pytest

import tempoloom
from tempoloom.app.example import example
from tempoloom.models.differential import estimates
from tempoloom.models.differential.columns import draw_column
from tempoloom.models.differential.curator import Curator
from tempoloom.models.differential.release import Noisy, Release
from tempoloom.models.errors import BadFile, BadOption, Unsuitable
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.generators.fitting import fit_release, measure
from tempoloom.models.generators.generator import Generator
from tempoloom.models.generators.private import surrogate_of
from tempoloom.models.layout import Clock, Column, Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions
from tests.models.differential.support import messages

OPTIONS = FitOptions(epsilon=10)
START = 1_767_225_600


@pytest.fixture(scope="module")
def log():
    bare, rng = messages(ties=900, nodes=150), np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "from": [f"acct{node}" for node in bare.source],
            "to": [f"acct{node}" for node in bare.target],
            "at": START + 60 * bare.time,
            "kind": np.where(
                bare.tie == bare.tie[0], "unique", rng.choice(["payment", "Zqxw Kovalenko"], len(bare))
            ),
            "amount": rng.lognormal(5, 0.5, len(bare)).round(2),
            "memo": [f"note {row}" for row in range(len(bare))],
        }
    )
    nodes = pl.DataFrame({"id": [f"acct{node}" for node in range(150)], "grade": np.arange(150) % 2})
    return tempoloom.read(frame, source="from", target="to", time="at", nodes=nodes)


@pytest.fixture(scope="module")
def release(log):
    return measure(log, OPTIONS)


@pytest.fixture(scope="module")
def generator(release):
    return fit_release(release, OPTIONS)


@pytest.fixture(scope="module")
def network(generator):
    return generator.sample(seed=1)


def test_a_network_has_the_size_period_and_triangles_of_its_log(log, network):
    assert len(network) == pytest.approx(len(log), rel=0.3)
    assert network.node_count == pytest.approx(log.node_count, rel=0.2)
    assert np.quantile(network.time, [0.1, 0.9]) == pytest.approx(
        np.quantile(log.time, [0.1, 0.9]), abs=30_000
    )
    assert not (network.time % 60).any()
    ours, theirs = (
        nx.transitivity(nx.Graph(zip(each.source, each.target, strict=True))) for each in (log, network)
    )
    assert theirs == pytest.approx(ours, rel=0.5)


def test_columns_come_out_without_rare_values_or_names(generator, network):
    assert network.attributes.columns == ["kind", "amount", "memo"]
    assert set(network.attributes["kind"]) - {"(other)"} == {"category-1", "category-2"}  # one name hides all
    amount = network.attributes["amount"]
    assert amount.median() == pytest.approx(148, rel=0.2)
    assert amount.equals(amount.round(2)) and not amount.equals(amount.round(1))  # noqa: PT018
    assert set(network.nodes["grade"]) == {0, 1}
    assert [note.name for note in generator.description.attributes.notes if note.action != "kept"] == ["memo"]


def test_nothing_real_is_stored(log, release, generator):
    for stored in (release.model_dump_json().encode(), generator.dumps(with_ids=True)):
        assert not any(text.encode() in stored for text in ("acct", "Kovalenko", "unique", log.fingerprint))


def test_noise_is_fresh_and_all_after_it_repeatable(log, release, generator, network):
    assert measure(log, OPTIONS).tables["ties"] != release.tables["ties"]
    again = fit_release(Release.model_validate_json(release.model_dump_json()), OPTIONS)
    assert again.dumps() == generator.dumps()
    assert Generator.loads(again.dumps()).sample(seed=1).to_frame().equals(network.to_frame())


def test_an_edited_generator_is_refused(generator):
    about = generator.description
    for update in ({"private": None}, {"private": about.private.model_copy(update={"columns": {}})}):
        with pytest.raises(BadFile):
            Generator.loads(replace(generator, description=about.model_copy(update=update)).dumps())


def test_the_report_is_for_the_owner_and_its_advice_follows_the_guarantee(log, network):
    report = tempoloom.compare(log, network, audit=True)
    assert (report.sharing.advice, report.copying.audit) == ("share", None)
    assert json.loads(report.model_dump_json())["owner_only"]
    assert "owner only" in report.html()
    assert "owner only" in str(report)


def test_the_statement_says_what_is_promised_and_what_is_public(generator):
    page = generator.guarantee.model_copy(update={"epsilon": 1, "public": ["<b>"]}).html()
    assert all(text in page for text in ("1e-06", "Any one pair of nodes", "73.1%", "2.67%", "&lt;b&gt;"))
    assert "amount (numbers)" in generator.guarantee.html()


def test_the_statement_names_a_column_whose_values_are_kept(log, generator):
    kept = measure(log, FitOptions(epsilon=10, keep_values=["kind"]))
    assert "Zqxw Kovalenko" in kept.columns["events"]["kind"].values
    assert "Real values come out in kind" in kept.guarantee.html()
    assert "Real values" not in generator.guarantee.html()


def test_the_example_keeps_its_amounts_at_an_epsilon_of_one(tmp_path):
    (tmp_path / "log.csv").write_bytes(example())
    log = tempoloom.read(tmp_path / "log.csv")
    medians = []
    for _ in range(15):  # the noise leaves the column empty in one fit of 200
        found = measure(log, FitOptions(epsilon=1)).columns["events"]["amount"]
        amount = Column(name="amount", kind="decimal")
        medians.append(draw_column(amount, found, 1000, np.random.default_rng(0)).median() or 0)
    assert np.median(medians) == pytest.approx(log.attributes["amount"].median(), rel=0.25)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        *(({"epsilon": bad}, "epsilon") for bad in (0, -1, float("inf"), float("nan"), 1e9)),
        ({"epsilon": 1, "method": "taggen"}, "epsilon"),
        ({"protect": "node"}, "protect"),
        ({"epsilon": 1, "keep_ids": True}, "keep_ids"),
        ({"epsilon": 1, "id_style": "like"}, "id_style"),
        ({"epsilon": 1, "oversample": 2}, "oversample"),
    ],
)
def test_what_would_void_the_proof_is_refused_before_the_log_is_read(options, field):
    with pytest.raises(BadOption) as caught:
        tempoloom.generate("no such file.csv", **options)
    assert caught.value.field == field


def test_a_private_generator_refuses_ids(generator, tmp_path):
    with pytest.raises(BadOption, match="differential privacy"):
        generator.sample(keep_ids=True)
    with pytest.raises(BadOption, match="differential privacy"):
        generator.save(tmp_path / "private.generator", with_ids=True)


@pytest.mark.parametrize("protect", ["tie", "node"])
def test_small_logs_all_get_one_message(log, protect):
    messages = set()
    for rows in (0, 1, 30):
        with pytest.raises(Unsuitable, match="too few ties") as caught:
            tempoloom.fit(log.take(slice(rows)), epsilon=0.1, protect=protect)
        messages.add(str(caught.value))
    assert len(messages) == 1


def shaped(source, target, time, **clock):
    return EdgeLog.of(source, target, time, Layout(clock=Clock(**clock)))


N = np.arange(600)
SHAPES = {
    "star": shaped(0 * N, N + 1, N),
    "one moment": shaped(N, (N + 1) % 600, 0 * N + 5),
    "loops": shaped(N, N, N),
    "complete": shaped(*np.triu_indices(35, 1), np.arange(595)),
    "before zero, with decimals": shaped(N, (N + 1) % 600, -10_001 * N, decimals=3),
    "nanoseconds": shaped(N, (N + 1) % 600, START * 10**9 + 10_000_019 * N, ticks_per_second=10**9),
    "midnights in a zone": shaped(N, (N + 1) % 600, START + 18_000 + 86_400 * (N % 90), ticks_per_second=1),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_surrogate_has_the_size_and_times_of_an_odd_log(name):
    log = SHAPES[name]
    events, layout = surrogate_of(measure(log, OPTIONS), np.random.default_rng(0))
    assert len(events.time) == pytest.approx(len(log), rel=0.15)
    assert np.mean(events.source == events.target) == pytest.approx(float(name == "loops"), abs=0.05)
    ours, theirs = log.time / 10**log.layout.clock.decimals, events.time / 10**layout.clock.decimals
    assert np.median(theirs) == pytest.approx(np.median(ours), abs=0.15 * np.ptp(ours))
    assert name != "midnights in a zone" or set(events.time % 86_400) == {18_000}


def test_office_hours_stay_local_across_a_clock_change():
    row = np.arange(900)
    shown = pl.Series((1_709_251_200 + 86_400 * (row % 60) + 3600 * (9 + row % 7) + row) * 10**6)
    time = shown.cast(pl.Datetime("us")).dt.replace_time_zone("Europe/Berlin")
    frame = pl.DataFrame({"source": row % 200, "target": row % 199, "time": time})
    # One fit's mean hour varies by half an hour with the noise, so the hours are checked before it is added.
    measured = Curator(read_strictly(frame, ReadOptions(), None).log, OPTIONS)._ties.time
    assert sorted(measured % 86_400 // 3600) == sorted(9 + row % 7)
    made = tempoloom.fit(frame, epsilon=50).sample(seed=1).to_frame()["time"]
    assert made.dtype.time_zone == "Europe/Berlin"


def test_a_spike_of_noise_among_heavy_ties_does_not_multiply_the_events():
    counts = [600.0, 0, 0, 0, 0, 0, 0, 0, 8, 0]
    assert estimates.weights(Noisy(values=counts, shape=(10,), sigma=2)).sum() == pytest.approx(600, rel=0.1)


@pytest.mark.parametrize(("later", "share"), [(200, 0.5), (2, 0)], ids=["a burst", "mistyped years"])
def test_the_period_reaches_across_a_long_silence_to_many_ties_but_not_to_a_few(later, share):
    rng = np.random.default_rng(0)
    time = START + rng.integers(3600, size=400) + 5 * 365 * 86_400 * (np.arange(400) < later)
    log = EdgeLog.of(rng.integers(60, size=400), 60 + rng.integers(60, size=400), time)
    network = tempoloom.fit(log, epsilon=100).sample(seed=1)
    assert len(network) == pytest.approx(400, rel=0.15)
    assert np.mean(network.time > START + 365 * 86_400) == pytest.approx(share, abs=0.1 * (share > 0))
