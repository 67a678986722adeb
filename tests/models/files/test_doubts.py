"""A result says how an outside file was read, and is not confident of a doubtful reading."""

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.options.comparing import SyntheticOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.report import compare
from tempoloom.models.scorers.study import evaluate
from tests.models.report.logs import report_on


def mails(seed, rows=500, nodes=60):
    rng = np.random.default_rng(seed)
    sender, recipient = rng.integers(nodes, size=(2, rows))
    return pl.DataFrame(
        {"sender": sender, "recipient": recipient, "sent": np.sort(rng.integers(9000, size=rows))}
    )


def blanked(frame, every, *columns):
    return frame.with_columns(pl.when(pl.int_range(pl.len()) % every > 0).then(pl.col(*columns)))


REAL, OTHER = read(mails(0).rename({"sent": "time"})), mails(1).rename({"sent": "time"})
BRANCHES = (
    mails(2, nodes=20)
    .select(source="sender", target="recipient")
    .hstack(OTHER.rename({"sender": "a", "recipient": "b"}))
)


@pytest.fixture(autouse=True)
def _few_figures(monkeypatch):
    monkeypatch.setattr(compare, "PROPERTIES", compare.PROPERTIES[:1])


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (blanked(OTHER, 5, "sender", "recipient"), "100 of the synthetic file's 500 rows"),
        (blanked(OTHER, 5, "recipient"), "100 of the synthetic file's 500 rows"),
        (blanked(OTHER, 25, "time"), "20 of the synthetic file's 500 rows"),
        (BRANCHES, "guessed to be source and target, though it also has a and b"),
    ],
)
def test_a_doubtful_reading_takes_the_place_of_the_score(file, words):
    report = report_on(REAL, read_synthetic(file, REAL))
    assert (report.closeness, report.copying.title) == ("Reading in doubt", "Copying in doubt")
    assert words in report.headlines()[1]
    page = report.html().replace("&#39;", "'")
    assert page.index(words) < page.index("How close")


@pytest.mark.parametrize(
    "file",
    [
        OTHER,
        blanked(OTHER, 250, "time"),
        OTHER.rename({"sender": "src", "recipient": "dst"}).with_row_index("number"),
        OTHER.rename({"sender": "a", "recipient": "b"}),
    ],
)
def test_a_plain_reading_is_told_and_not_doubted(file):
    report, ends = report_on(REAL, read_synthetic(file, REAL)), file.columns[-3:-1]
    skipped = file["time"].null_count()
    assert (report.doubts, sum(report.synthetic_reading.skipped.values())) == ([], skipped)
    assert f"read as {500 - skipped} events from {ends[0]} to {ends[1]}" in report.headlines()[-1]


def test_naming_the_ends_settles_the_doubt():
    assert "(see synthetic_source, synthetic_target)" in read_synthetic(BRANCHES, REAL).account.warnings[0]
    given = SyntheticOptions(synthetic_source="a", synthetic_target="b").reading()
    report = report_on(REAL, read_synthetic(BRANCHES, REAL, given))
    assert (report.doubts, report.error) == ([], report_on(REAL, read(OTHER)).error)


def test_a_study_of_a_doubtful_reading_has_no_verdict():
    file = read_synthetic(blanked(OTHER[:300], 5, "sender", "recipient"), REAL)
    result = evaluate(REAL, EvaluateOptions(scorer="trees", runs=1), file)
    assert (result.verdict.answer, result.kept) == ("withheld", None)
    assert "Rows that were skipped: 60 (" in str(result)


def test_a_warning_is_passed_on_without_the_ids_that_it_quotes():
    file = pl.DataFrame({"sender": ["O'Hara", "o'hara"], "recipient": ["bo", "O'Hara"], "time": [1, 2]})
    [warning] = read_synthetic(file, REAL).account.warnings
    assert "letter case" in warning
    assert "hara" not in warning.lower()


def test_a_refusal_names_the_option_for_that_file(tmp_path):
    (path := tmp_path / "other.csv").write_text("src,dst,time\na,b,01/02/2024\nb,c,03/02/2024\n")
    with pytest.raises(BadFile) as refusal:
        read_synthetic(path, REAL)
    assert refusal.value.field == "synthetic_time_format"
    assert {"synthetic_time_format": "day-first"} in [each["options"] for each in refusal.value.choices]
