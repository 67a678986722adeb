"""Handing a log to other programs: as a file of the kind that its name asks for, or as a graph object."""

from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from tempoloom.models.files.frames import Style, node_frame, to_frame
from tempoloom.models.files.write import save, write
from tempoloom.models.log import EdgeLog


class ExportableLog(EdgeLog):
    """An edge log with its ways out. It is what `read` and `sample` return, as `tempoloom.EdgeLog`."""

    def save(self, path: str | Path) -> list[Path]:
        """Write the format that the name ends in, and any node table to NAME.nodes.csv. Returns the files."""
        return save([self], Style.of(self), path)

    def write(self, stream: IO[bytes], format: str = "csv") -> None:
        """Write the events as csv, jsonl or parquet."""
        write([self], Style.of(self), stream, format)

    def to_frame(self) -> pl.DataFrame:
        """A row per event, with the input's columns. For pandas, call `.to_pandas()` on the result."""
        return to_frame(self)

    def node_frame(self) -> pl.DataFrame:
        """A row per node: its id, labels and features."""
        return node_frame(self)

    def to_networkx(self) -> Any:
        """A multigraph of the events with both ends. Where two sides share ids, a node is (column, id)."""
        import networkx

        if self.blank_end is not None:
            return self.with_both_ends().to_networkx()
        keys: list[Any] = self.ids.to_list()
        nodes = [{}] * self.node_count if self.nodes is None else self.nodes.to_dicts()
        if self.layout.bipartite:
            sides = np.isin(np.arange(self.node_count), self.target).astype(int).tolist()
            nodes = [values | {"bipartite": side} for values, side in zip(nodes, sides, strict=True)]
            if self.ids.is_duplicated().any():
                names = self.layout.name_of("source"), self.layout.name_of("target")
                keys = [(names[side], key) for side, key in zip(sides, keys, strict=True)]
        events = to_frame(self).drop(self.layout.name_of("source"), self.layout.name_of("target")).to_dicts()
        graph = networkx.MultiDiGraph() if self.layout.directed else networkx.MultiGraph()
        graph.add_nodes_from(zip(keys, nodes, strict=True))
        graph.add_edges_from(
            (keys[u], keys[v], values) for u, v, values in zip(self.source, self.target, events, strict=True)
        )
        return graph

    def to_temporal_data(self) -> Any:
        """PyTorch Geometric's TemporalData: `t` in ticks, `msg` the numeric columns, `y` the label."""
        import torch
        from torch_geometric.data import TemporalData

        if self.blank_end is not None:
            return self.with_both_ends().to_temporal_data()
        columns = {"src": self.source, "dst": self.target, "t": self.time}
        tensors = {name: torch.tensor(column) for name, column in columns.items()}
        numbers = {
            column.name: torch.tensor(column.cast(pl.Float32).fill_null(0).to_numpy())
            for column in ([] if self.attributes is None else self.attributes)
            if column.dtype != pl.String
        }
        if self.layout.label in numbers:
            tensors["y"] = numbers.pop(self.layout.label)
        tensors["msg"] = torch.stack(list(numbers.values()), 1) if numbers else torch.zeros(len(self), 0)
        return TemporalData(**tensors)
