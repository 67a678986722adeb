"""Refusals, limits, idempotency and paging."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service import small_log

LOG = small_log()
REFUSED = [
    ("/v1/generate", {}, 422, "file"),
    ("/v1/generate", {"file": b""}, 422, "file"),
    ("/v1/generate", {"file": b"%PDF-1.7"}, 422, "file"),
    ("/v1/generate", {"file": "log.csv"}, 422, "file"),
    ("/v1/generate", {"file": LOG, "dataset_id": "dat_0"}, 422, "file"),
    ("/v1/generate", {"file": LOG, "sead": 1}, 422, "sead"),
    ("/v1/generate", {"file": LOG, "cls": 1}, 422, "cls"),
    ("/v1/generate", {"file": LOG, "seed": [1, 2]}, 422, "seed"),
    ("/v1/generate", {"file": LOG, "seed": b"1"}, 422, "seed"),
    ("/v1/generate", {"file": LOG, "scale": "nan"}, 422, "scale"),
    ("/v1/generate", {"file": LOG, "source": "nobody"}, 422, "source"),
    ("/v1/generate", {"file": LOG, "novelty": 0.5}, 422, "novelty"),
    ("/v1/generate", {"file": LOG, "keep_ids": True, "scale": 2}, 422, "keep_ids"),
    ("/v1/generate", {"file": LOG, "audit": True, "report": False}, 422, "audit"),
    ("/v1/generate", {"file": LOG, "scale": 100}, 413, "scale"),
    ("/v1/generate", {"file": LOG, "duration": "100x"}, 413, "duration"),
    ("/v1/generate", {"file": LOG, "start": "soon"}, 422, "start"),
    ("/v1/generate", {"file": LOG, "oversample": 2}, 422, "oversample"),
    ("/v1/generate", {"file": LOG, "keep_values": "memo"}, 422, "keep_values"),
    ("/v1/generate", {"file": LOG, "public": "amount"}, 422, "public"),
    ("/v1/generate", {"file": LOG, "public": ["sender", "receiver"], "epsilon": 1}, 422, "public"),
    ("/v1/generators", {"file": LOG, "public": "kind=merchant"}, 422, "public"),
    ("/v1/generate", {"file": LOG, "formats": "xml"}, 422, "formats"),
    ("/v1/generate", {"file": small_log(12), "audit": True}, 422, "audit"),
    ("/v1/generate", {"file": LOG * 20}, 413, None),
    ("/v1/generate", {"file": gzip.compress(LOG * 20)}, 413, "file"),
    ("/v1/generate", {"dataset_id": "dat_\0"}, 404, "dataset_id"),
    ("/v1/networks", {"file": LOG}, 422, "file"),
    ("/v1/comparisons", {"real": LOG}, 422, "synthetic"),
    ("/v1/comparisons", {"real": LOG, "synthetic": b"%PDF-1.7"}, 422, "synthetic"),
    ("/v1/comparisons", {"real": LOG, "synthetic": LOG, "synthetic_time": "when"}, 422, "synthetic_time"),
    ("/v1/comparisons", {"real": LOG, "synthetic": LOG, "audit": True}, 422, "audit"),
    ("/v1/evaluations", {"file": LOG, "scorer": "nat", "task": "node"}, 422, "task"),
    ("/v1/evaluations", {"file": LOG, "scorer": "evolvegcn-o", "task": "node"}, 422, "nodes"),
    ("/v1/evaluations", {"file": LOG, "augment": "weave", "synthetic": LOG}, 422, "synthetic"),
    ("/v1/evaluations", {"file": LOG, "friends": b"user1,user2\nuser2,user3\n"}, 422, "friends"),
]


@pytest.mark.parametrize(
    ("path", "fields", "status", "field"), REFUSED, ids=[f"{each[0][4:]}-{each[3]}" for each in REFUSED]
)
def test_a_refusal_names_its_field_and_leaves_nothing(acting_as, path, fields, status, field):
    ann = acting_as("ann")
    rows = (
        "SELECT (SELECT count(*) FROM files), (SELECT count(*) FROM resources), (SELECT count(*) FROM jobs)"
    )
    before = ann.sql(rows)
    response = ann.post(path, **fields)
    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"], response.json()["field"]) == (
        status,
        status,
        field,
    )
    assert ann.sql(rows) == before


def test_a_bad_file_is_told_its_line_and_the_log_is_told_nothing(service):
    problem = service.post("/v1/datasets", file=b"source,target,time\nAlice,Bob,soon\n", time="time").json()
    assert (problem["status"], problem["line"]) == (422, 2)
    assert not any(word in service.log_path.read_text() for word in ("Alice", "soon", "user1"))


@pytest.mark.parametrize(
    ("media_type", "body", "status"),
    [
        ("application/json", b"{", 400),
        ("application/json", b"[]", 400),
        ("application/json", b'{"\\ud800": 1}', 400),
        ("application/json", b" " * 70_000, 413),
        ("application/json", iter([b" " * 40_000] * 2), 413),
        ("multipart/form-data", b"", 400),
        ("multipart/form-data; boundary=x", b"nonsense", 400),
        ("text/csv", LOG, 415),
    ],
    ids=range(8),
)
def test_malformed_bodies(service, media_type, body, status):
    response = service.http.post("/v1/generate", content=body, headers={"Content-Type": media_type})
    assert response.json()["status"] == response.status_code == status


def test_a_wrong_method_is_told_the_right_ones(service):
    response = service.http.put("/v1/datasets/dat_0")
    assert (response.json()["status"], response.headers["allow"]) == (405, "GET, PATCH, DELETE")


def test_a_browsers_empty_inputs_count_as_left_out(service):
    parts = {"file": ("log.csv", LOG), "nodes": ("", b""), "source": (None, ""), "drop": (None, "")}
    assert service.http.post("/v1/datasets", files=parts).json()["name"] == "log.csv"


def test_the_queue_has_a_limit_per_key(acting_as):
    cat = acting_as("cat")
    dataset = cat.create("/v1/datasets", file=LOG)
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: cat.post("/v1/generate", dataset_id=dataset["id"]), range(6)))
    answers.sort(key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [202] * 3 + [429] * 3
    assert answers[-1].headers["retry-after"]
    assert cat.get("/v1/limits")["max_queued_jobs"] == 3
    cat.http.post(answers[0].json()["links"]["cancel"])
    cat.create("/v1/generate", dataset_id=dataset["id"])


def test_what_is_not_ready_says_so(acting_as):
    dan = acting_as("dan")
    job = dan.create("/v1/generate", file=LOG)
    assert dan.get(job["links"]["self"], wait=0.3)["state"] == "queued"
    assert dan.http.get(job["links"]["network"] + "/edges.csv").status_code == 409
    assert dan.post("/v1/networks", generator_id=job["generator_id"]).status_code == 409
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(dan.get, job["links"]["self"], wait=200)
        dan.http.post(job["links"]["cancel"])
        assert waiting.result(timeout=100)["state"] == "cancelled"


def test_cancelling_a_study_cancels_its_parts(acting_as):
    dan = acting_as("dan")
    job = dan.create("/v1/evaluations", file=LOG, synthetic=small_log(seed=1), runs=2)
    dan.http.post(job["links"]["cancel"])
    assert [part["state"] for part in dan.get(job["links"]["parts"])["items"]] == ["cancelled"] * 11


def test_an_idempotency_key_creates_once(each_service):
    def post(**fields):
        return each_service.post("/v1/generate", {"Idempotency-Key": "once"}, report=False, **fields)

    with ThreadPoolExecutor(4) as pool:
        jobs = [answer.json() for answer in pool.map(lambda _: post(file=LOG), range(4))]
    assert len({job["id"] for job in jobs}) == 1
    assert each_service.sql("SELECT count(*) FROM files WHERE holder LIKE 'upl%'") == [(0,)]
    for other in (post(file=LOG, seed=1), post(file=small_log(seed=1))):
        assert (other.status_code, other.json()["field"]) == (422, "Idempotency-Key")
    each_service.finish(jobs[0])


def test_pages_cover_a_list_once_newest_first(each_service):
    original = each_service.create("/v1/datasets", file=LOG)
    made = [each_service.create("/v1/datasets", dataset_id=original["id"])["id"] for _ in range(5)]
    pages, path = [], f"/v1/datasets?limit=2&dataset_id={original['id']}"
    while path:
        page = each_service.get(path)
        pages.append([item["id"] for item in page["items"]])
        path = page["next"]
    assert pages == [made[:2:-1], made[2:0:-1], made[:1]]
