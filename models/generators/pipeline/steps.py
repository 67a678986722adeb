"""The steps that turn a method's events into a chunk of a network."""

from dataclasses import replace

import numpy as np
import polars as pl

from tempoloom.models import progress
from tempoloom.models.attributes.issuing import Issuer, Place
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.files.wall_clock import from_wall, local
from tempoloom.models.generators.catalogue import HIDDEN
from tempoloom.models.generators.description import check_times
from tempoloom.models.generators.histories.kinds import PLANTED
from tempoloom.models.generators.pipeline.draft import Draft, Run, Step
from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.events import Events
from tempoloom.models.log import Provenance, Public
from tempoloom.models.schema import TABLES, Table


def plant_episodes(draft: Draft, run: Run) -> Draft:
    if run.planter is None:
        return draft
    progress.report("planting episodes", 0)
    known = len(run.nodes)
    planted = run.planter.plant(draft.events, draft.cycles, known, run.numbering.seen, run.mender.used_ties)
    run.nodes.add_like(np.arange(planted.new_nodes) % known)
    kinds = None
    if draft.kinds is not None:
        kinds = np.full(len(planted.episode), PLANTED)
        kinds[planted.episode < 0] = draft.kinds
    return replace(draft.with_events(planted.events), planted=planted, kinds=kinds)


def gather_batches(draft: Draft, run: Run) -> Draft:
    if run.about.batches is None:
        return draft
    return draft.with_network(
        time=run.about.batches.gathered(draft.network.time, run.about.outline.step, run.for_batches)
    )


def leave_wall_time(draft: Draft, run: Run) -> Draft:
    """Methods and episodes work in local time."""
    check_times(draft.network.time, run.about.layout.clock)
    return draft.with_network(time=from_wall(draft.network.time, run.about.layout.clock))


def keep_private_hours(draft: Draft, run: Run) -> Draft:
    """A method gives the rows with a blank end the hours of all rows."""
    assert run.about.private is not None
    source, target, time = draft.events
    order = run.about.private.order_by_hours(_local_seconds(draft), source == target)
    return draft.with_events(Events(source[order], target[order], time))


def avoid_double_bookings(draft: Draft, run: Run) -> Draft:
    if not run.rules.exclusive:
        return draft
    from tempoloom.models.generators.pipeline.rebooking import rebooked  # loads numba

    return draft.at(rebooked(draft.events, run.rules.exclusive, draft.in_episode))


def keep_hard_rules(draft: Draft, run: Run) -> Draft:
    """No later step changes who meets whom, or when."""
    if not run.rules:
        return draft
    in_history = draft.kinds is not None and draft.kinds >= 0
    events, peers = run.mender.mend(draft.events, draft.in_episode, run.nodes.entry != HIDDEN, in_history)
    run.nodes.add_like(peers)
    return draft.with_events(events)


def number_nodes(draft: Draft, run: Run) -> Draft:
    about, origin = run.about, run.nodes.origin[draft.node]
    run.numbering.add(draft.node)
    run.memory.node = number = run.numbering[draft.node]
    real = about.catalogue.real_ids(run.nodes.entry[draft.node])
    ids = real.fill_null(pl.Series(number + about.catalogue.first).cast(pl.String))
    if run.options.keep_ids:
        seen = run.numbering.seen
        rank = np.searchsorted(np.sort(run.numbering[seen[run.nodes.origin[seen] < 0]]), number)
        ids = _namesakes(pl.Series(about.ids, dtype=pl.String), origin, rank)
    made = Provenance(
        about.options.method, run.options, about.fingerprint, origin, about.options, guarantee=about.guarantee
    )
    return draft.with_network(ids=ids, provenance=made)


