"""The descriptions of generator formats 1 and 2."""

import json

from tempoloom.models.episodes.model import EpisodeModel
from tempoloom.models.generators.description import Description
from tempoloom.models.generators.hard_rules import HardRules
from tempoloom.models.generators.method import State, implementation, require
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.storage import Header
from tempoloom.models.layout import Layout
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.methods import BUILT_IN, WEAVE
from tempoloom.models.upgrades.attributes import ReleasedAttributeModel, renamed


class ReleasedDescription(Description):
    attributes: ReleasedAttributeModel
    outline: Outline | None = None  # type: ignore[assignment]
    """Format 1 has none."""


def upgraded(format: int, text: bytes, state: State) -> tuple[Description, State]:
    """A stored generator in the present format. Raises BadFile or a ValueError if it is damaged."""
    old = ReleasedDescription.model_validate_json(json.dumps(json.loads(text, object_hook=renamed)))
    require(old.options.method in BUILT_IN and (format == 1) == (old.outline is None))
    method, clock, time = implementation(old.options.method), old.layout.clock, state["time"]
    if old.options.method == WEAVE.name:
        from tempoloom.models.upgrades import weave  # loads numba

        state = weave.upgraded(state, format, old.layout)
    method.check(state)
    require(format > 1 or len(time) == old.events)
    present = {
        "attributes": old.attributes.upgraded(clock),
        "outline": old.outline or Outline.of_times(time, clock).over(method.own_period(state)),
        "rules": _rules(state, old.layout, old.episodes, holds_log=old.options.method != WEAVE.name),
    }
    return Description.model_validate(dict(old) | dict(Header()) | present), state


def _rules(state: State, layout: Layout, episodes: EpisodeModel | None, *, holds_log: bool) -> HardRules:
    """Those that the state shows. Of episodes it is only known whether they repeat pairs."""
    if holds_log:
        rules = HardRules.of(EdgeLog.of(state["source"], state["target"], state["time"], layout), exact=True)
    else:  # Weave keeps all others by itself, and a plan is a tie
        plans = EdgeLog.of(state["arcs"], state["arcs"] ^ 1, state["time"], layout)
        rules = HardRules(once=HardRules.of(plans, exact=True).once)
    if episodes is None or not episodes.lifted:
        return rules
    repeats = episodes.hosts.acquainted or any(
        len(set(each.shape)) < len(each.shape) for each in episodes.templates
    )
    return HardRules(once=None if repeats else rules.once)
