import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.privacy.anonymity import Holders


def by_sets(source, target, group, groups):
    """Seen, shared and owned, as their definitions read."""
    for number in range(groups):
        sources, targets = (set(side[group == number]) for side in (source, target))
        seen = len(sources | targets) >= 5
        both = len(sources) >= min(5, len(set(source)) / 2) and len(targets) >= min(5, len(set(target)) / 2)
        yield seen, seen and both, has_owner(source[group == number], target[group == number])


def has_owner(source, target):
    nodes = {*source, *target}
    return not nodes or any(((source == node) | (target == node)).all() for node in nodes)


@given(st.integers(1, 200), st.integers(1, 9), st.integers(1, 9), st.integers(0, 99))
def test_judgements_match_their_definitions(events, sources, targets, seed):
    source, target, group = np.random.default_rng(seed).integers(
        [[sources], [targets], [8]], size=(3, events)
    )
    holders = Holders.of(source, target)
    seen, shared, owned = np.array(list(by_sets(source, target, group, 8))).T
    assert (holders.seen(group, 8) == seen).all()
    assert (holders.shared(group, 8) == shared).all()
    assert (holders.owned(group, 8) == owned & (not has_owner(source, target))).all()


def test_the_shortcut_for_long_tables_changes_no_answer():
    rng = np.random.default_rng(0)
    group = rng.geometric(0.01, 100_000)
    node = rng.integers(group % 9 + 1)
    distinct = np.bincount(np.unique(np.column_stack([group, node]), axis=0)[:, 0])
    assert (Holders.of(node).seen(group, len(distinct)) == (distinct >= 5)).all()
