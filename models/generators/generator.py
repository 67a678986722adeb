"""A fitted generator: one method's state, the models of attributes and episodes, and the form of the log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from threadpoolctl import ThreadpoolController

from tempoloom.models import progress
from tempoloom.models.errors import BadFile, Unsuitable
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.method import ABOUT_IDS, DAMAGED, State, implementation
from tempoloom.models.generators.pipeline.draft import Run, Step
from tempoloom.models.generators.pipeline.source import Source
from tempoloom.models.generators.pipeline.steps import PRIVATE_STEPS, STEPS
from tempoloom.models.generators.plan import GeneratorFacts, SamplePlan, plan_sample
from tempoloom.models.generators.storage import FORMAT, pack, unpack
from tempoloom.models.generators.streaming.chunks import Base, Chunk
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.options.generating import SampleOptions, check_with_ids
from tempoloom.models.outputs import atomic

SILENT = "duration: the log is silent at such a time. Choose a longer period or another start."


@contextmanager
def repeatable() -> Iterator[None]:
    """On several threads BLAS rounds its sums differently, so a seed would give another network."""
    with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(_modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import can bring another."""
    return ThreadpoolController()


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
        base = Base.made_by(partial(self._chunks, plan), several=plan.has_chunks)
        if not len(base.opening):
            raise Unsuitable(SILENT, field="duration")
        return Stream(base, plan.copies, plan.events, self.description)

    def _chunks(self, plan: SamplePlan) -> Iterator[Chunk]:
        run = Run(self.description, plan, self._own_stop())
        source = Source(run, self.state, self.namesakes)
        while True:
            with repeatable(), progress.span(0, 0.95):
                draft = next(source, None)
            if draft is None:
                break
            with repeatable(), progress.span(0.95, 1):
                for step in self.steps:
                    draft = step(draft, run)
            yield Chunk(draft.network, run.numbering[draft.node], run.nodes.entry[draft.node])
        if not run.numbering.count:
            raise Unsuitable(SILENT, field="duration")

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
