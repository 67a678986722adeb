"""Dependencies that stay connected, and go silent, freeze or refuse writes."""

import io
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import event, text
from sqlalchemy.exc import SQLAlchemyError

from tempoloom.app import keys
from tempoloom.app.api import catalog
from tempoloom.workers import broker, database, files, jobs, sweep
from tempoloom.workers.errors import Unavailable, explain
from tempoloom.workers.settings import settings
from tempoloom.workers.setup import migrate
from tempoloom.workers.tables import Job
from tests.network import Proxy, self_signed
from tests.servers import Redis, free_port, frozen, until
from tests.service import Service, small_log
from tests.workers.rows import add_file, add_job, add_resource, change, claim, job


def test_a_service_behind_pgbouncer_outlasts_a_silent_redis_and_a_frozen_or_read_only_postgres(
    servers, tmp_path
):
    def statuses():
        asks = (lambda: service.http.get("/readyz"), lambda: service.post("/v1/datasets", file=small_log()))
        with ThreadPoolExecutor(2) as pool:
            return [answer.status_code for answer in pool.map(lambda ask: ask(), asks)]

    def fits():
        """With so short a timeout, a busy machine can cause a 503 too."""
        job = until(lambda: service.create("/v1/generators", file=small_log()), ignoring=AssertionError)
        assert until(lambda: service.wait(job), ignoring=AssertionError)["state"] == "succeeded"

    with servers.postgres.pooled() as port, Proxy(servers.redis.port) as proxy:
        urls = servers.fresh(port, proxy.port)
        with Service(tmp_path, database_timeout_seconds=1, **urls) as service:
            until(
                lambda: service.get("/readyz")["workers"] and statuses() == [200, 201],
                ignoring=AssertionError,
            )
            for fault in (servers.postgres.read_only(), frozen(servers.postgres)):
                with fault:
                    assert statuses() == [503, 503]
                until(lambda: statuses() == [200, 201], "recovery")
            proxy.deaf = True
            proxy.silence()
            fits()
            assert not [
                entry for entry in service.logs() if entry["message"] == "a worker died and is replaced"
            ]


def test_a_silent_connection_is_replaced_and_a_frozen_server_is_not_waited_for_twice(configure, servers):
    def ask():
        with database.session() as db:
            return db.scalar(text("SELECT 1"))

    with Proxy(servers.postgres.port) as proxy:
        configure(database_url=servers.postgres.url("postgres", proxy.port), database_timeout_seconds=1)
        until(ask, ignoring=SQLAlchemyError)
        proxy.silence()
        assert ask() == 1
        with database.patient(100), database.session() as db:
            db.execute(text("SELECT pg_sleep(1.3)"))
        with frozen(servers.postgres):
            for cause in ("timeout expired", "a moment ago"):
                with pytest.raises(SQLAlchemyError, match=cause) as caught:
                    ask()
                assert explain(caught.value).status == 503
        until(ask, ignoring=SQLAlchemyError)
        database.engine().dispose()


def test_workers_get_a_lease_of_time_to_show_that_they_outlived_an_outage(configure, servers):
    configure(**servers.fresh(), lease_seconds=1000)
    migrate()
    job_id, leases = add_job(), sweep.Leases()
    claim()
    change(Job, lease_until=0)
    with servers.postgres.read_only():
        database.engine().dispose()
        with pytest.raises(SQLAlchemyError) as caught:
            leases.expire()
    assert "takes no writes" in str(explain(caught.value))
    leases.expire()
    assert job(job_id).state == "running"
    leases.outage_at -= 1000
    leases.expire()
    assert job(job_id).state == "queued"
    database.engine().dispose()


def test_statements_that_repeat_work_behind_pgbouncer(configure, servers):
    def work(_):
        add_job()
        held = claim()
        for _ in range(8):  # psycopg would prepare the sixth
            jobs.renew(held, "step", 0.5)
        jobs.succeed(held, {}, None)
        return job(held.job_id).state

    with servers.postgres.pooled() as port, ThreadPoolExecutor(4) as pool:
        configure(**servers.fresh(port))
        migrate()
        assert list(pool.map(work, range(8))) == ["succeeded"] * 8
        database.engine().dispose()


def test_a_backup_of_sqlite_holds_up_no_deletion_and_what_was_deleted_goes_after_it(configure):
    def is_on_disk():
        return any(b"confidential" in path.read_bytes() for path in settings().home.iterdir())

    migrate()
    add_file(dataset := add_resource("dataset"), b"confidential")
    with closing(sqlite3.connect(database.sqlite_path())) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM chunks")
        began = time.monotonic()
        catalog.delete("me", "dataset", dataset)
        sweep.sweep()
        assert time.monotonic() - began < 20  # each would wait 30 s for the reader
        assert backup.execute("SELECT data FROM chunks").fetchall() == [(b"confidential",)]
    sweep.sweep()
    assert not is_on_disk()


def test_nothing_needs_the_returning_that_sqlite_lacked_before_3_35(configure, monkeypatch):
    monkeypatch.setattr(sqlite3.dbapi2, "sqlite_version_info", (3, 34, 1))
    statements = []
    event.listen(database.engine(), "before_cursor_execute", lambda *args: statements.append(args[2]))
    assert keys.sign_in(keys.create("ann"))
    keys.revoke("ann")
    add_file(add_resource(), b"log")
    add_job(stages=[0])
    jobs.renew(held := claim(), "step", 0.5)
    files.store(io.BytesIO(b"edges"), "edges.csv", held.holder, job(held.job_id).resource_id)
    jobs.succeed(held, {}, None)
    assert len(statements) > 50
    assert not [each for each in statements if "RETURNING" in each]

    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 29, 0))
    with pytest.raises(Unavailable, match=r"3\.30 or later"):
        migrate()


def test_rediss_checks_the_certificate_and_the_name(configure, servers, tmp_path):
    (certificate, key), port = self_signed(tmp_path, "localhost"), free_port()
    identity = ("--tls-cert-file", certificate, "--tls-key-file", key)
    server = Redis("--tls-port", str(port), "--tls-auth-clients", "no", *identity)
    try:
        for host, authority in (("localhost", ""), ("127.0.0.1", certificate)):
            configure(broker_url=f"rediss://{host}:{port}/0", broker_ca_file=authority)
            with pytest.raises(Unavailable, match="certificate is not trusted"):
                broker.depths()
        for query, authority in (("", certificate), (f"?ssl_ca_certs={certificate}", "")):
            configure(broker_url=f"rediss://localhost:{port}/0{query}", broker_ca_file=authority)
            assert broker.depths() == {"cpu": 0, "gpu": 0}
    finally:
        server.stop()
