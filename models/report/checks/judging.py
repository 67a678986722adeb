"""Run the user's queries on both logs, and compare the results cell by cell."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import Check
from tempoloom.models.parallel import in_parallel
from tempoloom.models.report.checks import sandbox
from tempoloom.models.report.checks.sandbox import Limits, Result, Value
from tempoloom.models.report.checks.tables import doubling, frames_of, loading
from tempoloom.models.report.parts import Checked
from tempoloom.models.report.views.columns import Columns
from tempoloom.models.report.wording import show

LIMITS = Limits()
ROUNDING = 1e-9
"""Sums in another order differ by less, so a tolerance of 0 can be met."""

Rows = dict[tuple[Value, ...], list[Value]]
"""The answers in each row, by the values that name it."""


class Gap(NamedTuple):
    fails: bool
    error: float
    words: str


def run(
    checks: Sequence[Check], real: EdgeLog, network: EdgeLog, columns: Columns, scale: float
) -> list[Checked]:
    """At another scale, an answer is divided by it if it doubles when the real log is doubled."""
    if not checks:
        return []
    ours, theirs = frames_of(real, columns), frames_of(network, columns)
    logs = [loading(ours), loading(theirs)] + [chain(loading(ours), doubling(ours, columns))] * (scale != 1)
    queries = [check.sql for check in checks]
    results = in_parallel([partial(sandbox.run, steps, queries, LIMITS) for steps in logs])
    return [_judge(check, scale, *each) for check, *each in zip(checks, *results, strict=True)]


def _judge(
    check: Check, scale: float, real: Result, synthetic: Result, doubled: Result | None = None
) -> Checked:
    failed = Checked(name=check.name, tolerance=check.tolerance, passed=False)
    for log, result in (("real log", real), ("network", synthetic), ("real log, doubled", doubled)):
        if result and result.failure:
            return failed.model_copy(update={"detail": f"It cannot be run on the {log}: {result.failure}."})
    if len(real.columns) != len(synthetic.columns):
        return failed.model_copy(update={"detail": "Its results have different columns."})
    keys = _keys(real)
    names = [name for at, name in enumerate(real.columns) if at not in keys]
    ours, theirs, twice = (_keyed(result or real, keys) for result in (real, synthetic, doubled))
    scales = [scale if _doubles(ours, twice, at) else 1 for at in range(len(names))]
    if not (gaps := list(_gaps(check, ours, theirs, names, scales))):
        return failed.model_copy(update={"passed": True, "error": 0.0, "detail": "Both logs give the same."})
    worst, off = max(gaps, key=lambda gap: gap[:2]), sum(gap.fails for gap in gaps)
    error, others = (
        max(gap.error for gap in gaps),
        f" {off:,} of its {len(gaps):,} answers are off." * (off > 1),
    )
    return failed.model_copy(
        update={
            "passed": not off,
            "error": error if math.isfinite(error) else None,
            "detail": worst.words + others,
        }
    )


def _keys(real: Result) -> list[int]:
    """The columns that name a row: those with text, and then the first ones until no two rows are alike."""
    keys = [at for at in range(len(real.columns)) if any(isinstance(row[at], str) for row in real.rows)]
    for at in (at for at in range(len(real.columns)) if at not in keys):
        distinct = len({tuple(row[key] for key in keys) for row in real.rows})
        if distinct == len(real.rows) or len(keys) >= len(real.columns) - 1:
            break
        keys = sorted([*keys, at])
    return keys


def _keyed(result: Result, keys: list[int]) -> Rows:
    """Rows with one name are told apart by their order."""
    rows: Rows = {}
    seen: dict[tuple[Value, ...], int] = {}
    for row in result.rows:
        key = tuple(row[at] for at in keys)
        seen[key] = seen.get(key, 0) + 1
        rows[key if seen[key] == 1 else (*key, f"row {seen[key]}")] = [
            v for at, v in enumerate(row) if at not in keys
        ]
    return rows


def _doubles(once: Rows, twice: Rows, column: int) -> bool:
    pairs = [(once[key][column], twice[key][column]) for key in once.keys() & twice.keys()]
    sizes = [(abs(a), abs(b)) for a, b in pairs if isinstance(a, int | float) and isinstance(b, int | float)]
    return sum(b for _, b in sizes) > 1.5 * sum(a for a, _ in sizes)


def _gaps(check: Check, real: Rows, synthetic: Rows, names: list[str], scales: list[float]) -> Iterator[Gap]:
    """A row that one log lacks has answers of 0 there, so a `margin` can excuse it."""
    for key in real | synthetic:
        label = ", ".join("blank" if each is None else str(each) for each in key)
        if not names and (key not in real or key not in synthetic):
            yield Gap(True, 1, f"Only the {'real log' if key in real else 'network'} gives {label}.")
        for at, (name, scale) in enumerate(zip(names, scales, strict=True)):
            ours, theirs = (rows[key][at] if key in rows else None for rows in (real, synthetic))
            theirs = theirs / scale if isinstance(theirs, int | float) else theirs
            gap = abs(_number(theirs) - _number(ours))
            error = gap / abs(_number(ours)) if ours else math.inf if gap else 0.0
            within = gap <= max((check.tolerance + ROUNDING) * abs(_number(ours)), check.margin)
            words = f"{name}{f' for {label}' * bool(key)}: {_shown(theirs)}" + " for the real log's size" * (
                scale != 1
            )
            yield Gap(not within, error, f"{words}, against {_shown(ours)} in the real log.")


def _number(value: Value) -> float:
    return math.inf if isinstance(value, str) else value or 0


def _shown(value: Value) -> str:
    return "none" if value is None else value if isinstance(value, str) else show(value)
