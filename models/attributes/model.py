"""The attribute model: learns a log's extra columns, and draws them afresh on any network."""

from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl

from tempoloom.models.attributes.screen import Table, masked, screen
from tempoloom.models.layout import Frozen
from tempoloom.models.log import EdgeLog


class AttributeModel(Frozen):
    values: dict[Table, dict[str, list[bool | int | float | str | None]]] = {}

    @classmethod
    def fit(cls, log: EdgeLog, rng: np.random.Generator) -> Self:
        values: dict[Table, dict[str, list[bool | int | float | str | None]]] = {}
        for note in screen(log):
            if note.action == "kept":
                column = masked(log, note.table, note.name).sort()
                knots = np.linspace(0.005, 0.995, 200) * len(column)
                values.setdefault(note.table, {})[note.name] = column[knots.astype(int)].to_list()
        return cls(values=values)

    def draw(self, network: EdgeLog, rng: np.random.Generator) -> EdgeLog:
        frames = {
            table: pl.DataFrame(
                pl.Series(name, knots, strict=False)[
                    rng.integers(200, size=len(network) if table == "events" else network.node_count)
                ]
                for name, knots in columns.items()
            )
            for table, columns in self.values.items()
        }
        form = network.layout
        events, nodes = self.values.get("events", {}), self.values.get("nodes", {})
        layout = form.model_copy(
            update={
                "columns": tuple(c for c in form.columns if c.role != "attribute" or c.name in events),
                "node_columns": tuple(
                    c for c in form.node_columns if c.role != "attribute" or c.name in nodes
                ),
            }
        )
        return replace(network, attributes=frames.get("events"), nodes=frames.get("nodes"), layout=layout)
