import hashlib
import io
import json
import os
import subprocess
import sys

import httpx
import pandas
import pytest

import tempoloom
from tests.network import Receiver
from tests.servers import until
from tests.service import small_log


@pytest.fixture
def client(service):
    with tempoloom.Client(service.url, progress=False) as client:
        yield client


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_bytes(small_log())
    return tmp_path / "log.csv"


def csv(network):
    network.write(stream := io.BytesIO())
    return stream.getvalue()


def command(*words):
    """On several threads, where the service has one."""
    env = os.environ | {"POLARS_MAX_THREADS": "3", "NUMBA_NUM_THREADS": "3"}
    return subprocess.check_output([sys.executable, "-m", "tempoloom", *map(str, words)], env=env)


def test_fitting_names_each_column_that_does_not_come_out(client, log, caplog):
    frame = pandas.read_csv(log).iloc[:, :3]
    frame = frame.assign(
        row_id=range(len(frame)), contact=[f"ann{n}@example.org" for n in range(len(frame))], size=3
    )
    for verbs in (tempoloom, client):
        caplog.clear()
        verbs.fit(verbs.read(frame))
        assert [message for message in caplog.messages if "olumn" in message] == [
            "Column 'row_id' is replaced: row ids give way to row numbers.",
            "Column 'contact' is replaced: it gets fresh ids, as it looks like e-mail or web addresses.",
        ]


def test_checks_give_the_same_results_on_a_service_whose_report_holds_no_answer(service, client, log):
    text = '[[checks]]\nname = "Late"\ntolerance = 0\nsql = "SELECT SUM({}) FROM events"'
    checks = log.with_name("checks.toml")
    checks.write_text(text.format(tempoloom.read(log).layout.name_of("time")))
    local = tempoloom.generate(log, seed=7, checks=checks)[1]
    network, remote = client.generate(log, seed=7, config={"checks": str(checks)})
    assert [check.passed for check in local.checks] == [False]
    assert remote.checks == local.checks == client.compare(log, network, checks=checks).checks
    assert (network.about.right, remote.files) == (local.answers.right, local.files)
    assert "SUM" not in httpx.get(service.url + network.links["report"]).text
    for fields, words in (
        ({"checks": text.format("mistyped")}, "no such column: mistyped"),
        ({"checks": str(checks)}, "not TOML"),
        ({"config": f"checks = '{checks}'"}, "upload that too"),
    ):
        answer = httpx.post(
            f"{service.url}/v1/generate", data={"dataset_id": network.about.dataset_id, **fields}
        )
        assert (answer.status_code, words in answer.text) == (422, True)


@pytest.mark.parametrize("method", ["weave", "taggen"])
def test_every_interface_gives_the_same_bytes(service, client, log, method):
    expected = csv(tempoloom.fit(log, method=method).sample(seed=7))
    job = service.finish(service.create("/v1/generate", file=log, method=method, seed=7))
    line = ["generate", log, "-o", "-", "--method", method, "--seed", 7, "--no-summary"]
    assert service.download(job, "edges") == expected
    assert command(*line) == expected
    if method == "weave":  # the client hands on any method alike
        assert csv(client.fit(client.read(log), method=method).sample(seed=7)) == expected
        assert command(*line, "--server", service.url) == expected


