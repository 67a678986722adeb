"""A real service, in processes of its own, for tests and benchmarks.

with Service(folder) as service:                             # SQLite
with Service(folder, workers=2, **servers.fresh()) as service:  # PostgreSQL and Redis
    job = service.finish(service.create("/v1/generate", file=small_log(), seed=1))
    edges = service.download(job, "edges")

Keywords are settings: `lease_seconds=3` sets TEMPOLOOM_LEASE_SECONDS. tests/conftest.py has shared services.
"""

import hashlib
import json
import os
import random
import secrets
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
from sqlalchemy import NullPool, create_engine, text

from tests.servers import PATIENCE, until

ONE_THREAD = {
    f"{library}_THREADS": "1" for library in ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX")
}
PATIENT = {"database_timeout_seconds": PATIENCE, "client_timeout_seconds": PATIENCE}
"""So that a busy machine is not taken for a silent server or client."""


def small_log(events=400, seed=0, prefix="user"):
    """A CSV of messages among 30 people, with an amount."""
    rng = random.Random(seed)
    rows, now = ["sender,receiver,time,amount"], 1_700_000_000
    for _ in range(events):
        sender, now = int(rng.triangular(0, 30, 0)), now + rng.randint(1, 900)
        receiver = (sender + rng.choice([1, 1, 2, 3, 7, 29])) % 30
        rows.append(f"{prefix}{sender},{prefix}{receiver},{now},{rng.lognormvariate(3, 1):.2f}")
    return "\n".join([*rows, ""]).encode()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Service:
    def __init__(self, folder, *, workers=1, threads=ONE_THREAD, **settings):
        self.folder, self.workers, self.port = Path(folder), workers, 0
        self.home = Path(settings.pop("home", self.folder / "home"))
        self.log_path = self.folder / "service.log"
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir(parents=True, exist_ok=True)
        self.settings = {"home": self.home, "device": "cpu"} | PATIENT | settings
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TEMPOLOOM_")}
        own = {"TMPDIR": str(self.temporary), "TEMPOLOOM_CHECKPOINT_DIR": str(self.folder / "checkpoints")}
        self.env = inherited | threads | own | environment(self.settings)
        self.started = []

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        processes = self.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(map(alive, processes)), "the service's processes to end")
        for process in self.started:
            process.poll()

    def start(self):
        """Start the API and its workers, on the same port as before if this is a restart."""
        self.api = self.spawn(f"serve('127.0.0.1', {self.port}, {self.workers})")
        self.url = self._announced(self.api, "url")
        self.port = httpx.URL(self.url).port
        self.http = self.client()
        self.http.get("/healthz").raise_for_status()

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # A fresh connection each time: one that the server is just closing would fail a test now and then.
        limits = httpx.Limits(max_keepalive_connections=0)
        plain = {"trust_env": False, "verify": False}  # no proxy, and no certificates to load
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE, limits=limits, **plain)

    def add_worker(self, gpu=False, **settings):
        """A worker with `gpu` takes GPU work, though it is spared the check and computes on the CPU."""
        pretend = "import tempoloom.workers.worker as w; w.choose_device = lambda _: 'auto'; " * gpu
        worker = self.spawn(f"{pretend}work({gpu})", **settings)
        self._announced(worker, "worker_id")
        return worker

    def add_key(self, name):
        """As `tempoloom keys create` does, without the second that it takes to start."""
        key = f"tl_{secrets.token_urlsafe()}"
        insert = "INSERT INTO keys (id, name, sha256, created_at) VALUES (:name, :name, :sha256, 0)"
        self.sql(insert, name=name, sha256=hashlib.sha256(key.encode()).hexdigest())
        return key

    def spawn(self, call, **settings):
        as_the_command = "import gc; gc.set_threshold(100_000); from tempoloom.app.serve import *"
        command = [sys.executable, "-c", f"{as_the_command}; {call}"]
        with self.log_path.open("ab") as log:
            env = self.env | environment(settings)
            self.started.append(psutil.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log))
        return self.started[-1]

    def python(self, code):
        """Run code with the service's settings, and return what it prints."""
        command = [sys.executable, "-c", code]
        return subprocess.check_output(command, env=self.env, cwd=self.folder, text=True).strip()

    def processes(self):
        """Everything alive that the service started."""
        found = []
        for process in self.started:
            with suppress(psutil.NoSuchProcess):
                found += [process, *process.children(recursive=True)] if process.poll() is None else []
        return [process for process in found if alive(process)]

    def freeze(self, process):
        """SIGSTOP, though not in the millisecond in which the process holds a lock on an SQLite file."""

        def frozen():
            process.suspend()
            until(lambda: process.status() == psutil.STATUS_STOPPED)
            if all(map(_is_writable, self.home.glob("*.sqlite"))):
                return True
            process.resume()
            return False

        until(frozen, "a moment to freeze a process")

    def logs(self):
        lines = self.log_path.read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]

    def sql(self, statement, **parameters):
        url = self.settings.get("database_url", f"sqlite:///{self.home}/tempoloom.sqlite")
        engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
        with engine.begin() as connection:
            result = connection.execute(text(statement), parameters)
            return result.all() if result.returns_rows else None

    def post(self, path, headers=None, **fields):
        """Send a multipart form, in which bytes and paths are files."""
        parts = []
        for name, value in fields.items():
            if isinstance(value, Path):
                parts.append((name, (value.name, value.read_bytes())))
            elif isinstance(value, bytes):
                parts.append((name, (f"{name}.csv", value)))
            else:
                parts += [
                    (name, (None, str(each))) for each in (value if isinstance(value, list) else [value])
                ]
        return self.http.post(path, files=parts, headers=headers)

    def create(self, path, **fields):
        response = self.post(path, **fields)
        assert response.status_code in (201, 202), response.text
        return response.json()

    def get(self, path, **query):
        response = self.http.get(path, params=query or None)
        assert response.status_code == 200, response.text
        return response.json()

    def refresh(self, thing):
        return self.get(thing["links"]["self"])

    def wait(self, job):
        """The job, once it has ended."""

        def ended():
            assert "Traceback" not in (log := self.log_path.read_text()), log[-3000:]
            found = self.get(job["links"]["self"], wait=5)
            return found["finished_at"] and found

        return until(ended, f"{job['id']} to end")

    def finish(self, job):
        """The job, once it has succeeded."""
        job = self.wait(job)
        assert job["state"] == "succeeded", f"{job['error']}\n{self.log_path.read_text()[-3000:]}"
        return job

    def download(self, thing, link):
        return self.http.get(thing["links"][link]).raise_for_status().content

    def _announced(self, process, field):
        def announced():
            assert process.poll() is None, self.log_path.read_text()
            return next((e[field] for e in self.logs() if e["process"] == process.pid and field in e), None)

        return until(announced, "a process to start")


def _is_writable(path):
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, timeout=0.5)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        return True
    return False


def environment(settings):
    return {f"TEMPOLOOM_{name.upper()}": str(value) for name, value in settings.items()}


def child_of(worker):
    """The process in which a worker does its jobs."""

    def find():
        children = (each for each in worker.children() if alive(each))
        return next((each for each in children if "tempoloom.workers.work" in each.cmdline()), None)

    return until(find, "a worker's child", ignoring=psutil.NoSuchProcess)
