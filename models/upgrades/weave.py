"""Weave's arrays of generator formats 1 and 2."""

import hashlib

import numpy as np

from tempoloom.models.generators import weave
from tempoloom.models.generators.method import State, require
from tempoloom.models.generators.weave.ordering.choice_model import HIDDEN
from tempoloom.models.generators.weave.ordering.features import FEATURES
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions, SampleOptions

Fields = list[tuple[str | None, int]]
"""The names and widths of the targets in a bare vector, in order. One without a name is dropped."""

_SNAPSHOTS: Fields = [("nodes", 40), ("log_degrees", 40), ("wedges", 40), ("claws", 40)]
_SUMS: Fields = [
    *(("degree_products", 1), ("ties_inside", 1), ("events_inside", 1), ("rank_errors", 1)),
    *(("active_nodes", 1), ("sending_nodes", 1), ("out_stars", 1), ("in_stars", 1)),
]
_TRIANGLES: Fields = [
    *(("triangles", 1), ("clustering", 1), ("triangle_rounds", 1)),
    *(("active_triangles", 20), ("closed_triangles", 20), ("weighted_triangles", 20)),
]
_GAPS: Fields = [
    *(("node_gaps", 56), ("tie_gaps", 56), ("sender_gaps", 56), ("reply_gaps", 56)),
    *(("node_lifetimes", 56), ("tie_lifetimes", 56), ("short_turns", 8), ("long_turns", 8)),
]
_SHORT_MOTIFS: Fields = [("short_stars", 24), ("short_pairs", 4), ("short_triangles", 8)]
_LONG_MOTIFS: Fields = [("long_stars", 24), ("long_pairs", 4), ("long_triangles", 8)]

LAYOUTS: dict[int, dict[str, Fields]] = {
    1: {
        # Its components and weighted stars were defined otherwise.
        "structure": [*_SNAPSHOTS, (None, 40), (None, 20), *_SUMS, *_TRIANGLES],
        "timing": [*_GAPS, *_SHORT_MOTIFS, *_LONG_MOTIFS],
    },
    2: {
        "structure": [
            *(*_SNAPSHOTS, ("components", 40), ("weighted_stars", 20), *_SUMS),
            *(("strength_squares", 1), ("disparity", 8), ("lifetimes", 15)),
            *(("returning_ties", 1), ("returning_events", 1)),
            *(("weighted_degree_sums", 1), ("weighted_degree_products", 1), ("modularity", 1)),
            *(*_TRIANGLES, ("closure_delays", 7)),
        ],
        "timing": [
            *(("node_gap_sums", 56), ("tie_gap_sums", 56), *_GAPS, ("turn_gaps", 112)),
            *(("train_pairs", 1), ("batch_pairs", 1), ("gap_memory", 1), ("periodic_gaps", 1)),
            *(("own_hours", 1), ("usual_hours", 1)),
            *(*_SHORT_MOTIFS, ("instant_triangles", 1), *_LONG_MOTIFS, (None, 1)),
        ],
    },
}
"""As released, so they never change."""

_RENAMED = {"crowd": "group", "provinces": "shards", "years": "lifetimes", "critic": "choice_model"}
_RENAMED |= {"shape": "structure", "rhythm": "timing"}
_ADDED = {"mean_gap": 0.0, "step": 1, "day": 0, "period": -1}
_FIRST_FEATURES = 31


def upgraded(state: State, format: int, layout: Layout) -> State:
    """Format 1 holds real plans, degrees and timestamps. A network of it is fitted as if it were the log."""
    if format > 1:
        return with_named_targets(state, format)
    weave.check(old := with_named_targets(from_format_1(state), format))
    digest = hashlib.sha256(b"".join(old[name].tobytes() for name in ("time", "arcs", "members"))).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    return weave.fit(
        EdgeLog.of(*next(weave.sample(old, SampleOptions(), None, rng)), layout), FitOptions(), rng
    )


def with_named_targets(state: State, format: int) -> State:
    state = dict(state)
    for field, layout in LAYOUTS[format].items():
        vectors, stops = state.pop(field, np.zeros(0)), np.cumsum([width for _, width in layout])
        require(vectors.shape[1:] == (stops[-1],))
        for (name, _), values in zip(layout, np.hsplit(vectors, stops[:-1]), strict=True):
            if name:
                state[f"{field}.{name}"] = values
    return state


def from_format_1(state: State) -> State:
    """The arrays of format 2, but for the targets. The inputs that the choice model lacked get no weight."""
    state = {_RENAMED.get(name, name): array for name, array in state.items()}
    require(state.get("choice_model", np.zeros(0)).shape == (_FIRST_FEATURES + 2, HIDDEN))
    state["choice_model"] = np.insert(state["choice_model"], [-2] * (FEATURES - _FIRST_FEATURES), 0, axis=0)
    return state | {name: np.array(value) for name, value in _ADDED.items()}
