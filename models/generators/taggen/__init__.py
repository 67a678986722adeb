"""TagGen (Zhou et al., KDD 2020): edit temporal walks under a discriminator's eye, and assemble them."""

from tempoloom.models.generators.taggen.pipeline import fit, sample
from tempoloom.models.generators.taggen.state import check, event_count, own_period

__all__ = ["check", "event_count", "fit", "own_period", "sample"]
