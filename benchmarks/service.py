"""The service's own costs: a second worker, polling, the API's memory, and a job's overhead.

python -m benchmarks.service [workers] [polling] [memory] [overhead] [--stack sqlite|postgres] [--small]
"""

import argparse
import asyncio
import hashlib
import random
import re
import statistics
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.common import LOGS, TEMPOLOOM, run, table
from tests.servers import Servers, until
from tests.service import Service, small_log

COLLEGE = LOGS / "CollegeMsg.txt.gz"


def workers(start, small):
    """Batches of equal jobs, on workers of one thread that have each done a job before."""
    with start(workers=0) as service:
        dataset = service.create("/v1/datasets", file=small_log(1000 if small else 10_000))

        def batch(size):
            began = time.perf_counter()
            jobs = [
                service.create("/v1/generate", dataset_id=dataset["id"], seed=seed) for seed in range(size)
            ]
            for job in jobs:
                service.finish(job)
            return time.perf_counter() - began

        size, seconds = 4 if small else 16, []
        for count in (1, 2):
            service.add_worker()
            batch(2 * count)
            seconds.append(batch(size))
    yield f"{size} jobs on one worker, then two", f"{seconds[0]:.1f} s, {seconds[1]:.1f} s", ""
    yield "Speed-up from the second worker", f"{seconds[0] / seconds[1]:.2f}", "at least 1.7"


def polling(start, small):
    """50 clients, each on its own connection and with a key, ask for a job while it runs."""
    with start(require_keys=True) as service:
        service.http = service.client(key := service.add_key("poller"))
        job = service.create("/v1/generate", file=small_log(20_000), scale=1000)
        until(lambda: service.refresh(job)["progress"] >= 0.5, "the job to sample")
        for pause, how in ((0.1, "every 0.1 s"), (0, "without pause")):
            seconds = 2 if small else 8
            times = asyncio.run(_poll(service.port, job["links"]["self"], key, pause, seconds))
            median, worst = np.percentile(times, [50, 99]) * 1000
            found = f"{worst:.0f} ms (median {median:.0f} ms, {len(times) / seconds:.0f} answers a second)"
            yield f"99th percentile of 50 clients polling {how}", found, "under 100 ms"
        assert service.refresh(job)["state"] == "running"


async def _poll(port, path, key, pause, seconds):
    """On bare sockets, since an HTTP library would need more of the machine than the service does."""
    times, end = [], time.perf_counter() + seconds

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.sleep(random.uniform(0, 0.1))
        while (began := time.perf_counter()) < end:
            writer.write(
                f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            times.append(time.perf_counter() - began)
            await asyncio.sleep(began + pause - time.perf_counter())
        writer.close()

    await asyncio.gather(*(client() for _ in range(50)))
    return times


def memory(start, small):
    """Upload a large CSV as a dataset and download it again."""
    with start(workers=0) as service:
        path, sent = service.folder / "large.csv", hashlib.sha256()
        with path.open("wb") as stream:
            while stream.tell() < (40e6 if small else 500e6):
                sent.update(rows := _rows(stream.tell()))
                stream.write(rows)
        service.create("/v1/datasets", file=small_log())
        before, received = service.api.memory_info().rss, hashlib.sha256()
        with _peaks(service.api) as peaks, path.open("rb") as stream:
            began = time.perf_counter()
            dataset = service.http.post("/v1/datasets", files={"file": stream}).raise_for_status().json()
            uploaded = time.perf_counter()
            with service.http.stream("GET", dataset["links"]["file"]) as response:
                for chunk in response.iter_bytes():
                    received.update(chunk)
            downloaded = time.perf_counter()
        service.http.delete(dataset["links"]["self"]).raise_for_status()
        steps = np.diff([began, uploaded, downloaded, time.perf_counter()])
        assert received.digest() == sent.digest()
        size = f"{path.stat().st_size / 1e6:.0f} MB"
    yield (
        f"Memory that {size} up and down add to the API",
        f"{(peaks['api'] - before) / 1e6:.0f} MB",
        "under 150 MB",
    )
    yield "Peak memory of the child that reads the upload", f"{peaks['child'] / 1e6:.0f} MB", ""
    yield "Upload with its reading, download, delete", ", ".join(f"{step:.1f} s" for step in steps), ""


def _rows(offset):
    rng, count = np.random.default_rng(offset), 50_000
    frame = pl.DataFrame({name: rng.integers(100_000, size=count) for name in ("source", "target")})
    frame = frame.select(pl.format("account-{}@payments.example", name).alias(name) for name in frame.columns)
    frame = frame.with_columns(
        time=1_600_000_000 + rng.integers(10**8, size=count), amount=rng.random(count).round(4)
    )
    return frame.write_csv(include_header=offset == 0).encode()


@contextmanager
def _peaks(api):
    peaks, done = {"api": 0, "child": 0}, threading.Event()

    def watch():
        while not done.wait(0.02):
            peaks["api"] = max(peaks["api"], api.memory_info().rss)
            with suppress(psutil.NoSuchProcess):
                peaks["child"] = max(peaks["child"], *(each.memory_info().rss for each in api.children()), 0)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def overhead(start, small):
    """`tempoloom generate` with a report, with and without --server. Both may use all threads."""
    with start(threads={}) as service:
        (log := service.folder / "small.csv").write_bytes(small_log())
        command = [TEMPOLOOM, "generate", log if small else COLLEGE, "--seed", 1]
        until(lambda: service.get("/readyz")["workers"])

        def seconds(name, *more):
            out = Path(service.folder, name)
            return run(
                *command, "-o", out.with_suffix(".csv"), "--report", out.with_suffix(".html"), *more
            ).seconds

        local = statistics.median(seconds("local") for _ in range(1 if small else 3))
        first, second = (seconds("served", "--server", service.url) for _ in range(2))
        assert (service.folder / "local.csv").read_bytes() == (service.folder / "served.csv").read_bytes()
    yield "A job in-process", f"{local:.1f} s", ""
    yield (
        "Added by the service: its first job, and its next",
        f"{first - local:+.1f} s, {second - local:+.1f} s",
        "at most 2 s",
    )


MEASURES = {measure.__name__: measure for measure in (workers, polling, memory, overhead)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="|".join(MEASURES), help="by default, all")
    parser.add_argument("--stack", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--small", action="store_true", help="only to see that it works")
    given = parser.parse_args()
    with ExitStack() as context:
        servers = context.enter_context(Servers()) if given.stack == "postgres" else None

        @contextmanager
        def start(**options):
            urls = servers.fresh() if servers else {}
            with tempfile.TemporaryDirectory() as folder, Service(folder, **options, **urls) as service:
                yield service

        rows = (row for name in given.measures or MEASURES for row in MEASURES[name](start, given.small))
        table([f"Measure ({given.stack})", "Result", "Target"], rows)


if __name__ == "__main__":
    main()
