"""Run 100 jobs through 20 faults at random moments, and check that none is lost or comes out different.

python -m benchmarks.soak [--stack sqlite|postgres] [--jobs 100] [--faults 20] [--seed 0]
"""

import argparse
import random
import socket
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress

import httpx
import psutil

from benchmarks.common import table
from tests.servers import Servers, until
from tests.service import Service, alive, child_of, small_log

LEASE = 3
LOG = small_log(1500)
SEEDS = 10
"""Jobs share this many seeds, so that the undisturbed run that they are checked against is short."""


class Soak:
    def __init__(self, service, servers, rng):
        self.service, self.servers, self.rng = service, servers, rng
        self.workers = [service.add_worker() for _ in range(2)]
        self.accepted = []
        self.faults = [self.kill_worker, self.kill_child, self.kill_api, self.freeze_worker]
        self.faults += [self.repeat_messages, self.drop_upload, self.fill_disk]
        if servers:
            self.faults += [self.flush_redis, self.restart_redis, self.restart_postgres]

    def submit(self, number):
        """As a careful client does: the same idempotency key until the service says yes."""

        def accepted():
            headers = {"Idempotency-Key": f"job {number}"}
            answer = self.service.post("/v1/generate", headers, file=LOG, seed=number % SEEDS)
            return answer.status_code == 202 and answer.json()

        return until(accepted, "the service to accept a job", ignoring=httpx.TransportError)

    def ended(self):
        return self.service.sql("SELECT count(finished_at) FROM jobs")[0][0]

    def kill_worker(self):
        victim = self.workers.pop(self.rng.randrange(2))
        victim.kill()
        self.workers.append(self.service.add_worker())

    def kill_child(self):
        child_of(self.rng.choice(self.workers)).kill()

    def kill_api(self):
        self.service.api.kill()
        self.service.api.wait()
        self.service.start()

    def freeze_worker(self):
        worker = self.rng.choice(self.workers)
        worker.suspend()
        time.sleep(LEASE + 2)
        worker.resume()

    def repeat_messages(self):
        recent = [job["id"] for job in self.accepted[-20:]]
        send = f"[celery().send_task(TASK, [job], queue='cpu') for job in {recent}]"
        self.service.python(f"from tempoloom.workers.broker import *; {send}")

    def drop_upload(self):
        head = b"POST /v1/generate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n"
        head += b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        part = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
        with socket.create_connection(("127.0.0.1", self.service.port)) as connection:
            connection.sendall(head + part + LOG * 50)

    def fill_disk(self):
        """For a second, one child can write no file past 1 kB."""
        child = child_of(self.rng.choice(self.workers))
        with suppress(psutil.NoSuchProcess):
            child.rlimit(psutil.RLIMIT_FSIZE, (1000, psutil.RLIM_INFINITY))
            time.sleep(1)
            child.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

    def flush_redis(self):
        self.servers.redis.client.flushall()

    def restart_redis(self):
        self.servers.redis.stop()
        time.sleep(1)
        self.servers.redis.start()

    def restart_postgres(self):
        self.servers.postgres.stop()
        time.sleep(1)
        self.servers.postgres.start()


def results(service, job):
    return {(link, service.download(job, link)) for link in ("edges", "parquet", "report")}


def soak(stack, jobs, faults, seed):
    with ExitStack() as context:
        servers = context.enter_context(Servers()) if stack == "postgres" else None
        folder = context.enter_context(tempfile.TemporaryDirectory())
        urls = servers.fresh() if servers else {}
        service = context.enter_context(Service(folder, workers=0, lease_seconds=LEASE, **urls))
        run = Soak(service, servers, rng := random.Random(seed))
        calm = [service.create("/v1/generate", file=LOG, seed=number) for number in range(min(SEEDS, jobs))]
        expected = [results(service, service.finish(job)) for job in calm]

        began = time.perf_counter()
        plan = rng.sample([run.faults[number % len(run.faults)] for number in range(faults)], faults)
        for fault, numbers in zip(plan, _shares(jobs, faults), strict=True):
            until(lambda: len(run.accepted) + len(calm) - run.ended() <= 2, "the queue to shorten")
            feeder = threading.Thread(target=run.accepted.extend, args=[map(run.submit, numbers)])
            feeder.start()
            time.sleep(rng.uniform(0.1, 1))
            fault()
            feeder.join()
        ended = [service.wait(job) for job in run.accepted]
        seconds = time.perf_counter() - began

        good = {number: job for number, job in enumerate(ended) if job["state"] == "succeeded"}
        changed = [results(service, job) - expected[number % SEEDS] for number, job in good.items()]
        same = changed.count(set())
        reasons = Counter(job["error"]["title"] for job in ended if job["state"] == "failed")
        endings = Counter(
            e["job_id"] for e in service.logs() if e["message"] in ("job succeeded", "job failed")
        )
        loose = "SELECT count(*) FROM files WHERE holder IS NOT NULL OR resource_id IS NULL"
        until(lambda: service.sql(loose) == [(0,)], "drafts to be removed", seconds=10 * LEASE)

        assert run.ended() == jobs + len(calm), "a job was accepted twice"
        assert not any(changed), f"bytes differ: {Counter(link for each in changed for link, _ in each)}"
        assert same + reasons.total() == jobs, "a job was lost"
        assert set(reasons) <= {"The disk is full", "Out of memory", "The service is not available"}, reasons
        assert max(endings.values()) == 1, "a job ended twice"
        assert all(map(alive, run.workers)), "a worker died of a fault"
        assert not list(service.temporary.iterdir()), "a temporary file was left"
        failed = ", ".join(f"{count} ({reason})" for reason, count in reasons.items()) or 0
        retried = sum(job["attempt"] > 1 for job in ended)
        return stack, jobs, faults, retried, same, failed, jobs - same - reasons.total(), round(seconds)


def _shares(count, parts):
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=["sqlite", "postgres"], help="by default, both")
    parser.add_argument("--jobs", type=int, default=100)
    parser.add_argument("--faults", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    stacks = [given.stack] if given.stack else ["sqlite", "postgres"]
    table(
        ["Stack", "Jobs", "Faults", "Retried", "Same bytes", "Failed with a reason", "Lost", "Seconds"],
        (soak(stack, given.jobs, given.faults, given.seed) for stack in stacks),
    )