def draw_columns(draft: Draft, run: Run) -> Draft:
    progress.report("drawing attributes", 0)
    classes, planted = run.nodes.classes[draft.node], draft.planted
    entry = run.nodes.entry[draft.node]
    named = run.about.catalogue.real_ids(entry).is_not_null().to_numpy()
    network = replace(draft.network, public=Public(entry != HIDDEN, named))
    given, whole = planted.given(draft.node) if planted else {}, []
    if (kinds := run.about.kinds) and draft.kinds is not None:
        kind = kinds.completed(network, draft.kinds, run.for_columns)
        network, whole = replace(network, blank_end=kinds.blank_ends(network, kind)), list(kinds.values)
        given["events"] = pl.DataFrame([*given.get("events", ()), *kinds.columns(kind)])
    network = run.about.attributes.draw(
        network,
        run.for_columns,
        given=given,
        whole=whole,
        classes=None if (classes < 0).all() else classes,
        memory=run.memory,
    )
    return replace(draft, network=replace(network, public=None))


def draw_private_columns(draft: Draft, run: Run) -> Draft:
    progress.report("drawing attributes", 0)
    network, model, private, rng = draft.network, run.about.attributes, run.about.private, run.for_columns
    assert private is not None

    def with_ids(table: Table, drawn: dict[str, pl.Series]) -> pl.DataFrame | None:
        drawn |= Issuer(model.keys, table, network, run.memory, rng).ids(drawn)
        return pl.DataFrame(drawn) if drawn else None

    layout, blank = (
        network.layout,
        model.blank_ends.draw(network, run.memory, rng) if model.blank_ends else None,
    )
    seconds = _local_seconds(draft)
    ends = np.zeros_like(seconds) if blank is None else blank.astype(np.int64)
    columns = with_ids("events", private.draw_events(layout, seconds, ends, rng))
    nodes = with_ids("nodes", private.draw_nodes(layout, network.node_count, rng))
    return draft.with_network(attributes=columns, nodes=nodes, blank_end=blank)


def shape_ids(draft: Draft, run: Run) -> Draft:
    """It follows the columns, as only they say on which side the node of a loop is."""
    if run.options.id_style != "like":
        return draft
    network, number = draft.network, run.numbering[draft.node]
    real = run.about.catalogue.real_ids(run.nodes.entry[draft.node])
    draft = draft.with_network(ids=run.about.ids_for(number, network.nodes_at("target"), real, run.options))
    if run.plan.copies > 1:  # each copy spells its own keys
        return draft
    columns, nodes = (run.about.keyed(each, table_of(network, each), Place(), run.options) for each in TABLES)
    return draft.with_network(attributes=columns, nodes=nodes)


def label_episodes(draft: Draft, run: Run) -> Draft:
    if draft.planted is None:
        return draft
    return replace(draft, network=draft.planted.finish(draft.network, draft.node, run.about.layout))


STEPS: tuple[Step, ...] = (
    plant_episodes,
    gather_batches,
    leave_wall_time,
    avoid_double_bookings,
    keep_hard_rules,
    number_nodes,
    draw_columns,
    shape_ids,
    label_episodes,
)
PRIVATE_STEPS: tuple[Step, ...] = (
    leave_wall_time,
    keep_private_hours,
    avoid_double_bookings,
    keep_hard_rules,
    number_nodes,
    draw_private_columns,
)


def _local_seconds(draft: Draft) -> Ints:
    clock = draft.network.layout.clock
    return local(draft.network.time, clock) // (clock.ticks_per_second or 1)


def _namesakes(real: pl.Series, origin: Ints, rank: Ints) -> pl.Series:
    """Each node's real id or, where it has no origin, one that is not real: a number if all of those are.

    `rank` counts the nodes without an origin that come before each in the network.
    """
    new = np.flatnonzero(origin < 0)
    numbers, counted = real.cast(pl.Int128, strict=False), pl.Series(rank[new] + 1)
    if numbers.has_nulls():
        prefix = "new-"
        while real.str.starts_with(prefix).any():
            prefix += "-"
        fresh = prefix + counted.cast(pl.String)
    else:
        fresh = (numbers.sort().tail(1) + counted).cast(pl.String)
    return real.gather(origin).scatter(new, fresh)
