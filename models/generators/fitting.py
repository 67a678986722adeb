"""Fitting: from a log, or from its private measurements, to a generator."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tempoloom.models import progress
from tempoloom.models.attributes.kinds import find_kinds
from tempoloom.models.attributes.model import AttributeModel
from tempoloom.models.attributes.public import declare
from tempoloom.models.attributes.screen import Screen, check_keep_values
from tempoloom.models.differential.release import Release
from tempoloom.models.episodes.finding import Episodes, find_episodes, masked
from tempoloom.models.episodes.model import EpisodeModel
from tempoloom.models.errors import Unsuitable
from tempoloom.models.files.wall_clock import to_wall
from tempoloom.models.generators.batches import Batches
from tempoloom.models.generators.catalogue import Catalogue
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.generator import Generator, PrivateGenerator
from tempoloom.models.generators.hard_rules import HardRules
from tempoloom.models.generators.histories.kinds import Fitted, is_table
from tempoloom.models.generators.method import implementation
from tempoloom.models.generators.numbering import by_first_appearance
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.private import Private, attributes_of, surrogate_of
from tempoloom.models.generators.repeatable import repeatable
from tempoloom.models.graph.arrays import Bools, Ints
from tempoloom.models.log import EdgeLog, Public
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.methods import method_named


def fit(log: EdgeLog, options: FitOptions, record: Callable[[Release], None] = lambda _: None) -> Generator:
    """With `epsilon` the generator is private, and `record` is told of the measurement that spent it."""
    if options.epsilon is None:
        return _fit_openly(log, options)
    with progress.span(0, 0.1):
        record(release := measure(log, options))
    with progress.span(0.1, 1):
        return fit_release(release, options)


@repeatable()
def _fit_openly(log: EdgeLog, options: FitOptions) -> Generator:
    if len(log) == 0:
        raise Unsuitable("The log has no events to learn from.")
    # Seeded by the log, so that a fit is repeatable, yet by a digest that no generator stores.
    rngs = np.random.default_rng(log.digest("fit")).spawn(5)
    for_method, for_attributes, for_order, for_episodes, for_histories = rngs
    progress.report("learning attributes", 0)
    check_keep_values(log, options.keep_values)
    log = declare(log, options.public)
    found = find_episodes(log)
    outline, episodes = Outline.of(log, found), None
    found = None if outline.no_episodes else found
    screen = Screen(_for_attributes(log, found), "events", options.keep_values)
    kinds = find_kinds(screen)
    planted = [found.label.name] if found and found.cohesive and found.label.table == "events" else []
    attributes = AttributeModel.fit(
        screen.log, for_attributes, options.keep_values, planted * bool(kinds) + kinds
    )
    kept = [(note.table, note.name) for note in attributes.notes if note.action == "kept"]
    if found and found.label.name != found.group and (found.label.table, found.label.name) not in kept:
        found, outline = None, outline.model_copy(update={"no_episodes": "the label's column is left out"})
    wall = replace(log, time=to_wall(log.time, log.layout.clock))
    if found:
        episodes = EpisodeModel.fit(
            *masked(wall, found, options.keep_values), attributes.free_numbers, outline.step, for_episodes
        )
    ordinary = found.episode < 0 if found and found.cohesive else np.ones(len(log), np.bool_)
    bare, active = _bare(wall, ordinary, for_order)
    method, declared, fitted = implementation(options.method), method_named(options.method), None
    rules = HardRules.of(log, exact=declared.holds_log)
    with progress.span(0.05, 1):
        if declared.keeps_histories and is_table(screen):
            from tempoloom.models.generators.histories.fitting import fit_table  # loads numba

            fitted = fit_table(bare, screen, kinds, ordinary, rules, method, options, for_histories)
        if fitted is None:
            state = method.fit(replace(bare, blank_end=None), options, for_method)
            fitted = Fitted(state, method.own_period(state), method.event_count(state))
    description = Description(
        options=options,
        holds_log=declared.holds_log,
        # Weave leaves out what the outliers of a log hold too much, and the real count would tell of them.
        events=len(log) - len(bare) + fitted.events,
        fingerprint=log.fingerprint,
        layout=log.layout,
        attributes=attributes,
        ids=log.ids.to_list(),
        outline=outline.over(fitted.period),
        rules=rules,
        kinds=fitted.kinds,
        batches=None if declared.holds_log else Batches.of(screen),
        episodes=episodes,
        catalogue=Catalogue.of(bare),
    )
    return Generator(description, fitted.state, active)


def _bare(log: EdgeLog, rows: Bools, rng: np.random.Generator) -> tuple[EdgeLog, Ints]:
    """Some events without their columns, among nodes in random order, and the log's number for each node.

    Ids are often given out in order of arrival, so that nodes with neighbouring ones tend to be tied.
    """
    source, target = log.source[rows], log.target[rows]
    active = rng.permutation(np.flatnonzero(np.bincount(np.concatenate([source, target]))))
    number = np.zeros(log.node_count, np.int64)
    number[active] = np.arange(len(active))
    blank = None if log.blank_end is None else log.blank_end[rows]
    ends = number[source], number[target]
    public = log.public and Public(log.public.nodes[active], log.public.named[active])
    ids = log.ids.gather(active)
    return EdgeLog(*ends, log.time[rows], ids, log.layout, blank_end=blank, public=public), active


@repeatable()
def measure(log: EdgeLog, options: FitOptions) -> Release:
    """The half of a private fit that reads the log. Each call spends `options.epsilon` on fresh noise."""
    from tempoloom.models.differential.curator import Curator  # loads OpenDP
    from tempoloom.models.differential.survey import survey

    check_keep_values(log, options.keep_values)
    return survey(Curator(log, options), options.keep_values)


@repeatable()
def fit_release(release: Release, options: FitOptions) -> PrivateGenerator:
    """The other half, which is repeatable and spends nothing: the method is fitted on a surrogate."""
    digest = hashlib.sha256(release.model_dump_json().encode()).digest()
    for_surrogate, for_method = np.random.default_rng(int.from_bytes(digest)).spawn(2)
    with progress.span(0, 0.5):
        events, layout = surrogate_of(release, for_surrogate)
    source, target, nodes = by_first_appearance(events.source, events.target)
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
        rules=HardRules.of(surrogate, exact=True),
        private=Private(guarantee=release.guarantee, columns=release.columns, kinds=release.kinds),
    )
    return PrivateGenerator(description, state, np.arange(len(nodes)))


def _for_attributes(log: EdgeLog, found: Episodes | None) -> EdgeLog:
    """The log with its label named, and without the column that numbers episodes, which planting fills."""
    if found is None:
        return log
    rest = log.attributes.drop(found.group) if found.group and log.attributes is not None else log.attributes
    layout = log.layout.model_copy(update={"label": found.label.name})
    return replace(log, attributes=rest if rest is not None and rest.width else None, layout=layout)
