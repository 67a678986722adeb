"""The faults of the soak. Each strikes a service that this process started, and then lets it recover."""

import socket
import sqlite3
import time
from contextlib import ExitStack, closing, suppress

import psutil
from celery import Celery

from tempoloom.workers.broker import TASK
from tests.servers import frozen, until
from tests.service import alive, child_of, small_log

LEASE = 3
TIMEOUT = 1
"""For the database and for clients. Every silence lasts longer."""

UPLOAD = (
    b"POST /v1/generate HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %b\r\n"
    b"Content-Length: 99999999\r\nContent-Type: multipart/form-data; boundary=x\r\n\r\n"
    b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
)


def kill_worker(rig):
    rig.workers.pop(rig.rng.randrange(2)).kill()
    rig.workers.append(rig.service.add_worker())


def kill_child(rig):
    with suppress(psutil.NoSuchProcess):
        child_of(rig.rng.choice(rig.workers)).kill()


def kill_api(rig):
    rig.service.api.kill()
    rig.service.api.wait()
    rig.start_api()


def freeze_worker(rig):
    (worker := rig.rng.choice(rig.workers)).suspend()
    time.sleep(LEASE + 1.5)
    worker.resume()


def hang_reader(rig):
    """It stays frozen, until its deadline ends it."""
    with suppress(psutil.NoSuchProcess):
        rig.rng.choice(until(lambda: list(filter(alive, rig.service.api.children())))).suspend()


def repeat_messages(rig):
    url = rig.service.settings.get("broker_url", f"sqla+sqlite:///{rig.service.home}/broker.sqlite")
    with Celery(broker=url, set_as_current=False) as app, app.connection_for_write() as connection:
        for _ in range(20):
            app.send_task(TASK, ["cpu"], queue="cpu", connection=connection)


def drop_upload(rig):
    with socket.create_connection(("127.0.0.1", rig.service.port)) as connection:
        connection.sendall(UPLOAD % rig.keys[0].encode() + small_log() * 100)


def stall_clients(rig):
    """Fifty connections stop somewhere in a request. The service must close each."""
    request = UPLOAD % rig.keys[0].encode()
    with ExitStack() as stack:
        address = ("127.0.0.1", rig.service.port)
        connections = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(50)]
        for connection in connections:
            with suppress(ConnectionError):
                connection.sendall(request[: rig.rng.randrange(len(request) + 1)])
        for connection in connections:
            with suppress(ConnectionError):
                while connection.recv(1 << 16):
                    pass


def fill_disk(rig):
    """For a second, one child can write no file past 1 kB."""
    child = child_of(rig.rng.choice(rig.workers))
    with suppress(psutil.NoSuchProcess):
        child.rlimit(psutil.RLIMIT_FSIZE, (1000, psutil.RLIM_INFINITY))
        time.sleep(1)
        child.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


def refuse_webhook(rig):
    rig.receiver.answers.append(rig.rng.choice([500, 307, None]))


def flood_queue(rig):
    """Another key queues 20 jobs, and then deletes their dataset."""
    dataset = rig.accepted("/v1/datasets", rig.keys[1], file=small_log(100))
    for _ in range(20):
        rig.accepted("/v1/generators", rig.keys[1], dataset_id=dataset["id"])
    rig.delete(dataset, rig.keys[1])


def back_up_sqlite(rig):
    """A dataset is deleted during a read transaction."""
    dataset = rig.accepted("/v1/datasets", rig.keys[1], file=small_log())
    with closing(sqlite3.connect(rig.service.home / "tempoloom.sqlite")) as backup:
        backup.executescript("BEGIN; SELECT count(*) FROM chunks")
        rig.delete(dataset, rig.keys[1])
        time.sleep(1)


def flush_redis(rig):
    rig.servers.redis.client.flushall()


def restart_redis(rig):
    _restart(rig.servers.redis)


def restart_postgres(rig):
    _restart(rig.servers.postgres)


def silence_redis(rig):
    rig.redis_proxy.silence()


def silence_postgres(rig):
    rig.postgres_proxy.silence()


def freeze_redis(rig):
    with frozen(rig.servers.redis):
        time.sleep(3)


def freeze_postgres(rig):
    with frozen(rig.servers.postgres):
        assert rig.service.http.get("/readyz").status_code == 503


def make_postgres_read_only(rig):
    with rig.servers.postgres.read_only():
        time.sleep(1)
        assert rig.service.http.get("/readyz").status_code == 503


def _restart(server):
    server.stop()
    time.sleep(1)
    server.start()


_KILLS = (kill_worker, kill_child, kill_api)
_OTHERS = (
    *(freeze_worker, hang_reader, repeat_messages, drop_upload),
    *(stall_clients, fill_disk, refuse_webhook, flood_queue),
)
_OF_SERVERS = (
    *(flush_redis, restart_redis, silence_redis, freeze_redis),
    *(restart_postgres, silence_postgres, freeze_postgres, make_postgres_read_only),
)
FAULTS = {
    "sqlite": (*_KILLS, *2 * (*_OTHERS, back_up_sqlite)),
    "postgres": (*_KILLS, *_OTHERS, *2 * _OF_SERVERS),
}
"""They come in these proportions. A kill costs seconds of imports."""
