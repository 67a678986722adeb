"""A fitted generator: one method's state, the models of attributes and episodes, and the form of the log."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from tempoloom.models import progress
from tempoloom.models.attributes.issuing import Place
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.screen import check_keep_values
from tempoloom.models.differential.release import Release
from tempoloom.models.episodes.finding import Episodes, find_episodes, masked
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.episodes.model import EpisodeModel
from tempoloom.models.episodes.planting import Order, Planted, plant
from tempoloom.models.errors import BadFile, BadOption, Unsuitable
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.wall_clock import from_wall, to_wall
from tempoloom.models.generators.description import Description, FirstDescription, check_times
from tempoloom.models.generators.method import (
    ABOUT_IDS,
    DAMAGED,
    Period,
    State,
    WiresClasses,
    implementation,
    require,
)
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.private import Private, attributes_of, surrogate_of
from tempoloom.models.generators.storage import Header, pack, unpack
from tempoloom.models.generators.streaming.sizes import check_memory, check_sample, copies_for
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.classes import NodeClasses
from tempoloom.models.graph.events import Events
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.log import EdgeLog, Provenance
from tempoloom.models.options.base import draw_seed
from tempoloom.models.options.generating import FitOptions, SampleOptions, check_private, check_with_ids
from tempoloom.models.options.methods import method_named
from tempoloom.models.outputs import atomic
from tempoloom.models.upgrades.attributes import ReleasedAttributeModel

__all__ = ["Generator", "check_sample", "fit", "fit_release", "measure"]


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

    @property
    def guarantee(self) -> Guarantee | None:
        """Of a differentially private generator."""
        return self.description.guarantee

    def sample(self, **given: Any) -> ExportableLog:
        """Make a network in memory, with the options of `SampleOptions`."""
        check_memory(self._size(SampleOptions.parse(**given)))
        return self.stream(**given).whole()

    def stream(self, **given: Any) -> Stream:
        """Make the network that `sample` would, to be taken or written in pieces."""
        about = self.description
        seed = next(seed for seed in (given.get("seed"), about.options.seed, draw_seed()) if seed is not None)
        options = SampleOptions.parse(**given | {"seed": seed})
        check_private(about.options, options)
        if options.keep_ids and about.ids is None:
            raise BadOption(
                "This generator was saved without the real ids. "
                "Fit it again with --with-ids (with_ids=True in Python).",
                field="keep_ids",
            )
        if options.id_style == "like" and about.attributes.ids is None:
            raise BadOption(
                "This generator does not know the shape of the ids. Fit it again.", field="id_style"
            )
        return self.stream_of(self._base(options, options.scale / self._copies(options)))

    def stream_of(self, base: EdgeLog) -> Stream:
        """The stream whose `base` this is, with no more sampling."""
        assert base.provenance is not None
        return Stream(base, self._copies(base.provenance.options), self.description)

    def _size(self, options: SampleOptions) -> int:
        about = self.description
        return check_sample(about.options.method, about.events, options, about.outline)

    def _copies(self, options: SampleOptions) -> int:
        return copies_for(self._size(options), options.scale)

    @_repeatable()
    def _base(self, options: SampleOptions, scale: float) -> ExportableLog:
        about = self.description
        for_events, for_attributes, for_episodes = np.random.default_rng(options.seed).spawn(3)
        period = about.outline.period(options)
        with progress.span(0, 0.95):
            events, classes = self._events(options.model_copy(update={"scale": scale}), period, for_events)
        if len(events.time) == 0:
            raise Unsuitable(
                "duration: the log is silent at such a time. Choose a longer period or another start.",
                field="duration",
            )
        check_times(events.time, about.layout.clock)
        last = max(events.source.max(), events.target.max()) if about.holds_log else len(self.active) - 1
        planted: Planted | None = None
        if about.episodes and (about.episodes.lifted or options.oversample > 1):
            progress.report("planting episodes", 0.95)
            cycles = period.cycles if period else 1
            order = Order(scale, cycles, options.oversample, about.outline.step, len(self.active))
            planted = plant(about.episodes, events, order, for_episodes)
            events = planted.events

        source, target, drawn = _by_first_appearance(events.source, events.target)
        origin = np.where(
            (drawn <= last) & (about.private is None), self.active[drawn % len(self.active)], -1
        )
        numbers = np.arange(len(drawn))
        ids = pl.Series(numbers).cast(pl.String)
        if options.keep_ids:
            ids = _namesakes(pl.Series(about.ids, dtype=pl.String), origin)
        period = about.outline.in_utc(period)
        made = Provenance(
            about.options.method, options, about.fingerprint, origin, about.options, period, about.guarantee
        )
        time = from_wall(events.time, about.layout.clock)
        network = ExportableLog(source, target, time, ids, about.layout, provenance=made)
        progress.report("drawing attributes", 0.95)
        if private := about.private:
            columns = private.draw(about.layout, "events", len(network), for_attributes)
            nodes = private.draw(about.layout, "nodes", network.node_count, for_attributes)
            ends = about.attributes.blank_ends
            blank = ends.draw(network, for_attributes) if ends else None
            return replace(network, attributes=columns, nodes=nodes, blank_end=blank)
        network = about.attributes.draw(
            network,
            for_attributes,
            given=planted.given(drawn) if planted else {},
            classes=None if classes is None else classes[drawn % len(classes)],
        )
        if options.id_style == "like":  # only now is it known on which side the node of a loop is
            network = replace(network, ids=about.ids_for(numbers, network.nodes_at("target"), options))
        if options.id_style == "like" and scale == options.scale:  # else each copy spells its own
            columns, nodes = (
                about.keyed(table, table_of(network, table), Place(), options)
                for table in ("events", "nodes")
            )
            network = replace(network, attributes=columns, nodes=nodes)
        return planted.finish(network, drawn, about.layout) if planted else network

    def _events(
        self, options: SampleOptions, period: Period | None, rng: np.random.Generator
    ) -> tuple[Events, Ints | None]:
        """The method's events and, if it has wired them for a contact matrix, the classes of its nodes."""
        about, method = self.description, implementation(self.description.options.method)
        nodes = about.attributes.nodes
        labels_nodes = about.episodes and about.episodes.label.table == "nodes"
        if labels_nodes or not (nodes.classed and isinstance(method, WiresClasses)):
            return method.sample(self.state, options, period, rng), None

        def classify(events: Events, count: int, effort: float, rng: np.random.Generator) -> NodeClasses:
            ids = pl.int_range(count, eager=True).cast(pl.String)
            return nodes.classify(EdgeLog(*events, ids, about.layout), effort, rng)

        return method.sample_in_classes(self.state, options, period, classify, rng)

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
            if format < 3:
                released = ReleasedAttributeModel.model_validate(json.loads(text)["attributes"])
                stored = stored.model_copy(
                    update=dict(Header(), attributes=released.upgraded(stored.layout.clock))
                )
            active = arrays.pop("active")
        except (KeyError, ValueError):
            raise BadFile(DAMAGED) from None
        stored.check(active)
        state = {name.removeprefix("state."): array for name, array in arrays.items()}
        method = implementation(stored.options.method)
        method.check(state, format)
        if isinstance(stored, Description):
            return cls(stored, state, active)
        require(len(state["time"]) == stored.events)
        outline = Outline.of_times(state["time"], stored.layout.clock)
        state = method.upgrade(state, format, stored.layout)
        fields: dict[str, Any] = dict(stored) | dict(Header(), outline=outline.over(method.own_period(state)))
        return cls(Description(**fields), state, active)

    def save(self, path: str | Path, *, with_ids: bool = False) -> None:
        """Write the generator to a file. Sampling it with `keep_ids` later needs `with_ids`."""
        check_with_ids(self.description.options, with_ids)
        with atomic(path) as stream:
            stream.write(self.dumps(with_ids=with_ids))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.loads(Path(path).read_bytes())


