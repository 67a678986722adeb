"""A doctor sees one patient at a time, in a network as in the log."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tempoloom
from tempoloom.models.generators.hard_rules import HardRules
from tempoloom.models.generators.pipeline.mending import Mender
from tempoloom.models.generators.pipeline.rebooking import rebooked
from tempoloom.models.graph.events import Events

pytestmark = pytest.mark.usefixtures("hasty")
ROLES = {"source": "patient", "target": "doctor", "time": "at"}
ENDS = st.sampled_from([("source",), ("target",), ("source", "target")])


def appointments(doctors=12, booked=0.6, days=20):
    """Half-hour slots from 8 to 16. Each patient sees their own doctor nine times in ten."""
    rng = np.random.default_rng(0)
    day, slot, doctor = np.nonzero(rng.random((days, 16, doctors)) < booked)
    own = np.where(rng.random(len(day)) < 0.9, doctor, rng.integers(doctors, size=len(day)))
    return pl.DataFrame(
        {
            "patient": own + doctors * rng.integers(500 // doctors, size=len(day)),
            "doctor": 5000 + doctor,
            "at": pl.from_epoch(pl.Series(1_735_689_600 + 86_400 * day + 1800 * (16 + slot))),
            "reason": rng.choice(["checkup", "urgent"], len(day), p=[0.8, 0.2]),
        }
    )


def double_bookings(frame):
    return len(frame) - frame.n_unique(["doctor", "at"])


def loyalty(frame):
    return frame.select((pl.col("doctor") == pl.col("doctor").shift()).over("patient").mean()).item()


@pytest.mark.parametrize("doctors", [12, 60])
def test_no_doctor_is_booked_twice_and_patients_keep_their_doctor(doctors):
    real = appointments(doctors, days=20)
    generator = tempoloom.fit(real, **ROLES, seed=1)
    made = generator.sample(seed=1).to_frame()
    assert double_bookings(made) == 0
    assert len(made) == pytest.approx(len(real), rel=0.02)
    assert made["doctor"].n_unique() == pytest.approx(doctors, rel=0.1)
    assert loyalty(made) == pytest.approx(loyalty(real), abs=0.1)
    assert set(made["at"].dt.time()) == set(real["at"].dt.time())


@pytest.fixture(scope="module")
def generator():
    return tempoloom.fit(appointments(), **ROLES, seed=1)


@pytest.mark.parametrize(
    ("options", "doctors"), [({"duration": "3x"}, 12), ({"scale": 3}, 36), ({"scale": 6}, 72)], ids=str
)
def test_a_larger_network_has_more_doctors_also_in_copies(generator, divide_above, options, doctors):
    divide_above(8000, 3000)
    made = generator.sample(seed=1, **options).to_frame()
    assert (double_bookings(made), made["doctor"].n_unique()) == (0, pytest.approx(doctors, rel=0.1))


@pytest.mark.parametrize(
    ("columns", "options"), [(3, {}), (4, {"public": ["doctor"]}), (4, {"method": "taggen"})], ids=str
)
def test_it_holds_whichever_method_made_the_events(columns, options):
    network = tempoloom.fit(appointments(days=5)[:, :columns], **ROLES, **options, seed=1).sample(seed=1)
    assert double_bookings(network.to_frame()) == 0


def exclusive(frame):
    return HardRules.of(tempoloom.read(frame, **ROLES), exact=False).exclusive


def test_the_rule_needs_evidence_and_does_not_tell_of_one_record():
    real = appointments().unique(["patient", "at"], maintain_order=True)
    assert "target" in exclusive(real) == exclusive(real.vstack(real[:1].with_columns(patient=np.int64(499))))
    assert "target" not in exclusive(real.with_columns(pl.col("doctor").shuffle(0)))
    baskets = real.with_columns(patient=pl.col("at").rank("dense"))  # no basket has a thing twice
    assert exclusive(baskets) == ()


@given(st.integers(0, 2**16), ENDS, st.integers(2, 12))
def test_rebooking_and_mending_leave_no_node_in_two_events_at_once(seed, ends, nodes):
    rng = np.random.default_rng(seed)
    events = Events(*rng.integers(nodes, size=(2, 100)), np.sort(rng.integers(30, size=100)))
    time = rebooked(events, ends, fixed := rng.random(100) < 0.1)
    assert (set(time), time[fixed].tolist()) == (set(events.time), events.time[fixed].tolist())
    order = np.argsort(time)
    moved = Events(events.source[order], events.target[order], time[order])
    rules = HardRules(exclusive=ends, once="arc" if seed % 2 else None)
    mended, _ = Mender(rules).mend(moved, fixed[order], rng.random(nodes) < 0.3)
    tied = pl.DataFrame(mended._asdict()).filter(pl.col("source") != pl.col("target"))
    assert [tied.n_unique([end, "time"]) for end in ends] == [len(tied)] * len(ends)


def test_an_event_takes_the_nearest_free_slot_and_a_basket_stays_whole():
    events = Events(np.array([1, 2, 2, 3, 4, 5]), np.array([8, 8, 7, 8, 9, 9]), np.array([0, 0, 0, 5, 6, 9]))
    assert rebooked(events, ("target",), np.zeros(6, bool)).tolist() == [6, 0, 0, 5, 6, 9]


def test_planted_episodes_keep_their_rows_when_others_move():
    real = appointments().with_row_index()
    frauds = real.filter(pl.col("index") % 200 < 4).with_columns(alert_id=pl.col("index") // 200)
    frauds = frauds.with_columns(patient=9000 + pl.col("alert_id").cast(pl.Int64), is_fraud=True)
    others = real.join(frauds, "index", "anti").with_columns(is_fraud=False)
    log = pl.concat([others, frauds], how="diagonal").drop("index")
    made = tempoloom.fit(log, **ROLES, seed=1).sample(seed=1, oversample=3).to_frame()
    patients = made.filter("is_fraud").group_by("alert_id").agg(pl.col("patient").n_unique())["patient"]
    assert (double_bookings(made), len(patients) > 24, patients.mean() < 1.3) == (0, True, True)