def test_a_pace_is_refused_on_a_service_before_any_job_is_made(service, client, log):
    before = [job.id for job in client.jobs()]
    line = ["generate", log, "-o", "-", "--pace", "2", "--server", service.url]
    done = subprocess.run([sys.executable, "-m", "tempoloom", *line], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "--pace does not work with --server" in done.stderr
    assert [job.id for job in client.jobs()] == before


def test_frames_logs_and_saved_generators_travel_both_ways(client, log, tmp_path):
    local = tempoloom.read(log, undirected=True)
    network = tempoloom.fit(local).sample(seed=1)
    assert csv(client.generate(pandas.read_csv(log), undirected=True, seed=1)[0]) == csv(network)
    client.fit(local).save(tmp_path / "saved")
    assert csv(tempoloom.sample(tmp_path / "saved", seed=1)) == csv(network)
    assert client.load(tmp_path / "saved").sample(seed=1).to_frame().equals(network.to_frame())


def test_reports_and_scores_equal_the_library_s(client, log):
    dataset = client.read(log)
    network, report = client.generate(dataset, seed=1)
    assert report.about(log) == tempoloom.generate(log, seed=1)[1]
    assert client.compare(dataset, network) == report
    options = {"runs": 1, "seed": 1}
    assert client.evaluate(dataset, **options).arms == tempoloom.evaluate(log, **options).arms
    dataset.delete()
    with pytest.raises(tempoloom.TempoloomError, match="no network"):
        client.network(network.id)


def test_a_refusal_keeps_its_field(client, log):
    with pytest.raises(tempoloom.TempoloomError, match="receiver") as refusal:
        client.inspect(log, source="sendr")
    assert refusal.value.field == "source"


def test_jobs_are_listed_cancelled_and_downloaded_from_a_shell(service, log, tmp_path):
    done = service.finish(service.create("/v1/generate", file=log, seed=2))
    long = service.create("/v1/evaluations", file=log, runs=20, augment="weave")
    command("jobs", "cancel", long["id"], "--server", service.url)
    listed = map(
        json.loads, command("jobs", "list", "--json", "--limit", 2, "--server", service.url).splitlines()
    )
    assert [(job["id"], job["state"]) for job in listed] == [
        (long["id"], "cancelled"),
        (done["id"], "succeeded"),
    ]
    for name, link in (("out.csv", "edges"), ("out.html", "report_html")):
        command("jobs", "download", done["id"], "-o", tmp_path / name, "--server", service.url)
        assert (tmp_path / name).read_bytes() == service.download(done, link)


class LosesFirstAnswer(httpx.HTTPTransport):
    lost = False

    def handle_request(self, request):
        response = super().handle_request(request)
        if self.lost:
            return response
        self.lost = True
        response.close()
        raise httpx.ReadError("the answer was lost")


def test_a_lost_answer_does_not_make_the_work_twice(service, client, log):
    before = len(list(client.jobs()))
    client.connection.http = httpx.Client(base_url=service.url, transport=LosesFirstAnswer(), timeout=60)
    assert len(client.generate(log, report=False)[0]) == 400
    assert len(list(client.jobs())) == before + 1


def mocked(handler):
    client = tempoloom.Client(patience=0.5)
    client.connection.http = httpx.Client(base_url="http://127.0.0.1", transport=httpx.MockTransport(handler))
    return client


@pytest.mark.parametrize("rest", [b"def", b"xyz"])
def test_a_broken_download_resumes_and_is_checked(rest):
    def breaking():
        yield b"abc"
        raise httpx.ReadError("cut")

    def handler(request):
        etag = {"ETag": f'"{hashlib.sha256(b"abcdef").hexdigest()}"'}
        resumed = request.headers.get("range") == "bytes=3-"
        return httpx.Response(206 if resumed else 200, headers=etag, content=rest if resumed else breaking())

    stream = io.BytesIO()
    if rest == b"xyz":
        with pytest.raises(tempoloom.TempoloomError, match="damaged"):
            mocked(handler).connection.download("/file", stream)
    else:
        mocked(handler).connection.download("/file", stream)
    assert stream.getvalue() == b"abc" + rest


def test_a_service_that_stays_away_is_named():
    def handler(_):
        raise httpx.ConnectError("refused")

    with pytest.raises(tempoloom.TempoloomError, match=r"No answer from http://127\.0\.0\.1"):
        mocked(handler).job("job_1")


def as_a_later_service(client, change):
    """Have each object of the service's answers changed on its way to the client."""

    def rewrite(response):
        if response.headers.get("content-type") == "application/json":
            response._content = json.dumps(json.loads(response.read(), object_hook=change)).encode()

    client.connection.http.event_hooks["response"] = [rewrite]


def test_a_client_ignores_fields_that_it_does_not_know_and_says_when_it_is_too_old(client, log):
    marks = {"state", "seed", "method", "undirected", "title", "role", "advice"}
    as_a_later_service(client, lambda each: each | {"novel": [1]} if marks & each.keys() else each)
    network, report = client.generate(client.read(log), seed=7)
    assert (len(network.rename("new")), network.seed, report.error < 1) == (400, 7, True)
    assert client.generator(network.about.generator_id).about.options.method == "weave"
    as_a_later_service(client, lambda each: each | {"state": "paused"} if "state" in each else each)
    with pytest.raises(
        tempoloom.TempoloomError, match=r"too old .* state of its Network\. Upgrade the client"
    ):
        client.network(network.id)


def test_the_command_has_a_service_call_a_webhook(service, log, tmp_path):
    with Receiver() as receiver:
        line = ["fit", log, "-o", tmp_path / "fitted", "--webhook", f"http://{receiver.host}/ended"]
        command(*line, "--server", service.url)
        assert until(lambda: receiver.calls, "the call")[0].event["type"] == "job.succeeded"
    refused = subprocess.run([sys.executable, "-m", "tempoloom", *map(str, line)], capture_output=True)
    assert (refused.returncode, b"--webhook needs --server" in refused.stderr) == (1, True)
