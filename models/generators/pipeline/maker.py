"""Making a network's chunks in turn, from its beginning or from a checkpoint."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from tempoloom.models import progress
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.method import State
from tempoloom.models.generators.pipeline.draft import Run, Step
from tempoloom.models.generators.pipeline.source import Source
from tempoloom.models.generators.plan import SamplePlan
from tempoloom.models.generators.repeatable import repeatable
from tempoloom.models.generators.streaming.chunks import Chunk
from tempoloom.models.graph.arrays import Ints

if TYPE_CHECKING:
    from tempoloom.models.generators.pipeline.checkpoints import Checkpoints


class Maker:
    """Holds all that the next chunk depends on."""

    def __init__(
        self, about: Description, state: State, origin: Ints, steps: Sequence[Step], plan: SamplePlan
    ) -> None:
        self.run, self.steps, self.made = Run(about, plan), steps, 0
        with repeatable():
            self.source = Source(self.run, state, origin)

    def chunk(self, cycles: int) -> Chunk | None:
        """The next one, or None if the log would be silent in it."""
        self.made += 1
        with repeatable(), progress.span(0, 0.95):
            draft = self.source.draft(cycles)
        if draft is None:
            return None
        with repeatable(), progress.span(0.95, 1):
            for step in self.steps:
                draft = step(draft, self.run)
        return Chunk(draft.network, self.run.numbering[draft.node], self.run.nodes.entry[draft.node])


def chunks_of(
    plan: SamplePlan, begin: Callable[[], Maker], kept: "Checkpoints | None", *, resuming: bool
) -> Iterator[Chunk | None]:
    """The plan's chunks. When `resuming`, those that are kept are read and not made."""
    sizes, read, maker = list(plan.chunks()), 0, None
    if kept and resuming:
        with suppress(KeyError):
            while read < len(sizes):
                yield kept[f"chunk {read}"]
                read += 1
            return
        with suppress(KeyError):
            maker = kept["maker"]
    if maker is None or maker.made > read:
        maker = begin()
    for number in range(maker.made, len(sizes)):
        chunk = maker.chunk(sizes[number])
        if number >= read:
            if kept:
                kept[f"chunk {number}"] = chunk
            if kept and maker.made == len(sizes) and f"chunk {maker.made}" not in kept:  # or one is further
                kept["maker"] = maker
            yield chunk
