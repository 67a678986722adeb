"""Run jobs through faults at random moments: none may be lost, changed, ended twice or left waiting.

python -m benchmarks.soak [--stack sqlite|postgres] [--faults 300] [--seed 0] [--downloads folder|bucket]

A job is sent as each fault comes, and calls a webhook when it ends. Most fit Weave to 100 events and sample.
Every fifth is an evaluation, which is done by three parts.
"""

import argparse
import os
import random
import sys
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import boto3
import httpx

from benchmarks.common import table
from benchmarks.faults import FAULTS, LEASE, TIMEOUT
from tests.network import Proxy, Receiver
from tests.servers import Servers, s3_server, s3_settings, until
from tests.service import Service, alive, small_log

JOBS = [
    *(("/v1/generate", {"file": small_log(100), "seed": seed, "report": False}) for seed in range(4)),
    ("/v1/evaluations", {"file": small_log(), "seed": 0, "scorer": "trees", "runs": 2}),
]
"""They repeat, so that the undisturbed run that they are checked against is short."""
STEADY = "owner = 'key:steady'"
REASONS = {"The disk is full", "Out of memory", "The service is not available"}
"""With which a job may fail: it met the full disk, or three faults."""


class Rig:
    """An API, two workers, two keys and a receiver. Proxies lead to Redis and to PgBouncer."""

    def __init__(self, context, stack, seed, downloads):
        self.rng, self.receiver, urls = random.Random(seed), context.enter_context(Receiver()), {}
        if stack == "postgres":
            self.servers = context.enter_context(Servers())
            self.postgres_proxy = context.enter_context(
                Proxy(context.enter_context(self.servers.postgres.pooled(10)))
            )
            self.redis_proxy = context.enter_context(Proxy(self.servers.redis.port))
            urls = self.servers.fresh(self.postgres_proxy.port, self.redis_proxy.port)
        times = {
            "database_timeout_seconds": TIMEOUT,
            "client_timeout_seconds": TIMEOUT,
            "max_read_seconds": 8,
        }
        settings = {"require_keys": True, "webhook_hosts": self.receiver.host, "lease_seconds": LEASE}
        folder = context.enter_context(tempfile.TemporaryDirectory())
        self.outside = None
        if downloads:
            place, self.outside = _place(context, downloads, Path(folder, "downloads"))
            settings |= {"downloads": place, "large_download_bytes": 1}
        self.service = context.enter_context(Service(folder, workers=0, **settings, **times, **urls))
        self.keys = [self.service.add_key(name) for name in ("steady", "rude")]
        self.service.http = self.service.client(self.keys[0])
        self.workers = [self.service.add_worker() for _ in range(2)]

    def start_api(self):
        self.service.start()
        self.service.http = self.service.client(self.keys[0])

    def accepted(self, path, key, **fields):
        """As a careful client does: the same idempotency key until the service says yes."""
        headers = {"Idempotency-Key": str(uuid.uuid4()), "Authorization": f"Bearer {key}"}

        def ask():
            answer = self.service.post(path, headers, **fields)
            assert answer.status_code != 500, answer.text
            return answer.is_success and answer.json()

        return until(ask, "the service to accept a request", ignoring=httpx.TransportError)

    def delete(self, resource, key):
        path, headers = resource["links"]["self"], {"Authorization": f"Bearer {key}"}
        until(lambda: self.service.http.delete(path, headers=headers).status_code in (204, 404), "a deletion")

    def get(self, path):
        return until(lambda: self.service.http.get(path).raise_for_status(), path, ignoring=httpx.HTTPError)

    def submit(self, number):
        path, fields = JOBS[number % len(JOBS)]
        return self.accepted(path, self.keys[0], webhook=f"http://{self.receiver.host}/ended", **fields)

    def ended(self, job):
        def ask():
            found = self.get(job["links"]["self"] + "?wait=5").json()
            return found["finished_at"] and found

        return until(ask, f"{job['id']}, which was left waiting")

    def results(self, job):
        links = ("edges", "parquet") if job["kind"] == "generate" else ("report",)
        return [self.get(job["links"][link]).content for link in links]


def _place(context, downloads, folder):
    """A place for downloads, and a function that lists the files there."""
    if downloads == "folder":
        return folder, lambda: {each.name for each in folder.iterdir()}
    endpoint = context.enter_context(s3_server())
    context.enter_context(patch.dict(os.environ, s3_settings(endpoint, folder)))
    bucket = boto3.resource("s3", endpoint_url=endpoint).create_bucket(Bucket="soak")
    return "s3://soak", lambda: {each.key for each in bucket.objects.all()}


