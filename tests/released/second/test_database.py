"""A service that starts on the second release's database opens all of it, and goes on with its jobs."""

import hashlib

import polars as pl
import pytest

import tempoloom
from tempoloom.app import keys
from tempoloom.workers import snapshots, stored
from tests.network import Receiver
from tests.released import second
from tests.released.upgraded import Upgraded
from tests.servers import until

READ = {"events", "nodes", "skipped", "span", "first", "last", "self_loops", "directed", "bipartite"}
READ |= {"source", "target", "time", "time_format", "preview"}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request):
    with Receiver() as receiver:
        service = Upgraded(request, second.FOLDER, webhook_hosts=receiver.host)
        service.sql("UPDATE webhooks SET url = :url", url=f"http://{receiver.host}/ended")
        [(service.secret,)] = service.sql("SELECT secret FROM webhook_secrets WHERE owner = 'local'")
        service.calls = receiver.calls
        with service:
            yield service


@pytest.fixture
def inside(upgraded, configure):
    """This process reads what the service stores, as a worker does."""
    configure(**upgraded.settings)


def test_every_resource_is_listed_and_has_its_page_and_its_files_unchanged(upgraded):
    upgraded.check_resources()
    again = upgraded.post(
        "/v1/datasets",
        {"Idempotency-Key": "first"},
        file=second.TRANSFERS,
        nodes=second.ACCOUNTS,
        name="transfers",
    )
    assert again.json()["id"] == upgraded.ids["dataset", "transfers"]


def holds(opened, was):
    """Whether a document still says all that it said. It may have gained fields."""
    if isinstance(was, dict):
        return all(name in opened and holds(opened[name], value) for name, value in was.items())
    if isinstance(was, list):
        return len(opened) == len(was) and all(map(holds, opened, was))
    return opened == was


def test_reports_and_evaluations_open_whole(upgraded):
    reports = [("network", "audited"), ("network", "private"), ("comparison", "compared")]
    for kind, name in [*reports, ("evaluation", "evaluated")]:
        model = tempoloom.Evaluation if kind == "evaluation" else tempoloom.Report
        was = upgraded.http.get(upgraded.named(kind, name)["links"]["report"])
        opened = model.model_validate_json(was.content)
        assert holds(opened.model_dump(mode="json"), was.json()), name
        assert "<h1" in opened.html()
        assert opened.headlines()


@pytest.mark.usefixtures("inside")
def test_a_dataset_keeps_its_reading(upgraded):
    for name, particular in second.READINGS.items():
        was = upgraded.details["dataset", name]["inspection"]
        log = stored.log(row := stored.resource(upgraded.ids["generator", name]))
        fitted = stored.generator(row.id).description
        assert (log.fingerprint, log.ids.to_list()) == (fitted.fingerprint, fitted.ids), name
        assert (log.layout.columns, log.layout.clock) == (fitted.layout.columns, fitted.layout.clock), name

        dataset = upgraded.named("dataset", name)
        changed = upgraded.http.put(dataset["links"]["self"] + "/reading", json={"undirected": False})
        for seen in (dataset["inspection"], changed.raise_for_status().json()["inspection"]):
            assert holds(seen, {key: was[key] for key in READ} | particular), name


@pytest.mark.parametrize("name", ["blank ends", "wrong ends"])
def test_a_new_fit_reads_a_dataset_as_before(upgraded, name):
    options = {"report": False, "seed": 1, "effort": "quick"}
    job = upgraded.create("/v1/generate", dataset_id=upgraded.ids["dataset", name], **options)
    frame, was = (
        pl.read_csv(upgraded.download(upgraded.finish(job), "edges")),
        upgraded.details["dataset", name],
    )
    ends = frame[was["inspection"]["source"], was["inspection"]["target"]]
    assert ends.drop_nulls().height == frame.height == was["inspection"]["events"]


def test_the_job_that_was_queued_is_done_and_calls_its_webhook(upgraded):
    job = upgraded.finish(upgraded.job_of("network", "queued"))
    second.check_transfers(upgraded.download(job, "edges"), upgraded.download(job, "nodes"))
    assert upgraded.get(job["links"]["report"])["generator"]["method"] == "weave"
    [call] = until(lambda: upgraded.calls, "the webhook")
    assert (call.event["data"]["id"], call.is_signed_with(upgraded.secret)) == (job["id"], True)
    earlier = [upgraded.job_of("network", name)["links"]["self"] for name in ("audited", "copies")]
    assert [upgraded.get(f"{link}/webhook")["state"] for link in earlier] == ["delivered", "failed"]


def test_a_cancelled_job_is_started_again_and_an_uploaded_generator_samples(upgraded):
    retried = upgraded.http.post(upgraded.job_of("network", "cancelled")["links"]["retry"]).json()
    new = upgraded.create("/v1/networks", generator_id=upgraded.ids["generator", "uploaded"], seed=1)
    for job in map(upgraded.finish, (retried, new)):
        second.check_transfers(upgraded.download(job, "edges"), upgraded.download(job, "nodes"))


def test_what_was_spent_stays_spent_and_a_stored_measurement_is_used(upgraded):
    queued = upgraded.finish(upgraded.job_of("network", "queued private"))
    assert set(second.filled(pl.read_csv(upgraded.download(queued, "edges")))) >= {"sender", "amount"}
    retried = upgraded.http.post(upgraded.job_of("generator", "measured")["links"]["retry"]).json()
    generator = upgraded.get(upgraded.finish(retried)["links"]["generator"])
    assert generator["guarantee"]["epsilon"] == 15
    assert generator["events"] == pytest.approx(565, rel=0.2)
    spent = [upgraded.named("dataset", name)["privacy_spent"] for name in ("transfers", "messages")]
    assert [(each["epsilon"], each["measurements"]) for each in spent] == [(20 + 15 + 25, 3), (0.01, 1)]
    assert "too few ties" in upgraded.job_of("generator", "failed")["error"]["detail"]


@pytest.mark.usefixtures("inside")
def test_stored_networks_open_for_later_comparisons(upgraded):
    copies = upgraded.named("network", "copies")
    edges = upgraded.http.get(copies["links"]["edges"])
    assert hashlib.sha256(edges.content).hexdigest() in edges.headers["etag"]
    second.check_transfers(edges.content, upgraded.download(copies, "nodes"), scale=2)
    assert (len(snapshots.stream(copies["id"])), snapshots.stream(copies["id"]).copies) == (1130, 2)
    for name in ("audited", "private"):
        network = upgraded.named("network", name)
        frame, was = (
            snapshots.base_of(network["id"]).first.log.attributes,
            pl.read_csv(upgraded.download(network, "edges")),
        )
        assert frame["amount"].to_list() == pytest.approx(was["amount"].to_list())
    job = upgraded.create("/v1/comparisons", dataset_id=network["dataset_id"], network_id=network["id"])
    again = upgraded.get(upgraded.finish(job)["links"]["report"])
    assert again["synthetic"]["events"] == network["events"]


def test_keys_hold(upgraded):
    with upgraded.client(second.KEY) as analyst, upgraded.client(second.REVOKED_KEY) as former:
        assert [each["name"] for each in analyst.get("/v1/datasets").json()["items"]] == ["the analyst's"]
        assert former.get("/v1/datasets").status_code == 401


@pytest.mark.usefixtures("inside")
def test_a_browser_stays_signed_in():
    assert keys.signed_in([second.COOKIE]) == {second.COOKIE: "key:analyst"}
