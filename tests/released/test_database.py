"""A service that starts on the released database migrates it, and everything in it still works."""

import polars as pl
import pytest

import tempoloom
from tests import released
from tests.released.upgraded import Upgraded


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request):
    with Upgraded(request, released.FOLDER) as service:
        yield service


def test_every_resource_is_listed_and_has_its_page_and_its_files_unchanged(upgraded):
    upgraded.check_resources()


def test_stored_reports_open(upgraded):
    with tempoloom.Client(upgraded.url, progress=False) as client:
        report = client.network(upgraded.ids["network", "audited"]).report()
    assert (report.real.events, "<h1" in report.html(), bool(report.headlines())) == (600, True, True)
    stored = upgraded.download(upgraded.named("evaluation", "evaluated"), "report")
    evaluation = tempoloom.Evaluation.model_validate_json(stored)
    assert set(evaluation.arms) == {"real", "synthetic", "augmented", "resampled"}
    assert "EvolveGCN-O" in evaluation.html()


def test_the_job_that_was_queued_is_done(upgraded):
    job = upgraded.finish(upgraded.get(upgraded.named("network", "queued")["links"]["job"]))
    assert pl.read_csv(upgraded.download(job, "edges")).shape == (600, 5)


def test_a_stored_generator_samples_and_a_stored_network_is_compared(upgraded):
    generator = upgraded.ids["generator", "from the correction"]
    job = upgraded.finish(upgraded.create("/v1/networks", generator_id=generator, seed=1))
    assert upgraded.download(job, "edges").startswith(b"timestamp,sender,receiver,amount\n")
    assert upgraded.download(job, "nodes").startswith(b"id,circle\n")
    network = upgraded.named("network", "audited")
    job = upgraded.create("/v1/comparisons", dataset_id=network["dataset_id"], network_id=network["id"])
    again = upgraded.get(upgraded.finish(job)["links"]["report"])
    assert again["synthetic"] == upgraded.get(network["links"]["report"])["synthetic"]
    assert again["generator"]["method"] == "weave"


def test_an_idempotency_key_still_finds_what_it_made(upgraded):
    again = upgraded.post("/v1/datasets", {"Idempotency-Key": "first"}, file=released.LOG, name="original")
    assert again.json()["id"] == upgraded.ids["dataset", "original"]


def test_a_dataset_keeps_its_reading_where_the_reader_now_guesses_otherwise(upgraded):
    dataset = upgraded.named("dataset", "typed")
    anew = upgraded.create("/v1/datasets", file=upgraded.download(dataset, "file"))["inspection"]
    assert (anew["events"], anew["directed"]) == (134, False)
    job = upgraded.finish(upgraded.create("/v1/generate", dataset_id=dataset["id"], report=False))
    assert upgraded.get(job["links"]["network"])["events"] == 100
    changed = upgraded.http.put(
        dataset["links"]["self"] + "/reading", json=dataset["options"] | {"drop": ["Type"]}
    )
    assert [changed.json()["inspection"][key] for key in ("events", "directed")] == [100, True]


def test_a_result_keeps_its_reading_when_its_dataset_gets_another(upgraded):
    dataset = upgraded.named("dataset", "corrected")
    changed = upgraded.http.put(dataset["links"]["self"] + "/reading", json={"remove_nodes": True}).json()
    assert changed["inspection"]["node_columns"] == []
    network = upgraded.named("network", "from the correction")
    assert (network["reading"]["options"], network["reading"]["node_table"]) == (dataset["options"], "nodes")
    job = upgraded.create("/v1/comparisons", dataset_id=dataset["id"], network_id=network["id"])
    assert upgraded.get(upgraded.finish(job)["links"]["report"])["generator"]["method"] == "weave"


def test_a_cancelled_job_can_be_started_again(upgraded):
    job = upgraded.get(upgraded.named("network", "cancelled")["links"]["job"])
    job = upgraded.finish(upgraded.http.post(job["links"]["retry"]).json())
    assert pl.read_csv(upgraded.download(job, "edges")).height == 1200


def test_corrections_outlive_their_original_when_it_is_deleted_as_the_pages_do(upgraded):
    original = upgraded.named("dataset", "original")
    assert "?keep_copies=true" in upgraded.http.get(f"/datasets/{original['id']}").text
    upgraded.http.delete(original["links"]["self"], params={"keep_copies": True}).raise_for_status()
    for name in ("corrected", "corrected twice"):
        assert upgraded.download(upgraded.named("dataset", name), "file") == released.LOG.read_bytes()
    assert upgraded.download(upgraded.named("network", "from the correction"), "nodes").startswith(
        b"id,circle"
    )
