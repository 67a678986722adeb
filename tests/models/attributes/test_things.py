"""Columns of the things that a key names, such as a doctor's salary, which many nodes show."""

import numpy as np
import polars as pl
import pytest

import tempoloom

pytestmark = pytest.mark.usefixtures("hasty")
PATIENTS, VISITS = 600, 3000
ENDS = {"source": "patient", "target": "room", "time": "at"}
OWN = ["salary", "latitude", "hired_on"]


def clinic(doctors, place):
    """The doctor is in a column of the `visits`, or of the `patients` there, or of the `nodes`."""
    rng = np.random.default_rng(doctors)
    staff = pl.DataFrame(
        {
            "doctor_id": [f"D{each}" for each in range(doctors)],
            "salary": rng.uniform(80_000, 170_000, doctors).round(2),
            "latitude": rng.uniform(51, 52, doctors).round(6),
            "hired_on": pl.Series(rng.integers(5000, 19_000, doctors)).cast(pl.Date).cast(pl.String),
        }
    )
    patient = rng.integers(PATIENTS, size=VISITS)
    visits = pl.DataFrame(
        {
            "patient": [f"P{each}" for each in patient],
            "room": [f"R{each}" for each in rng.integers(50, size=VISITS)],
            "at": pl.from_epoch(pl.Series(1_735_689_600 + np.sort(rng.integers(9_000_000, size=VISITS)))),
        }
    )
    if place == "nodes":
        nodes = pl.DataFrame({"id": [f"P{each}" for each in range(PATIENTS)]})
        return staff, visits, nodes.hstack(staff[np.arange(PATIENTS) % doctors])
    doctor = patient % doctors if place == "patients" else rng.integers(doctors, size=VISITS)
    return staff, visits.hstack(staff[doctor]), None


@pytest.mark.parametrize("place", ["visits", "patients", "nodes"])
@pytest.mark.parametrize("doctors", [4, 40, 110])
def test_no_own_value_of_a_thing_comes_out_and_each_id_has_one(doctors, place):
    staff, visits, nodes = clinic(doctors, place)
    generator = tempoloom.Generator.loads(tempoloom.fit(visits, nodes=nodes, **ENDS).dumps())
    network = generator.sample(seed=1, duration="2x")
    made = (network.to_frame() if nodes is None else network.nodes).drop_nulls("doctor_id")
    for name in OWN:
        met = set(made[name].cast(pl.String)) & set(staff[name].cast(pl.String))
        assert len(met) <= doctors // 25 * (name == "hired_on")  # days are few enough to be met by chance
        assert made[name].null_count() == 0
    assert made.n_unique(["doctor_id", *OWN]) == made["doctor_id"].n_unique()
    if doctors > 4:
        assert made["salary"].mean() == pytest.approx(staff["salary"].mean(), rel=0.08)


@pytest.mark.parametrize("place", ["visits", "patients", "nodes"])
def test_a_report_quotes_no_value_of_a_thing(place, tmp_path):
    staff, visits, nodes = clinic(4, place)
    tempoloom.generate(visits, nodes=nodes, seed=1, **ENDS)[1].save(tmp_path / "report.json")
    report = (tmp_path / "report.json").read_text()
    assert not [value for name in OWN for value in staff[name].cast(pl.String) if value in report]
    assert "Mean salary" not in report


@pytest.mark.parametrize("as_nodes", [False, True])
def test_people_sign_up_before_their_first_event_and_are_updated_after_that(as_nodes):
    rng, visits = np.random.default_rng(0), clinic(4, "nodes")[1]
    people = visits.group_by("patient", maintain_order=True).agg(pl.min("at"))
    before, after = (
        pl.duration(seconds=pl.Series(each)) for each in rng.integers(1, 800_000, (2, len(people)))
    )
    people = people.select("patient", created=pl.col("at") - before, updated=pl.col("at") - before + after)
    given = {"nodes": people} if as_nodes else {}
    generator = tempoloom.fit(visits if as_nodes else visits.join(people, "patient"), **given, **ENDS)
    network = generator.sample(seed=1, duration="3x")
    made = network.to_frame()
    if as_nodes:
        made = made.hstack(network.nodes[network.source])
    made = made.with_columns(pl.col("created", "updated").cast(pl.String).str.to_datetime())
    assert (made["created"] <= made["at"]).all()
    assert (made["created"] < made["updated"]).all()
    assert made.n_unique(["patient", "created", "updated"]) == made["patient"].n_unique()
