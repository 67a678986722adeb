import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tempoloom.models.report.report import Report
from tests import released
from tests.models.report.logs import as_generated, chatter, disguised, report_on

MEASURED = ()
REAL, ALIKE = chatter(events=400), chatter(seed=1, events=400)
OURS = as_generated(ALIKE, REAL)


@pytest.mark.parametrize(
    ("network", "advice", "words"),
    [
        (OURS, "unchecked", "--audit"),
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
        mode="json", exclude_unset=True, exclude={"sharing", "owner_only"}
    ) == json.loads(stored)
    assert report.sharing.advice != "share"
    assert report.copying.figures["ties_matched"].title in report.html()