@_repeatable()
def fit(log: EdgeLog, options: FitOptions) -> Generator:
    if options.epsilon is not None:
        with progress.span(0, 0.1):
            release = measure(log, options)
        with progress.span(0.1, 1):
            return fit_release(release, options)
    if len(log) == 0:
        raise Unsuitable("The log has no events to learn from.")
    # Seeded by the log, so that a fit is repeatable, yet by a digest that no generator stores.
    for_method, for_attributes, for_order, for_episodes = np.random.default_rng(log.digest("fit")).spawn(4)
    progress.report("learning attributes", 0)
    check_keep_values(log, options.keep_values)
    found = find_episodes(log)
    outline, episodes = Outline.of(log, found), None
    found = None if outline.no_episodes else found
    attributes = AttributeModel.fit(_for_attributes(log, found), for_attributes, options.keep_values)
    kept = [(note.table, note.name) for note in attributes.notes if note.action == "kept"]
    if found and found.label.name != found.group and (found.label.table, found.label.name) not in kept:
        found, outline = None, outline.model_copy(update={"no_episodes": "the label's column is left out"})
    wall = replace(log, time=to_wall(log.time, log.layout.clock))
    if found:
        episodes = EpisodeModel.fit(
            *masked(wall, found, options.keep_values), attributes.free_numbers, outline.step, for_episodes
        )
    rest = wall.take(found.episode < 0) if found and found.cohesive else wall
    # Ids are often given out in order of arrival, so that nodes with neighbouring ones tend to be tied.
    active = for_order.permutation(np.flatnonzero(np.bincount(np.concatenate([rest.source, rest.target]))))
    number = np.zeros(log.node_count, np.int64)
    number[active] = np.arange(len(active))
    bare = EdgeLog(number[rest.source], number[rest.target], rest.time, log.ids.gather(active), log.layout)
    method, holds_log = implementation(options.method), method_named(options.method).holds_log
    with progress.span(0.05, 1):
        state = method.fit(bare, options, for_method)
    description = Description(
        options=options,
        holds_log=holds_log,
        # Weave leaves out what the outliers of a log hold too much, and the real count would tell of them.
        events=len(log) if holds_log else len(log) - len(rest) + len(state["time"]),
        fingerprint=log.fingerprint,
        layout=log.layout,
        attributes=attributes,
        ids=log.ids.to_list(),
        outline=outline.over(method.own_period(state)),
        episodes=episodes,
    )
    return Generator(description, state, active)


