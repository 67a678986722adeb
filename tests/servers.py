"""Throwaway PostgreSQL and Redis servers on loopback, from Debian's packages."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import redis

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
INSTALLED = POSTGRES is not None and shutil.which("redis-server") is not None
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

    def url(self, database):
        return f"postgresql://test@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).statusmessage


class Redis:
    def __init__(self):
        self.port = free_port()
        self.client = redis.Redis(port=self.port, host="127.0.0.1", retry=None)
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([*command, "--databases", "256"], stdout=subprocess.DEVNULL)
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

    def fresh(self):
        """The settings for an empty database and an empty broker."""
        number = next(self.numbers)
        self.postgres.execute(f"CREATE DATABASE service{number}")
        return {
            "database_url": self.postgres.url(f"service{number}"),
            "broker_url": f"redis://127.0.0.1:{self.redis.port}/{number}",
        }
