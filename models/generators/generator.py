"""A fitted generator: one method's state, the attribute model, and the form of the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from tempoloom.models import progress
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.errors import BadFile, BadOption, TooLarge, Unsuitable
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.description import Description, FirstDescription, check_times
from tempoloom.models.generators.method import ABOUT_IDS, DAMAGED, METHODS, State, implementation, require
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.storage import FORMAT, Header, pack, unpack
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.base import draw_seed
from tempoloom.models.options.generating import FitOptions, Method, SampleOptions
from tempoloom.models.outputs import atomic
from tempoloom.models.settings import Settings


@contextmanager
def _repeatable() -> Iterator[None]:
    """On several threads BLAS rounds its sums differently, so a seed would give another network."""
    with threadpool_limits(1, "blas"):
        yield


@dataclass(frozen=True, repr=False)
class Generator:
    description: Description
    state: State
    active: Ints
    """The fitted log's number for each node that the method saw. It is saved only with the ids."""

    def __repr__(self) -> str:
        return f"<Generator: {self.description.options.method}, fitted on {self.description.events:,} events>"

    @_repeatable()
    def sample(self, **given: Any) -> ExportableLog:
        """Make a network, with the options of `SampleOptions`."""
        about = self.description
        seed = next(seed for seed in (given.get("seed"), about.options.seed, draw_seed()) if seed is not None)
        options = SampleOptions.parse(**given | {"seed": seed})
        check_sample(about.options.method, about.events, options, about.outline)
        if options.keep_ids and about.ids is None:
            raise BadOption(
                "This generator was saved without the real ids. "
                "Fit it again with --with-ids (with_ids=True in Python).",
                field="keep_ids",
            )
        for_events, for_attributes = np.random.default_rng(options.seed).spawn(2)
        with progress.span(0, 0.95):
            events = implementation(about.options.method).sample(self.state, options, None, for_events)

        check_times(events.time, about.layout.clock)
        source, target, drawn = _by_first_appearance(events.source, events.target)
        count = len(self.active)
        origin = np.where(about.holds_log | (drawn < count), self.active[drawn % count], -1)
        if options.keep_ids:
            ids = _namesakes(pl.Series(about.ids, dtype=pl.String), origin)
        else:
            ids = pl.int_range(len(origin), eager=True).cast(pl.String)
        provenance = Provenance(about.options.method, options, about.fingerprint, origin, about.options)
        network = ExportableLog(source, target, events.time, ids, about.layout, provenance=provenance)
        progress.report("drawing attributes", 0.95)
        return about.attributes.draw(network, for_attributes)

    def dumps(self, *, with_ids: bool = False) -> bytes:
        """The generator as a safetensors file. One that holds the log anyway always has the ids."""
        about, state, active = self.description, self.state, self.active
        if not (with_ids or about.holds_log):
            about, active = about.model_copy(update={"ids": None, "fingerprint": ""}), np.arange(len(active))
            state = {name: array for name, array in state.items() if not name.startswith(ABOUT_IDS)}
        return pack(about, {f"state.{name}": array for name, array in state.items()} | {"active": active})

    @classmethod
    def loads(cls, data: bytes) -> Self:
        """Check what `dumps` wrote, in this version or an earlier one, and bring it to the present format."""
        format, text, arrays = unpack(data)
        try:
            stored = (FirstDescription if format == 1 else Description).model_validate_json(text)
            active = arrays.pop("active")
        except (KeyError, ValidationError):
            raise BadFile(DAMAGED) from None
        stored.check(active)
        state = {name.removeprefix("state."): array for name, array in arrays.items()}
        method = implementation(stored.options.method)
        method.check(state, format)
        fields = dict(stored)
        if format == 1:
            require(len(state["time"]) == stored.events)
            fields |= dict(Header(), outline=Outline.of_times(state["time"], stored.layout.clock))
        return cls(
            Description(**fields),
            state if format == FORMAT else method.upgrade(state, format, stored.layout),
            active,
        )

    def save(self, path: str | Path, *, with_ids: bool = False) -> None:
        """Write the generator to a file. Sampling it with `keep_ids` later needs `with_ids`."""
        with atomic(path) as stream:
            stream.write(self.dumps(with_ids=with_ids))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.loads(Path(path).read_bytes())


@_repeatable()
def fit(log: EdgeLog, options: FitOptions) -> Generator:
    if len(log) == 0:
        raise Unsuitable("The log has no events to learn from.")
    # Seeded by the log, so that a fit is repeatable, yet by a digest that no generator stores.
    for_method, for_attributes, for_order = np.random.default_rng(log.digest("fit")).spawn(3)
    # Ids are often given out in order of arrival, so that nodes with neighbouring ones tend to be tied.
    active = for_order.permutation(np.flatnonzero(np.bincount(np.concatenate([log.source, log.target]))))
    number = np.zeros(log.node_count, np.int64)
    number[active] = np.arange(len(active))
    bare = EdgeLog(number[log.source], number[log.target], log.time, log.ids.gather(active), log.layout)
    with progress.span(0, 0.95):
        state = implementation(options.method).fit(bare, options, for_method)
    progress.report("learning attributes", 0.95)
    description = Description(
        options=options,
        holds_log=METHODS[options.method].holds_log,
        events=len(log),
        fingerprint=log.fingerprint,
        layout=log.layout,
        attributes=AttributeModel.fit(log, for_attributes),
        ids=log.ids.to_list(),
        outline=Outline.of(log),
    )
    return Generator(description, state, active)


def check_sample(method: Method, events: int, options: SampleOptions, outline: Outline | None = None) -> int:
    """Refuse, before any work is done, a sample that cannot be made from a log of this many events.

    Returns about how many events it will have. Without the log's outline, some refusals come only later.
    """
    if options.novelty is not None and method != "taggen":
        raise BadOption("novelty applies to the taggen method only.", field="novelty")
    limit = Settings().max_network_events
    if events * options.scale > limit:
        raise TooLarge(
            f"Scale {options.scale:g} would make {round(events * options.scale):,} events, and the limit is "
            f"{limit:,} (TEMPOLOOM_MAX_NETWORK_EVENTS). Lower the scale.",
            field="scale",
        )
    return round(events * options.scale)


def _by_first_appearance(source: Ints, target: Ints) -> tuple[Ints, Ints, Ints]:
    """The ends, renumbered so that numbers give nothing away, and each node's old number."""
    ends = np.column_stack([source, target]).ravel()
    old = pl.Series(ends).unique(maintain_order=True).to_numpy()
    new = np.zeros(old.max(initial=0) + 1, np.int64)
    new[old] = np.arange(len(old))
    return new[source], new[target], old


def _namesakes(real: pl.Series, origin: Ints) -> pl.Series:
    """Each node's real id or, where it has no origin, one that is not real: a number if all of those are."""
    new = np.flatnonzero(origin < 0)
    numbers, counted = real.cast(pl.Int128, strict=False), pl.Series(np.arange(1, len(new) + 1))
    if numbers.has_nulls():
        prefix = "new-"
        while real.str.starts_with(prefix).any():
            prefix += "-"
        fresh = prefix + counted.cast(pl.String)
    else:
        fresh = (numbers.sort().tail(1) + counted).cast(pl.String)
    return real.gather(origin).scatter(new, fresh)
