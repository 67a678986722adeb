"""Whether a synthetic file holds the events that a study is tested on, whatever its times and ids."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tempoloom.models.log import EdgeLog
from tempoloom.models.scorers.matching import ABSENT, numbers
from tempoloom.models.scorers.trial import Split

Hashes = NDArray[np.uint64]

RUN = 3
"""Consecutive events in a pattern. Longer ones match by chance less often, and break more easily."""
REACH = 512
"""Nodes that a pattern looks back over. More tell patterns apart, and miss more of an excerpt's start."""
OVERLAP = 0.75
"""Of what chance leaves unmatched. Lower finds smaller leaks, and suspects generators that guess well."""
MIN_MATCHES = 10


def holds_later_events(network: EdgeLog, real: EdgeLog, split: Split) -> bool:
    """Whether what is new in the file is what is new in the log after training, far beyond chance.

    Chance is the overlap with a decoy: the later events, with their targets dealt out again.
    """
    source, target = numbers(network, real, borrow=False)
    named = replace(network, source=source, target=target, layout=real.layout)
    named = named.take((source != ABSENT) & (target != ABSENT))
    stop, dealt = split.validation[0], real.target.copy()
    np.random.default_rng(0).shuffle(dealt[stop:])
    for fingerprint, file in ((_pairs, named), (_patterns, network)):
        made, true, decoy = (
            fingerprint(log).hash_rows().to_numpy() for log in (file, real, replace(real, target=dealt))
        )
        new = np.setdiff1d(made, true[:stop])
        for start in (stop, split.test[0]):
            (found, size), (chance, _) = (_overlap(new, keys[start:], true[:stop]) for keys in (true, decoy))
            if found - chance >= max(OVERLAP * (1 - chance), MIN_MATCHES / size):
                return True
    return False


def _overlap(new: Hashes, later: Hashes, known: Hashes) -> tuple[float, int]:
    """The share of the smaller set of new keys that the other holds, and its size."""
    later = np.setdiff1d(later, known)
    size = max(min(len(new), len(later)), 1)
    return np.isin(later, new).sum() / size, size


def _pairs(log: EdgeLog) -> pl.DataFrame:
    """Per event, its two nodes. They survive any change of times and of order."""
    return pl.DataFrame([log.source, log.target] if log.layout.directed else [log.tie], orient="col")


def _patterns(log: EdgeLog) -> pl.DataFrame:
    """Per event, how many events ago its nodes and those just before last appeared. That survives new ids."""
    place = pl.int_range(pl.len())
    ends = pl.DataFrame({"node": np.column_stack([log.source, log.target]).ravel()})
    ago = ends.with_columns(place=place).select(pl.col("place").diff().over("node").clip(0, REACH))
    ago = ago.fill_null(REACH)
    return ago.select(pl.col("place").shift(lag).alias(str(lag)) for lag in range(2 * RUN)).gather_every(2, 1)
