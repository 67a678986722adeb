"""The table of refinement's targets. Each is compared with the real one as a histogram."""

from tempoloom.models.generators.search.targets import Targets
from tempoloom.models.generators.weave.refinement.targets import gaps, habits, hours, motifs

TARGETS = Targets([*gaps.TARGETS, *habits.TARGETS, *hours.TARGETS, *motifs.TARGETS])
