import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from tempoloom.models.log import EdgeLog
from tempoloom.models.report.report import Report
from tests import released
from tests.models.report.logs import as_generated, chatter, disguised, report_on

MEASURED = ()
REAL, ALIKE = chatter(events=400), chatter(seed=1, events=400)
OURS = as_generated(ALIKE, REAL)


@pytest.mark.parametrize(
    ("network", "advice", "words"),
    [
        (OURS, "unchecked", "again with the audit"),
        (ALIKE, "unchecked", "test the tool that made this one"),
        (disguised(REAL), "keep", "a copy"),
        (as_generated(ALIKE, REAL, keep_ids=True), "keep", "real ids"),
        (replace(OURS, provenance=replace(OURS.provenance, method="taggen")), "keep", "by design"),
    ],
)
def test_the_advice_comes_first_with_its_reason(network, advice, words):
    report = report_on(REAL, network)
    assert json.loads(report.model_dump_json())["sharing"]["advice"] == advice
    assert words in report.sharing.reason
    assert report.headlines()[0].endswith(report.sharing.reason)
    assert report.html().index(report.sharing.reason) < report.html().index("How close")
    assert 'verdict good"' not in report.html()
    assert not re.search(r"--audit|same_ids|keep_ids", report.html())


def test_a_log_that_is_too_small_for_an_audit_is_not_told_to_have_one():
    small = [chatter(seed, ties=18, events=100) for seed in (0, 1)]
    reason = report_on(small[0], as_generated(small[1], small[0])).sharing.reason
    assert "too small" in reason
    assert "audit" not in reason


def test_figures_on_copying_that_decide_nothing_stay_off_the_first_screen():
    report = report_on(REAL, OURS)
    first_screen = str(report) + report.html().partition('<section id="figures">')[0]
    for sentence in (report.copying.summary, report.copying.recognition):
        assert "chance gives" in sentence or "would give" in sentence
        assert sentence in report.html()
        assert sentence not in first_screen
    assert "ties are real" not in report.copying.summary


@pytest.mark.parametrize("scale", [1, 20])
def test_other_real_nodes_give_about_as_many_lookalikes_as_chance_says(scale):
    real, others = (
        EdgeLog.of(*np.random.default_rng(seed).integers(nodes, size=(3, 4 * nodes)))
        for seed, nodes in ((0, 300), (1, 300 * scale))
    )
    figure = report_on(real, others).copying.figures["nodes_mirrored"]
    assert figure.value == pytest.approx(figure.shuffle, rel=0.4, abs=0.03)


@pytest.mark.parametrize("name", ["audited", "compared"])
def test_a_report_of_the_released_version_opens_whole_and_is_never_called_safe(name, tmp_path):
    query = (
        "SELECT data FROM chunks JOIN files f ON f.id = file_id JOIN resources r ON r.id = f.resource_id "
        "WHERE f.name = 'report' AND r.name = ?"
    )
    with closing(sqlite3.connect(released.restore(tmp_path))) as database:
        stored = database.execute(query, [name]).fetchone()[0]
    report = Report.model_validate_json(stored)
    assert report.model_dump(
        mode="json", exclude_unset=True, exclude={"sharing", *Report.model_computed_fields}
    ) == json.loads(stored)
    assert report.sharing.advice != "share"
    assert (report.answers, report.other_error) == (None, None)
    assert f"{report.synthetic.events:,} events" in report.html()
    assert report.copying.figures["ties_matched"].title in report.html()
