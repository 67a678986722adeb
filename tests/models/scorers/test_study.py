import io
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models import progress
from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.files.read import read
from tempoloom.models.files.write import write_csv
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.nat import score
from tempoloom.models.scorers.study import Part, Study, evaluate, parts, synthesize
from tempoloom.models.scorers.trees import score as trees
from tests.models.scorers.logs import forwarded, noise, partners, rows_of, scrambled, with_columns

pytestmark = pytest.mark.usefixtures("hasty")

OPTIONS = EvaluateOptions(runs=2, seed=7)


@pytest.fixture(autouse=True)
def _one_epoch(monkeypatch):
    monkeypatch.setattr(score, "MAX_EPOCHS", 1)


def test_each_arm_trains_on_its_own_data_and_all_share_the_test():
    log, network = noise(), noise(seed=1).take(slice(250))
    study = Study(log, OPTIONS, network)
    trials = {part.arm: study.trial(part) for part in parts(OPTIONS, True) if part.run == 1}
    real, made = rows_of(log.take(study.split.train)), sorted(rows_of(network), key=lambda row: (row[2], row))
    seen = {arm: [rows_of(each) for each in trial.training] for arm, trial in trials.items()}
    assert (seen["real"], seen["synthetic"], seen["augmented"]) == ([real], [made], [real, made])
    assert sorted(row[1] for row in seen["shuffled"][0]) == sorted(row[1] for row in real)
    assert seen["shuffled"] != [real]
    first, drawn = seen["resampled"]
    assert (first, len(drawn)) == (real, len(made))
    assert set(drawn) <= set(real)
    assert Counter(drawn) - Counter(real)  # with replacement
    assert all(
        trial.real is log and trial.split is study.split and trial.seed == 8 for trial in trials.values()
    )


def test_without_synthetic_data_only_the_real_arm_runs():
    assert parts(OPTIONS, False) == [Part(arm="real", run=0), Part(arm="real", run=1)]


def test_the_generator_sees_only_the_training_events_and_keeps_their_ids_and_categories():
    options = EvaluateOptions(augment="weave", train_share=0.5, seed=3)
    log = with_columns(
        partners(), amount=np.random.default_rng(0).random(1000), shop=["Zxqv Ltd", "Wbrk Ltd"] * 500
    )
    study = Study(log, options)
    network = synthesize(log, options)
    again = synthesize(scrambled(log, study.split.train[-1] + 1), options)
    assert rows_of(again) == rows_of(network)
    assert again.attributes.equals(network.attributes)
    assert set(network.attributes["shop"]) == {"Zxqv Ltd", "Wbrk Ltd"}
    assert set(network.ids) <= {name for row in rows_of(study.training) for name in row[:2]}
    assert Study(log, options, network).warnings == []


def test_oversample_and_duration_shape_a_network_that_is_trained_on_whole():
    log = forwarded(1000, every=25)
    options = EvaluateOptions(scorer="trees", oversample=4, duration="2x", seed=0)
    study = Study(log, options, synthesize(log, options))
    real, made = (each.attributes["label"].sum() for each in (study.training, study.synthetic))
    assert (options.augment, study.objection, made / real) == ("weave", None, pytest.approx(8, rel=0.4))
    assert study.synthetic.time[-1] > log.time[-1]
    with pytest.raises(Unsuitable, match="no rare label"):
        Study(noise(), options)


def test_a_network_counts_the_same_after_a_trip_through_a_file(tmp_path):
    log, network, stream = noise(), noise(seed=1).take(slice(250)), io.BytesIO()
    write_csv(network, stream)
    (tmp_path / "network.csv").write_bytes(stream.getvalue())
    direct, reread = (
        Study(log, OPTIONS, each).synthetic for each in (network, read(tmp_path / "network.csv"))
    )
    assert np.array_equal(
        [direct.source, direct.target, direct.time], [reread.source, reread.target, reread.time]
    )


def test_offering_the_log_itself_as_synthetic_data_does_not_train_on_the_test():
    log = noise()
    study = Study(log, OPTIONS, log)
    assert study.synthetic.time.max() < log.time[study.split.validation[0]]
    assert "may be too high" in study.objection


def test_parts_run_apart_give_the_same_result_as_one_call():
    log, network, reported = partners(300), partners(300, seed=1).take(slice(190)), []
    with progress.watch(lambda step, done: reported.append(done)):
        whole = evaluate(log, OPTIONS, network)
    outcomes = [(part, Study(log, OPTIONS, network).run(part)) for part in reversed(parts(OPTIONS, True))]
    assert Study(log, OPTIONS, network).summarise(outcomes).model_dump_json() == whole.model_dump_json()
    assert whole.arms["real"]["ap"].std > 0
    assert reported == sorted(reported)


def test_synthetic_data_that_holds_the_missing_pattern_is_found_to_help(monkeypatch):
    """Large amounts mark anomalies in the network and in the later events, but not in real training."""
    monkeypatch.setattr(trees, "ROUNDS", 10)
    rng = np.random.default_rng(0)
    label = rng.random(1000) < 0.3
    amount = rng.normal(size=1000) + 2 * label
    network = with_columns(noise(1000), label=label, amount=amount).take(slice(690))
    log = with_columns(
        noise(1000), label=label, amount=np.where(np.arange(1000) < 700, rng.permutation(amount), amount)
    )
    result = evaluate(log, EvaluateOptions(scorer="trees", runs=3, seed=0), network)
    assert result.verdict.answer == "helped"


def test_a_network_without_the_label_is_refused():
    log = with_columns(noise(), label=[0, 0, 1] * 200)
    with pytest.raises(Unsuitable, match="needs the label column 'label'"):
        Study(log, EvaluateOptions(task="anomaly"), noise())


def test_a_renumbered_network_is_refused_only_where_nodes_have_data_of_their_own():
    network = noise().take(slice(250))
    network = replace(network, ids="other " + network.ids)
    assert len(Study(noise(), OPTIONS, network).synthetic) == 250
    with pytest.raises(Unsuitable, match="real ids"):
        Study(replace(noise(), nodes=pl.DataFrame({"age": range(40)})), OPTIONS, network)


def test_inputs_that_would_be_ignored_are_refused():
    with pytest.raises(BadOption, match="not both"):
        evaluate(noise(), EvaluateOptions(augment="weave"), noise())
    with pytest.raises(BadOption, match="ms-hgat only"):
        evaluate(noise(), OPTIONS, friends=np.array([[0, 1]]))
