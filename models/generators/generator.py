"""A fitted generator: one method's state, the attribute model, and the form of the log."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import safetensors.numpy
from pydantic import BaseModel, ValidationError
from threadpoolctl import threadpool_limits

from tempoloom.models import VERSION, progress
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.errors import BadFile, BadOption, TooLarge, Unsuitable
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.generators.method import METHODS, State, implementation
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.base import draw_seed
from tempoloom.models.options.generating import FitOptions, Method, SampleOptions
from tempoloom.models.outputs import atomic
from tempoloom.models.settings import Settings

FORMAT = 1


@contextmanager
def _repeatable() -> Iterator[None]:
    """On several threads BLAS rounds its sums differently, so a seed would give another network."""
    with threadpool_limits(1, "blas"):
        yield


class Format(BaseModel):
    """The part of a stored generator that every version can read."""

    format: int = FORMAT
    version: str = VERSION


class Description(Format):
    options: FitOptions
    holds_log: bool
    events: int
    fingerprint: str
    layout: Layout
    attributes: AttributeModel
    ids: list[str] | None


@dataclass(frozen=True, repr=False)
class Generator:
    description: Description
    state: State
    active: Ints
    """The fitted log's number for each node that the method saw. It is saved only with the ids."""

    def __repr__(self) -> str:
        return f"<Generator: {self.description.options.method}, fitted on {self.description.events:,} events>"

    @_repeatable()
    def sample(
        self,
        *,
        seed: int | None = None,
        scale: float = 1.0,
        keep_ids: bool = False,
        novelty: float | None = None,
    ) -> ExportableLog:
        """Make a network. `SampleOptions` describes the arguments."""
        about = self.description
        seed = next(choice for choice in (seed, about.options.seed, draw_seed()) if choice is not None)
        options = SampleOptions.parse(seed=seed, scale=scale, keep_ids=keep_ids, novelty=novelty)
        check_sample(about.options.method, about.events, options)
        if keep_ids and about.ids is None:
            raise BadOption(
                "This generator was saved without the real ids. "
                "Fit it again with --with-ids (with_ids=True in Python).",
                field="keep_ids",
            )
        for_events, for_attributes = np.random.default_rng(seed).spawn(2)
        with progress.span(0, 0.95):
            events = implementation(about.options.method).sample(self.state, options, for_events)

        source, target, drawn = _by_first_appearance(events.source, events.target)
        origin = self.active[drawn % len(self.active)]
        if keep_ids:
            ids = pl.Series(about.ids, dtype=pl.String).gather(origin)
        else:
            ids = pl.int_range(len(origin), eager=True).cast(pl.String)
        provenance = Provenance(about.options.method, options, about.fingerprint, origin)
        network = ExportableLog(source, target, events.time, ids, about.layout, provenance=provenance)
        progress.report("drawing attributes", 0.95)
        return about.attributes.draw(network, for_attributes)

    def dumps(self, *, with_ids: bool = False) -> bytes:
        """The generator as a safetensors file. One that holds the log anyway always has the ids."""
        about, active = self.description, self.active
        if not (with_ids or about.holds_log):
            about, active = about.model_copy(update={"ids": None, "fingerprint": ""}), np.arange(len(active))
        arrays = {f"state.{name}": np.array(array, order="C") for name, array in self.state.items()}
        description = np.frombuffer(about.model_dump_json().encode(), np.uint8)
        arrays |= {"active": active, "description": description}
        return safetensors.numpy.save(arrays | {"checksum": _checksum(arrays)})

    @classmethod
    def loads(cls, data: bytes) -> Self:
        try:
            arrays = safetensors.numpy.load(data)
            text = arrays["description"].tobytes()
            stored = Format.model_validate_json(text)
            if stored.format > FORMAT:
                raise BadFile(f"This generator was saved by Tempoloom {stored.version}. Upgrade to open it.")
            if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
                raise BadFile("This generator is damaged. Copy it again, or fit a new one.")
            description, active = Description.model_validate_json(text), arrays.pop("active")
            del arrays["description"]
        except (safetensors.SafetensorError, KeyError, ValidationError):
            raise BadFile("This is not a Tempoloom generator. Make one with `tempoloom fit`.") from None
        state = {name.removeprefix("state."): array for name, array in arrays.items()}
        return cls(description, state, active)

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
    )
    return Generator(description, state, active)


def check_sample(method: Method, events: int, options: SampleOptions) -> None:
    """Refuse, before any work is done, a sample that cannot be made from a log of this many events."""
    if options.novelty is not None and method != "taggen":
        raise BadOption("novelty applies to the taggen method only.", field="novelty")
    limit = Settings().max_network_events
    if events * options.scale > limit:
        raise TooLarge(
            f"Scale {options.scale:g} would make {round(events * options.scale):,} events, and the limit is "
            f"{limit:,} (TEMPOLOOM_MAX_NETWORK_EVENTS). Lower the scale.",
            field="scale",
        )


def _checksum(arrays: State) -> Ints:
    """Compiled code trusts its arrays, so damage to a file must be found before it runs."""
    return np.array([zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)], np.int64)


def _by_first_appearance(source: Ints, target: Ints) -> tuple[Ints, Ints, Ints]:
    """The ends, renumbered so that numbers give nothing away, and each node's old number."""
    ends = np.column_stack([source, target]).ravel()
    old = pl.Series(ends).unique(maintain_order=True).to_numpy()
    new = np.zeros(old.max(initial=0) + 1, np.int64)
    new[old] = np.arange(len(old))
    return new[source], new[target], old
