import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.graph.events import Events
from tempoloom.models.graph.history import LAGS, LOOK_BACK, NEW_TIE_LAGS, recent_past


def slowly(rows, now):
    u, v, t, amount = rows[now]
    earlier = [row for row in rows if row[2] < t][::-1]
    debuts = {row[:2]: row for row in earlier}
    debuts = sorted(debuts.values(), key=lambda row: -row[2])

    def age(events, lag):
        return t - events[lag - 1][2] if len(events) >= lag else np.inf

    found = [age([row for row in earlier if row[:2] == pair], 1) for pair in ((u, v), (v, u))]
    for node, role in ((u, 0), (u, 1), (v, 0), (v, 1)):
        own, new = ([row for row in among if row[role] == node] for among in (earlier, debuts))
        found += [age(own, lag) for lag in LAGS] + [age(new, lag) for lag in NEW_TIE_LAGS]
        like = [((amount - row[3]) / (amount + row[3]), t - row[2]) for row in own[:LOOK_BACK]]
        difference, since = min(like, key=lambda pair: abs(pair[0]), default=(np.inf, np.inf))
        found += [difference, abs(difference), since]
    return found


@given(st.integers(0, 999), st.integers(1, 70), st.integers(1, 5))
def test_features_match_a_search_through_all_earlier_events(seed, count, nodes):
    rng = np.random.default_rng(seed)
    time = 1_700_000_000_000_000_000 + np.sort(rng.integers(40, size=count))
    events, amount = Events(*rng.integers(nodes, size=(2, count)), time), 1 + rng.random(count)
    rows, asked = list(zip(*events, amount, strict=True)), np.arange(0, count, 2)
    expected = np.nan_to_num(np.array([slowly(rows, now) for now in asked], np.float32))
    np.testing.assert_allclose(recent_past(events, amount[:, None], asked), expected, rtol=1e-6)


def test_a_blank_amount_is_like_no_other():
    events = Events(np.zeros(3, int), np.ones(3, int), np.arange(3))
    features = recent_past(events, np.array([[0], [np.nan], [0]]))
    first = 2 + len(LAGS) + len(NEW_TIE_LAGS)
    assert features[1:, first : first + 3].tolist() == [[np.finfo(np.float32).max] * 3, [0, 0, 2]]
