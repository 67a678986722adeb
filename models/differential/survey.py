"""The survey: which questions the curator is asked, in which order, and with what share of the budget."""

from collections.abc import Collection

import numpy as np

from tempoloom.models import progress
from tempoloom.models.column_names import names_in
from tempoloom.models.differential import kinds
from tempoloom.models.differential.columns import Measured, is_measured, measure_column, unmeasured
from tempoloom.models.differential.design import Design, Questions
from tempoloom.models.differential.framing import find_frame
from tempoloom.models.differential.public import described_side
from tempoloom.models.differential.questions import Answers
from tempoloom.models.differential.release import Distribution, Noisy, Release, Table
from tempoloom.models.differential.statistics import DAY
from tempoloom.models.differential.ties import NO_BLANK
from tempoloom.models.schema import TABLES

_FIRST_ROUND = 0.15
_SECOND_ROUND = [20, 100], [0.75, 0.53]
"""Its part, by clarity: in much noise, the third round's finer answers would be lost anyway."""
_LOOP_PRECISION, _LOOP_SHARE = 0.02, 0.04
"""The noise that is wanted in the kinds of loops, as a share of them, and the most that it may cost."""
_PER_COLUMN, _ALL_COLUMNS = 0.08, 0.3
"""The most of the budget that goes to extra columns. More describes them better, and the graph worse."""


def survey(answers: Answers, keep_values: Collection[str] = ()) -> Release:
    tables: dict[str, Noisy] = {}
    progress.report("measuring with noise", 0)
    frame = find_frame(answers, tables)
    release = Release(guarantee=answers.guarantee, layout=answers.layout, frame=frame)
    if frame is None:
        return release
    answers.narrow(frame)
    design = Design(frame, answers.layout.directed, tables)
    extra = [(table, column) for table in TABLES for column in answers.layout.extra(table)]
    measured = [
        (table, column)
        for table, column in extra
        if is_measured(answers.roles[table][column.name], column.name in names_in(table, keep_values))
    ]
    reserved = min(_PER_COLUMN * len(measured), _ALL_COLUMNS) * answers.left

    def ask(questions: Questions, part: float) -> None:
        """With that part of what the graph has left."""
        share = part * (answers.left - reserved) / sum(own for _, own in questions.values())
        tables.update(
            {name: answers.ask(question, share * own) for name, (question, own) in questions.items()}
        )
        progress.report("measuring with noise", 1 - answers.left)

    ask(design.first_round(), _FIRST_ROUND)
    if design.is_faint:
        return release.model_copy(update={"frame": None})
    if asked := design.about_loops():
        question, count = asked
        share = (answers.sigma(1) / (_LOOP_PRECISION * count)) ** 2
        tables["loops"] = answers.ask(question, min(share, _LOOP_SHARE))
    ask(design.second_round(), float(np.interp(design.clarity, *_SECOND_ROUND)))
    ask(design.third_round(), 0.999)

    side = described_side(answers.layout, answers.two_sided)
    nodes = sum(len(each) for own, each in enumerate(design.degrees) if side in (None, own))
    voters = {"events": design.weights, "nodes": np.ones(nodes, np.int64)}
    columns: dict[Table, dict[str, Distribution]] = {"events": {}, "nodes": {}}
    for_kinds, of_events = kinds.SHARE * reserved, dict[str, Measured]()
    if not (reserved and kinds.shows_kinds(answers, len(design.weights), for_kinds)):
        for_kinds = 0
    for table, column in extra:
        if (table, column) not in measured:
            columns[table][column.name] = unmeasured(answers.roles[table][column.name])
            continue
        share, risk = (reserved - for_kinds) / len(measured), 0.999 / len(measured)
        keep = column.name in names_in(table, keep_values)
        found = measure_column(answers, table, column, voters[table], share, risk, keep)
        columns[table][column.name] = found.distribution
        if table == "events":
            of_events[column.name] = found
    release = release.model_copy(update={"tables": tables, "columns": columns})
    if not for_kinds:
        return release
    joint = kinds.measure_kinds(answers, of_events, _context(answers, design), 0.999 * answers.left)
    return release.model_copy(update={"kinds": joint})


def _context(answers: Answers, design: Design) -> kinds.Context:
    has_hours, ends = answers.layout.clock.ticks_per_second and design.frame.step < DAY, design.loops > 0
    ends[NO_BLANK] = True
    return kinds.Context(design.weights, 24 if has_hours else 1, ends)