def soak(stack, faults, seed, downloads):
    with ExitStack() as context, ThreadPoolExecutor(1) as feeder:
        rig = Rig(context, stack, seed, downloads)
        expected = [rig.results(rig.ended(rig.submit(number))) for number in range(len(JOBS))]
        began, jobs, kinds = time.perf_counter(), [], FAULTS[stack]
        plan = rig.rng.sample([kinds[number % len(kinds)] for number in range(faults)], faults)
        for number, fault in enumerate(plan):
            print(f"{stack} {number} {fault.__name__}", file=sys.stderr)
            if len(jobs) >= 3:  # so that the queue stays short, and faults meet jobs at every step
                rig.ended(jobs[-3])
            sent = feeder.submit(rig.submit, number)
            if rig.rng.random() < 2 / 3:  # aim at the running job, and otherwise at its upload
                sent.result()
            time.sleep(rig.rng.uniform(0, 0.2))
            fault(rig)
            jobs.append(sent.result())
        jobs = list(map(rig.ended, jobs))
        seconds = time.perf_counter() - began

        good = {number: job for number, job in enumerate(jobs) if job["state"] == "succeeded"}
        for number, job in good.items():
            assert rig.results(job) == expected[number % len(JOBS)], "bytes differ"
        reasons = Counter(job["error"]["title"] for job in jobs if job["state"] == "failed")
        assert len(good) + reasons.total() == faults, "a job was lost"
        assert set(reasons) <= REASONS, reasons
        repeats = _check_webhooks(rig, jobs)
        _check_leftovers(rig.service, faults + len(JOBS))
        if rig.outside:
            known = {name for (name,) in rig.service.sql("SELECT id FROM files WHERE place IS NOT NULL")}
            assert rig.outside() - {".tempoloom"} == known != set(), "a file outside was lost or left behind"
        assert all(map(alive, rig.workers)), "a worker died of a fault"
        [(longest,)] = rig.service.sql("SELECT max(finished_at - created_at) FROM jobs")
        failed = ", ".join(f"{count} ({reason})" for reason, count in reasons.items()) or 0
        [(retried,)] = rig.service.sql(f"SELECT count(*) FROM jobs WHERE {STEADY} AND attempt > 1")
        return stack, faults, retried, len(good), failed, repeats, round(longest), round(seconds)


def _check_webhooks(rig, jobs):
    """Each job's end was announced, signed, and always in the same words. Count the repeated calls."""
    secret = rig.get("/v1/webhook-secret").json()["secret"]
    until(lambda: not rig.service.sql("SELECT 1 FROM webhooks WHERE due_at IS NOT NULL"), "the webhooks")
    calls = defaultdict(list)
    for call in rig.receiver.calls:
        assert call.is_signed_with(secret)
        calls[call.event["data"]["id"]].append(call)
    for job in jobs:
        taken = {call.event["data"]["state"] for call in calls[job["id"]] if call.status == 204}
        assert taken == {job["state"]}, "a webhook was lost"
        assert len({call.body for call in calls[job["id"]]}) == 1, "a job ended twice"
    return len(rig.receiver.calls) - len(calls)


def _check_leftovers(service, jobs):
    loose = "SELECT 1 FROM files WHERE holder IS NOT NULL OR resource_id IS NULL"
    until(lambda: not service.sql(loose), "drafts to be removed", seconds=10 * LEASE)
    assert not service.sql("SELECT 1 FROM jobs WHERE finished_at IS NULL"), "a job was left waiting"
    [(accepted,)] = service.sql(f"SELECT count(*) FROM jobs WHERE {STEADY} AND parent_id IS NULL")
    assert accepted == jobs, "a job was accepted twice"
    entries = service.logs()
    endings = Counter(e["job_id"] for e in entries if e["message"] in ("job succeeded", "job failed"))
    assert max(endings.values()) == 1, "a job ended twice"
    assert not (errors := [e for e in entries if e["message"] == "unexpected error"]), errors[0]
    assert not list(service.temporary.iterdir()), "a temporary file was left"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=FAULTS, help="by default, both")
    parser.add_argument("--faults", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--downloads", choices=["folder", "bucket"], help="by default, in the database")
    given = parser.parse_args()
    table(
        [
            "Stack",
            "Faults and jobs",
            "Retried",
            "Same bytes",
            "Failed with a reason",
            "Webhooks repeated",
            "Longest job (s)",
            "Seconds",
        ],
        (
            soak(stack, given.faults, given.seed, given.downloads)
            for stack in ([given.stack] if given.stack else FAULTS)
        ),
    )
