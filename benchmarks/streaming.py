"""Large networks: their speed and memory, what workers gain, and how close they are.

python -m benchmarks.streaming pipe [--scale 1000] [--duration 2x] [--log FILE] [OPTIONS OF sample]
python -m benchmarks.streaming workers [--scale 1000] [--duration 2x] [--log FILE] [--stack postgres] [--kill]
    [--formats csv parquet] [--outside]
python -m benchmarks.streaming closeness [--scale 8]
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np

import tempoloom
from benchmarks.common import LOGS, TEMPOLOOM, run, table
from tempoloom.models.generators import plan
from tests.servers import Servers, until
from tests.service import Service, child_of

TICK = 0.01
EMAIL, COLLEGE = LOGS / "email-Eu-core-temporal.txt.gz", LOGS / "CollegeMsg.txt.gz"
JUDGED = {
    COLLEGE: False,
    LOGS / "soc-sign-bitcoinalpha.csv.gz": False,
    LOGS / "highschool_2011.txt.zip": True,
}
"""Each log, and whether it is undirected."""


def pipe(given, more):
    """`tempoloom sample -o -`, read by this process."""
    with tempfile.TemporaryDirectory() as folder:
        run(TEMPOLOOM, "fit", given.log or EMAIL, "-o", generator := Path(folder, "generator"))
        command = [TEMPOLOOM, "sample", generator, "-o", "-", "--scale", str(given.scale or 1000), *more]
        command += ["--duration", given.duration] * bool(given.duration)
        start = time.perf_counter()
        with subprocess.Popen([*command, "--seed", "1"], stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            first, rows = time.perf_counter() - start, 0
            while block := process.stdout.read1(1 << 20):
                rows += block.count(b"\n")
            _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    header = ["Events", "First row, s", "Seconds", "CPU seconds", "Events a second", "Peak MB"]
    table(header, [[f"{rows:,}", first, seconds, cpu, f"{rows / seconds:,.0f}", usage.ru_maxrss // 1024]])


def workers(given, _):
    """One network, on one worker of one thread and then on two.

    Busy is the time of all parts together, and serial that in which no two of them ran.
    """
    with ExitStack() as stack:
        urls = stack.enter_context(Servers()).fresh() if given.stack == "postgres" else {}
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        outside = {"downloads": f"{folder}/downloads"} if given.outside else {}
        service = stack.enter_context(Service(folder, workers=0, **urls, **outside))

        def finish(job):
            until(lambda: service.get(job["links"]["self"], wait=5)["finished_at"], seconds=3600)
            return service.finish(job)

        pool = [service.add_worker()]
        fitted = finish(service.create("/v1/generators", file=given.log or COLLEGE))
        options = {
            "generator_id": fitted["resource_id"],
            "seed": 1,
            "report": False,
            "formats": given.formats,
        }

        def sample(kills=False):
            began = time.perf_counter()
            job = service.create(
                "/v1/networks", scale=given.scale or 1000, duration=given.duration or "", **options
            )

            def parts():
                return service.get("/v1/jobs", parent_id=job["id"], limit=200)["items"]

            if kills:
                until(
                    lambda: sum((p["kind"], p["state"]) == ("piece", "running") for p in parts()) == 2,
                    seconds=3600,
                )
                child_of(pool[1]).kill()
                pool[1].kill()
            job = finish(job)
            seconds, done = time.perf_counter() - began, parts()
            digest = service.http.head(job["links"]["edges"]).headers["ETag"][1:13]
            events = service.get(job["links"]["network"])["events"]
            service.http.delete(job["links"]["network"]).raise_for_status()
            ran = service.sql(
                "SELECT started_at, finished_at FROM jobs WHERE parent_id = :job", job=job["id"]
            )
            starts, stops = np.sort(np.array(ran, float), axis=0).T
            moments = np.arange(starts[0], stops[-1], TICK)
            running = np.searchsorted(starts, moments) - np.searchsorted(stops, moments)
            return [
                f"{events:,}",
                seconds,
                TICK * running.sum(),
                TICK * (running < 2).sum(),
                len(done),
                sum(part["attempt"] - 1 for part in done),
                digest,
            ]

        def rows():
            finish(service.create("/v1/networks", **options))  # loads the kernels
            yield ["1", *(one := sample()), 1.0]
            pool.append(service.add_worker())
            yield ["2, one killed" if given.kill else "2", *(two := sample(given.kill)), one[1] / two[1]]
            assert one[-1] == two[-1]

        table(
            ["Workers", "Events", "Seconds", "Busy", "Serial", "Parts", "Done again", "SHA-256", "Speed-up"],
            rows(),
        )


def closeness(given, _):
    """A network sampled whole, beside one made of copies of a base at scale 1, which is the worst case."""

    def rows():
        for path, undirected in JUDGED.items():
            generator = tempoloom.fit(real := tempoloom.read(path, undirected=undirected))
            for how, limits in {"whole": {"WHOLE": plan.WHOLE}, "copies": {"WHOLE": 0, "BASE": 0}}.items():
                with patch.multiple(plan, **limits):
                    report = tempoloom.compare(real, generator.sample(seed=1, scale=given.scale or 8))
                found = {key: each for part in report.sections.values() for key, each in part.figures.items()}
                joined = found["largest_component"].synthetic / found["nodes"].synthetic
                figures = [found["clustering"].synthetic, joined]
                yield [path.name, how, report.error, report.shuffle_error, found["degree"].error, *figures]

    header = ["Error", "A shuffle's", "Error of degrees", "Clustering", "Largest component"]
    table(["Log", "Made", *header], rows())


MEASURES = {measure.__name__: measure for measure in (pipe, workers, closeness)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--scale", type=float)
    parser.add_argument("--duration")
    parser.add_argument("--log", type=Path)
    parser.add_argument("--stack", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--kill", action="store_true", help="kill the second worker in the middle of a part")
    parser.add_argument("--formats", nargs="+", default=["csv"])
    parser.add_argument("--outside", action="store_true", help="keep the downloads in a folder")
    given, more = parser.parse_known_args()
    MEASURES[given.measure](given, more)


if __name__ == "__main__":
    main()
