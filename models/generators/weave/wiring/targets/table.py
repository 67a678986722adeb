"""The table of wiring's terms. Their order means nothing."""

from collections.abc import Callable
from typing import Any

from tempoloom.models.compiled import inline
from tempoloom.models.generators.search.targets import Targets
from tempoloom.models.generators.weave.wiring.targets import (
    activity,
    communities,
    components,
    degrees,
    mixing,
    persistence,
    returning,
    strength,
    triangles,
)

TERMS = (
    degrees.TERM,
    components.TERM,
    activity.TERM,
    strength.TERM,
    mixing.TERM,
    communities.TERM,
    persistence.TERM,
    returning.TERM,
    triangles.TERM,
)
TARGETS = Targets(target for term in TERMS for target in term.targets)

Hook = Callable[[Any, Any, Any, Any], None]


def _in_turn(first: Hook, *others: Hook) -> Hook:
    """One function that calls several. The compiler sees them all, so no call is left at run time."""
    if not others:
        return first
    rest = _in_turn(*others)

    @inline
    def both(tables: Any, part: Any, how: Any, change: Any) -> None:
        first(tables, part, how, change)
        rest(tables, part, how, change)

    return both


on_stub = _in_turn(*(term.on_stub for term in TERMS if term.on_stub))
on_epoch = _in_turn(*(term.on_epoch for term in TERMS if term.on_epoch))
on_node = _in_turn(*(term.on_node for term in TERMS if term.on_node))
on_tie = _in_turn(*(term.on_tie for term in TERMS if term.on_tie))
on_triangle = _in_turn(*(term.on_triangle for term in TERMS if term.on_triangle))
