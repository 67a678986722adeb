"""What several private fits of a log guarantee together, and the advice that follows from it."""

from dataclasses import replace
from math import e

import numpy as np
import polars as pl
import pytest

from tempoloom.models.differential.curator import hub_index, tabulate, within_degree
from tempoloom.models.files.read import read
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.report.compare import compare
from tempoloom.models.report.composition import Fit, Spent, of_one_log
from tempoloom.models.report.report import Report
from tests.models.report.logs import as_generated, chatter, with_columns

MEASURED = ()
REAL = with_columns(chatter(events=400), kind=["card", "cash"] * 200, shop=["Zqxw Kovalenko", "Xqv Oy"] * 200)


def fit(epsilon, protect="tie", ends="ab", two_sided=False, marks="x"):
    return Fit(frozenset(marks), epsilon, 1e-6, protect, ends, two_sided)


def report_on(*fits, keep_values=(), attributes=REAL.attributes):
    network = as_generated(replace(chatter(seed=1, events=400), attributes=attributes), REAL)
    made = replace(
        network.provenance,
        guarantee=Guarantee(epsilon=1, protect="tie"),
        fitting=FitOptions(epsilon=1, keep_values=keep_values),
    )
    spent = Spent.of(fits, "process") if fits else None
    return compare(REAL, replace(network, provenance=made), CompareOptions(), spent=spent)


@pytest.mark.parametrize(
    ("fits", "advice", "words"),
    [
        ([], "share", "knows only its own fits"),
        ([fit(1), fit(9)], "share", "ε = 10 and δ = 2e-06 for any one pair of ids."),
        ([fit(1), fit(1), fit(9)], "unchecked", "Over the 3 private fits of this log, ε = 11"),
        ([fit(1), fit(5, two_sided=True)], "unchecked", "ε = 11"),
        ([fit(1, two_sided=True), fit(5, two_sided=True)], "share", "any one source with one target"),
        ([fit(1), fit(1, ends="ac")], "unchecked", "different ends"),
        ([fit(1), fit(1, ends=None, two_sided=None)], "share", "if all took the same ends and sides"),
    ],
)
def test_the_advice_follows_the_total(fits, advice, words):
    report = report_on(*fits)
    assert report.sharing.advice == advice
    assert words in report.headlines()[0]
    assert Report.model_validate_json(report.model_dump_json()) == report


def test_values_that_were_let_through_get_the_advice_that_they_get_without_epsilon():
    assert report_on(keep_values=["kind"]).sharing.advice == "share"
    sharing = report_on(keep_values=["kind", "shop"]).sharing
    assert (sharing.advice, sharing.reason[:32]) == ("keep", "It holds real values of shop tha")


def test_a_column_that_comes_out_empty_is_named():
    emptied = REAL.attributes.with_columns(shop=pl.lit(None, pl.String))
    assert "The network has no values in shop," in str(report_on(attributes=emptied))
    assert "has no values" not in str(report_on())


def test_a_pair_of_ids_is_two_ties_of_a_fit_with_two_sides():
    rows = pl.DataFrame({"source": [*"abac"], "target": [*"baca"], "time": range(4)})

    def ties(rows, bipartite):
        return len(tabulate(read(rows, ReadOptions(bipartite=bipartite)))[0])

    assert [ties(rows, sides) - ties(rows[2:], sides) for sides in (False, True)] == [1, 2]
    total = Spent.of([fit(0.5, "node"), fit(1, two_sided=True)], "service")
    assert (total.epsilon, total.delta, total.protect) == (2.5, pytest.approx((2 + e) * 1e-6), "tie")


@pytest.mark.parametrize("seed", range(5))
def test_one_tie_changes_at_most_three_rows_of_a_fit_for_nodes(seed):
    rng = np.random.default_rng(seed)
    log = EdgeLog.of(*rng.integers(12, size=(2, 60)), range(60))
    keys, ties = np.unique(log.tie), tabulate(log)[0]
    priority = rng.permutation(len(keys))
    kept = set(keys[within_degree(ties, 3, priority)])
    for gone in keys:
        rest, fewer = keys != gone, tabulate(log.take(log.tie != gone))[0]
        assert len(kept ^ set(keys[rest][within_degree(fewer, 3, priority[rest])])) <= 3
        assert 0 <= hub_index(ties) - hub_index(fewer) <= 1


def test_fits_are_of_one_log_if_a_chain_of_marks_joins_them():
    fits = [fit(1, marks="cd"), fit(2, marks="bc"), fit(3, marks="ab"), fit(4, marks="ef")]
    assert of_one_log(fits, "a") == fits[:3]
