from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from tempoloom.models.attributes.public import declare
from tempoloom.models.files.read import read
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.privacy.anonymity import Holders
from tempoloom.models.report.answers.chance import Tally, Truth
from tempoloom.models.report.answers.judging import answer
from tempoloom.models.report.answers.people import People
from tempoloom.models.report.answers.questions import Question
from tempoloom.models.report.answers.table import Split
from tempoloom.models.report.compare import _views
from tempoloom.models.report.views.columns import Columns
from tests.models.business import till
from tests.models.generators.histories.tables import ENDS, bank, process
from tests.models.report.logs import as_generated, report_on

MEASURED = ()
TYPE, AT, AMOUNT = pl.col("type"), pl.col("at"), pl.col("amount")
TILL = {"source": "household_id", "target": "product_id", "time": "sold_at", "bipartite": True}


def log_of(frame, options=ENDS):
    return read(frame, ReadOptions(**options))


def answers_of(real, network, scale=1, lead=0):
    return answer(*_views(real, network, lead, Columns(real))[:3], scale)


def asked(answers, question):
    return next(each for each in answers.questions if each.question == question)


def where(kind, change, column):
    return pl.when(kind == TYPE).then(change).otherwise(pl.col(column)).alias(column)


def noise(frame, most):
    return pl.Series(np.random.default_rng(0).integers(most, size=len(frame)))


FRAME, OTHERS = bank(120), bank(120, seed=1)
REAL = log_of(FRAME)


def test_other_people_are_very_close_and_a_shuffle_is_not():
    report = report_on(REAL, log_of(OTHERS))
    assert (report.closeness, report.answers.sums_error) == ("Very close", 0)
    assert report.answers.right >= 0.9 > 0.6 > report.answers.shuffle_right


def test_lost_salaries_lead_the_first_screen_with_both_answers():
    poor = OTHERS.filter((TYPE != "salary") | (noise(OTHERS, 5) == 0))
    report = report_on(REAL, log_of(poor))
    ours, theirs = (frame.filter(TYPE == "salary") for frame in (FRAME, poor))
    line = f"Rows with type “salary”: {len(theirs)}, against {len(ours)} in the real log."
    assert line in report.headlines()[2:5]
    assert report.html().index(line) < report.html().index('id="answers"')
    sums = asked(report.answers, "Sum of amount by type")
    assert (sums.real, sums.synthetic) == pytest.approx(
        [each["amount"].sum() for each in (ours, theirs)], 0.005
    )
    assert report.answers.sums_error == pytest.approx(
        1 - poor["amount"].sum() / FRAME["amount"].sum(), abs=0.02
    )
    assert report.closeness == "Far off"


LOSSES = {
    "Sum of amount by type": (where("rent", AMOUNT * 2, "amount"), "“rent”"),
    "Sum of amount by month": (AMOUNT * (1 + 2 * (AT.dt.month() == 3)), "March 2025"),
    "Hours by type": (where("salary", AT + pl.duration(hours=9), "at"), "“salary” that come from"),
    "Days of the month by type": (where("rent", AT + pl.duration(days=14), "at"), "“rent” that come on day"),
    "Weekly series by type": (
        where("subscription", AT + pl.duration(days=noise(OTHERS, 5)), "at"),
        "“subscription” that recur with the same payer and payee a week later",
    ),
    "Fixed amount by type": (where("salary", AMOUNT + noise(OTHERS, 99), "amount"), "“salary” whose amount"),
    "Blanks in amount": (pl.when(TYPE != "payment").then(AMOUNT), "no amount"),
    "Share of the largest payee ids in rows": (
        pl.when(TYPE == "payment")
        .then("shop" + noise(OTHERS, 7).cast(pl.String))
        .otherwise("payee")
        .alias("payee"),
        "the largest 10% of payee",
    ),
    "payer back 3 months later, by cohort": (
        pl.when(AT.dt.month() > 3).then("new" + pl.col("payer")).otherwise("payer").alias("payer"),
        "first seen in January 2025 that are back",
    ),
    "Distinct payee per payer": (
        where("payment", "shop" + noise(OTHERS, 40).cast(pl.String), "payee"),
        "Distinct payee per payer",
    ),
}


@pytest.mark.parametrize("question", LOSSES)
def test_each_loss_made_on_purpose_is_named(question):
    change, words = LOSSES[question]
    answers = answers_of(REAL, log_of(OTHERS.with_columns(change)))
    found = asked(answers, question)
    assert (found.right, words in found.subject) == (False, True), found.sentence
    assert found.topic in list(dict.fromkeys(each.topic for each in answers.wrong))[:4]


def test_one_busy_person_among_the_others_fails_no_share():
    spree = {"payer": "p7", "payee": "shop1", "type": "payment", "amount": 20.0}
    times = [datetime(2025, 3, 9, 2) + timedelta(seconds=row) for row in range(600)]
    answers = answers_of(
        REAL, log_of(pl.concat([OTHERS, pl.DataFrame(spree | {"at": times})[OTHERS.columns]]))
    )
    assert asked(answers, "Hours by type").right


