"""A score on anomalies is one on the log's own label, unless its heading says otherwise."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import BadOption, Unsuitable
from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.study import Study, evaluate
from tests.models.scorers.logs import noise, rows_of, with_columns

TREES = EvaluateOptions(scorer="trees", runs=1, seed=0)
INJECTING = TREES.model_copy(update={"inject": True})
RARE, COMMON = (np.arange(600) % every == 0 for every in (20, 3))
FLAGGED = with_columns(noise(), is_sar=RARE, alert_id=np.where(RARE, np.arange(600), -1))


def test_a_label_that_was_not_chosen_is_used_as_if_it_had_been():
    chosen = replace(FLAGGED, layout=FLAGGED.layout.model_copy(update={"label": "is_sar"}))
    found, expected = evaluate(FLAGGED, TREES), evaluate(chosen, TREES)
    assert (found.arms, found.giveaways) == (expected.arms, ["alert_id"])
    assert found.headlines()[0].startswith("Boosted trees, anomaly detection (is_sar):")
    assert "The label is taken to be 'is_sar'" in found.warnings[0]


def test_a_label_of_nodes_is_found_too():
    log = replace(
        noise(3000, 200), nodes=pl.DataFrame({"age": range(200), "is_fraud": RARE[:200] | RARE[3:203]})
    )
    assert Study(log, TREES).target.labels.column == "is_fraud"


@pytest.mark.parametrize("scorer", ["trees", "nat"])
@pytest.mark.parametrize("column", [{"is_fraud": COMMON}, {"verdacht": np.where(RARE, "ja", "nein")}])
def test_a_column_that_may_be_a_label_is_asked_about(scorer, column):
    with pytest.raises(Unsuitable, match="Name the label") as refusal:
        Study(with_columns(noise(), **column), EvaluateOptions(scorer=scorer, task="anomaly"))
    assert [each["options"] for each in refusal.value.choices] == [{"label": min(column)}, {"inject": True}]


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (with_columns(noise(), weekend=COMMON), TREES),
        (FLAGGED, INJECTING),
        (with_columns(noise(), label=RARE), INJECTING),
    ],
)
def test_every_heading_says_when_anomalies_are_injected(log, options):
    found, title = evaluate(log, options), "Boosted trees, detection of injected anomalies"
    assert found.label is None
    assert found.headlines()[0].startswith(title)
    assert f"<h1>{title}</h1>" in found.html()


def test_only_anomalies_can_be_injected():
    with pytest.raises(BadOption, match="task anomaly"):
        Study(noise(), EvaluateOptions(inject=True))


def test_an_outside_file_needs_the_label_by_its_name_only():
    columns = {"source": FLAGGED.source, "target": FLAGGED.target[::-1], "time": FLAGGED.time, "is_sar": RARE}
    study = Study(FLAGGED, TREES, read_synthetic(pl.DataFrame(columns)[:400], FLAGGED))
    assert study.target.classes(study.synthetic).sum() == 20


def test_rows_with_a_blank_end_are_no_events_of_a_study():
    def with_withdrawals(log):
        blank = np.arange(len(log)) % 4 == 0
        return replace(
            log, target=np.where(blank, log.source, log.target), blank_end=2 * blank.astype(np.int8)
        )

    logs = noise(), noise(seed=1).take(slice(380))
    found = Study(with_withdrawals(logs[0]), TREES, with_withdrawals(logs[1]))
    log, network = (each.take(np.arange(len(each)) % 4 > 0) for each in logs)
    expected = Study(log, TREES, network)
    assert (rows_of(found.log), rows_of(found.synthetic)) == (rows_of(log), rows_of(expected.synthetic))
