"""Changing a dataset's reading, renaming, starting again, and what a delete takes along."""

import json

import pytest

from tests.service import small_log

LOG = small_log()


def teams(*names):
    return "\n".join(["id,team", *(f"user{n},{names[n % 2]}" for n in range(30))]).encode()


def change(service, dataset, nodes=None, **fields):
    files = {"nodes": ("teams.csv", nodes)} if nodes else None
    return service.http.put(dataset["links"]["self"] + "/reading", data=fields, files=files)


def node_tables(service, dataset):
    count = "SELECT count(*) FROM files WHERE resource_id = :id AND name LIKE 'nodes%'"
    return service.sql(count, id=dataset["id"])[0][0]


def test_a_result_is_made_and_judged_with_the_reading_that_it_was_asked_for(postgres_service):
    service = postgres_service
    dataset = service.create("/v1/datasets", file=LOG, nodes=teams("red", "blue"), drop=["amount"])
    job = service.create("/v1/generate", dataset_id=dataset["id"], seed=1)
    changed = change(service, dataset, teams("north", "south"), undirected=True).json()
    assert (changed["id"], changed["options"]["drop"]) == (dataset["id"], [])
    assert (changed["inspection"]["directed"], changed["reading"]["node_table"]) == (False, "teams.csv")
    job = service.finish(job)
    assert service.get(job["links"]["network"])["reading"] == dataset["reading"]

    again = service.finish(service.create("/v1/networks", generator_id=job["generator_id"], seed=1))
    compared = service.create("/v1/comparisons", dataset_id=dataset["id"], network_id=job["resource_id"])
    for later in (again, service.finish(compared)):
        assert service.download(later, "report") == service.download(job, "report")
    assert service.download(again, "edges").startswith(b"sender,receiver,time\n")
    assert b",red\n" in service.download(again, "nodes")

    assert node_tables(service, dataset) == 2
    service.http.delete(job["links"]["generator"])
    assert node_tables(service, dataset) == 1
    change(service, dataset, remove_nodes=True)
    assert node_tables(service, dataset) == 0


def test_a_refused_reading_changes_nothing(service):
    dataset = service.create("/v1/datasets", file=LOG, drop=["amount"])
    for fields in ({"source": "nobody"}, {"drop": "memo"}):
        refusal = change(service, dataset, teams("red", "blue"), **fields)
        assert (refusal.status_code, refusal.json()["field"]) == (422, *fields)
    assert (service.refresh(dataset), node_tables(service, dataset)) == (dataset, 0)
    lenient = change(service, dataset, drop=["memo", "amount"], forget_missing=True).json()
    assert lenient["options"]["drop"] == ["amount"]


@pytest.mark.parametrize("keep_copies", [False, True])
def test_a_delete_takes_what_was_counted(acting_as, keep_copies):
    eve = acting_as("eve")
    kinds = ("datasets", "generators", "networks", "comparisons", "evaluations")
    original = eve.create("/v1/datasets", file=LOG)
    eve.create("/v1/comparisons", dataset_id=original["id"], synthetic=LOG)
    eve.create("/v1/generate", dataset_id=original["id"], undirected=True)
    before = {kind: len(eve.get(f"/v1/{kind}")["items"]) for kind in kinds}
    counted = eve.get(original["links"]["self"] + "/dependents", keep_copies=keep_copies)
    eve.http.delete(original["links"]["self"], params={"keep_copies": keep_copies})
    gone = {kind: before[kind] - len(eve.get(f"/v1/{kind}")["items"]) for kind in kinds}
    assert gone == counted | {"datasets": counted["datasets"] + 1}
    assert list(counted.values()) == ([0, 0, 0, 1, 0] if keep_copies else [1, 1, 1, 1, 0])
    for left in eve.get("/v1/datasets")["items"]:
        eve.http.delete(left["links"]["self"])