def test_baskets_and_stores_that_are_lost_are_named():
    frames = [till(seed=seed).drop("note", "served") for seed in (0, 1)]
    real = log_of(frames[0], TILL)
    assert answers_of(real, log_of(frames[1], TILL)).right >= 0.9
    report = report_on(real, log_of(frames[1].drop("store_id"), TILL))
    assert f"Rows that have any store_id: 0, against {len(real):,} in the real log." in report.headlines()
    assert report.closeness not in ("Very close", "Close")
    torn = answers_of(real, log_of(frames[1].with_columns(pl.col("basket_id").shuffle(0)), TILL))
    assert asked(torn, "One store_id for each basket_id").lost


def test_the_steps_of_a_process_are_known_under_fresh_ids_and_their_order_is_checked():
    options = ENDS | {"target": "activity", "drop": ["payee"]}
    real, others = log_of(process(), options), process(seed=1)
    fresh = others.with_columns(pl.col("activity").rank("dense", descending=True) + 1000)
    assert answers_of(real, log_of(fresh, options)).right >= 0.9
    mixed = answers_of(real, log_of(others.with_columns(pl.col("activity").shuffle(0)), options))
    assert asked(mixed, "What follows each activity").lost
    assert "Review" not in mixed.model_dump_json()
    public = answers_of(declare(real, ["activity"]), log_of(others, options))
    assert asked(public, "Rows by activity").subject == "Rows with activity “Review”"


def test_a_larger_network_is_compared_at_the_logs_size():
    copies = (OTHERS.with_columns(pl.col("payer", "payee") + f"-{copy}") for copy in range(3))
    triple = log_of(pl.concat(copies))
    for network in (triple, as_generated(triple, REAL, np.full(triple.node_count, -1), scale=3)):
        answers = report_on(REAL, network).answers
        assert answers.right >= 0.9
        assert asked(answers, "Rows in all").synthetic == pytest.approx(len(OTHERS), rel=0.01)
        assert "for the real log's size" in asked(answers, "Rows in all").sentence


def test_a_network_with_other_dates_is_asked_about_its_own_whole_months():
    later = OTHERS.with_columns(AT.dt.offset_by("14mo")).filter(datetime(2026, 3, 10) < AT)
    answers = answers_of(REAL, log_of(later), lead=61 * 7 * 86_400)
    assert answers.right >= 0.85
    assert asked(answers, "Sum of amount by type").right
    assert "2025" not in answers.model_dump_json()
    assert not any(each.question.endswith("amount by month") for each in answers.questions)


def test_no_answer_tells_of_a_few_people():
    def planted(frame, amount):
        times = [datetime(2025, 3, 9, 2) + timedelta(minutes=row) for row in range(30)]
        rows = {"payer": "p7", "payee": [f"p{n}" for n in range(30)], "at": times, "type": "transfer"}
        rare = {
            "payer": ["p1", "p2"],
            "payee": ["p3", "p4"],
            "at": times[:2],
            "type": "alimony",
            "amount": 77.0,
        }
        named = pl.concat([frame, pl.DataFrame(rows | {"amount": amount}), pl.DataFrame(rare)])
        return log_of(
            named.with_columns(
                pl.col("payer", "payee").str.replace("^", "secret"), TYPE.replace("rent", "Zyxel")
            )
        )

    network = log_of(OTHERS)
    rich, richer = (answers_of(planted(FRAME, amount), network) for amount in (1e7, 3e9))
    assert rich == richer
    assert any("Sum of amount (where up to" in each.subject for each in rich.questions)
    assert not any(word in rich.model_dump_json() for word in ("secret", "alimony", "Zyxel"))
    four = FRAME.filter(pl.col("payer").is_in(["p1", "p2", "p3", "p4"]))
    assert answers_of(log_of(four), network) is None


def truth_of(person, question):
    return Truth(question, Tally.of(question), People(person, Holders((), ())))


def test_a_line_is_not_shown_if_the_total_would_give_one_person_away():
    person, values = np.arange(40), np.append(np.ones(39), 3)
    for rest, shown in ((1, False), (10, True)):
        groups = Split((person >= 40 - rest).astype(int), ["most", "rest"])
        truth = truth_of(person, Question("", "", "total", groups, values=values))
        assert (truth.may_show(0), truth.judged[1]) == (shown, shown)


@pytest.mark.parametrize(("form", "closely"), [("total", 1e-9), ("mean", 0.3), ("share", 0.3)])
def test_chance_is_how_two_halves_of_the_people_differ(form, closely):
    rng = np.random.default_rng(0)
    person, group, option = rng.integers([[12], [2], [2]], size=(3, 600))
    values = rng.random(600) + person / 9
    options = Split(option, ["", ""]) if form == "share" else None
    variance = truth_of(person, Question("", "", form, Split(group, ["", ""]), options, values)).variance

    def of(rows):
        rows = rows & (group == 0)
        total = values[rows].sum()
        return {
            "total": 2 * total,
            "mean": total / rows.sum(),
            "share": values[rows & (option == 0)].sum() / total,
        }[form]

    halves = (np.isin(person, half) for half in combinations(range(12), 6))
    gaps = [of(half) - of(~half) for half in halves]
    assert variance[0] == pytest.approx(np.mean(np.square(gaps)) / 4 * 11 / 12, rel=closely)
