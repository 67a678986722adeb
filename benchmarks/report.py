"""How long a report takes, and how its motif counter compares with Raphtory's.

python -m benchmarks.report            real logs, odd shapes and motifs
python -m benchmarks.report --large    also 10 million events
python -m benchmarks.report --summary  what the summary of `generate` adds at 3 million events
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl

from benchmarks.common import LOGS, run, table
from tempoloom.models.files.read import read
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.report.compare import compare
from tempoloom.models.report.properties import motifs
from tempoloom.models.report.views.alignment import align_times
from tempoloom.models.report.views.view import View

MILLION = 10**6
LARGE = "CollegeMsg, repeated"


def repeated(events: int) -> EdgeLog:
    """CollegeMsg again and again in time, with new nodes each time."""
    log = read(LOGS / "CollegeMsg.txt.gz")
    lap, row = np.divmod(np.arange(events), len(log))
    nodes, start = lap * log.node_count, lap * (log.time[-1] - log.time[0] + 1)
    return EdgeLog.of(log.source[row] + nodes, log.target[row] + nodes, log.time[row] + start, log.layout)


def draw(below: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(below, size=MILLION)


CASES: dict[str, Callable[[], EdgeLog]] = {
    "sms": partial(read, LOGS / "sms.csv"),
    "CollegeMsg": partial(read, LOGS / "CollegeMsg.txt.gz"),
    "sx-mathoverflow": partial(read, LOGS / "sx-mathoverflow.txt.gz"),
    "one hub": lambda: EdgeLog.of(np.zeros(MILLION), 1 + draw(100_000, 0), draw(10**8, 1)),
    "dense": lambda: EdgeLog.of(draw(1_500, 0), draw(1_500, 1), draw(5_000, 2)),
    "one event per node": lambda: EdgeLog.of(
        np.arange(MILLION), MILLION + np.arange(MILLION), draw(10**8, 0)
    ),
    "one timestamp": lambda: EdgeLog.of(draw(100_000, 0), draw(100_000, 1), np.zeros(MILLION)),
    LARGE: partial(repeated, 10 * MILLION),
}


def time_report(case: str) -> None:
    """The other log lacks every hundredth event: it takes as long as a network would, with no fit."""
    warm = repeated(1_000)
    compare(warm, warm, CompareOptions())
    real = CASES[case]()
    other = real.take(np.arange(len(real)) % 100 > 0)
    wall, cpu = time.perf_counter(), time.process_time()
    report = compare(real, other, CompareOptions(same_ids=True))
    page = report.html()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    sampled = [
        name for s in report.sections.values() for name, figure in s.figures.items() if figure.estimate
    ]
    print(json.dumps([f"{len(real):,}", f"{wall:.1f}", f"{cpu:.1f}", len(page) // 1000, ", ".join(sampled)]))


def report_rows(cases: list[str]) -> Iterator[list[object]]:
    for case in cases:
        result = run(sys.executable, "-m", "benchmarks.report", "--case", case)
        yield [case, *json.loads(result.output), round(result.peak_mb)]


def motif_rows() -> Iterator[list[object]]:
    """Ours includes building its indexes. Raphtory's graph is loaded before its clock starts."""
    import raphtory

    motifs.EXACT_STEPS = 10**10

    for case in ("CollegeMsg", "sx-mathoverflow"):
        log = CASES[case]()
        times = align_times(log, log)
        scout, view = (View.of(log, times.real, times.setting) for _ in range(2))
        windows = list(scout.time_scales or ())
        motifs.count(scout, motifs.Lanes.of(scout), 0)  # loads the compiled code
        graph = raphtory.Graph()
        graph.load_edges(pl.DataFrame(scout.events._asdict()), time="time", src="source", dst="target")

        start = time.perf_counter()
        lanes = motifs.Lanes.of(view)
        counts, sampled = zip(*(motifs.count(view, lanes, window) for window in windows), strict=True)
        middle = time.perf_counter()
        theirs = np.array(raphtory.algorithms.global_temporal_three_node_motif_multi(graph, windows))
        seconds = middle - start, time.perf_counter() - middle
        assert not any(sampled)
        total = theirs.sum() - theirs[:, 28:32].sum()  # it lists the motifs on two nodes twice
        yield [case, *seconds, seconds[0] / seconds[1], f"{np.sum(counts):,.0f}", f"{total:,}"]


def time_summary() -> None:
    """One component with heavy hubs. The time includes loading the report's compiled code."""
    rng, count = np.random.default_rng(0), 3 * MILLION
    ends, times = 150_000 * rng.random((2, count)) ** 4, np.sort(rng.integers(10**8, size=count))
    real, other = EdgeLog.of(*ends, times), EdgeLog.of(*rng.permuted(ends, axis=1), times)
    wall, cpu = time.perf_counter(), time.process_time()
    compare(real, other, CompareOptions(), brief=True).headlines()
    table(["Seconds", "CPU seconds"], [[time.perf_counter() - wall, time.process_time() - cpu]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--summary", action="store_true")
    parser.add_argument("--case", choices=CASES, help="time one report in this process")
    arguments = parser.parse_args()
    if arguments.summary:
        time_summary()
        return
    if arguments.case:
        time_report(arguments.case)
        return
    cases = [case for case in CASES if arguments.large or case != LARGE]
    table(["Log", "Events", "Seconds", "CPU seconds", "Page, kB", "Estimates", "Peak MB"], report_rows(cases))
    print()
    table(["Log", "Seconds", "Raphtory's seconds", "Ratio", "Motifs", "Raphtory's motifs"], motif_rows())


if __name__ == "__main__":
    main()
