"""The figures that each generator is built to keep. A small error in one of those proves less."""

from fnmatch import fnmatchcase

from tempoloom.models.log import Provenance
from tempoloom.models.options.methods import WEAVE

COLUMNS = ("events", "nodes", "events.*", "nodes.*", "dependence", "rules", "contacts.*", "one_ended")
"""Of every method: its size is given, and one model draws the other columns."""
PRIVATE = (
    *COLUMNS,
    *("ties", "self_loops", "degree", "strength", "tie_weight", "reciprocity", "triangles", "clustering"),
    *("assortativity", "senders", "*_mean_degree", "*_wedges", "*_claws", "*_power_law"),
    *("activity", "hour", "weekday", "*_gap", "*_lifetime", "reply_delay", "burstiness", "*_motifs"),
)
"""What a private fit measures with noise, or what follows from that."""
WOVEN = (
    *PRIVATE,
    *("sent", "received", "modularity", "*_components", "run_length", "gap_memory", "periodic_gaps"),
    *("own_hours", "tie_disparity", "recipients", "closure_delay", "taste", "sequels"),
)


def is_aimed(figure: str, made: Provenance | None) -> bool:
    """Nothing is known of what made an outside file."""
    if made is None:
        return False
    patterns = PRIVATE if made.guarantee else WOVEN if made.method == WEAVE.name else COLUMNS
    return any(fnmatchcase(figure, pattern) for pattern in patterns)
