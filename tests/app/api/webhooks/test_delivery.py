import asyncio
import socket
import time
from email.utils import formatdate

import httpx
import pytest
from sqlalchemy import select

from tempoloom.app import keys
from tempoloom.app.api.webhooks import delivery, outbox, routes, signing
from tempoloom.models.errors import Unsuitable
from tempoloom.workers import database, jobs
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Now, Webhook
from tests.network import Receiver, self_signed
from tests.workers.rows import add_job, change, claim


@pytest.fixture
def receiver(configure):
    with Receiver() as started:
        configure(webhook_hosts=started.host)
        yield started


def add_hooked_job(url, owner="me"):
    migrate()
    job_id = add_job(owner=owner)
    with database.transaction() as db:
        outbox.add(db, job_id, url)
    return job_id


def ended_job(url, owner="me"):
    job_id = add_hooked_job(url, owner)
    jobs.succeed(claim(), {}, None)
    return job_id


def attempt(job_id):
    """Let time pass, make the calls that are due, and return what the user is then shown."""
    change(Webhook, due_at=Webhook.due_at - 100_000)
    for call in outbox.lease([]):
        asyncio.run(delivery.deliver(call))
    return routes.get_webhook("me", job_id)


def test_the_signature_is_that_of_the_standards_example():
    secret, body = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    signed = signing.headers(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, body)
    assert signed["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_a_call_waits_for_the_end_and_is_repeated_until_it_is_taken(store, receiver):
    job_id = add_hooked_job(f"http://{receiver.host}/ended?token=1")
    assert (attempt(job_id).state, receiver.calls) == ("waiting", [])
    jobs.fail(claim(), Unsuitable("Alice is the only node."))
    assert len(outbox.lease([])) == 1  # by a process that then crashes
    assert outbox.lease([]) == []
    receiver.answers += [500, 307]
    assert attempt(job_id).failure == "The receiver answered 500."
    assert outbox.lease([]) == []
    assert [attempt(job_id).state for _ in range(3)] == ["waiting", "delivered", "delivered"]

    assert [call.path for call in receiver.calls] == ["/ended?token=1"] * 3  # and never where 307 pointed
    assert len({(call.headers["webhook-id"], call.body) for call in receiver.calls}) == 1
    call = receiver.calls[-1]
    assert call.is_signed_with(signing.secret_of("me"))
    assert not call.is_signed_with(signing.secret_of("you"))
    assert (call.event["type"], call.event["data"]["id"]) == ("job.failed", job_id)
    assert b"Alice" not in call.body


@pytest.mark.parametrize(("status", "attempts"), [(410, 1), (503, len(outbox.PAUSES) + 1)])
def test_a_call_is_given_up_in_the_end(receiver, status, attempts):
    job_id = ended_job(f"http://{receiver.host}")
    receiver.answers += [status] * 20
    shown = [attempt(job_id) for _ in range(11)][-1]
    assert (shown.state, shown.attempts, len(receiver.calls)) == ("failed", attempts, attempts)


def test_a_call_waits_as_long_as_its_receiver_asks_within_bounds(store, receiver, monkeypatch):
    def pause(headers, status=429):
        change(Webhook, attempts=0)
        receiver.answers, receiver.headers = [status], headers
        assert attempt(job_id).failure == f"The receiver answered {status}."
        with database.session() as db:
            return db.scalar(select(Webhook.due_at - Now()))

    monkeypatch.setattr(outbox, "PAUSES", [100])
    job_id = ended_job(f"http://{receiver.host}")
    assert 590 < pause({"Retry-After": "600"}) <= 600
    assert 590 < pause({"Retry-After": formatdate(time.time() + 600, usegmt=True)}, 503) <= 600
    for date in (
        "Sun, 06 Nov 1994 08:49:37 GMT",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
    ):
        assert 590 < pause({"Retry-After": date, "Date": "Sun, 06 Nov 1994 08:39:37 GMT"}) <= 600
    for endless in ("9" * 5000, "Fri, 31 Dec 9999 23:59:59 GMT"):
        assert 86_390 < pause({"Retry-After": endless}) <= 86_400
    for unheeded in ("0", "-600", "nan", "soon", "²", formatdate(0), f"1 Jan {'9' * 30} 00:00:00 GMT"):
        assert 80 < pause({"Retry-After": unheeded}) <= 110


def test_a_receiver_that_hangs_is_left_and_its_key_does_not_hold_up_another(receiver, monkeypatch):
    monkeypatch.setattr(delivery, "PATIENCE", 0.2)
    mine, _, yours = (ended_job(f"http://{receiver.host}", owner) for owner in ("me", "me", "you"))
    assert [call.job_id for call in outbox.lease(busy=["me"])] == [yours]
    receiver.answers += [None, None]
    assert attempt(mine).failure == "The receiver did not answer within 0.2 s."


def test_the_host_and_its_address_are_checked_again_before_connecting(configure, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("127.0.0.1", 0))])
    monkeypatch.setattr(httpx, "AsyncHTTPTransport", lambda **_: pytest.fail("it was about to connect"))
    job_id = ended_job("https://hooks.example")
    assert "calls no webhooks" in attempt(job_id).failure
    configure(webhook_hosts="hooks.example")
    assert "not public" in attempt(job_id).failure


def test_https_goes_to_the_checked_address_and_verifies_the_name(configure, monkeypatch, tmp_path):
    certificate = self_signed(tmp_path, "hooks.example")
    configure(webhook_hosts="hooks.example, other.example", webhook_networks="127.0.0.1")
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("127.0.0.1", 0))])
    monkeypatch.setattr(delivery, "_trusted", delivery._trusted.__wrapped__)
    with Receiver(certificate) as receiver:
        right = ended_job(f"https://hooks.example:{receiver.server_port}")
        assert "not trusted" in attempt(right).failure
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
        assert attempt(right).state == "delivered"
        assert "not trusted" in attempt(ended_job(f"https://other.example:{receiver.server_port}")).failure
    assert [call.headers["host"] for call in receiver.calls] == [f"hooks.example:{receiver.server_port}"]


def test_revoking_a_key_drops_its_secret(configure):
    keys.create("ann")
    first = signing.secret_of("key:ann")
    assert signing.secret_of("key:ann") == first
    keys.revoke("ann")
    assert signing.secret_of("key:ann") != first
