"""The bare vectors of released generators, whose targets must come out under the right names."""

import numpy as np
import pytest

from tempoloom.models.generators.storage import unpack
from tempoloom.models.generators.weave.refinement.targets.table import TARGETS as TIMING
from tempoloom.models.generators.weave.storage import summary_of
from tempoloom.models.generators.weave.wiring.targets.table import TARGETS as STRUCTURE
from tempoloom.models.upgrades.weave import from_format_1, with_named_targets
from tests import released
from tests.released import second


@pytest.mark.parametrize("path", [released.WEAVE, second.WEAVE, second.PRIVATE])
def test_the_targets_agree_with_each_other_and_with_the_other_arrays(path):
    format, _, arrays = unpack(path.read_bytes())
    state = {name.removeprefix("state."): array for name, array in arrays.items() if name != "active"}
    state = with_named_targets(from_format_1(state) if format == 1 else state, format)
    known = {*(f"structure.{name}" for name in STRUCTURE.cells), *(f"timing.{name}" for name in TIMING.cells)}
    assert {name for name in state if "." in name} <= known
    summary = summary_of(state)
    graph, order = STRUCTURE.named(summary.structure[0]), TIMING.named(summary.timing[0])
    degree, events = np.unique_counts(summary.members).counts, len(summary.arcs)
    assert graph["nodes"][-1] == pytest.approx(len(degree), rel=0.1)
    assert graph["wedges"][-1] == pytest.approx(degree @ (degree - 1) / 2, rel=0.01)
    assert graph["triangles"] == pytest.approx(graph["closed_triangles"].sum())
    assert graph["ties_inside"] <= graph["events_inside"] <= events
    assert graph["sending_nodes"] <= graph["active_nodes"] <= 2 * events
    assert order["tie_gaps"].sum() + order["tie_lifetimes"].sum() == events
    assert order["node_gaps"].sum() + order["node_lifetimes"].sum() == 2 * events
    for name in ("turns", "stars", "pairs", "triangles"):
        assert (order[f"short_{name}"] <= order[f"long_{name}"]).all()
    if format == 1:
        assert np.isnan([*graph["components"], graph["modularity"], order["own_hours"]]).all()
    else:
        assert graph["closure_delays"].sum() == pytest.approx(graph["triangles"])
        assert order["turn_gaps"].sum() == order["node_gaps"].sum()
