"""The contact matrix: the share of events between each two classes of nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from tempoloom.models.graph.arrays import Bools, Floats, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.report.metrics.kinds import Measurement, Metric, against, chart
from tempoloom.models.report.views.binning import Categories
from tempoloom.models.report.views.view import View

MOST_CLASSES = 12
"""More would not fit on the page. The rarer ones count as one."""
MOST_MATRICES = 4
LARGE_CELL, CELL_TOLERANCE = 0.01, 0.5
"""A matrix is also lost if a cell with this share of the events is off by this share of itself."""
REST = "(all the rest)"


class Matrix(NamedTuple):
    shares: Floats
    ties: Ints
    """Per cell, the ties behind it."""
    noise: Floats
    """Per cell, the standard error of its share, if whole ties fall into cells by chance."""


@dataclass(frozen=True, kw_only=True)
class Contacts(Metric[Matrix]):
    """Square matrices, row by row. The error is the share of events that would have to change cells."""

    labels: tuple[str, ...]

    def error(self, real: Matrix, other: Matrix) -> float | None:
        return float(np.abs(real.shares - other.shares).sum() / 2)

    def is_lost(self, real: Matrix, other: Matrix, noise: float) -> bool:
        beyond = (np.abs(real.shares - other.shares) - np.hypot(real.noise, other.noise)).clip(0)
        larger = np.maximum(real.shares, other.shares)
        return bool(
            beyond.sum() / 2 > self.tolerance
            or ((beyond > CELL_TOLERANCE * larger) & (larger > LARGE_CELL)).any()
        )

    def details(self, real: Matrix, synthetic: Matrix, shuffle: Matrix | None) -> dict[str, Any]:
        hidden: Bools = (real.ties > 0) & (real.ties < MIN_NODES)  # such a cell would tell of single ties
        summary = "Every cell has too few ties to be shown."
        if not hidden.all():
            worst = int(np.where(hidden, -1, np.abs(real.shares - synthetic.shares)).argmax())
            a, b = (self.labels[place] for place in divmod(worst, len(self.labels)))
            values = against(synthetic.shares[worst], real.shares[worst], "share")
            summary = f"Events between “{a}” and “{b}” are {values}"
        ours, theirs = np.where(hidden, np.nan, real.shares).round(4), synthetic.shares.round(4)
        grid = chart(ours, theirs, None, kind="grid", labels=self.labels, y_unit="share")
        return {"summary": summary, "chart": grid}


class Classes(NamedTuple):
    """A column of the node table, or two columns of the events that give the classes of their two ends."""

    columns: tuple[Categories, ...]
    labels: tuple[str, ...]

    @property
    def name(self) -> str:
        return " and ".join(column.note.name for column in self.columns)


def measure(log: View, real: View) -> Iterator[Measurement]:
    found = real.once(find_classes)
    if not found:
        yield Contacts("contacts", "Contact matrix", "", labels=()).skip("The real nodes have no classes.")
    for classes in found:
        metric = Contacts(
            f"contacts.{classes.name}",
            f"Contact matrix by {classes.name}",
            "The share of events from the row's class to the column's."
            if log.setting.directed
            else "The share of events between each two classes.",
            tolerance=0.05,
            labels=classes.labels,
        )
        ends = _ends(log, classes)
        if ends is None or len(log.graph) == 0:
            yield metric.skip("The synthetic log has no such column, or a log has no ties.")
        else:
            yield metric.of(_matrix(log, *ends, len(classes.labels)))


def find_classes(real: View) -> list[Classes]:
    columns = [binning for binning in real.binnings if isinstance(binning, Categories)]
    candidates: list[tuple[Categories, ...]] = [(each,) for each in columns if each.note.table == "nodes"]
    of_ends = [(each, _end_described(real, each)) for each in columns if each.note.table == "events"]
    for (a, a_end), (b, b_end) in combinations([pair for pair in of_ends if pair[1] is not None], 2):
        if a_end != b_end and len(set(a.values) & set(b.values)) >= 2:
            candidates.append((a, b) if a_end == 0 else (b, a))
    found = []
    for pair in candidates:
        counts: dict[str, int] = {}
        for each in pair:
            codes = _codes(real, each)
            assert codes is not None
            codes = codes[real.nodes] if each.note.table == "nodes" else codes
            for code, count in enumerate(np.bincount(codes)):
                counts[each.labels[code]] = counts.get(each.labels[code], 0) + int(count)
        common = sorted((label for label in counts if counts[label]), key=lambda label: -counts[label])
        labels = (
            sorted(common) if len(common) <= MOST_CLASSES else [*sorted(common[: MOST_CLASSES - 1]), REST]
        )
        found += [Classes(pair, tuple(labels))] if len(labels) > 1 else []
    return found[:MOST_MATRICES]


def _codes(log: View, column: Categories) -> Ints | None:
    values = log.column(column.note)
    return None if values is None else column.codes(values)


def _end_described(real: View, column: Categories) -> int | None:
    """0 if the column is all but always the same for one source, and 1 if for one target."""
    rows = slice(0, 100_000)
    values = real.column(column.note)
    assert values is not None
    codes, misfits = column.codes(values[rows]), []
    for nodes in (real.log.source[rows], real.log.target[rows]):
        last = np.zeros(real.log.node_count, np.int64)
        last[nodes] = codes
        misfits.append(np.count_nonzero(last[nodes] != codes))
    uncommon = len(codes) - np.bincount(codes).max()
    return (
        int(np.argmin(misfits)) if min(misfits) <= 0.05 * uncommon and max(misfits) > min(misfits) else None
    )


def _ends(log: View, classes: Classes) -> tuple[Ints, Ints] | None:
    """The classes of the source and of the target of each of `log.events`."""
    place = {label: number for number, label in enumerate(classes.labels)}
    per_node = np.zeros(log.log.node_count, np.int64)
    for column, nodes in zip(classes.columns, (log.log.source, log.log.target), strict=False):
        codes = _codes(log, column)
        if codes is None:
            return None
        codes = np.array([place.get(label, len(place) - 1) for label in column.labels])[codes]
        per_node[nodes if column.note.table == "events" else slice(None)] = codes
    per_node = per_node[log.nodes]
    return per_node[log.events.source], per_node[log.events.target]


def _matrix(log: View, row: Ints, column: Ints, size: int) -> Matrix:
    if not log.setting.directed:
        row, column = np.minimum(row, column), np.maximum(row, column)
    cell = (row * size + column)[log.by_tie.order]
    pairs, events = np.unique(log.by_tie.keys() * size**2 + cell, return_counts=True)
    cell, share = pairs % size**2, events / len(row)
    shares, squares = (np.bincount(cell, share**power, size**2).astype(np.float64) for power in (1, 2))
    return Matrix(shares, np.bincount(cell, minlength=size**2), np.sqrt(squares))