@_repeatable()
def measure(log: EdgeLog, options: FitOptions) -> Release:
    """The half of a private fit that reads the log. Each call spends `options.epsilon` on fresh noise."""
    from tempoloom.models.differential.curator import Curator  # loads OpenDP
    from tempoloom.models.differential.survey import survey

    check_keep_values(log, options.keep_values)
    return survey(Curator(log, options), options.keep_values)


@_repeatable()
def fit_release(release: Release, options: FitOptions) -> Generator:
    """The other half, which is repeatable and spends nothing: the method is fitted on a surrogate."""
    digest = hashlib.sha256(release.model_dump_json().encode()).digest()
    for_surrogate, for_method = np.random.default_rng(int.from_bytes(digest)).spawn(2)
    with progress.span(0, 0.5):
        events, layout = surrogate_of(release, for_surrogate)
    source, target, nodes = _by_first_appearance(events.source, events.target)
    number = for_method.permutation(len(nodes))
    surrogate, method = (
        EdgeLog.of(number[source], number[target], events.time, layout),
        implementation(options.method),
    )
    with progress.span(0.5, 1):
        state = method.fit(surrogate, options, for_method)
    outline = Outline.of_times(surrogate.time, layout.clock).over(method.own_period(state))
    description = Description(
        options=options,
        holds_log=False,
        events=len(surrogate),
        fingerprint="",
        layout=layout,
        attributes=attributes_of(release),
        ids=None,
        outline=outline.model_copy(update={"no_episodes": "the generator is differentially private"}),
        private=Private(guarantee=release.guarantee, columns=release.columns),
    )
    return Generator(description, state, np.arange(len(nodes)))


def _for_attributes(log: EdgeLog, found: Episodes | None) -> EdgeLog:
    """The log with its label named, and without the column that numbers episodes, which planting fills."""
    if found is None:
        return log
    rest = log.attributes.drop(found.group) if found.group and log.attributes is not None else log.attributes
    layout = log.layout.model_copy(update={"label": found.label.name})
    return replace(log, attributes=rest if rest is not None and rest.width else None, layout=layout)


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
