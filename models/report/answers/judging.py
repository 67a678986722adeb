"""Put each question to the logs, and mark it: right if every line of its result is near the real one."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Bools, Doubles
from tempoloom.models.report.answers.calendar import calendars
from tempoloom.models.report.answers.chance import Tally, Truth, over
from tempoloom.models.report.answers.questions import TOPICS, Question
from tempoloom.models.report.answers.table import Table, table_of_view
from tempoloom.models.report.answers.terms import Terms
from tempoloom.models.report.parts import Answer, Answers
from tempoloom.models.report.views.view import View
from tempoloom.models.report.wording import rounded

TOLERANCE = 0.1
"""An answer within a tenth is right, whatever chance gives."""
LOST = 1 / 3
"""The error from which an answer that is twice as far off as is allowed counts as lost."""
SMALLEST_SHARE = 0.25
"""The least divisor of a share's error, so that 1% against 5% is a small one."""
TRIES = 6
"""Lines of a question that are tried for one that may be shown."""


class Marked(NamedTuple):
    answer: Answer
    weight: float
    """How much a user would miss it."""
    shuffle_right: bool
    misplaced: float
    """Of a total: the share of it that is off beyond chance."""


def answer(real: View, synthetic: View, shuffle: View, scale: float) -> Answers | None:
    """None if no question rests on enough people."""
    log, network = map(table_of_view, (real, synthetic), calendars((real, synthetic)))
    terms, marked = Terms(log, network, scale), []
    others = _tallies(network, terms, terms.scale), _tallies(replace(log, view=shuffle), terms, 1)
    for (topic, question), theirs, shuffled in zip(_questions(log, terms), *others, strict=True):
        if found := _mark(topic, Truth(question, Tally.of(question), terms.people), theirs, shuffled):
            marked.append(found)
    if not marked:
        return None
    marked.sort(key=lambda each: (each.answer.right, not each.answer.lost, -each.weight))
    sums = [each.misplaced for each in marked if each.answer.topic == "Sums"]
    return Answers(
        right=fmean(each.answer.right for each in marked),
        shuffle_right=fmean(each.shuffle_right for each in marked),
        sums_error=round(max(sums, default=0), 3),
        questions=[each.answer for each in marked],
    )


def _questions(table: Table, terms: Terms) -> Iterator[tuple[str, Question]]:
    return ((topic, each) for topic, heading in TOPICS.items() for each in heading.ask(table, terms))


def _tallies(table: Table, terms: Terms, scale: float) -> list[Tally]:
    """With nothing per row, so that a large log's indexes are gone before the next one's are made."""
    people, found = terms.people_of(table), []
    for _, question in _questions(table, terms):
        tally = Tally.of(question, scale)
        # One busy person can sway a share in either log. But a wild amount must not excuse its own sum.
        variance = Truth(question, tally, people).variance if question.form == "share" else 0
        found.append(tally._replace(line=np.zeros(0, np.int64), variance=variance))
    table.forget()
    return found


def _mark(topic: str, truth: Truth, theirs: Tally, shuffled: Tally) -> Marked | None:
    """None if no line may be shown, or if it asks for a share of something that neither log has."""
    question, ours, others, judged = truth.question, truth.answers, theirs.answers, truth.judged.copy()
    is_share, is_total = question.form == "share", question.form == "total"
    if not (judged & (_as_shown(question, np.fmax(ours, others)) > 0 if is_share else True)).any():
        return None
    low, high = truth.allowed(theirs, TOLERANCE)
    wrong, gap = _outside(question, others, low, high), np.abs(others - ours)
    size = np.maximum(truth.tally.sizes, theirs.sizes)
    error = np.nan_to_num(over(gap, size.clip(SMALLEST_SHARE * is_share)), nan=1).clip(max=1)
    lost = wrong & (error >= LOST) & ~(gap < 2 * np.where(others > ours, high - ours, ours - low))
    part = size if is_total else truth.tally.base
    # An answer that the network cannot give only repeats what the count of those rows has said.
    weight = np.where(np.isnan(others), error / 4, error) * (part / (part.sum() / question.width or 1)) ** 0.2
    order = np.lexsort((-size, -part, -weight * wrong, ~lost, ~wrong))
    for at in order[judged[order]][:TRIES]:
        if truth.may_show(at):
            break
        judged[at] = False
    else:
        return None

    real, synthetic, least, most = (
        rounded(float(x), 3) if question.values is not None and not is_share else float(x)
        for x in _as_shown(question, np.array([ours[at], others[at], low[at], high[at]]))
    )
    group, option = divmod(at, question.width)
    words = (
        question.lead,
        question.groups.phrases[group],
        question.options and question.options.phrases[option],
    )
    found = Answer(
        topic=topic,
        question=question.title,
        subject="".join(filter(None, words)),
        unit="share" if is_share else "number",
        real=real,
        synthetic=None if np.isnan(synthetic) else synthetic,
        allowed=(least, most),
        rescaled=is_total and theirs.base[at] != 1,
        right=not wrong[at],
        lost=lost[at],
    )
    beyond = judged & _outside(question, others, *truth.allowed(theirs, 0))
    misses = judged & _outside(question, shuffled.answers, *truth.allowed(shuffled, TOLERANCE))
    misplaced = min(float(gap[beyond].sum() / (size.sum() or 1)), 1) if is_total else 0
    return Marked(found, float(weight[at]) * TOPICS[topic].weight, not misses.any(), misplaced)


def _outside(question: Question, answers: Doubles, low: Doubles, high: Doubles) -> Bools:
    answers, low, high = (_as_shown(question, each) for each in (answers, low, high))
    return ~((low <= answers) & (answers <= high))


def _as_shown(question: Question, answers: Doubles) -> Doubles:
    """Shares in whole percents, and counts in whole rows."""
    if question.form == "share":
        return answers.round(2) + 0
    return answers.round() + 0 if question.values is None else answers
