"""A fitted generator: one method's state, the models of attributes and episodes, and the form of the log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tempoloom.models.errors import BadFile, Unsuitable
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.method import ABOUT_IDS, DAMAGED, State, implementation
from tempoloom.models.generators.pipeline.draft import Step
from tempoloom.models.generators.pipeline.maker import Maker, chunks_of
from tempoloom.models.generators.pipeline.steps import PRIVATE_STEPS, STEPS
from tempoloom.models.generators.plan import GeneratorFacts, SamplePlan, plan_sample
from tempoloom.models.generators.storage import FORMAT, pack, unpack
from tempoloom.models.generators.streaming.chunks import Base, Chunk
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.log import ALL_TIME
from tempoloom.models.options.generating import SampleOptions, check_with_ids
from tempoloom.models.options.methods import method_named
from tempoloom.models.outputs import atomic
from tempoloom.models.settings import Settings

if TYPE_CHECKING:
    from tempoloom.models.generators.pipeline.checkpoints import Checkpoints

SILENT = "duration: the log is silent at such a time. Choose a longer period or another start."


@dataclass(frozen=True, repr=False)
class Generator:
    description: Description
    state: State
    active: Ints
    """The fitted log's number for each node that the method saw. It is saved only with the ids."""
    steps: ClassVar[tuple[Step, ...]] = STEPS

    def __repr__(self) -> str:
        return f"<Generator: {self.description.options.method}, fitted on {self.description.events:,} events>"

    @property
    def guarantee(self) -> Guarantee | None:
        """Of a differentially private generator."""
        return self.description.guarantee

    @property
    def facts(self) -> GeneratorFacts:
        about = self.description
        has = {"has_ids": about.ids is not None, "has_id_shapes": about.attributes.ids is not None}
        return GeneratorFacts(about.options, about.events, about.outline, None, **has)

    @property
    def namesakes(self) -> Ints:
        """The real node that each of the method's stands for, or -1."""
        return self.active

    def sample(self, **given: Any) -> ExportableLog:
        """Make a network in memory, with the options of `SampleOptions`."""
        return self._stream(plan_sample(self.facts, SampleOptions.parse(**given), in_memory=True)).whole()

    def stream(self, **given: Any) -> Stream:
        """Make the network that `sample` would, to be taken or written in pieces."""
        return self._stream(plan_sample(self.facts, SampleOptions.parse(**given)))

    def _stream(self, plan: SamplePlan) -> Stream:
        def later() -> Iterator[Chunk]:
            return islice(self._chunks(plan, resuming=True), 1, None)

        first_pass = self._chunks(plan, resuming=plan.after is not None)
        base = Base.begun(first_pass, later if plan.has_chunks else None)
        if not len(base.opening):
            raise Unsuitable(SILENT, field="duration")
        return Stream(base, plan.copies, plan.events, self.description)

    def _chunks(self, plan: SamplePlan, *, resuming: bool) -> Iterator[Chunk]:
        outline, made = self.description.outline, 0
        stop = plan.period.stop if plan.period else self._own_stop()
        window = (
            ALL_TIME[0] if plan.after is None else outline.utc(plan.after),
            ALL_TIME[1] if stop is None else outline.utc(stop),
        )
        period = outline.in_utc(plan.period)
        begin = partial(Maker, self.description, self.state, self.namesakes, self.steps, plan)
        for chunk in filter(None, chunks_of(plan, begin, self._checkpoints(plan), resuming=resuming)):
            assert chunk.log.provenance is not None
            cut = replace(chunk.log.provenance, options=plan.options, period=period, window=window)
            yield chunk._replace(log=replace(chunk.log, provenance=cut))
            made += 1
        if not made:
            raise Unsuitable(SILENT, field="duration")

    def _checkpoints(self, plan: SamplePlan) -> "Checkpoints | None":
        """None where they would spare a later run little, or cannot be kept."""
        is_wanted = (plan.has_chunks or plan.after is not None) and Settings().checkpoint_bytes
        if not (is_wanted and method_named(self.description.options.method).can_resume):
            return None
        from tempoloom.models.generators.pipeline.checkpoints import Checkpoints  # loads OpenSSL

        return Checkpoints(self.dumps(with_ids=True), plan.endless)

    def _own_stop(self) -> int | None:
        """A table's schedules go on after its last event, to the end of its cycle."""
        if not self.description.kinds:
            return None
        from tempoloom.models.generators.histories.sampling import own_period  # loads numba

        return own_period(self.state, implementation(self.description.options.method)).stop

    def dumps(self, *, with_ids: bool = False) -> bytes:
        """The generator as a safetensors file. One that holds the log anyway always has the ids."""
        about, state, active = self.description, self.state, self.active
        if not (with_ids or about.holds_log):
            about, active = about.model_copy(update={"ids": None, "fingerprint": ""}), np.arange(len(active))
            state = {name: array for name, array in state.items() if not name.startswith(ABOUT_IDS)}
        return pack(about, {f"state.{name}": array for name, array in state.items()} | {"active": active})

    @staticmethod
    def loads(data: bytes) -> "Generator":
        """Check what `dumps` wrote, in this version or an earlier one, and bring it to the present format."""
        format, text, arrays = unpack(data)
        state = {name.removeprefix("state."): array for name, array in arrays.items() if name != "active"}
        try:
            if format < FORMAT:
                from tempoloom.models.upgrades.generators import upgraded

                about, state = upgraded(format, text, state)
            else:
                about = Description.model_validate_json(text)
            about.check(active := arrays["active"])
        except (KeyError, ValueError):
            raise BadFile(DAMAGED) from None
        _check(state, about)
        return (PrivateGenerator if about.private else Generator)(about, state, active)

    def save(self, path: str | Path, *, with_ids: bool = False) -> None:
        """Write the generator to a file. Sampling it with `keep_ids` later needs `with_ids`."""
        check_with_ids(self.description.options, with_ids)
        with atomic(path) as stream:
            stream.write(self.dumps(with_ids=with_ids))

    @staticmethod
    def load(path: str | Path) -> "Generator":
        return Generator.loads(Path(path).read_bytes())


class PrivateGenerator(Generator):
    """A differentially private generator, whose method was fitted on a surrogate in place of the log."""

    steps = PRIVATE_STEPS

    @property
    def namesakes(self) -> Ints:
        return np.full(len(self.active), -1)


def _check(state: State, about: Description) -> None:
    if about.kinds:
        from tempoloom.models.generators.histories.state import check, of_method  # loads numba

        try:
            check(state, about.kinds.count, about.events)
        except KeyError:
            raise BadFile(DAMAGED) from None
        if not (state := of_method(state)):
            return
    implementation(about.options.method).check(state)
