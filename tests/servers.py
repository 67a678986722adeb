"""Throwaway PostgreSQL, PgBouncer and Redis servers on loopback, from Debian's packages."""

import itertools
import logging
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import redis

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
INSTALLED = all((POSTGRES, PGBOUNCER, shutil.which("redis-server")))
PATIENCE = 240
"""Seconds. Nothing waits this long unless it is broken or the machine is very busy."""


def until(condition, what="the condition", *, ignoring=(), seconds=PATIENCE):
    """Wait for `condition()` to return something true, and return that."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except ignoring:
            pass
        time.sleep(pause)
        pause = min(pause * 1.3, 0.2)
    raise TimeoutError(f"waited {seconds} s for {what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def frozen(server):
    """Stop a server and its children for the block. Their sockets stay open."""
    (parent := psutil.Process(server.process.pid)).suspend()
    children = parent.children()
    try:
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.suspend()
        yield
    finally:
        for process in (*children, parent):
            with suppress(psutil.NoSuchProcess):
                process.resume()


class Postgres:
    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="tempoloom-postgres-")), free_port()
        self.as_user = {"user": "postgres", "cwd": self.folder} if os.getuid() == 0 else {}  # it refuses root
        if self.as_user:
            shutil.chown(self.folder, "postgres")
        initdb = [POSTGRES / "initdb", self.folder, "--no-sync", "--auth=trust", "-U", "test", "-E", "UTF8"]
        subprocess.run(initdb, check=True, capture_output=True, **self.as_user)
        self.start()

    def start(self):
        command = [
            POSTGRES / "postgres",
            "-D",
            self.folder,
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-F",
        ]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self.as_user)
        until(lambda: self.execute("SELECT 1"), "PostgreSQL", ignoring=psycopg.OperationalError)

    def stop(self):
        self.process.send_signal(signal.SIGINT)  # a fast shutdown, which cuts every connection
        self.process.wait()

    def url(self, database, port=None):
        return f"postgresql://test@127.0.0.1:{port or self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    @contextmanager
    def read_only(self):
        """Refuse writes for the block, on open connections too, as a primary does once it is demoted."""
        try:
            self._set_read_only("on")
            yield
        finally:
            self._set_read_only("off")

    def _set_read_only(self, value):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
            connection.execute("SELECT pg_reload_conf()")
            until(lambda: connection.execute("SHOW transaction_read_only").fetchone() == (value,))

    @contextmanager
    def pooled(self, size=2):
        """The port of a PgBouncer in transaction mode, with so few server connections that clients mix."""
        port, ini, users = free_port(), self.folder / "pgbouncer.ini", self.folder / "users.txt"
        users.write_text('"test" ""\n')
        ini.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {users}\nserver_login_retry = 1\n"
            f"pool_mode = transaction\ndefault_pool_size = {size}\nserver_round_robin = 1\n"
            "max_client_conn = 2000\n"  # a connection that a proxy has silenced is never closed
        )
        with subprocess.Popen([PGBOUNCER, ini], stderr=subprocess.DEVNULL, **self.as_user) as process:
            try:
                until(lambda: not socket.create_connection(("127.0.0.1", port)).close(), ignoring=OSError)
                yield port
            finally:
                process.kill()


class Redis:
    def __init__(self, *options):
        self.port, self.options = free_port(), options
        self.client = redis.Redis(port=self.port, host="127.0.0.1", retry=None)
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command += ["--databases", "256", *self.options]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(self.client.ping, "Redis", ignoring=redis.ConnectionError)

    def stop(self):
        self.process.kill()
        self.process.wait()


class Servers:
    """Both, with room for many services."""

    def __enter__(self):
        self.postgres, self.redis, self.numbers = Postgres(), Redis(), itertools.count()
        return self

    def __exit__(self, *_):
        self.redis.stop()
        self.postgres.stop()
        shutil.rmtree(self.postgres.folder)

    def fresh(self, postgres_port=None, redis_port=None):
        """The settings for an empty database and an empty broker, perhaps by way of other ports."""
        number = next(self.numbers)
        self.postgres.execute(f"CREATE DATABASE service{number}")
        return {
            "database_url": self.postgres.url(f"service{number}", postgres_port),
            "broker_url": f"redis://127.0.0.1:{redis_port or self.redis.port}/{number}",
        }


@contextmanager
def s3_server():
    """Gives the address of one on loopback."""
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


def s3_settings(endpoint, folder):
    """Made-up credentials, with no others in reach."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "made-up",
        "AWS_SECRET_ACCESS_KEY": "made-up-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(folder / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
        "NO_PROXY": "127.0.0.1",
    }
