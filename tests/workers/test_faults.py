"""Faults, with real processes. benchmarks/soak.py does the same at random moments, on both stacks.

To hold a job in the running state for as long as a test needs, its worker's child is frozen beforehand.
"""

import signal
import socket
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from tests.servers import until
from tests.service import Service, alive, child_of, small_log

SHORT = {"file": small_log(), "seed": 1, "report": False}
LONG = {"file": small_log(4000), "scale": 490, "report": False}
"""As large as a network gets before it is sampled in parts."""

postgres_only = pytest.mark.parametrize("rig", ["postgres"], indirect=True)
sqlite_only = pytest.mark.parametrize("rig", ["sqlite"], indirect=True)


def thaw(child):
    with suppress(psutil.NoSuchProcess):  # its worker kills it on losing the lease
        child.resume()


class Rig(Service):
    """A service whose workers are processes that the test holds."""

    worker = None

    def held_job(self):
        child = child_of(self.worker)
        child.suspend()
        job = self.create("/v1/generate", **SHORT)
        self.reaches(job, state="running")
        return job, child

    def sampling_job(self, **fields):
        """A job that has stored its generator, with much work ahead."""
        job = self.create("/v1/generate", **LONG | fields)
        until(lambda: self.get(job["links"]["generator"])["state"] == "succeeded", "the fit")
        return job, child_of(self.worker)

    def reaches(self, job, **wanted):
        until(lambda: wanted.items() <= self.refresh(job).items(), wanted)

    def ends_undisturbed(self, job):
        assert self.download(self.finish(job), "edges") == self.expected

    def nothing_is_left_over(self):
        loose = "SELECT count(*) FROM files WHERE holder IS NOT NULL OR resource_id IS NULL"
        until(lambda: self.sql(loose) == [(0,)], "drafts to go")
        assert self.sql("SELECT name FROM files GROUP BY resource_id, name HAVING count(*) > 1") == []
        assert list(self.temporary.iterdir()) == []
        endings = Counter(e["job_id"] for e in self.logs() if e["message"] in ("job succeeded", "job failed"))
        assert set(endings.values()) <= {1}


@pytest.fixture(scope="module")
def rigs(tmp_path_factory, request):
    started = {}

    def get(stack):
        if stack not in started:
            urls = request.getfixturevalue("servers").fresh() if stack == "postgres" else {}
            rig = Rig(tmp_path_factory.mktemp(stack), workers=0, lease_seconds=3, max_attempts=50, **urls)
            started[stack] = rig.__enter__()
            rig.worker = rig.add_worker()
            rig.expected = rig.download(rig.finish(rig.create("/v1/generate", **SHORT)), "edges")
        return started[stack]

    yield get
    for rig in started.values():
        rig.__exit__()


@pytest.fixture(params=["sqlite", "postgres"])
def rig(request, rigs):
    rig = rigs(request.param)
    if not alive(rig.worker):
        rig.worker = rig.add_worker()
    yield rig
    rig.nothing_is_left_over()


@sqlite_only
def test_a_message_delivered_three_times_runs_once(rig):
    job, child = rig.held_job()
    send = "celery().send_task(TASK, ['cpu'], queue='cpu')"
    rig.python(f"from tempoloom.workers.broker import *; {send}; {send}")
    thaw(child)
    rig.ends_undisturbed(job)
    rig.ends_undisturbed(rig.create("/v1/generate", **SHORT))  # behind the repeats, so they are through


@postgres_only
def test_jobs_outlive_redis_and_its_messages(rig, servers):
    running, child = rig.held_job()
    waiting = [rig.create("/v1/generate", **SHORT)]
    servers.redis.stop()
    try:
        assert rig.http.get("/readyz").status_code == 503
        waiting.append(rig.create("/v1/generate", **SHORT))
    finally:
        servers.redis.start()
    thaw(child)
    for job in (running, *waiting):
        rig.ends_undisturbed(job)


