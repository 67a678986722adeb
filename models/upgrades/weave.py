"""Weave's arrays of generator formats 1 and 2."""

import hashlib

import numpy as np

from tempoloom.models.generators import weave
from tempoloom.models.generators.method import State
from tempoloom.models.generators.weave import storage
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions


def upgraded(state: State, format: int, layout: Layout) -> State:
    """Format 1 holds real plans, degrees and timestamps. A network of it is fitted as if it were the log."""
    if format > 1:
        return state
    weave.check(old := storage.from_format_1(state))
    digest = hashlib.sha256(b"".join(old[name].tobytes() for name in ("time", "arcs", "members"))).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    return weave.fit(
        EdgeLog.of(*next(weave.sample(old, SampleOptions(), None, rng)), layout), FitOptions(), rng
    )
