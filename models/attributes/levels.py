"""How high a number tends to be at each public thing, as a film's ratings or a shop's amounts."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.public import ends_of, people, things
from tempoloom.models.attributes.rows import Feature, Rows
from tempoloom.models.attributes.screen import Screen
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.profiling.profile import BLANK

STEPS = 40
"""Of a level. More keep finer differences, and tell more of any one person's value."""
TELLING = 0.03
"""The spread of the levels, as a share of all ranks, below which they are not worth keeping."""


class Levels(Frozen):
    column: str
    of_things: dict[str, Annotated[int, Field(ge=-STEPS, le=STEPS)]]
    """The mean rank of each thing's people, less that of all, and nearer to 0 the fewer they are."""

    @classmethod
    def fit(cls, column: pl.Series, log: EdgeLog) -> Self | None:
        rank, person = column.rank() / max(column.count(), 1), pl.Series(people(log)).replace(BLANK, None)
        rows = pl.DataFrame({"thing": things(log, ends_of(log), {}), "person": person, "rank": rank})
        rows = rows.drop_nulls().group_by("thing", "person").mean().sort("thing", "person")
        table = rows.with_columns(pl.col("rank") - pl.mean("rank")).group_by("thing", maintain_order=True)
        found = table.agg(pl.len(), level=pl.sum("rank") / (pl.len() + MIN_NODES)).filter(
            pl.col("len") >= MIN_NODES
        )
        if found.is_empty() or np.average(found["level"] ** 2, weights=found["len"]) < TELLING**2:
            return None
        steps = (STEPS * found["level"]).round().cast(pl.Int64)
        return cls(column=column.name, of_things=dict(zip(found["thing"], steps, strict=True)))

    def show(self, log: EdgeLog, events: Rows) -> None:
        """Let the columns follow it."""

        def measure() -> pl.Series:
            named = things(log, ends_of(log), {}) if log.public else pl.repeat("", len(log), eager=True)
            return named.replace_strict(self.of_things, default=0, return_dtype=pl.Int64).fill_null(0)

        events.add(f"level of {self.column}", Feature(measure=measure))


def fit_levels(screen: Screen) -> Iterator[Levels]:
    if screen.log.public and screen.log.public.named.any():
        numbers = (each for each in screen.kept if each.dtype.is_numeric() and each.name not in screen.own)
        yield from filter(None, (Levels.fit(each, screen.log) for each in numbers))