@postgres_only
def test_jobs_outlive_a_restart_of_postgres(rig, servers):
    job, child = rig.held_job()
    servers.postgres.stop()
    try:
        thaw(child)
        for path in ("/readyz", job["links"]["self"]):
            assert rig.http.get(path).json()["status"] == 503
        assert rig.post("/v1/generate", **SHORT).status_code == 503
    finally:
        servers.postgres.start()
    rig.ends_undisturbed(job)


@sqlite_only
def test_a_job_goes_on_while_the_api_is_dead(rig):
    job, child = rig.held_job()
    readers = rig.api.children()
    rig.api.kill()
    thaw(child)
    until(lambda: not any(map(alive, readers)), "the API's children to follow it")
    until(lambda: rig.sql("SELECT state FROM jobs WHERE id = :id", id=job["id"]) == [("succeeded",)])
    rig.start()
    rig.ends_undisturbed(job)


@sqlite_only
def test_an_upload_that_breaks_off_leaves_nothing(rig):
    before = rig.sql("SELECT count(*) FROM files")
    body = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n' + small_log() * 200
    head = (
        "POST /v1/generate HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
    )
    with socket.create_connection(("127.0.0.1", rig.port)) as connection:
        connection.sendall(f"{head}Content-Length: {2 * len(body)}\r\n\r\n".encode() + body)
    until(lambda: any(entry.get("status") == 400 for entry in rig.logs()), "the API to notice")
    cut = rig.http.post(
        "/v1/generate", content=body, headers={"Content-Type": "multipart/form-data; boundary=x"}
    )
    assert (cut.status_code, cut.json()["detail"]) == (400, "The form breaks off before its end.")
    assert rig.sql("SELECT count(*) FROM files") == before


@sqlite_only
def test_a_full_disk_is_a_clear_failure_and_passes(rig):
    """A limit on the size of files stands in for the disk."""
    child = child_of(rig.worker)
    readers = [rig.api, *rig.api.children()]
    try:
        child.rlimit(psutil.RLIMIT_FSIZE, (len(SHORT["file"]) + 1000, psutil.RLIM_INFINITY))
        job = rig.wait(rig.create("/v1/generate", **SHORT | {"scale": 3}))
        assert (job["state"], job["error"]["title"]) == ("failed", "The disk is full")
        assert rig.http.get(job["links"]["network"] + "/edges.csv").status_code == 409
        assert rig.download(rig.get(job["links"]["dataset"]), "file") == SHORT["file"]
        rig.api.rlimit(psutil.RLIMIT_FSIZE, (8 << 20, psutil.RLIM_INFINITY))
        assert rig.post("/v1/datasets", file=small_log() * 1000).status_code == 507
    finally:
        for process in (child, *readers):
            process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    rig.ends_undisturbed(rig.create("/v1/generate", **SHORT))


@postgres_only
def test_a_killed_child_is_retried_without_a_second_fit_and_cancel_stops_it(rig):
    job, child = rig.sampling_job()
    fitted = rig.sql("SELECT id FROM files WHERE resource_id = :id ORDER BY id", id=job["generator_id"])
    child.kill()
    until(lambda: (now := rig.refresh(job))["attempt"] > 1 and now["progress"] > 0.3, "the second attempt")
    assert (
        rig.sql("SELECT id FROM files WHERE resource_id = :id ORDER BY id", id=job["generator_id"]) == fitted
    )

    child = child_of(rig.worker)
    assert rig.http.post(job["links"]["cancel"]).json()["state"] == "cancelled"
    used = []
    while alive(child):  # in its own CPU seconds, which a busy machine does not stretch
        with suppress(psutil.NoSuchProcess):
            used.append(sum(child.cpu_times()[:2]))
        time.sleep(0.02)
    assert max(used, default=0) - min(used, default=0) < 2
    assert rig.refresh(job)["state"] == "cancelled"


