"""A network's files of events and nodes, split into a file for each table that was joined in them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from tempoloom.app.stores.rows import Tables, from_file
from tempoloom.app.stores.sources import fetched
from tempoloom.models.errors import NoRows
from tempoloom.models.files.formats.formulas import escape
from tempoloom.models.files.load import RELATED, load
from tempoloom.models.layout import Table


def split_files(
    tables: Tables, events: Path, nodes: list[Path], earlier: Mapping[str, str]
) -> dict[str, Path]:
    """The files by table, in the format of the events. Rows that the `earlier` files hold are left out."""
    for place, title in earlier.items():
        if key := tables.key(title):
            with suppress(NoRows):
                own = load(fetched(place), RELATED)
                tables.exclude(title, own.cells[own.require(key, "if_exists")])
    parts: dict[str, list[Path]] = {title: [] for title in tables.relations}
    inputs: list[tuple[Table, Path]] = [("nodes", file) for file in nodes]
    for table, file in [*inputs, ("events", events)]:
        for frame in from_file(file, typed=events.suffix != ".csv"):
            for title, rows in tables.split(table, frame):
                rows = tables.absent(title, rows)
                if rows.height or not (parts[title] or earlier):
                    parts[title].append(events.with_name(f"{sum(map(len, parts.values()))}.arrow"))
                    rows.write_ipc(parts[title][-1], compression="lz4")
    files = {}
    for number, title in enumerate(title for title in parts if parts[title]):
        files[title] = file = events.with_stem(f"table-{number}")
        scan = pl.concat(map(pl.scan_ipc, parts[title]), how="vertical_relaxed")
        if file.suffix == ".csv":
            names = scan.collect_schema().names()
            scan = scan.select(pl.all().map_batches(escape, pl.String, is_elementwise=True))
            scan.rename(dict(zip(names, escape(pl.Series(names)), strict=True))).sink_csv(file)
        else:
            scan.sink_parquet(file) if file.suffix == ".parquet" else scan.sink_ndjson(file)
    return files
