"""What counts as an anomaly where no label was named: a column that marks some, or else injected ones."""

from dataclasses import replace

from tempoloom.models.episodes.labels import RARE, Label, commonest, is_telling, rare_label, table_of
from tempoloom.models.errors import BadOption, Choice, Unsuitable
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.evaluating import Task
from tempoloom.models.scorers.labels import MAX_CLASSES, label_column

MOST_CHOICES = 5


def settle_label(log: EdgeLog, task: Task, *, inject: bool) -> tuple[EdgeLog, list[str]]:
    """The log with the label that the task predicts, and a warning if that was not the user's choice.

    It is the one whose episodes a generator keeps. Anomalies are injected unasked only if no column could
    be a label.
    """
    if inject and task != "anomaly":
        raise BadOption("inject is for the task anomaly only.", field="inject")
    column = label_column(log, "events")
    if inject:
        rest = table_of(log, "events").drop([column] if column else [])
        return _labelled(replace(log, attributes=rest if rest.width else None), None), []
    if task != "anomaly" or column or log.layout.label:
        return log, []
    if label := rare_label(log):
        warning = f"The label is taken to be {label.name!r}, by its name. Set label for another column."
        return _labelled(log, label.name), [warning]
    if names := _candidates(log)[:MOST_CHOICES]:
        raise Unsuitable(
            f"Anomalies may be marked by {' or '.join(map(repr, names))}. Name the label, or set inject to "
            "detect made-up anomalies.",
            field="label",
            choices=[
                *(Choice(label=f"Detect {name}", options={"label": name}) for name in names),
                Choice(label="Inject anomalies", options={"inject": True}),
            ],
        )
    return log, []


def _labelled(log: EdgeLog, name: str | None) -> EdgeLog:
    return replace(log, layout=log.layout.model_copy(update={"label": name}))


def _candidates(log: EdgeLog) -> list[str]:
    """The columns of classes with a label's name, and the flags that are seldom set, whatever their name."""
    found = []
    for table, most in RARE.items():
        for column in table_of(log, table):
            classes = column.drop_nulls().n_unique()
            if is_telling(column.name) and 0 < classes <= MAX_CLASSES:
                found += [column.name] * (column.n_unique() > 1)
            elif classes == 2:
                label = Label(table=table, name=column.name, normal=commonest(column.drop_nulls()))
                found += [column.name] * bool(label.marks(log).mean() <= most)
    return found
