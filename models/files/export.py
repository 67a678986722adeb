"""Handing a log to other programs: as a file of the kind that its name asks for, or as a graph object."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tempoloom.models.files.frames import to_frame
from tempoloom.models.files.write import write_csv, write_nodes, write_parquet
from tempoloom.models.log import EdgeLog
from tempoloom.models.outputs import atomic, is_parquet, node_table_beside, packed


def save(log: EdgeLog, path: str | Path) -> list[Path]:
    """Write the events and, beside them, the node table if there is one. Returns the files written."""
    path = Path(path)
    with packed(path) as stream:
        (write_parquet if is_parquet(path) else write_csv)(log, stream)
        if log.nodes is None:
            return [path]
        with atomic(node_table_beside(path)) as beside:
            write_nodes(log, beside)
    return [path, node_table_beside(path)]


def to_networkx(log: EdgeLog) -> Any:
    import networkx

    keys: list[Any] = log.ids.to_list()
    nodes = _rows(log.nodes, log.node_count)
    if log.layout.bipartite:
        sides = np.isin(np.arange(log.node_count), log.target).astype(int).tolist()
        nodes = [values | {"bipartite": side} for values, side in zip(nodes, sides, strict=True)]
        if log.ids.is_duplicated().any():
            names = log.layout.name_of("source"), log.layout.name_of("target")
            keys = [(names[side], key) for side, key in zip(sides, keys, strict=True)]
    events = to_frame(log).drop(log.layout.name_of("source"), log.layout.name_of("target")).to_dicts()
    graph = networkx.MultiDiGraph() if log.layout.directed else networkx.MultiGraph()
    graph.add_nodes_from(zip(keys, nodes, strict=True))
    graph.add_edges_from(
        (keys[u], keys[v], values) for u, v, values in zip(log.source, log.target, events, strict=True)
    )
    return graph


def to_temporal_data(log: EdgeLog) -> Any:
    import torch
    from torch_geometric.data import TemporalData

    columns = {"src": log.source, "dst": log.target, "t": log.time}
    tensors = {name: torch.tensor(column) for name, column in columns.items()}
    numbers = {
        column.name: torch.tensor(column.cast(pl.Float32).fill_null(0).to_numpy())
        for column in ([] if log.attributes is None else log.attributes)
        if column.dtype != pl.String
    }
    if log.layout.label in numbers:
        tensors["y"] = numbers.pop(log.layout.label)
    tensors["msg"] = torch.stack(list(numbers.values()), 1) if numbers else torch.zeros(len(log), 0)
    return TemporalData(**tensors)


def _rows(frame: pl.DataFrame | None, count: int) -> list[dict[str, Any]]:
    return [{} for _ in range(count)] if frame is None else frame.to_dicts()
