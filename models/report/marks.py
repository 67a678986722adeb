"""What tells that two private fits measured the same log, and the same pairs in it."""

import hashlib
import json

import numpy as np
import polars as pl

from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog


def ties_digest(log: EdgeLog) -> str:
    """Of which ids meet. Neither a file's format, order and other columns nor its sides change it."""
    log = log.with_both_ends()
    pairs = tie_nodes(np.unique(log.tie))
    ids = pl.DataFrame({"a": log.ids.gather(pairs[0]), "b": log.ids.gather(pairs[1])})
    ties = ids.select(low=pl.min_horizontal("a", "b"), high=pl.max_horizontal("a", "b")).unique()
    text = ties.sort("low", "high").select(pl.concat_str("low", "high", separator="\0").str.join("\0")).item()
    return hashlib.sha256(text.encode()).hexdigest()


def ends_digest(log: EdgeLog) -> str:
    """Of the two columns that make the pairs, in either order, and of how a cell is parted into targets."""
    given, layout = log.read_with, log.layout
    # A file without a header has the standard names, whichever columns were chosen.
    ends = [
        (given.source if layout.name_of("source") == "source" else None) or layout.name_of("source"),
        (given.target if layout.name_of("target") == "target" else None) or layout.name_of("target"),
    ]
    parted = None if given.list_separator == "none" else given.list_separator
    return hashlib.sha256(json.dumps([sorted(map(str.casefold, ends)), parted]).encode()).hexdigest()
