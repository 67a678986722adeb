import json
import re
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.errors import BadOption
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.scorers.axis import LEFT, RIGHT, Axis
from tempoloom.models.scorers.evaluation import Evaluation, metric_title
from tempoloom.models.scorers.study import Study, parts
from tempoloom.models.scorers.trial import Outcome
from tests import released
from tests.models.scorers.logs import noise, with_columns

SCORES = {"real": 0.7, "synthetic": 0.63, "augmented": 0.8, "resampled": 0.71, "shuffled": 0.5}
HOSTILE = "<script>alert(1)</script>"


def evaluation(runs=3, synthetic=True, scores=SCORES):
    log = with_columns(noise(), **{"label": [0, 0, 1] * 200, HOSTILE: [0, 0, 1] * 200})
    options = EvaluateOptions(task="anomaly", runs=runs, seed=5)
    study = Study(log, options, log.take(slice(300)) if synthetic else None)
    outcomes = [
        (
            part,
            Outcome(metrics={"auc": scores[part.arm] + part.run / 100, "ap": 0.4}, protocol={"x": HOSTILE}),
        )
        for part in parts(options, synthetic)
    ]
    return study.summarise(outcomes[::-1])


def test_the_json_has_the_promised_shape_and_reads_back(tmp_path):
    result = evaluation()
    result.save(tmp_path / "result.json")
    data = json.loads((tmp_path / "result.json").read_text())
    assert list(data["arms"]) == ["real", "synthetic", "augmented", "resampled", "shuffled"]
    assert data["arms"]["real"]["auc"]["mean"] == pytest.approx(0.71)
    assert data["arms"]["real"]["auc"]["std"] == pytest.approx(0.01)
    assert data["arms"]["real"]["auc"]["runs"] == pytest.approx([0.7, 0.71, 0.72])
    assert (data["verdict"]["answer"], data["giveaways"]) == ("helped", [HOSTILE])
    assert Evaluation.model_validate(data) == result


def test_headlines_give_the_arms_the_baseline_the_verdict_and_the_flag():
    lines = str(evaluation()).splitlines()
    assert lines[1] == "Real: AUC 0.710 ± 0.010, AP 0.400 ± 0.000"
    assert lines[6].startswith("Baseline (majority class): AUC 0.500, AP 0.3")
    assert lines[7].startswith("Verdict: helped. Adding synthetic data changed AUC by +0.100 ± 0.023.")
    assert lines[8].startswith("The network keeps 65% of what real data gains over its shuffle")
    assert "gives the label away" in lines[9]


def test_a_scorer_that_loses_to_its_baseline_says_so():
    assert "does not beat the baseline" in str(evaluation(1, False, {"real": 0.45}))


@pytest.mark.parametrize(("runs", "synthetic", "dots"), [(3, True, 30), (1, True, 10), (1, False, 2)])
def test_the_page_draws_every_run_escapes_text_and_needs_no_other_file(tmp_path, runs, synthetic, dots):
    evaluation(runs, synthetic).save(tmp_path / "result.html")
    page = (tmp_path / "result.html").read_text(encoding="utf-8")
    assert page.count("<circle") == dots
    assert ("Did synthetic data help?" in page) == synthetic
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 2
    assert re.findall(r'(?:src|href)="([^"]*)"|url\(|@import', page) == ["data:,"]


def summarised(options, synthetic):
    study = Study(noise(), options, synthetic)
    scores = SCORES | {"paper_only": 0.123}
    found = [
        (part, Outcome(metrics=dict.fromkeys(("map", "mrr"), scores[part.arm])))
        for part in parts(options, True)
    ]
    return study.summarise(found)


def test_the_papers_model_is_reported_beside_ours_and_the_page_says_that_the_ids_are_real():
    result = summarised(EvaluateOptions(scorer="evolvegcn-o", augment="weave"), noise(seed=1))
    assert result.model_dump()["paper_only"]["map"]["mean"] == pytest.approx(0.123)
    assert "The paper's model, not seeing how often and how lately the pair has met: MAP 0.123" in str(result)
    assert "MAP 0.123" in result.html()
    assert "This network has the real ids" in result.html()


def test_a_withheld_verdict_claims_neither_a_gain_nor_what_is_kept():
    result = summarised(EvaluateOptions(scorer="evolvegcn-o"), noise(seed=1))
    assert (result.verdict.answer, result.kept) == ("withheld", None)
    assert "goes on past the training period" in result.html()


def test_a_released_evaluation_opens_and_renders(tmp_path):
    query = (
        "SELECT data FROM chunks JOIN files f ON f.id = file_id JOIN resources r ON r.id = f.resource_id "
        "WHERE f.name = 'report' AND r.name = 'evaluated'"
    )
    with closing(sqlite3.connect(released.restore(tmp_path))) as database:
        [(stored,)] = database.execute(query)
    result = Evaluation.model_validate_json(stored)
    assert result.model_dump()["arms"] == json.loads(stored)["arms"]
    assert f"Verdict: {json.loads(stored)['verdict']['answer']}." in str(result)
    assert "Shuffled" not in result.html()


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(BadOption, match="neither"):
        evaluation(1, False).save(tmp_path / "result.csv")


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6), st.floats(0, 1))
def test_an_axis_places_every_run_in_order(runs, baseline):
    axis = Axis.around(runs, baseline)
    assert 2 <= len(axis.ticks) <= 7
    assert axis.ticks[0] - 1e-9 <= min(runs) <= max(runs) <= axis.ticks[-1] + 1e-9
    assert (axis.place(axis.ticks[0]), axis.place(axis.ticks[-1])) == (LEFT, RIGHT)


def test_metric_titles():
    assert [metric_title(name) for name in ("ap_historical", "hits@10")] == ["AP historical", "Hits@10"]