def test_nobody_else_can_change_or_count(acting_as):
    dan, ann = acting_as("dan"), acting_as("ann")
    job = dan.create("/v1/generate", file=LOG)
    dan.http.post(job["links"]["cancel"])
    dataset = job["links"]["dataset"]
    answers = [
        ann.http.put(f"{dataset}/reading"),
        ann.http.patch(dataset, json={"name": "mine"}),
        ann.http.get(f"{dataset}/dependents"),
        ann.http.post(job["links"]["self"] + "/retry"),
    ]
    assert [answer.status_code for answer in answers] == [404] * 4


def test_a_cancelled_job_starts_again_once_with_its_seed(each_service):
    service = each_service
    blocker = service.create("/v1/evaluations", file=LOG, runs=20)
    job = service.create("/v1/generate", file=LOG, report=False)
    assert service.http.post(job["links"]["self"] + "/retry").status_code == 409
    cancelled = service.http.post(job["links"]["cancel"]).json()
    service.http.post(blocker["links"]["cancel"])
    seed = service.get(job["links"]["network"])["options"]["seed"]
    again = service.finish(service.http.post(cancelled["links"]["retry"]).json())
    assert (again["resource_id"], service.refresh(job)["state"]) == (job["resource_id"], "cancelled")
    assert service.http.post(cancelled["links"]["retry"]).status_code == 409
    same = service.create("/v1/networks", generator_id=again["generator_id"], seed=seed, report=False)
    assert service.download(service.finish(same), "edges") == service.download(again, "edges")


def test_a_search_keeps_its_words_from_page_to_page(each_service):
    first = each_service.create("/v1/datasets", file=LOG)
    for name in ("Ruby 50%", "ruby 500", "50% more rubies, RUBY"):
        made = each_service.create("/v1/datasets", dataset_id=first["id"])
        assert each_service.http.patch(made["links"]["self"], json={"name": name}).json()["name"] == name
    page = each_service.get("/v1/datasets", q="ruby 50%", limit=1)
    found = page["items"] + each_service.get(page["next"])["items"]
    assert [item["name"] for item in found] == ["50% more rubies, RUBY", "Ruby 50%"]
    assert each_service.http.patch(first["links"]["self"], json={"name": " \0"}).json()["field"] == "name"


def test_a_change_can_ask_that_nobody_else_has_made_one(service):
    path = service.create("/v1/datasets", file=LOG)["links"]["self"] + "/reading"
    seen = {"If-Match": service.http.get(path).headers["ETag"]}
    first = service.http.put(path, data={"drop": "amount"}, headers=seen)
    repeated = service.http.put(path, data={"drop": "amount"}, headers=seen)
    outdated = service.http.put(path, headers=seen)
    assert [answer.status_code for answer in (first, repeated, outdated)] == [200, 200, 412]
    now = service.http.get(path)
    assert (now.json()["options"]["drop"], now.headers["ETag"]) == (["amount"], first.headers["ETag"])
    service.http.put(path, data={"drop": "amount"}, files={"nodes": teams("red", "blue")})
    seen = {"If-Match": now.headers["ETag"]}
    assert service.http.put(path, data={"drop": "amount"}, headers=seen).status_code == 412


def test_an_evaluation_takes_the_file_of_an_earlier_one_and_reads_it_the_same_way(service):
    def started(**fields):
        job = service.create("/v1/evaluations", **fields)
        service.http.post(job["links"]["cancel"])
        return service.get(job["links"]["evaluation"])

    other = small_log(250, seed=1).replace(b"sender,receiver", b"p,q")
    first = started(file=small_log(), synthetic=other, synthetic_source="q", synthetic_target="p")
    given = {"dataset_id": first["dataset_id"], "synthetic_from": first["id"]}
    assert (
        service.post("/v1/evaluations", **given, friends_from=first["id"]).json()["field"] == "friends_from"
    )
    assert service.post("/v1/evaluations", **given, augment="weave").json()["field"] == "synthetic"
    second = started(**given)
    service.http.delete(first["links"]["self"])
    third = started(**given | {"synthetic_from": second["id"]})
    [(details,)] = service.sql("SELECT details FROM resources WHERE id = :id", id=third["id"])
    assert (third["synthetic_file"], json.loads(details)["synthetic"]["source"]) == ("synthetic.csv", "q")