def test_deleting_a_dataset_stops_its_job_and_removes_every_trace(rig):
    job, child = rig.sampling_job(file=small_log(4000, prefix="confidential"))
    assert rig.http.delete(job["links"]["dataset"]).status_code == 204
    for link in ("dataset", "generator", "network"):
        assert rig.http.get(job["links"][link]).status_code == 404
    assert not any(b"confidential" in data for (data,) in rig.sql("SELECT data FROM chunks"))
    assert not any(b"confidential" in path.read_bytes() for path in rig.folder.rglob("*") if path.is_file())
    until(lambda: not alive(child), "the work to stop")
    assert rig.refresh(job).items() >= {"state": "cancelled", "resource_id": None}.items()


@postgres_only
def test_a_second_worker_takes_short_jobs_and_those_of_a_frozen_or_killed_one(rig):
    job, child = rig.held_job()
    first, second = rig.worker, rig.add_worker()
    for _ in range(2):
        rig.ends_undisturbed(rig.create("/v1/generate", **SHORT))

    rig.freeze(first)
    rig.ends_undisturbed(job)
    ended = rig.refresh(job)
    thaw(child)
    first.resume()
    taken_over = {"message": "job was cancelled or taken over", "job_id": job["id"]}.items()
    until(lambda: any(taken_over <= entry.items() for entry in rig.logs()), "the first worker to notice")
    assert rig.refresh(job) == ended

    rig.freeze(second)
    job, child = rig.held_job()
    first.kill()
    thaw(child)
    second.resume()
    rig.worker = second
    rig.ends_undisturbed(job)
    until(lambda: not alive(child), "the child to follow its worker")


@postgres_only
def test_gpu_work_goes_to_a_gpu_worker_while_there_is_one(rig):
    def starts(job):
        return [
            (e["process"], e["queue"]) for e in rig.logs() if e.get("job_id") == job["id"] and "queue" in e
        ]

    gpu = rig.add_worker(gpu=True)
    until(lambda: 'tempoloom_workers{device="gpu"} 1' in rig.http.get("/metrics").text)
    job = rig.create("/v1/generate", **LONG, method="taggen")
    assert until(lambda: starts(job))[0] == (gpu.pid, "gpu")
    gpu.terminate()
    until(lambda: starts(job)[-1] == (rig.worker.pid, "cpu"), "the job to move")
    rig.http.post(job["links"]["cancel"])


@sqlite_only
def test_a_job_that_keeps_running_out_of_memory_fails_with_that_reason(rig):
    rig.worker.terminate()
    assert rig.worker.wait() == 0
    rig.worker = rig.add_worker(max_attempts=2, lease_seconds=60)
    job = rig.create("/v1/generate", **LONG)
    for attempt in (1, 2):
        rig.reaches(job, state="running", attempt=attempt)
        until(lambda: rig.refresh(job)["step"] not in (None, "starting"))
        child_of(rig.worker).kill()  # as the kernel does
    job = rig.wait(job)
    assert (job["state"], job["attempt"], job["error"]["title"]) == ("failed", 2, "Out of memory")
    rig.worker.kill()


def test_ctrl_c_and_sigterm_leave_no_process_and_a_restart_resumes_the_queue(tmp_path):
    with Service(tmp_path) as service:
        long = service.create("/v1/generate", **LONG)
        short = service.create("/v1/generate", **SHORT)
        for number in (signal.SIGINT, signal.SIGTERM):
            until(lambda: service.sql("SELECT 1 FROM jobs WHERE state = 'running'"), "a job to start")
            processes = service.processes()
            service.api.send_signal(number)
            assert service.api.wait() == 0
            assert not any(map(alive, processes))
            assert service.sql("SELECT failures FROM jobs WHERE state = 'running' OR failures > 0") == []
            service.start()
        service.http.post(long["links"]["cancel"])
        service.finish(short)

        processes = service.processes()
        service.api.kill()
        until(lambda: not any(map(alive, processes)), "the worker and the children to follow the API")
        assert all(line.startswith("{") for line in service.log_path.read_text().splitlines())
