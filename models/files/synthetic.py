"""Reading a synthetic log in the light of the real one, so that fewer things are guessed."""

from dataclasses import dataclass, field, fields
from itertools import product

import polars as pl

from tempoloom.models.errors import BadFile, BadOption, Choice
from tempoloom.models.files.account import Account
from tempoloom.models.files.doubts import account_for
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.infer.dates import order_of
from tempoloom.models.files.read import DEFAULTS, Reading, Source, read_in_full
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import SYNTHETIC_OPTIONS
from tempoloom.models.options.reading import ReadOptions

ROLES = {"source", "target", "time"}
FORM = {"time_format", "header", "skip_lines", "separator", "decimal_comma", "encoding", "sheet"}
FORM |= {"hours", "list_separator"}


@dataclass(frozen=True, eq=False, repr=False)
class OutsideLog(ExportableLog):
    """A synthetic log that was read from a file."""

    account: Account = field(kw_only=True)
    cells: pl.DataFrame = field(kw_only=True)
    """All that the file holds but its times, skipped rows included, by the log's names for its columns."""


def account_of(network: EdgeLog | None) -> Account | None:
    return network.account if isinstance(network, OutsideLog) else None


def options_for(log: EdgeLog) -> ReadOptions:
    """The options under which a file that was written from `log` reads as `log`."""
    layout = log.layout
    columns = layout.columns + layout.node_columns
    return ReadOptions(
        source=layout.name_of("source"),
        target=layout.name_of("target"),
        time=layout.name_of("time"),
        undirected=not layout.directed,
        bipartite=layout.bipartite,
        label=layout.label,
        hours="24-hour",
        time_zone=layout.clock.time_zone or None,
        list_separator="none",
        node_header=True if layout.node_columns else None,
        as_text=[column.name for column in columns if column.role == "attribute" and column.kind == "text"],
    )


def read_synthetic(source: Source, real: EdgeLog, given: ReadOptions = DEFAULTS) -> OutsideLog:
    """Read a synthetic log that is to be set beside `real`.

    It may be in the form of the real file, or in that of a download, so the first reading that fits is taken.
    The options that are `given` hold in every reading. An error names the option for this file, never the
    same one for the log.
    """
    own, chosen = real.read_with, given.model_dump(exclude_defaults=True)
    plain = ReadOptions(**options_for(real).model_dump(include={"undirected", "bipartite", "time_zone"}))
    named, placed = (options.model_dump(include=ROLES) for options in (options_for(real), own))
    forms = [own.model_dump(include=fields) for fields in ({"time_format", "list_separator"}, set(), FORM)]
    forms.append({"time_format": order_of(real.layout.clock)})
    attempts: list[tuple[ReadOptions, bool]] = []
    for columns, form in product([named, placed, {}], forms):
        by_position = columns is placed and any(placed[role] for role in ROLES - set(chosen))
        if (attempt := (plain.model_copy(update=columns | form | chosen), by_position)) not in attempts:
            attempts.append(attempt)
    faults = []
    for options, by_position in attempts:
        try:
            reading = read_in_full(source, options, None)
        except (BadFile, BadOption) as fault:
            faults.append(fault)
            continue
        if not (by_position and reading.table.header):  # with a header, its columns may be in another order
            return _outside(reading, options, real)
    cause = next((fault for fault in faults if isinstance(fault, BadFile)), faults[0])
    raise type(cause)(
        f"In the synthetic log: {cause}",
        field=f"synthetic_{cause.field}" if cause.field in SYNTHETIC_OPTIONS else "synthetic",
        line=cause.line,
        choices=[
            Choice(label=each["label"], options={f"synthetic_{k}": v for k, v in each["options"].items()})
            for each in cause.choices
            if set(each["options"]) <= set(SYNTHETIC_OPTIONS)
        ],
    )


def _outside(reading: Reading, options: ReadOptions, real: EdgeLog) -> OutsideLog:
    log, (source, target, *times) = reading.log, reading.roles
    cells = reading.table.cells.drop(filter(None, times))
    cells = cells.rename({source: log.layout.name_of("source"), target: log.layout.name_of("target")})
    parts = {each.name: getattr(log, each.name) for each in fields(log)}
    return OutsideLog(**parts, account=account_for(reading, options, real), cells=cells)
