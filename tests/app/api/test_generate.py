"""The main job and its two halves. The library is the oracle for every byte."""

import gzip
import io

import polars as pl
import pytest

import tempoloom
from tempoloom.models.files.write import write_csv
from tests.service import small_log

NODES = "\n".join(["id,team", *(f"user{n},{'red' if n < 15 else 'blue'}" for n in range(30))]).encode()


def as_csv(network):
    write_csv(network, stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    (path := tmp_path_factory.mktemp("log") / "log.csv").write_bytes(small_log())
    return tempoloom.read(path)


@pytest.fixture(scope="module")
def generator(log):
    return tempoloom.fit(log)


def test_the_main_job_gives_what_the_library_gives(each_service, log, generator):
    response = each_service.post("/v1/generate", file=small_log(), seed=7, scale=2)
    assert (response.status_code, response.headers["location"]) == (202, response.json()["links"]["self"])
    job = each_service.finish(response.json())
    network = generator.sample(seed=7, scale=2)
    report = tempoloom.compare(log, network).about("file.csv", "file-synthetic")
    assert (job["progress"], job["error"], job["step"]) == (1, None, None)
    assert each_service.download(job, "edges") == as_csv(network)
    assert pl.read_parquet(each_service.download(job, "parquet")).height == len(network)
    assert tempoloom.Report.model_validate_json(each_service.download(job, "report")) == report
    assert each_service.download(job, "report_html").decode() == report.html()
    shown = each_service.get(job["links"]["network"])
    assert (shown["events"], shown["headlines"]) == (len(network), report.headlines())
    assert any(entry.get("job_id") == job["id"] for entry in each_service.logs())


def test_fit_once_and_sample_many_times(each_service, generator):
    dataset = each_service.create("/v1/datasets", file=small_log())
    assert dataset["inspection"]["events"] == 400
    fit = each_service.finish(
        each_service.http.post("/v1/generators", json={"dataset_id": dataset["id"]}).json()
    )
    seeds = set()
    for options in ({}, {}, {"keep_ids": True}):
        request = {"generator_id": fit["generator_id"], "report": False, **options}
        job = each_service.http.post("/v1/networks", json=request).json()
        seeds.add(seed := each_service.get(job["links"]["network"])["options"]["seed"])
        job = each_service.finish(job)
        assert each_service.download(job, "edges") == as_csv(generator.sample(seed=seed, **options))
        assert "report" not in job["links"]
    assert len(seeds) == 3


def test_a_generator_travels_without_its_ids_unless_asked(service, generated, generator):
    path = service.get(generated["links"]["generator"])["links"]["file"]
    bare, whole = (service.http.get(path, params={"with_ids": given}).content for given in (False, True))
    assert (bare, whole) == (generator.dumps(), generator.dumps(with_ids=True))
    assert b"user1" not in bare

    assert service.post("/v1/networks", file=bare, keep_ids=True).json()["field"] == "keep_ids"
    job = service.finish(service.create("/v1/networks", file=bare, seed=1))
    assert service.download(job, "edges") == service.download(generated, "edges")
    assert service.http.get(job["links"]["network"] + "/report").status_code == 404
    assert service.download(service.create("/v1/generators/upload", file=whole), "file") == bare


def test_a_dataset_can_be_read_another_way_and_its_copy_goes_with_it(service):
    original = service.create("/v1/datasets", file=small_log(), drop=["amount"])
    fields = {"dataset_id": original["id"], "nodes": NODES, "undirected": True, "report": False}
    job = service.finish(service.create("/v1/generate", **fields))
    inspection = service.get(job["links"]["dataset"])["inspection"]
    assert (inspection["directed"], inspection["dropped"]) == (False, ["amount"])
    assert service.download(job, "nodes").startswith(b"id,team\n")
    service.http.delete(original["links"]["self"])
    assert service.http.get(job["links"]["network"]).status_code == 404


def test_comparing_a_network_again_gives_its_own_report(service, generated):
    ids = {"dataset_id": generated["dataset_id"], "network_id": generated["resource_id"]}
    job = service.finish(service.http.post("/v1/comparisons", json=ids).json())
    assert service.download(job, "report") == service.download(generated, "report")


def test_comparing_two_files(service, log, tmp_path):
    (other := tmp_path / "other.csv").write_bytes(small_log(seed=1))
    job = service.finish(service.create("/v1/comparisons", real=small_log(), synthetic=other, same_ids=True))
    report = tempoloom.Report.model_validate_json(service.download(job, "report"))
    assert report == tempoloom.compare(log, other, same_ids=True).about("real.csv", other)
    assert service.get(job["links"]["comparison"])["name"] == "other-against-real"


def test_a_study_fans_out_and_gives_what_the_library_gives(service, log):
    options = {"scorer": "evolvegcn-h", "augment": "weave", "runs": 1, "seed": 3}
    job = service.finish(service.create("/v1/evaluations", file=small_log(), **options))
    parts = service.get(job["links"]["parts"])["items"]
    assert [part["kind"] for part in reversed(parts)] == ["synthesize", *["trial"] * 6, "summarise"]
    assert {part["state"] for part in parts} == {"succeeded"}
    assert b"user1," in service.download(job, "edges")
    found, expected = service.get(job["links"]["report"]), tempoloom.evaluate(log, **options)
    for arm, scores in expected.arms.items():  # nearly, since this process may have more threads
        assert found["arms"][arm][expected.metric]["mean"] == pytest.approx(
            scores[expected.metric].mean, abs=0.01
        )


def test_taggen_on_a_real_log(service, shared):
    lines = gzip.decompress((shared / "data/logs/CollegeMsg.txt.gz").read_bytes()).splitlines(keepends=True)
    job = service.finish(service.create("/v1/generate", file=b"".join(lines[:8000]), method="taggen"))
    assert pl.read_csv(service.download(job, "edges")).shape == (8000, 3)
    assert service.get(job["links"]["report"])["real"]["events"] == 8000
