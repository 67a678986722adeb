"""What a generator knows apart from its method's arrays, and the checks of one that comes from a file."""

import numpy as np
import polars as pl
from pydantic import Field

from tempoloom.models.attributes.issuing import Place, respell
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import Table
from tempoloom.models.episodes.model import EpisodeModel
from tempoloom.models.files.spelling import as_text
from tempoloom.models.generators.batches import Batches
from tempoloom.models.generators.catalogue import Catalogue
from tempoloom.models.generators.hard_rules import HardRules
from tempoloom.models.generators.histories.kinds import Kinds
from tempoloom.models.generators.method import require
from tempoloom.models.generators.outline import DAY, Outline
from tempoloom.models.generators.private import Private
from tempoloom.models.generators.storage import Header
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Clock, Layout
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.methods import method_named

MOST_DECIMALS = 400
"""More than any float is written with."""


class Description(Header):
    options: FitOptions
    holds_log: bool
    events: int = Field(gt=0, lt=2**31)
    fingerprint: str = Field(max_length=64)
    layout: Layout
    attributes: AttributeModel
    ids: list[str] | None
    outline: Outline
    rules: HardRules = HardRules()
    kinds: Kinds | None = None
    """Of a table whose histories are part of the state."""
    batches: Batches | None = None
    episodes: EpisodeModel | None = None
    catalogue: Catalogue = Catalogue()
    private: Private | None = None
    """Of a differentially private generator, which has no ids, fingerprint or other model of columns."""

    @property
    def guarantee(self) -> Guarantee | None:
        return self.private.guarantee if self.private else None

    def ids_for(self, numbers: Ints, is_target: Bools, real: pl.Series, options: SampleOptions) -> pl.Series:
        """The ids of nodes that have no `real` one, from their numbers in order of first appearance."""
        if options.id_style == "like" and self.attributes.ids:
            return real.fill_null(
                self.attributes.ids.spell(numbers.astype(np.int64), options.seed or 0, is_target)
            )
        return real.fill_null(pl.Series(numbers + self.catalogue.first).cast(pl.String))

    def keyed(
        self, table: Table, rows: pl.DataFrame, place: Place, options: SampleOptions
    ) -> pl.DataFrame | None:
        """Rows of a base network's table, with the ids of their place. None if it has no columns."""
        keys = [key for key in self.attributes.keys if key.table == table]
        return (
            rows.with_columns(respell(keys, rows, place, options.id_style, options.seed or 0))
            if rows.width
            else None
        )

    def check(self, active: Ints) -> None:
        """Raise BadFile unless the parts agree, and times and columns can be written."""
        require(self.holds_log == method_named(self.options.method).holds_log)
        require(active.dtype == np.int64 and active.ndim == 1 and len(np.unique(active)) == len(active) > 0)
        require(active.min() >= 0 and active.max() < len(active if self.ids is None else self.ids))
        require(self.catalogue.fits(len(active)) and not (self.private and self.catalogue.nodes))
        roles = [column.role for column in self.layout.columns]
        require(all(roles.count(role) == 1 for role in ("source", "target", "time")))
        keys = [column.role for column in self.layout.node_columns if column.role != "attribute"]
        require(keys == ["source"] * bool(self.layout.node_columns))
        for columns in (self.layout.columns, self.layout.node_columns):
            require(len({column.name for column in columns}) == len(columns))
            require(all(0 <= (column.decimals or 0) <= MOST_DECIMALS for column in columns))
        check_times(np.zeros(1, np.int64), self.layout.clock)
        try:
            self.attributes.check(self.layout)
            if self.kinds:
                self.kinds.check(self.layout)
        except ValueError:
            require(False)
        require(self.outline.clock == self.layout.clock)
        require(bool(self.outline.no_episodes) == (self.episodes is None))
        require(self.options.epsilon == (self.private.guarantee.epsilon if self.private else None))
        require(self.private is None or self.private.suits(self.layout))
        if episodes := self.episodes:
            require(episodes.count <= episodes.events <= self.events)
            require(episodes.suits(self.layout))


def check_times(time: Ints, clock: Clock) -> None:
    """Raise BadFile unless the clock can write the first and the last of these times."""
    require(0 <= clock.decimals <= 18 and 0 <= clock.digits <= MOST_DECIMALS and abs(clock.offset) < DAY)
    require(clock.ticks_per_second in (None, *(10**power for power in range(19))))
    require(clock.pattern is None or (clock.ticks_per_second == 10**clock.decimals and clock.decimals <= 9))
    try:
        require(not as_text(np.append(time[:1], time[-1:]), clock).has_nulls())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        require(False)
