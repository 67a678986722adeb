"""Whether an outside file was read as its maker meant it, judging by the reader's guesses and the log."""

import re

import polars as pl

from tempoloom.models.files.account import Account
from tempoloom.models.files.infer import ends, names
from tempoloom.models.files.read import Reading
from tempoloom.models.files.spelling import describe
from tempoloom.models.files.table import listed
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import SYNTHETIC_OPTIONS
from tempoloom.models.options.reading import ReadOptions

MOST_UNUSED = 0.01
"""Of a file's rows. With more left out, its scores may be those of another network than its maker meant."""
FEWEST_IDS = 10
"""A column with fewer values is no rival for an end."""
LIKE = 2
"""Counts within this factor of the log's, of nodes or of rows with a blank end, raise no doubt."""
QUOTED = re.compile(r"""(?<= )('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
"""A value or a name in a warning. A value may be a real id, which a report must not hold."""
ADVICE = re.compile(r"\(see [\w, ]+\)|\bset \w+")
OPTION = re.compile(rf"\b({'|'.join(SYNTHETIC_OPTIONS)})\b")


def account_for(reading: Reading, options: ReadOptions, real: EdgeLog) -> Account:
    """`options` are those of the reading: what they leave out was guessed."""
    log, roles, columns = reading.log, reading.roles, set(map(repr, reading.table.names))
    guessed = None in (options.source, options.target)
    doubts = [_unused_rows(reading, real), _rival_ends(reading, real) if guessed else None]
    return Account(
        source=roles.source,
        target=roles.target,
        time=roles.time,
        time_format=describe(log.layout.clock),
        events=len(log) - log.one_ended,
        one_ended=log.one_ended,
        skipped={skip.reason: skip.rows for skip in reading.skips},
        warnings=[_retold(warning, columns) for warning in reading.table.warnings],
        doubts=list(filter(None, doubts)),
    )


def _retold(warning: str, columns: set[str]) -> str:
    """Without values, and with this file's own options in place of the log's."""
    warning = QUOTED.sub(lambda text: text[0] if text[0] in columns else "…", warning)
    return ADVICE.sub(lambda advice: OPTION.sub(r"synthetic_\g<0>", advice[0]), warning)


def _unused_rows(reading: Reading, real: EdgeLog) -> str | None:
    """Rows with one blank end are in order as far as the log has them too."""
    log, usual = reading.log, real.one_ended / max(len(real), 1)
    skipped, one_ended = sum(skip.rows for skip in reading.skips), log.one_ended
    rows, unused = len(log) + skipped, skipped + one_ended
    if skipped + max(one_ended - LIKE * usual * rows, 0) <= MOST_UNUSED * rows:
        return None
    return (
        f"{unused:,} of the synthetic file's {rows:,} rows give no event between two nodes. "
        "Mend them, or say how it is written with the options that begin with synthetic, "
        "such as synthetic_target or synthetic_time_format."
    )


def _rival_ends(reading: Reading, real: EdgeLog) -> str | None:
    """Guessed ends are in doubt if the reader saw others, or if a column that the log lacks could be one."""
    log, chosen = reading.log, reading.roles[:2]
    known = {column.name for column in real.layout.columns}
    spare = [
        column.name
        for column in (() if log.attributes is None else log.attributes)
        if column.name not in known
        and column.name not in log.dates
        and column.dtype != pl.Float64
        and column.n_unique() >= FEWEST_IDS
    ]
    named = reading.table.header and names.endpoint_pairs(list(chosen)).get(chosen, 0) >= ends.SURE
    if named and real.node_count / LIKE <= log.node_count <= real.node_count * LIKE:
        spare = []
    rivals = ", or ".join(choice["label"] for choice in reading.table.alternatives) or listed(spare)
    if not rivals:
        return None
    return (
        f"The synthetic file's ends were guessed to be {' and '.join(chosen)}, though it also has {rivals}. "
        "Name them with synthetic_source and synthetic_target."
    )
